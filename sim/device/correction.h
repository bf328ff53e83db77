// A small fitted factor on a physical time, for what a library's kernels do that no mechanism here describes. It is a
// sum of shallow decision trees over the shape, so past the measured shapes it stays flat and the mechanisms lead.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/core/json.h"

namespace ringcast {

// Every node of a level asks the same question, so the answers are the bits of the leaf's index, first level lowest.
struct CorrectionTree {
  std::vector<int> features;
  std::vector<double> thresholds;  // the bit is set above it
  std::vector<int> leaves;         // in kCorrectionUnit of log time

  std::size_t leaf_of(std::span<const double> values) const {
    std::size_t leaf = 0;
    for (std::size_t level = 0; level < features.size(); ++level) {
      leaf |= static_cast<std::size_t>(values[features[level]] > thresholds[level]) << level;
    }
    return leaf;
  }
};

inline constexpr double kCorrectionUnit = 1e-4;
inline constexpr double kLargestCorrection = 2;

using Correction = std::vector<CorrectionTree>;

// From 1 / kLargestCorrection to kLargestCorrection.
double correction_factor(const Correction& correction, std::span<const double> features);

// `features` names the values that the trees index; a file that lists others is refused.
Correction read_correction(const JsonView& stored, const std::vector<std::string>& features);
Json correction_json(const Correction& correction, const std::vector<std::string>& features);

}  // namespace ringcast
