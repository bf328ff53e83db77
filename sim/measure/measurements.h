// Everything that was read from the user's files, whatever their formats.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/measure/collectives/collective_measurements.h"
#include "sim/measure/kernels/kernel_measurements.h"
#include "sim/measure/steps/step_csv.h"

namespace ringcast {

struct MeasurementSource {
  std::string file;
  std::string format;
  std::string section;  // of the model, which its rows calibrate: "kernels", "collectives" or "steps"
  std::size_t rows = 0;
};

struct Measurements {
  std::vector<KernelTiming> kernels;
  std::vector<ClblastEntry> clblast;
  std::vector<ProfiledKernel> profiles;
  std::vector<CollectiveRun> collectives;
  std::vector<LinkRate> link_rates;
  std::vector<CollectiveRun> failed_runs;  // without points
  std::vector<DebugLog> debug_logs;
  std::vector<MeasuredStep> steps;

  std::vector<MeasurementSource> sources;
  Warnings warnings;

  std::size_t rows() const {
    std::size_t count = kernels.size() + clblast.size() + profiles.size() + link_rates.size() + steps.size();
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

InputFile read_input_file(const std::filesystem::path& path);

// Whether its format is known. Fails if it is, and the file has nothing of use.
bool read_known_format(const InputFile& file, Measurements& into);
[[noreturn]] void fail_on_unknown_format(const InputFile& file);

// Reads files, and profile folders, of any known format. Fails on an unknown format and on a file with no usable row.
Measurements read_measurements(const std::vector<std::string>& paths);

}  // namespace ringcast
