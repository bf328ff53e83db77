#include <pugixml.hpp>

#include "sim/compare/check/baseline.h"
#include "sim/compare/check/check_expect.h"
#include "sim/core/files.h"
#include "sim/report/text/check_report.h"
#include "tests/scenario/scenario_fixtures.h"

namespace ringcast::test {
namespace {

// The base takes 100 and 1000 us, and x 104 and 1100. Gives '+' for each case that passes and '-' for each miss.
std::string verdicts_of(const std::string& entry) {
  const ScenarioRun run =
      made_up_run(small_scenario(R"("variants": {"x": {}}, "expect": [)" + entry + "]"), {{100, 1000}, {104, 1100}});
  std::vector<CheckCase> cases;
  check_expectation(read_expectations(run.scenario).at(0), run.scenario, result_rows(run), cases);
  std::string verdicts;
  for (const CheckCase& each : cases) verdicts += each.passed ? '+' : '-';
  return verdicts;
}

TEST(DoesAnExpectationHold, WithinItsToleranceOrBounds) {
  EXPECT_EQ(verdicts_of(R"({"where": {"label": "a"}, "time_us": 100, "tolerance": "4%"})"), "++");
  EXPECT_EQ(verdicts_of(R"({"where": {"label": "a"}, "time_us": 100, "tolerance": "3.9%"})"), "+-");
  EXPECT_EQ(verdicts_of(R"({"time_us": "1.05ms", "tolerance": "50us"})"), "-+-+");
  EXPECT_EQ(verdicts_of(R"({"time_us": {"min": 104, "max": "1ms"}})"), "-++-");
  EXPECT_EQ(verdicts_of(R"({"where": {"variant": "X"}, "vs_base_percent": {"max": "5%"}})"), "+-");
  EXPECT_EQ(verdicts_of(R"({"vs_base_percent": 3, "tolerance": "2%"})"), "--+-");
  EXPECT_EQ(verdicts_of(R"({"where": {"time_us": {"min": 1000}}, "variant": ["x", "y"], "feasible": true})"), "-+++");
}

TEST(IsAnEmptyExpectationAnError, WithItsCause) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {R"({"where": {"variant": "y"}, "time_us": 1})", "matches nothing: no result has variant y, only base, x"},
      {R"({"where": {"varient": "x"}, "time_us": 1})", "did you mean 'variant'?"},
      {R"({"time_us": 1, "tolerence": "5%"})", "did you mean 'tolerance'?"},
      {R"({"where": {"variant": "x"}})", "expects nothing"},
      {R"({"time_us": 1, "tolerance": 0.05})", "expect[0].tolerance: '0.05' is not a percentage"},
      {R"({"time_us": {"max": 1}, "tolerance": "5%"})", "bounds are exact"},
      {R"({"time_us": {"min": 2, "max": 1}})", "'min' is above 'max'"},
      {R"({"time_us": "5,9ms"})", "is not a time"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(error_of([&] { verdicts_of(mistake.first); }), HasSubstr(mistake.second));
  }
}

TEST(DoesABaselineCatchAChange, ThatIsSlowerOrAddsOrDropsAResult) {
  const std::string file = small_scenario("");
  BaselineRule rule{scratch_path("stored.json"), 0.05};
  const auto against = [&](const std::vector<double>& times, const auto& action) {
    const ScenarioRun run = made_up_run(file, {times});
    ScenarioCheck check;
    action(rule, run.scenario, result_rows(run), check);
    return check;
  };
  against({100, 1000}, update_baseline);
  EXPECT_EQ(against({105, 1000}, check_baseline).misses(), 0);
  EXPECT_EQ(against({106, 1000}, check_baseline).cases[0].off_by, "+6.0%");
  EXPECT_EQ(against({106, 1000}, check_baseline).misses(), 1);
  EXPECT_EQ(against({100}, check_baseline).misses(), 1);
  EXPECT_EQ(against({100, 1000, 5}, check_baseline).misses(), 1);
  EXPECT_THAT(against({50, 1000}, check_baseline).notes.at(0), HasSubstr("1 result faster"));
  rule.faster_fails = true;
  EXPECT_EQ(against({50, 1000}, check_baseline).misses(), 1);
  EXPECT_THAT(against({50, 1000}, update_baseline).notes.at(0), HasSubstr("1 changed"));
  EXPECT_EQ(against({50, 1000}, check_baseline).misses(), 0);
}

TEST(WhatDoesCheckExitWith, ZeroOneOrTwo) {
  small_scenario("", "ci/job.json");
  EXPECT_THAT(shell_in_scratch("ringcast check ci").err, HasSubstr("nothing to check"));
  EXPECT_EQ(shell_in_scratch("ringcast check ci --update && ringcast check ci/*.json").status, 0);
  EXPECT_EQ(
      shell_in_scratch(R"(sed -i 's/"gpus": 2/&, "set": "xgmi.bandwidth=50%"/' ci/job.json; ringcast check ci)").status,
      1);
  scratch_file("ci/broken.json", "{");
  const Outcome both = shell_in_scratch("ringcast check ci --junit ci.xml");
  EXPECT_EQ(both.status, 2);
  EXPECT_THAT(both.out, AllOf(HasSubstr("ERROR ci/broken.json"), HasSubstr("FAIL  ci/job.json")));
  EXPECT_THAT(read_text(scratch_path("ci.xml")), HasSubstr(R"(tests="3" failures="2" errors="1")"));
}

TEST(WhatDoesCheckExitWith, TwoRatherThanOverwriteAFileThatIsNoBaseline) {
  const std::string file = small_scenario("");
  const std::string before = read_text(file);
  EXPECT_EQ(run_ringcast({"check", file, "--update", "--baseline", file}).status, 2);
  EXPECT_EQ(read_text(file), before);
}

TEST(DoesANameStayText, InEveryFormatOfCheck) {
  const std::vector<ScenarioCheck> checks{{"a&b.json", {{"=1+1", "<script>\x01\"", "f", "1", "2", "", "]]>", false}}}};
  pugi::xml_document document;
  ASSERT_TRUE(document.load_string(junit_xml(checks).c_str()));
  EXPECT_STREQ(document.select_node("//testcase/@name").attribute().value(), "=1+1: <script> \": f");
  EXPECT_THAT(junit_xml(checks), Not(HasSubstr("<script")));
  EXPECT_THAT(check_report(checks, Format::csv, false), HasSubstr(",'=1+1,"));
  EXPECT_THAT(check_report(checks, Format::text, false), Not(HasSubstr("\x01")));
}

TEST(DoTheShippedScenariosHold, AgainstPublishedFiguresAndTheirOwnConclusions) {
  const Outcome outcome = run_ringcast({"check", "scenarios"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

}  // namespace
}  // namespace ringcast::test
