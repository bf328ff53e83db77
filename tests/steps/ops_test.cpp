#include <rapidcheck.h>

#include "sim/core/csv.h"
#include "sim/core/files.h"
#include "sim/device/step_model.h"
#include "sim/predict/collectives.h"
#include "tests/steps/steps.h"

namespace ringcast::test {
namespace {

// Links so slow that they, and not the channels, set every transfer's pace.
SystemOptions slow_pair() { return {.topology = "mi300x-8", .gpus = "2", .set = {"xgmi.bandwidth=5GB/s"}}; }
SystemOptions four_gpus() { return {.topology = "mi300x-8", .gpus = "4"}; }

TEST(WhatDoesOneCollectiveTake, TheSameAsPredictSays) {
  for (const char* nodes : {"1", "4"}) {
    const SystemOptions options{.topology = "mi300x-8", .nodes = nodes};
    for (const std::string kind : {"all_reduce", "all_gather", "alltoall", "broadcast"}) {
      const Duration alone = predict_collective(System(options), {parse_collective(kind), {mib(64)}}).results[0].time;
      const StepResult step = ops_on(options, R"([{"collective": {"kind": ")" + kind + R"(", "size": "64M"}}])");
      EXPECT_NEAR(step.time / alone, 1, 1e-6) << kind << " on " << nodes;
    }
  }
}

// 1 GiB and 2 GiB share one link of rate r. Each gets r / 2 until the first ends at 2 GiB / r; the second then has
// 1 GiB left at the full rate, and ends at 3 GiB / r.
TEST(WhatDoTwoCollectivesOnOneLinkTake, TheyShareItEvenly) {
  const StepResult step = ops_on(slow_pair(), R"([
    {"name": "short", "stream": "a", "collective": {"kind": "sendrecv", "size": "1G", "pairs": [[0, 1]]}},
    {"name": "long", "stream": "b", "collective": {"kind": "sendrecv", "size": "2G", "pairs": [[0, 1]]}}])");
  const Duration each = gib(1) / (gb_per_s(5) * System(slow_pair()).costs[0].fabric_efficiency);
  EXPECT_NEAR(time_of(step, "short").end / each, 2, 1e-3);
  EXPECT_NEAR(step.time / each, 3, 1e-3);
}

// In a mesh each pair has a link of its own.
TEST(WhatDoTwoCollectivesOnOneLinkTake, GroupsWithLinksOfTheirOwnDoNotMeet) {
  const std::string call = R"("collective": {"kind": "all_reduce", "size": "1G"}}])";
  EXPECT_NEAR(ops_on(four_gpus(), R"([{"group": {"size": 2}, )" + call).time /
                  ops_on(four_gpus(), R"([{"group": "0-1", )" + call).time,
              1, 1e-6);
}

// Two nodes under each leaf, whose uplink has a quarter of their bandwidth. One pair of nodes across the leaves fills
// it already, so two such pairs take twice as long.
TEST(WhatDoTwoCollectivesOnOneLinkTake, FoldedGroupsStillAddUpOnAnUplink) {
  const SystemOptions options{
      .topology = "mi300x-8", .nodes = "4", .network = "fat-tree,nodes_per_leaf=2,oversubscription=8"};
  const std::string call = R"("collective": {"kind": "all_gather", "size": "8G"}}])";
  const Duration one = ops_on(options, R"([{"group": "0-7,16-23", )" + call).time;
  const Duration two = ops_on(options, R"([{"group": ["0-7,16-23", "8-15,24-31"], )" + call).time;
  EXPECT_NEAR(two / one, 2, 0.01);
}

TEST(DoOverlappingCollectivesAgreeWithTheirChunks, OnOneNodeAndOnTwo) {
  const auto compare = [](const SystemOptions& options, const std::string& first, const std::string& second) {
    const auto at = [&](const char* detail) {
      return ops_on(options, fmt::format(R"({{"detail": "{}", "ops": [
        {{"stream": "a", "collective": {{"kind": "{}", "size": "64M"}}}},
        {{"stream": "b", "collective": {{"kind": "{}", "size": "128M"}}}}]}})",
                                         detail, first, second));
    };
    EXPECT_NEAR(at("stream").time / at("chunk").time, 1, 0.05) << options.topology << " " << first << " " << second;
  };
  for (const SystemOptions& options :
       {four_gpus(), slow_pair(), SystemOptions{.topology = "a100-8", .nodes = "2", .gpus = "2"}}) {
    compare(options, "all_gather", "reduce_scatter");
    compare(options, "all_reduce", "all_gather");
    compare(options, "alltoall", "all_gather");
  }
}

TEST(DoesAStepNameAFlip, WhereFewerNicsMakeItFaster) {
  const std::string ops = R"([{"collective": {"kind": "all_reduce", "size": "256K"}}])";
  const Duration usual = ops_on({.topology = "h100-8", .nodes = "4"}, ops).time;
  const StepResult fewer = ops_on({.topology = "h100-8", .nodes = "4", .set = {"nic.count=4"}}, ops);
  ASSERT_LT(fewer.time / usual, 0.95);
  EXPECT_EQ(fewer.flip.value().other_time, usual);
  EXPECT_GE(fewer.flip.value().held_time.value() / usual, 0.999);
}

// Past 1,024 different calls, one is scaled from another of nearly its size.
TEST(WhatDoThousandsOfSizesTake, TheSumOfWhatPredictSays) {
  CollectiveRequest request;
  Json ops = Json::array();
  for (int call = 0; call < 1500; ++call) {
    request.sizes.push_back(bytes(4096.0 * (300 + call * 7 % 1501)));
    ops.push_back(
        {{"collective", {{"kind", "all_reduce"}, {"size", static_cast<std::int64_t>(request.sizes.back().value)}}}});
  }
  Duration sum;
  for (const CollectiveResult& result : predict_collective(System(four_gpus()), request).results) sum += result.time;
  EXPECT_NEAR(ops_on(four_gpus(), ops.dump()).time / sum, 1, 1e-3);
}

// Rank 0 sends 3 GiB to rank 1 and gets nothing back, so the call takes 3 GiB / r.
TEST(WhatDoesAnUnevenAllToAllTake, AsLongAsItsFullestLink) {
  const StepResult step =
      ops_on(slow_pair(), R"([{"collective": {"kind": "alltoall", "sizes": [[0, "3G"], [0, 0]]}}])");
  EXPECT_NEAR(step.time / (gib(3) / (gb_per_s(5) * System(slow_pair()).costs[0].fabric_efficiency)), 1, 0.03);
}

// While the all-gather runs, for a time c, the GEMM loses the share t = channels / 304 + displacement + interference x
// memory share. It makes that up afterwards, so it ends at its own time + t c. Each rank sends half of the 32 MiB and
// receives as much, which passes its memory three times.
TEST(WhatDoesAGemmBesideAnAllGatherTake, ItLosesWhatTheChannelsHold) {
  const StepResult step = ops_on(slow_pair(), R"([
    {"name": "gemm", "kernel": {"family": "gemm", "dtype": "bf16", "m": 16384, "n": 16384, "k": 16384}},
    {"name": "gather", "stream": "comm", "collective": {"kind": "all_gather", "size": "32M"}}])");
  const System system(slow_pair());
  const StepModel model = read_step_model(system.model);
  const int channels = predict_collective(system, {Collective::all_gather, {mib(32)}}).results[0].choice.channels;
  const OperationTime gemm = time_of(step, "gemm"), gather = time_of(step, "gather");
  const double memory_share = 3 * mib(16) / gather.end / system.gpu(0).hbm_bandwidth;
  const Duration lost = gather.end * (channels / 304.0 + model.displacement + model.interference * memory_share);
  EXPECT_NEAR((step.time - gemm.alone) / lost, 1, 0.01);
  EXPECT_NEAR(step.rank_groups[0].slowdown / lost, 1, 0.01);
  EXPECT_NEAR(step.rank_groups[0].hidden / gather.end, 1, 1e-6);
  EXPECT_EQ(step.rank_groups[0].exposed.value, 0);
}

// Three ranks arrive after 1 ms and one after 3 ms. All end at 3 ms + the call, and the three idle for 2 ms.
TEST(WhatDoesAStragglerCost, EveryRankWaitsForIt) {
  const StepResult step = ops_on(four_gpus(), R"([{"time": "1ms"}, {"name": "late", "time": "2ms", "ranks": 2},
    {"name": "sum", "collective": {"kind": "all_reduce", "size": "16M"}}])");
  EXPECT_NEAR((step.time - time_of(step, "sum").alone).us(), 3000, 1e-3);
  EXPECT_NEAR(step.rank_groups[0].idle.us(), 2000, 1e-3);
  EXPECT_EQ(step.ranks[step.busiest_rank_group], std::vector{2});
  EXPECT_EQ(step.critical_path[0].name, "late");
}

TEST(WhatDoesAStragglerCost, NothingOutsideItsOwnGroup) {
  SystemOptions options{.topology = "mi300x-8", .nodes = "4", .set = {"node2/gpu3.clock=50%"}};
  const StepResult step =
      ops_on(options, R"([{"kernel": {"family": "gemm", "dtype": "bf16", "m": 8192, "n": 8192, "k": 8192}},
    {"group": {"size": 8}, "collective": {"kind": "all_reduce", "size": "1M"}}])");
  for (std::size_t operation = 0; operation < step.times.size(); ++operation) {
    if (step.step->task_of(operation).name != "all_reduce") continue;
    const bool on_slow_node = step.step->rank_groups[step.step->rank_group_of(operation)][0] / 8 == 2;
    EXPECT_EQ(step.times[operation].end > step.time * 0.9, on_slow_node);
  }
}

// Two stages of 1 ms and 4 micro-batches: the second stage starts one late, so the step takes 5 ms.
TEST(WhatIsAPipelinesBubble, AsListedByHand) {
  const StepResult step = ops_on(slow_pair(), R"([{"repeat": 4, "ops": [
    {"name": "first", "time": "1ms", "ranks": 0}, {"time": "1ms", "ranks": 1, "after": "first"}]}])");
  EXPECT_NEAR(step.time.us(), 5000, 1e-6);
  EXPECT_NEAR(step.rank_groups[1].idle.us(), 1000, 1e-6);
}

TEST(DoesTheTimeAddUp, ForAnyListOfOperations) {
  EXPECT_TRUE(rc::check([] {
    Json ops = Json::array();
    for (int i = 0, count = *rc::gen::inRange(1, 10); i < count; ++i) {
      Json op{{"name", std::to_string(i)}, {"stream", std::to_string(*rc::gen::inRange(0, 3))}};
      if (*rc::gen::arbitrary<bool>()) {
        op["collective"] = {{"kind", "all_reduce"}, {"size", *rc::gen::inRange(1, 50) * 100000}};
      } else {
        op.update({{"time", std::to_string(*rc::gen::inRange(1, 900)) + "us"},
                   {"ranks", *rc::gen::element("0", "1", "all")}});
      }
      if (i > 0 && *rc::gen::arbitrary<bool>()) op["after"] = std::to_string(*rc::gen::inRange(0, i));
      ops.push_back(op);
    }
    const StepResult step = ops_on(slow_pair(), ops.dump());
    Duration path;
    for (const WorkTotal& work : step.critical_path) path += work.time;
    RC_ASSERT(std::abs(path / step.time - 1) < 1e-6);
    for (const TimeUse& use : step.rank_groups)
      RC_ASSERT(std::abs((use.compute + use.slowdown + use.exposed + use.idle) / step.time - 1) < 1e-6);
    for (const OperationTime& time : step.times)
      RC_ASSERT((time.end - time.start).value >= time.alone.value * (1 - 1e-6));
  }));
}

// The recording has each GEMM alone, and beside a copy kernel that never ends; docs/accuracy.md quotes these errors.
TEST(DoesOverlapMatchAnH100, ForAGemmBesideACopy) {
  const auto file = source_path("tests/data/validation/h100-overlap.csv");
  const CsvTable table(read_text(file), file, {"alone_us"});
  double gemm_error = 0, copy_error = 0;
  for (const CsvRow& row : table.rows()) {
    const auto cell = [&](const char* column) { return table.number(row, column); };
    const Json gemm{{"name", "gemm"},
                    {"kernel",
                     {{"family", "gemm"},
                      {"dtype", "bf16"},
                      {"m", table.integer(row, "m")},
                      {"n", table.integer(row, "n")},
                      {"k", table.integer(row, "k")}}}};
    const Json copy{{"name", "copy"},
                    {"stream", "copy"},
                    {"time", "1s"},
                    {"holds",
                     {{"compute_units", table.integer(row, "workgroups")},
                      {"memory_bandwidth", fmt::format("{}GB/s", cell("copy_alone_gbps"))}}}};
    const StepResult step = ops_on({.topology = "h100-8", .gpus = "1"}, Json::array({gemm, copy}).dump());
    const OperationTime together = time_of(step, "gemm");
    const double copy_pace = 1 - (step.time - seconds(1)) / together.end;
    const double of_gemm = std::abs(together.end / together.alone / (cell("time_us") / cell("alone_us")) - 1);
    const double of_copy = std::abs(copy_pace / (cell("copy_together_gbps") / cell("copy_alone_gbps")) - 1);
    fmt::print("GEMM {:.0f}%, copy {:.0f}%\n", 100 * of_gemm, 100 * of_copy);
    gemm_error += of_gemm / table.rows().size();
    copy_error += of_copy / table.rows().size();
  }
  fmt::print("mean error of the GEMM's slowdown {:.1f}%, of the copy's pace {:.1f}%\n", 100 * gemm_error,
             100 * copy_error);
  EXPECT_LT(gemm_error, 0.13);
  EXPECT_LT(copy_error, 0.16);
}

std::string ops_error(const std::string& ops) {
  return error_of([&] { ops_on(four_gpus(), ops); });
}

TEST(WhichListsAreRefused, ACycle) {
  const std::string error = ops_error(R"([{"name": "a", "time": "1us", "after": "b"}, {"name": "b", "time": "1us"}])");
  EXPECT_THAT(error, testing::AllOf(HasSubstr("cycle"), HasSubstr("'a' on rank"), HasSubstr("'b' on rank")));
  EXPECT_THAT(ops_error(R"([{"name": "a", "time": "1us", "after": "a"}])"), HasSubstr("cycle"));
}

TEST(WhichListsAreRefused, CollectivesCalledInOppositeOrders) {
  const std::string call = R"("collective": {"kind": "all_reduce", "size": 64}})";
  EXPECT_THAT(ops_error(R"([{"name": "pair", "ranks": 0, "group": "0-1", )" + call + R"(, {"name": "world", )" + call +
                        R"(, {"name": "late pair", "ranks": 1, "group": "0-1", )" + call + "]"),
              testing::AllOf(HasSubstr("cycle"), HasSubstr("pair' on"), HasSubstr("'world' on")));
}

TEST(WhichListsAreRefused, RanksThatDisagree) {
  const std::string first =
      R"([{"name": "a", "ranks": "0-2", "group": "all", "collective": {"kind": "all_reduce", "size": 64}})";
  EXPECT_THAT(
      ops_error(first +
                R"(, {"name": "b", "ranks": 3, "group": "all", "collective": {"kind": "all_reduce", "size": 128}}])"),
      HasSubstr("'a' on ranks 0-2 is all_reduce of 64 bytes in fp32, but 'b' on rank 3 is all_reduce of 128 bytes"));
  EXPECT_THAT(ops_error(first + "]"),
              HasSubstr("'a' on ranks 0-2 is call 1 of its group, and there are only 0 calls on rank 3"));
}

TEST(WhichListsAreRefused, MistakesInTheList) {
  EXPECT_THAT(ops_error(R"([{"name": "norm", "time": "1us"}, {"time": "1us", "after": "nrom"}])"),
              HasSubstr("did you mean 'norm'"));
  EXPECT_THAT(ops_error(R"([{"time": "1us", "ranks": {"size": 3}}])"), HasSubstr("do not divide 4 ranks"));
  EXPECT_THAT(ops_error(R"([{"time": "1us", "wait": "1us"}])"), HasSubstr("exactly one of"));
  EXPECT_THAT(ops_error(R"([{"collective": {"kind": "alltoall", "sizes": [[1, 2]]}}])"),
              HasSubstr("each of the 4 ranks"));
  EXPECT_THAT(ops_error(R"([{"repeat": 1000000, "ops": [{"repeat": 1000000, "time": "1us"}]}])"),
              HasSubstr("past the limit"));
}

TEST(WhatIsOnTheCriticalPath, WorkOfOneNameKeepsItsKinds) {
  const StepResult step = ops_on(four_gpus(), R"([{"time": "1ms"}, {"time": "9ms", "holds": {"compute_units": 16}}])");
  ASSERT_EQ(step.critical_path.size(), 2U);
  EXPECT_EQ(step.critical_path[1].kind, WorkKind::compute);
  EXPECT_NEAR(step.critical_path[1].time.us(), 1000, 1);
}

TEST(WhatIsOnTheCriticalPath, CallsOfOneSizeOnOtherLinksKeepApart) {
  const StepResult step = ops_on({.topology = "mi300x-8", .nodes = "8"}, R"([
    {"group": {"size": 8}, "collective": {"kind": "all_reduce", "size": "1G"}},
    {"group": {"size": 8, "stride": 8}, "collective": {"kind": "all_reduce", "size": "1G"}}])");
  ASSERT_EQ(step.calls.size(), 2U);
  EXPECT_GT(step.calls[0].time, step.calls[1].time * 4);
}

}  // namespace
}  // namespace ringcast::test
