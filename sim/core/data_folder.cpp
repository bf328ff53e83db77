#include "sim/core/data_folder.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "sim/core/error.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

std::filesystem::path find_data(const std::string& chosen, const std::string& relative) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  for (const fs::path& root :
       {fs::path(chosen), preferred_data_root(), program_path().parent_path().parent_path() / "share/ringcast",
        fs::path(RINGCAST_SOURCE_DATA), fs::path(RINGCAST_INSTALLED_DATA)}) {
    if (!root.empty() && fs::exists(root / relative, ignored)) return root / relative;
  }
  fail("cannot find the shipped {0}; set RINGCAST_DATA to the folder that holds {0}", relative);
}

}  // namespace

// Looking these up anew, and listing their folders, would be a fifth of a small prediction.
std::filesystem::path data_path(const std::string& relative) {
  thread_local std::map<std::array<std::string, 3>, std::filesystem::path> known;
  const char* chosen = std::getenv("RINGCAST_DATA");
  const std::array<std::string, 3> key{chosen != nullptr ? chosen : "", preferred_data_root(), relative};
  std::filesystem::path& path = known[key];
  if (path.empty()) path = find_data(key[0], relative);
  return path;
}

std::filesystem::path& preferred_data_root() {
  static std::filesystem::path root;
  return root;
}

std::vector<std::string> shipped_names(const std::string& kind) {
  thread_local std::map<std::string, std::vector<std::string>> known;
  const std::filesystem::path folder = data_path(kind);
  std::vector<std::string>& names = known[folder];
  if (!names.empty()) return names;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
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
