// Everything that was read from the user's files, whatever their formats.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/measure/collectives/collective_measurements.h"
#include "sim/measure/kernels/kernel_measurements.h"

namespace ringcast {

struct MeasurementSource {
  std::string file;
  std::string format;
  std::string section;  // of the model, which its rows calibrate: "kernels" or "collectives"
  std::size_t rows = 0;
};

struct Measurements {
  std::vector<KernelTiming> kernels;
  std::vector<ClblastEntry> clblast;
  std::vector<ProfiledKernel> profiles;
  std::vector<CollectiveRun> collectives;
  std::vector<LinkRate> link_rates;
  std::optional<Place> wrong_result;  // a collective row that was left out for computing one

  std::vector<MeasurementSource> sources;
  Warnings warnings;

  std::size_t rows() const {
    std::size_t count = kernels.size() + clblast.size() + profiles.size() + link_rates.size();
    for (const CollectiveRun& run : collectives) count += run.points.size();
    return count;
  }
};

// A file as a reader gets it.
struct InputFile {
  std::filesystem::path path;
  std::string text;

  std::string name() const { return path.string(); }
};

// Reads files, and profile folders, of any known format. Fails on an unknown format and on a file with no usable row.
Measurements read_measurements(const std::vector<std::string>& paths);

}  // namespace ringcast
