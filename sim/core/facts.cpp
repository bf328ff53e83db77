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

// A sweep or a diagnosis builds hundreds of systems, so each file is read once.
const Fact& cached_fact(const std::filesystem::path& file, int depth = 0) {
  thread_local std::map<std::string, Fact> known;
  if (const auto found = known.find(file); found != known.end()) return found->second;
  const auto own = std::make_shared<Json>(parse_json(read_text(file, mib(1)), file.string()));
  const JsonView root(*own, file.string());
  root.version(kFactVersion);
  const auto like = root.find("like");
  if (!like) return known[file] = {file.stem(), file, own, own};
  if (depth == kLongestInheritance) fail_at(like->place(), "these files are like each other in a cycle");
  const std::string base = like->text();
  const std::filesystem::path other = at_place(like->place(), [&] { return fact_file(file.parent_path(), base); });
  const auto inherited = std::make_shared<Json>(*cached_fact(other, depth + 1).document);
  inherited->erase("match");
  inherited->merge_patch(*own);
  return known[file] = {file.stem(), file, inherited, own};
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
