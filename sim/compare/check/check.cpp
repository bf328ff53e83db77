#include "sim/compare/check/check.h"

#include <set>

#include "sim/compare/check/baseline.h"
#include "sim/compare/check/check_expect.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

bool is_scenario_name(const std::string& path) {
  return !path.ends_with(kBaselineSuffix) && !path.ends_with(".schema.json");
}

void fill_check(const CheckOptions& options, ScenarioCheck& check) {
  const Scenario scenario = read_scenario(check.file);
  const std::vector<Expectation> expectations = read_expectations(scenario);
  const std::optional<BaselineRule> baseline = find_baseline_rule(scenario, options);
  const ScenarioRun run = run_scenario(scenario, options.run);
  check.warnings = run_warnings(run);
  check.errors = run_failures(run);
  check.crashed = has_crashed(run);
  if (!check.errors.empty()) return;

  const std::vector<ResultRow> rows = result_rows(run);
  for (const Expectation& expectation : expectations) check_expectation(expectation, scenario, rows, check.cases);
  if (baseline) (options.update ? update_baseline : check_baseline)(*baseline, scenario, rows, check);
}

}  // namespace

int ScenarioCheck::misses() const {
  return std::count_if(cases.begin(), cases.end(), [](const CheckCase& each) { return !each.passed; });
}

std::vector<std::string> scenario_files(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::set<std::string> found{path};
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
      found.clear();
      for (const auto& entry : std::filesystem::directory_iterator(path)) {
        if (entry.path().extension() == ".json") found.insert(entry.path().string());
      }
    }
    std::copy_if(found.begin(), found.end(), std::back_inserter(files), is_scenario_name);
  }
  if (files.empty()) fail("no scenario file in {}", join(paths, ", "));
  return files;
}

ScenarioCheck check_scenario(const std::string& file, const CheckOptions& options) {
  ScenarioCheck check{file};
  try {
    fill_check(options, check);
  } catch (const InputError& error) {
    check.errors.emplace_back(error.what());
  }
  return check;
}

std::string checked_text(const std::string& field, const FieldValue& value) {
  if (std::holds_alternative<std::monostate>(value)) return "none";
  const auto number = number_of(value);
  if (number && field.ends_with("_percent")) return text_of(value, 3) + "%";
  return text_of(value, 5) + (number && field.ends_with("_us") ? " us" : "");
}

}  // namespace ringcast
