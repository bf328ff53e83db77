// The files that ringcast and ringcast-measure exchange: a plan with a point on each row, and the same rows with what
// became of each. docs/guides/validation.md lists the columns.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/core/collective.h"
#include "sim/core/kernel.h"
#include "sim/measure/measurements.h"
#include "sim/measure/notes.h"

namespace ringcast {

struct CallPoint {
  Collective collective = Collective::all_reduce;
  DataType dtype = DataType::fp32;
  int nodes = 1;
  int gpus = 1;              // on each node
  std::vector<int> devices;  // empty for the first `gpus`
  int root = 0;
  bool in_place = false;
  Launch launch = Launch::process_per_gpu;
  std::vector<std::string> env;
  Bytes size;
};

struct CopyPoint {
  CopyEnds ends;
  Bytes size;
};

// A GEMM beside a copy that holds `workgroups` compute units.
struct OverlapPoint {
  Gemm gemm;
  int workgroups = 0;
};

using ValidationPoint = std::variant<Kernel, CallPoint, CopyPoint, OverlapPoint>;

// Equal points have equal rows.
std::string plan_row(const ValidationPoint& point);
std::string plan_text(const std::vector<ValidationPoint>& points);
// "gemm", "all_reduce", "p2p"
std::string kind_of(const ValidationPoint& point);
std::string to_string(const ValidationPoint& point);

// Fails unless the notes are of a known version and name the GPU's architecture.
MachineNotes parse_machine_notes(std::string_view text, const std::string& file);

struct MeasuredPoint {
  ValidationPoint point;
  std::string status;            // ok, or a word such as skipped or wrong, then a colon and why
  std::optional<Duration> time;  // present if it is ok
  std::optional<double> spread;  // the interquartile range over the median
};

struct ValidationFile {
  std::string name;
  MachineNotes machine;
  std::vector<MeasuredPoint> rows;
};

ValidationFile read_validation_file(const std::string& path);

// The validation program times GEMMs at the sustained clock, and FP8 with one scale for each tensor.
Kernel as_validated(Kernel kernel);

// Whether a row's `kernel` is a copy over a link: p2p, to_host or from_host.
bool names_a_copy(std::string_view kernel);
// Those rows, as link rates.
bool has_copy_rows(const InputFile& file);
void read_copy_rows(const InputFile& file, Measurements& into);

}  // namespace ringcast
