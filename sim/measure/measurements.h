// Everything that was read from the user's files, whatever their formats.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/measure/kernel_measurements.h"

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

  std::vector<MeasurementSource> sources;
  Warnings warnings;

  std::size_t rows() const { return kernels.size() + clblast.size() + profiles.size(); }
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
