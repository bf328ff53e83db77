#include <rapidcheck.h>

#include <cmath>

#include "sim/core/csv.h"
#include "sim/report/text/scenario_report.h"
#include "sim/scenario/stored_outcome.h"
#include "tests/scenario/scenario_fixtures.h"

namespace ringcast::test {
namespace {

std::string with_three_variants() { return small_scenario(R"("variants": {"x": {}, "y": {}, "z": {}})"); }

// "point:rank", best first; 0 for no rank.
std::string order_of(const RankedGroup& group) {
  std::string text;
  for (const Standing& each : group.standings) text += fmt::format("{}:{} ", each.point, each.rank.value_or(0));
  return text;
}

TEST(HowArePointsRanked, ByTheGeometricMeanOfTheirRatios) {
  // x: sqrt(1/4 x 2) = 0.707, though its total time is the worst. y: sqrt(2 x 1/2) = 1, a tie. z: sqrt(1 x 1.21) = 1.1.
  const ScenarioRun run = made_up_run(with_three_variants(), {{4, 100}, {1, 200}, {8, 50}, {4, 121}});
  const RankedGroup group = rank_points(run).at(0);
  EXPECT_EQ(order_of(group), "1:1 0:2 2:2 3:4 ");
  EXPECT_NEAR(*group.standings[0].ratio, std::sqrt(0.5), 1e-12);
  EXPECT_NEAR(*number_of(*find_field(result_rows(run).back().fields, "vs_base_percent")), 21, 1e-9);
}

TEST(HowArePointsRanked, InfeasibleAndFailedOnesLastAndNeverAsTheBase) {
  ScenarioRun run = made_up_run(with_three_variants(), {{1}, {}, {30}, {20}});
  run.points[0].results[0].infeasible = "too large";
  run.points[1].error = "broken";
  const RankedGroup group = rank_points(run).at(0);
  EXPECT_EQ(order_of(group), "3:1 2:2 0:0 1:0 ");
  EXPECT_EQ(group.base, 2U);
  EXPECT_THAT(scenario_report(run, {}), AllOf(HasSubstr("infeasible: too large"), HasSubstr("failed: broken")));
}

TEST(HowArePointsRanked, OnlyOnResultsThatTheBaseHas) {
  ScenarioRun run = made_up_run(with_three_variants(), {{10, 20}, {5, 10, 999}, {1, 1}, {10, 20}});
  for (Result& result : run.points[2].results) result.label += " of another size";
  const RankedGroup group = rank_points(run).at(0);
  EXPECT_EQ(order_of(group), "1:1 0:2 3:2 2:0 ");
  EXPECT_NEAR(*group.standings[0].ratio, 0.5, 1e-12);
}

// LL has the least latency and half the bandwidth, so it wins at 1 KiB and loses at 1 GiB.
TEST(HowArePointsRanked, WithinEachSize) {
  const ScenarioRun run = run_scenario(read_scenario(scratch_file("sizes.json", R"({"version": 1,
    "system": {"topology": "h100-8", "env": {"NCCL_ALGO": "Ring", "NCCL_PROTO": "Simple"}},
    "workload": {"collective": {"kind": "all_reduce", "sizes": ["1K", "1G"]}},
    "variants": {"ll": {"system": {"env": {"NCCL_PROTO": "LL"}}}}, "rank": {"within": ["size"]}})")));
  const std::vector<RankedGroup> groups = rank_points(run);
  ASSERT_EQ(groups.size(), 2U);
  EXPECT_EQ(order_of(groups[0]), "2:1 0:2 ");
  EXPECT_EQ(order_of(groups[1]), "1:1 3:2 ");
}

TEST(HowArePointsRanked, WithinEachSweptValueUnlessToldOtherwise) {
  const std::string keys = R"("variants": {"x": {}}, "sweep": {"system.nodes": [1, 2]})";
  const std::vector<std::vector<double>> times{{10}, {20}, {15}, {5}};
  const ScenarioRun apart = made_up_run(small_scenario(keys), times);
  EXPECT_EQ(order_of(rank_points(apart).at(0)), "0:1 2:2 ");
  EXPECT_EQ(order_of(rank_points(apart).at(1)), "3:1 1:2 ");
  const ScenarioRun all =
      made_up_run(small_scenario(keys + R"(, "rank": {"highest": "time_us", "within": []})"), times);
  EXPECT_EQ(order_of(rank_points(all).at(0)), "1:1 2:2 0:3 3:4 ");
  const ScenarioRun typo = made_up_run(small_scenario(keys + R"(, "rank": {"lowest": "time_ms"})"), times);
  EXPECT_THAT(error_of([&] { rank_points(typo); }), HasSubstr("did you mean 'time_us'?"));
}

TEST(DoesAStoredPointComeBack, ToTheBitOrNotAtAll) {
  EXPECT_TRUE(rc::check([](double time, std::int64_t count, unsigned cut) {
    const std::string line = outcome_line(7, {"a\nb", {{"x", seconds(time), {{"n", count}, {"t", time / 3, true}}}}});
    const auto back = parse_outcome_line(line);
    RC_ASSERT(back->second.results[0].time->value == time);
    RC_ASSERT(outcome_line(back->first, back->second) == line);
    RC_ASSERT(!parse_outcome_line(line.substr(0, cut % (line.size() - 1))));
  }));
}

TEST(DoesANameStayText, InEveryFormatOfRun) {
  const ScenarioRun run =
      made_up_run(small_scenario(R"("variants": {"=1+1": {}, "<script>\u001b[2J\n\",": {}})"), {{1}, {2}, {3}});
  const std::string csv = scenario_report(run, {Format::csv});
  const CsvTable table(csv, "csv", {"variant"});
  EXPECT_EQ(table.text(table.rows().at(1), "variant"), "'=1+1");
  EXPECT_EQ(table.number(table.rows().at(2), "time_us"), 3);
  EXPECT_THAT(scenario_report(run, {}), AllOf(HasSubstr("<script> [2J \","), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(scenario_report(run, {Format::json}), HasSubstr(R"("variant": "<script>\u001b[2J\n\",")"));
}

}  // namespace
}  // namespace ringcast::test
