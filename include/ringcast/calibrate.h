// A model file, fitted to logs, tuning tables, counter profiles or measured steps.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "predict.h"

namespace ringcast {
inline namespace v1 {

struct CalibrateSpec {
  std::vector<std::string> files{};
  std::string output{};      // the model file to write
  std::string collective{};  // of logs that do not name theirs
  bool gpu_only = false;     // leaves the host's and the network's parameters as they are
};

// Errors are means, as shares of the measured time.
struct FitQuality {
  std::string name;  // such as "gemm bf16"
  std::size_t rows = 0;
  double in_sample = 0;
  std::optional<double> cross_validated, before;
};

struct FittedModel {
  std::vector<FitQuality> fits;
  std::vector<std::string> warnings;
  std::string json;  // everything, as `ringcast calibrate --format json` prints it
};

// `system` is the machine that was measured, and its `model` the one to start from; both may be empty where the files
// name their GPU. Writes nothing unless it succeeds. Throws Error.
FittedModel calibrate_model(const SystemSpec& system, const CalibrateSpec& spec);

}  // namespace v1
}  // namespace ringcast
