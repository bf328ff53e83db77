#include "sim/core/facts.h"

#include <map>
#include <nlohmann/json.hpp>

#include "sim/core/data_folder.h"
#include "sim/core/files.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr int kLongestInheritance = 64;

Json read_fact_file(const std::filesystem::path& path, int depth) {
  Json own = parse_json(read_text(path, mib(1)), path.string());
  const JsonView root(own, path.string());
  root.version(kFactVersion);
  const auto like = root.find("like");
  if (!like) return own;
  if (depth == kLongestInheritance) fail_at(like->place(), "these files are like each other in a cycle");
  Json inherited = read_fact_file(path.parent_path() / (like->text() + ".json"), depth + 1);
  inherited.erase("match");
  inherited.merge_patch(own);
  return inherited;
}

// A sweep or a diagnosis builds hundreds of systems, so each file is read once.
const Fact& cached_fact(const std::filesystem::path& folder, const std::string& name) {
  thread_local std::map<std::string, Fact> known;
  const std::string file = (folder / (name + ".json")).string();
  if (!known.contains(file)) known[file] = {name, file, std::make_shared<Json>(read_fact_file(file, 0))};
  return known[file];
}

}  // namespace

std::vector<std::string> fact_names(const std::string& kind) { return shipped_names("facts/" + kind); }

const Fact& load_fact(std::string_view kind, std::string_view name) {
  const std::filesystem::path folder = data_path(fmt::format("facts/{}", kind));
  std::error_code ignored;
  if (contains(name, "/") || !std::filesystem::exists(folder / (lower(name) + ".json"), ignored)) {
    fail("'{}' is not among the known {}{}", name, kind, suggestion(name, fact_names(std::string(kind))));
  }
  return cached_fact(folder, lower(name));
}

std::string default_fact(const std::string& key) {
  return cached_fact(data_path("facts/defaults.json").parent_path(), "defaults").root()[key].text();
}

}  // namespace ringcast
