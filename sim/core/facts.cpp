#include "sim/core/facts.h"

#include <map>
#include <nlohmann/json.hpp>

#include "sim/core/data_folder.h"
#include "sim/core/files.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr int kLongestInheritance = 64;

std::filesystem::path fact_file(const std::filesystem::path& folder, std::string_view name) {
  std::filesystem::path file = folder / (lower(trim(name)) + ".json");
  std::error_code ignored;
  if (contains(name, "/") || !std::filesystem::exists(file, ignored)) {
    const std::string kind = folder.filename().string();
    fail("'{}' is not among the known {}{}", name, kind, suggestion(name, fact_names(kind)));
  }
  return file;
}

Json read_fact_file(const std::filesystem::path& path, int depth) {
  Json own = parse_json(read_text(path, mib(1)), path.string());
  const JsonView root(own, path.string());
  root.version(kFactVersion);
  const auto like = root.find("like");
  if (!like) return own;
  if (depth == kLongestInheritance) fail_at(like->place(), "these files are like each other in a cycle");
  const std::string base = like->text();
  Json inherited =
      read_fact_file(at_place(like->place(), [&] { return fact_file(path.parent_path(), base); }), depth + 1);
  inherited.erase("match");
  inherited.merge_patch(own);
  return inherited;
}

// A sweep or a diagnosis builds hundreds of systems, so each file is read once.
const Fact& cached_fact(const std::filesystem::path& file) {
  thread_local std::map<std::string, Fact> known;
  if (!known.contains(file)) known[file] = {file.stem(), file, std::make_shared<Json>(read_fact_file(file, 0))};
  return known[file];
}

}  // namespace

std::vector<std::string> fact_names(const std::string& kind) { return shipped_names("facts/" + kind); }

const Fact& load_fact(std::string_view kind, std::string_view name) {
  return cached_fact(fact_file(data_path(fmt::format("facts/{}", kind)), name));
}

std::string default_fact(const std::string& key) {
  return cached_fact(data_path("facts/defaults.json")).root()[key].text();
}

}  // namespace ringcast
