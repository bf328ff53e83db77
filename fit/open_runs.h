// The published runs that the shipped models are fitted on: what runs.csv says of each, with its times.
#pragma once

#include <filesystem>

#include "sim/measure/collectives/collective_measurements.h"
#include "sim/predict/collectives.h"

namespace ringcast {

// One collective of one run.
struct OpenSeries {
  std::string run, machine, kind;

  SystemOptions options;
  CollectiveRequest request;
  CollectiveRun measured;
  bool is_fitted = true;  // or only scored
};

// `measurements` is a folder with collectives/points.csv. A topology is a shipped one, or a file beside `list` or in
// that folder.
std::vector<OpenSeries> read_open_series(const std::filesystem::path& list, const std::filesystem::path& measurements);

}  // namespace ringcast
