#include "sim/core/data_folder.h"

#include <algorithm>
#include <cstdlib>

#include "sim/core/error.h"
#include "sim/core/text.h"

namespace ringcast {

std::filesystem::path data_path(const std::string& relative) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const char* chosen = std::getenv("RINGCAST_DATA");
  static const fs::path beside = program_path().parent_path().parent_path() / "share/ringcast";
  for (const fs::path& root : {fs::path(chosen != nullptr ? chosen : ""), preferred_data_root(), beside,
                               fs::path(RINGCAST_SOURCE_DATA), fs::path(RINGCAST_INSTALLED_DATA)}) {
    if (!root.empty() && fs::exists(root / relative, ignored)) return root / relative;
  }
  fail("cannot find the shipped {0}; set RINGCAST_DATA to the folder that holds {0}", relative);
}

std::filesystem::path& preferred_data_root() {
  static std::filesystem::path root;
  return root;
}

std::vector<std::string> shipped_names(const std::string& kind) {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(data_path(kind))) {
    if (entry.path().extension() != ".md") names.push_back(entry.path().stem().string());
  }
  std::sort(names.begin(), names.end());
  return names;
}

bool is_shipped(const std::string& kind, const std::string& name) {
  const std::vector<std::string> names = shipped_names(kind);
  return std::binary_search(names.begin(), names.end(), lower(name));
}

std::filesystem::path engine_path() {
  namespace fs = std::filesystem;
  if (const char* chosen = std::getenv("RINGCAST_ENGINE"); chosen != nullptr && *chosen != '\0') return chosen;
  const fs::path beside = program_path().parent_path();
  const auto installed_with = [](const fs::path& data) {
    return data.empty() ? data : data / RINGCAST_ENGINE_FROM_DATA;
  };
  for (const fs::path& folder : {installed_with(preferred_data_root()), installed_with(beside / "../share/ringcast"),
                                 beside, fs::path(RINGCAST_BUILT_ENGINE), installed_with(RINGCAST_INSTALLED_DATA)}) {
    std::error_code ignored;
    if (!folder.empty() && fs::is_regular_file(folder / "ringcast-engine", ignored)) return folder / "ringcast-engine";
  }
  fail("cannot find the helper ringcast-engine; set RINGCAST_ENGINE to its path");
}

std::filesystem::path program_path() {
  std::error_code missing;
  return std::filesystem::read_symlink("/proc/self/exe", missing);
}

}  // namespace ringcast
