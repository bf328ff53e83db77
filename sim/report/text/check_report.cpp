#include "sim/report/text/check_report.h"

#include <map>
#include <nlohmann/json.hpp>

#include "sim/core/text.h"
#include "sim/report/text/junit.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostDiffLines = 20;

std::string check_status(const ScenarioCheck& check) {
  return !check.errors.empty() ? "error" : check.misses() > 0 ? "fail" : "ok";
}

std::string check_diff(const ScenarioCheck& check, bool all) {
  Table table{{"", "check", "result", "field", "got", "expected", "off by"}};
  std::map<std::string, std::vector<std::string>> demands_by_source;
  for (const CheckCase& each : check.cases) {
    if (!all && (each.passed || table.size() > kMostDiffLines)) continue;
    table.push_back(
        {each.passed ? "ok" : "MISS", each.demand, each.result, each.field, each.got, each.wanted, each.off_by});
    if (each.source.empty()) continue;
    std::vector<std::string>& demands = demands_by_source[each.source];
    if (demands.empty() || demands.back() != each.demand) demands.push_back(each.demand);
  }
  if (table.size() == 1) return "";
  std::string text = table_text(table, "  ");
  const std::size_t misses = check.misses();
  if (!all && misses > kMostDiffLines)
    text += fmt::format("  and {} more; --all lists them\n", misses - kMostDiffLines);
  for (const auto& [source, demands] : demands_by_source) {
    text += printable(fmt::format("  source of {}: {}", join(demands, ", "), source)) + "\n";
  }
  return text;
}

std::string checks_text(const std::vector<ScenarioCheck>& checks, bool all) {
  std::string text;
  for (const ScenarioCheck& check : checks) {
    const std::string cases = counted(check.cases.size(), "check");
    const std::string summary = !check.errors.empty() ? "could not be checked"
                                : check.misses() > 0  ? fmt::format("{} of {} missed", check.misses(), cases)
                                : check.cases.empty() ? "runs; it expects nothing"
                                                      : cases + " passed";
    const std::string status = check_status(check);
    text += fmt::format("{:<5} {}: {}\n", status == "ok" ? status : upper(status), printable(check.file), summary);
    if (check.errors.empty()) text += check_diff(check, all);
    for (const std::string& note : check.notes) text += "  " + printable(note) + "\n";
  }
  return text;
}

std::string checks_json(const std::vector<ScenarioCheck>& checks) {
  Json files = Json::array();
  for (const ScenarioCheck& check : checks) {
    Json cases = Json::array();
    for (const CheckCase& each : check.cases) {
      cases.push_back({{"check", each.demand},
                       {"result", each.result},
                       {"field", each.field},
                       {"got", each.got},
                       {"expected", each.wanted},
                       {"off_by", each.off_by},
                       {"source", each.source},
                       {"passed", each.passed}});
    }
    files.push_back({{"file", check.file},
                     {"status", check_status(check)},
                     {"cases", std::move(cases)},
                     {"notes", check.notes},
                     {"warnings", check.warnings},
                     {"errors", check.errors}});
  }
  return json_text({{"version", 1}, {"scenarios", std::move(files)}});
}

std::string checks_csv(const std::vector<ScenarioCheck>& checks) {
  Table table{{"file", "check", "result", "field", "got", "expected", "off_by", "source", "passed"}};
  for (const ScenarioCheck& check : checks) {
    for (const CheckCase& each : check.cases) {
      table.push_back({check.file, each.demand, each.result, each.field, each.got, each.wanted, each.off_by,
                       each.source, each.passed ? "true" : "false"});
    }
  }
  return table_csv(table);
}

}  // namespace

std::string check_report(const std::vector<ScenarioCheck>& checks, Format format, bool all) {
  return format == Format::text   ? checks_text(checks, all)
         : format == Format::json ? checks_json(checks)
                                  : checks_csv(checks);
}

std::string junit_xml(const std::vector<ScenarioCheck>& checks) {
  using enum JunitCase::Outcome;
  std::vector<JunitSuite> suites;
  for (const ScenarioCheck& check : checks) {
    JunitSuite& suite = suites.emplace_back(JunitSuite{check.file});
    for (const CheckCase& each : check.cases) {
      const std::string message = fmt::format("got {}, expected {}{}", each.got, each.wanted,
                                              each.off_by.empty() ? "" : " (off by " + each.off_by + ")");
      suite.cases.push_back({fmt::format("{}: {}: {}", each.demand, each.result, each.field),
                             each.passed ? passed : failure, message,
                             each.source.empty() ? message : message + "; source: " + each.source});
    }
    if (check.cases.empty() || !check.errors.empty())
      suite.cases.push_back({"runs", check.errors.empty() ? passed : error, join(check.errors, "; ")});
  }
  return junit_xml("ringcast check", suites);
}

}  // namespace ringcast
