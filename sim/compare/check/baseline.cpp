#include "sim/compare/check/baseline.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/core/files.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// Times are stored to this many digits, so that a baseline does not change with the compiler.
constexpr int kBaselineDigits = 6;

// Microseconds by result, in order; none for a result that is infeasible.
using NamedTimes = std::vector<std::pair<std::string, FieldValue>>;

// A name keeps its variant even if there is only the base, so that adding a variant renames nothing.
NamedTimes times_of(const Scenario& scenario, const std::vector<ResultRow>& rows) {
  NamedTimes times;
  std::map<std::string, int> seen;
  for (const ResultRow& row : rows) {
    std::string name = row_name(scenario, row);
    if (scenario.variants.size() == 1 && !scenario.axes.empty()) name.insert(0, "base, ");
    if (const int repeat = ++seen[name]; repeat > 1) name += fmt::format(" #{}", repeat);
    FieldValue& time = times.emplace_back(name, FieldValue()).second;
    if (row.result->time && row.result->infeasible.empty()) {
      time = to_number(text_of(row.result->time->us(), kBaselineDigits)).value();
    }
  }
  return times;
}

NamedTimes read_baseline(const std::string& file) {
  const Json document = parse_json(read_text(file), file);
  const JsonView root(document, file);
  root.version(kBaselineVersion);
  root.allow_only({"version", "baseline"});
  NamedTimes times;
  for (const JsonView& entry : root["baseline"].items()) {
    const JsonView time = entry["time_us"];
    times.emplace_back(entry["result"].text(), time.json().is_null() ? FieldValue() : FieldValue(time.number()));
  }
  return times;
}

// One line for each result, so that a change reads well in a diff.
std::string baseline_text(const NamedTimes& times) {
  std::vector<std::string> lines;
  for (const auto& [name, time] : times) {
    lines.push_back(fmt::format(R"(    {{"result": {}, "time_us": {}}})", Json(name).dump(),
                                number_of(time) ? text_of(time, kBaselineDigits) : "null"));
  }
  return fmt::format("{{\n  \"version\": {},\n  \"baseline\": [\n{}\n  ]\n}}\n", kBaselineVersion, join(lines, ",\n"));
}

std::string stored_time_text(const FieldValue& time) {
  return number_of(time) ? checked_text("time_us", time) : "infeasible";
}

// Also counts the results that are faster by more than the tolerance.
std::vector<CheckCase> baseline_cases(const BaselineRule& rule, const NamedTimes& stored, const NamedTimes& now,
                                      int& faster) {
  std::map<std::string, FieldValue> unmatched(stored.begin(), stored.end());
  std::vector<CheckCase> cases;
  for (const auto& [name, time] : now) {
    CheckCase& each =
        cases.emplace_back(CheckCase{"baseline", name, "time_us", stored_time_text(time), "no such result"});
    const auto old = unmatched.extract(name);
    each.passed = !old.empty() && old.mapped() == time;
    if (old.empty()) continue;
    each.wanted = stored_time_text(old.mapped());
    if (!number_of(time) || number_of(old.mapped()).value_or(0) <= 0) continue;
    const double change = *number_of(time) / *number_of(old.mapped()) - 1;
    each.wanted += fmt::format(" {}{:g}%", rule.faster_fails ? "+-" : "+", 100 * rule.tolerance);
    each.off_by = fmt::format("{:+.1f}%", 100 * change);
    each.passed = (rule.faster_fails ? std::abs(change) : change) <= rule.tolerance + 1e-12;
    faster += each.passed && change < -rule.tolerance ? 1 : 0;
  }
  for (const auto& [name, time] : stored) {
    if (!unmatched.contains(name)) continue;
    cases.push_back({"baseline", name, "time_us", "no such result", stored_time_text(time), "", "", false});
  }
  return cases;
}

}  // namespace

std::optional<BaselineRule> find_baseline_rule(const Scenario& scenario, const CheckOptions& options) {
  const std::filesystem::path path = scenario.file;
  BaselineRule rule{(path.parent_path() / path.stem()).string() + std::string(kBaselineSuffix)};
  const auto section = scenario.root().find("baseline");
  if (section) {
    if (const auto file = section->find("file")) rule.file = (path.parent_path() / file->text()).string();
    if (const auto fails = section->find("faster_fails")) rule.faster_fails = fails->boolean();
    if (const auto tolerance = section->find("tolerance")) rule.tolerance = parse_word(*tolerance, parse_share);
  }
  if (!options.baseline.empty()) rule.file = options.baseline;
  if (!options.tolerance.empty())
    rule.tolerance = at_place({"--tolerance"}, [&] { return parse_share(options.tolerance); });
  std::error_code ignored;
  if (options.update || std::filesystem::exists(rule.file, ignored)) return rule;
  if (section || !options.baseline.empty()) fail_at({rule.file}, "there is no such baseline; make it with --update");
  return std::nullopt;
}

void check_baseline(const BaselineRule& rule, const Scenario& scenario, const std::vector<ResultRow>& rows,
                    ScenarioCheck& check) {
  int faster = 0;
  for (CheckCase& each : baseline_cases(rule, read_baseline(rule.file), times_of(scenario, rows), faster)) {
    check.cases.push_back(std::move(each));
  }
  if (faster == 0) return;
  check.notes.push_back(fmt::format("{} faster than the baseline by more than {:g}%; --update keeps the gain",
                                    counted(faster, "result"), 100 * rule.tolerance));
}

void update_baseline(const BaselineRule& rule, const Scenario& scenario, const std::vector<ResultRow>& rows,
                     ScenarioCheck& check) {
  const NamedTimes now = times_of(scenario, rows);
  std::string note = fmt::format("stored {} in {}", counted(now.size(), "result"), rule.file);
  // Reading it first also keeps a mistyped name from replacing some other file.
  if (std::error_code ignored; std::filesystem::exists(rule.file, ignored)) {
    int faster = 0;
    const auto cases = baseline_cases({rule.file, 0, true}, read_baseline(rule.file), now, faster);
    note += fmt::format("; {} changed", ScenarioCheck{.cases = cases}.misses());
  }
  write_file(rule.file, baseline_text(now));
  check.notes.push_back(note);
  check.updated = true;
}

}  // namespace ringcast
