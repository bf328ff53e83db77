// Predictions against what ringcast-measure found, point by point. Only a point with both times can pass.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/calibrate/calibrate.h"
#include "sim/core/trust.h"
#include "sim/measure/validation_file.h"
#include "sim/predict/system.h"

namespace ringcast {

// A point, and the system that it is predicted on.
struct PlannedPoint {
  std::optional<ValidationPoint> point;  // absent if no machine can run it
  SystemOptions system;
  std::string label;   // for an absent point
  std::string reason;  // why it is absent
};

enum class PointVerdict {
  within,   // of the tolerance
  off,      // by more than the tolerance
  faulty,   // its result was wrong, or it failed or timed out
  missing,  // planned, and not in the file
  skipped,  // not run, not timed or not predicted
};
std::string_view name_of(PointVerdict verdict);

struct ValidatedPoint {
  std::string kind;  // gemm, all_reduce, p2p
  std::string label;
  PointVerdict verdict = PointVerdict::skipped;
  std::optional<Duration> predicted, measured;
  std::optional<double> spread;
  std::optional<Trust> trust;
  std::string note;  // what limits the prediction, or why there is no comparison

  // Positive where the model is too slow.
  std::optional<double> error() const {
    return predicted && measured ? std::optional(*predicted / *measured - 1) : std::nullopt;
  }
};

struct KindSummary {
  std::string kind;
  int points = 0;
  int compared = 0;
  int off = 0;
  FitErrors errors;  // of those compared
  double bias = 0;   // the mean signed error
  double worst = 0;
};

struct Validation {
  std::string measurements;
  std::string model;
  std::string topology;  // empty if no point needed one
  MachineNotes machine;
  double tolerance = 0;
  std::vector<ValidatedPoint> points;
  std::vector<KindSummary> kinds;
  std::optional<Calibration> calibration;
  Warnings warnings;

  int count(PointVerdict verdict) const;
  // Some point is within the tolerance, and the others are within it or skipped.
  bool passed() const;
};

// Every planned point must name its model. The file supplies the library's version and the variables that were set.
Validation compare_with_measurements(const std::vector<PlannedPoint>& plan, const ValidationFile& file,
                                     double tolerance);

}  // namespace ringcast
