// The `# key: value` lines above the header of our measurement CSVs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ringcast {

inline constexpr int kMeasurementVersion = 1;

// version, arch, gpu, compute_units, driver, runtime, blas, library, env and launch.
struct MachineNotes {
  std::vector<std::pair<std::string, std::string>> entries;

  // Empty if absent.
  std::string operator[](const std::string& key) const;
  // The collective library's variables that were set for the whole run.
  std::vector<std::string> library_variables() const;
};

// A file without a version is of version 1. Fails on a later one.
MachineNotes notes_in_comments(std::string_view text, const std::string& file);

}  // namespace ringcast
