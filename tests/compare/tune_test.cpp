#include "sim/compare/tune/tune.h"

#include <nlohmann/json.hpp>

#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/report/text/tuning_files.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

std::vector<CollectiveResult> predicted(const SystemOptions& options, Collective collective,
                                        const std::vector<Bytes>& sizes) {
  return predict_collective(System(options), {collective, sizes}).results;
}

std::string tuner_warnings(SystemOptions options, const std::string& rules) {
  options.tuner = scratch_file("rules.csv", rules);
  return join(predict_collective(System(options), {Collective::all_reduce, {gib(1)}}).warnings, "\n");
}

// What both example plugins do with a line: at most 255 characters, a '#' only at its start, eight to ten cells between
// commas, names in lower case, and plain numbers.
void expect_plugins_read(const std::string& file) {
  for (const std::string_view line : split_lines(file)) {
    EXPECT_LT(line.size(), 255U);
    if (line.empty() || line[0] == '#') continue;
    EXPECT_THAT(std::string(line),
                testing::MatchesRegex("(allreduce|allgather|reducescatter|broadcast|reduce),[0-9]+,[0-9]+,"
                                      "(ring|tree|nvls|nvls_tree|pat),(ll|ll128|simple)(,(-1|[0-9]+)){3,5}"));
  }
}

TEST(IsAWrittenTunerFileSafe, OnAGridEightTimesAsFine) {
  std::vector<Bytes> fine;
  for (int step = 0; step <= 8 * 22; ++step) fine.push_back(bytes(std::round(1060 * std::exp2(step / 8.0))));
  for (const SystemOptions& options : {SystemOptions{.topology = "mi300x-8", .nodes = "4"},
                                       {.topology = "mi355x-8", .nodes = "2"},
                                       {.topology = "mi355x-8"},
                                       {.topology = "h100-8", .nodes = "2"}}) {
    const Tuning tuning = tune({options, {}, parse_sizes({"", "1K", "4G"})});
    expect_plugins_read(tuner_file(tuning));
    SystemOptions tuned = options;
    tuned.tuner = scratch_file("tuned.csv", tuner_file(tuning));
    for (const Collective collective : kTunedCollectives) {
      const CollectivePrediction after = predict_collective(System(tuned), {collective, fine});
      const std::vector<CollectiveResult> before = predicted(options, collective, fine);
      EXPECT_THAT(join(after.warnings, "\n"),
                  testing::Not(testing::ContainsRegex(tuning.rules.empty() ? "apply" : "one channel|apply")));
      for (std::size_t i = 0; i < fine.size(); ++i)
        EXPECT_LT(after.results[i].time / before[i].time, 1.01)
            << options.topology << name_of(collective) << fine[i].value;
    }
    for (const TunedCall& call : tuning.results) {
      const CollectiveResult replayed = predicted(tuned, call.collective, {call.size})[0];
      EXPECT_TRUE(replayed.choice.runs_as(call.advised)) << options.topology << call.size.value;
      EXPECT_NEAR(replayed.time / call.time, 1, 1e-9);
    }
  }
}

// A plain ring would be over fifty times slower on 32 nodes.
TEST(IsAWrittenTunerFileSafe, ForOtherGroupsOfNccl) {
  SystemOptions options{.topology = "h100-8", .nodes = "4"};
  const std::string file = scratch_file("nccl.csv", tuner_file(tune({options})));
  const std::vector sizes = parse_sizes({"", "1K", "4G"});
  for (const char* nodes : {"1", "32"}) {
    options = {.topology = "h100-8", .nodes = nodes};
    const auto before = predicted(options, Collective::all_reduce, sizes);
    options.tuner = file;
    const CollectivePrediction after = predict_collective(System(options), {Collective::all_reduce, sizes});
    EXPECT_THAT(after.warnings, testing::ElementsAre(HasSubstr("get only its general rules")));
    for (std::size_t i = 0; i < sizes.size(); ++i)
      EXPECT_LT(after.results[i].time / before[i].time, 4) << nodes << " " << sizes[i].value;
  }
  EXPECT_THAT(tuner_file(tune({{"h100-8"}, {Collective::all_reduce}, {gib(1)}})),
              testing::EndsWith("nor the plugin.\n"));
}

// One node of MI355X runs 1 MiB with Simple, whose latency is twice LL's.
TEST(WhatDoesTuneAdvise, OnlyWhatTheLibraryWillRunAndWhatGainsBeyondDoubt) {
  const SystemOptions node{.topology = "mi355x-8", .env = {"RCCL_MSCCL_ENABLE=0"}};
  const Tuning tuning = tune({node, {Collective::all_reduce, Collective::all_gather}, {mib(1), gib(1)}});
  EXPECT_TRUE(tuning.results[0].changed);
  EXPECT_EQ(tuning.results[0].advised.protocol, Protocol::ll);
  EXPECT_LT(tuning.results[0].time * (1 + tuning.results[0].doubt), tuning.results[0].default_time);
  EXPECT_FALSE(tuning.results[1].changed);
  EXPECT_EQ(tuning.results[2].advised.reason, Reason::direct_all_gather);

  const System system({.topology = "mi300x-8", .env = {"RCCL_MSCCL_ENABLE=0"}});
  const Communicator communicator = system.communicator();
  Beliefs beliefs;
  for (const Setting& setting :
       SettingSearch(system, communicator, Collective::all_reduce, DataType::fp32, beliefs).settings_at(mib(64)))
    EXPECT_FALSE(setting.algorithm == Algorithm::tree && setting.protocol == Protocol::simple);
}

TEST(WhatDoesTuneAdvise, TheFewestChannelsWithinTheTolerance) {
  const auto channels = [](double tolerance) {
    const SystemOptions nodes{.topology = "mi355x-8", .nodes = "2"};
    return tune({.system = nodes, .collectives = {Collective::all_gather}, .sizes = {mib(128)}, .tolerance = tolerance})
        .results[0]
        .advised.channels;
  };
  EXPECT_LT(channels(0.1), channels(0));
}

TEST(WhatDoesTuneAdvise, VariablesWhereOneSettingServesEverySize) {
  TuningRequest request{.system = {.topology = "mi355x-8", .env = {"RCCL_MSCCL_ENABLE=0"}},
                        .collectives = {Collective::all_reduce},
                        .sizes = {mib(1), mib(2)},
                        .wants_variables = true};
  const Tuning small = tune(request);
  EXPECT_THAT(small.variables, testing::ElementsAre("NCCL_PROTO=LL"));
  SystemOptions deployed = request.system;
  deployed.env_file = scratch_file("rccl.conf", conf_file(small));
  EXPECT_EQ(predicted(deployed, Collective::all_reduce, {mib(1)})[0].choice.protocol, Protocol::ll);
  request.sizes.push_back(gib(1));
  EXPECT_THAT(tune(request).warnings, testing::Contains(HasSubstr("no one setting")));
}

TEST(WhatDoesTuneAdvise, ChannelsForEachPeerOfAnAllToAll) {
  const Tuning tuning = tune(
      {{.topology = "mi300x-8", .env = {"NCCL_NCHANNELS_PER_PEER=1"}}, {Collective::alltoall}, {mib(256), gib(1)}});
  EXPECT_THAT(tuning.variables, testing::ElementsAre(testing::StartsWith("NCCL_NCHANNELS_PER_PEER=")));
  EXPECT_LT(tuning.results[1].time / tuning.results[1].default_time, 0.8);
}

// The all-reduce hides behind GEMMs that take twice as long, so fewer channels cost nothing and leave them more compute
// units.
TEST(HowIsAWorkloadTuned, ByItsStepWithOverlap) {
  const auto tuned = [](const char* stream) {
    const Json call{{"stream", stream}, {"collective", {{"kind", "all_reduce"}, {"size", "1G"}}}};
    const Json gemms{{"repeat", 6},
                     {"kernel", {{"family", "gemm"}, {"dtype", "bf16"}, {"m", 8192}, {"n", 8192}, {"k", 8192}}}};
    const Json scenario{
        {"version", 1}, {"system", {{"topology", "mi300x-8"}, {"nodes", 2}}}, {"workload", {{"ops", {call, gemms}}}}};
    return tune({.workload = scratch_file("step.json", scenario.dump())});
  };
  const Tuning hidden = tuned("comm");
  ASSERT_EQ(hidden.rules.size(), 1U);
  EXPECT_LT(hidden.results[0].advised.channels, hidden.results[0].usual.channels);
  EXPECT_LT(hidden.step_times->second, hidden.step_times->first);
  EXPECT_EQ(hidden.rules[0].ranks, 16);
  EXPECT_TRUE(tuned("main").rules.empty());
}

TEST(WhichTunerRulesGetAWarning, ThoseThatCanNeverApply) {
  const SystemOptions four{.topology = "mi300x-8", .nodes = "4"};
  const auto expect_warning = [](const SystemOptions& options, const char* rules, const char* text) {
    EXPECT_THAT(tuner_warnings(options, rules), HasSubstr(text)) << rules;
  };
  expect_warning(four, "allreduce,0,-1,ring,simple,-1,4,8\n", "no rule can apply to 32 ranks on 4 nodes");
  expect_warning(four, "\"allreduce\",0,-1,ring,simple,-1,-1,-1\n", "quotes");
  expect_warning(four, "allreduce,9,8,ring,simple,-1,-1,-1\n", "smallest size is above its largest");
  expect_warning(four, "allreduce,-1,-1,ring,simple,-1,-1,-1\n", "write 0");
  expect_warning(four, "allreduce,0,-1,ring,simple,-1,8,4\n", "fewer ranks than nodes");
  expect_warning(four, "alltoall,0,-1,ring,simple,-1,-1,-1\n", "take it for allreduce");
  expect_warning(four, "allreduce,0,1G,ring,simple,-1,-1,-1\n", "write 1073741824");
  expect_warning(four, "allreduce,0,-1,Tree,simple,-1,-1,-1\n", "write tree");
  expect_warning(four, "allgather,0,-1,tree,simple,-1,2,16\n", "tree does not run all_gather");
  expect_warning(four, "allgather,0,4096,ring,ll,-1,-1,-1\n", "before it asks a tuner");
  expect_warning(four, "allreduce,0,-1,ring,ll,-1,-1,-1\nallreduce,8,64,tree,ll,-1,4,32\n",
                 "csv:2: this rule can never apply to 32 ranks on 4 nodes: earlier");
  expect_warning({.topology = "mi300x-8"}, "allreduce,0,-1,tree,simple,-1,-1,-1\n",
                 "does not run all_reduce with tree and simple");
  expect_warning({.topology = "h100-8", .library = "nccl-2.21"}, "allreduce,0,-1,ring,simple,4,-1,-1\n",
                 "ships no plugin");
  EXPECT_EQ(tuner_warnings(four, "allreduce,0,-1,tree,ll,4,2,16\nallreduce,0,-1,ring,simple,-1,4,32\n"), "");
  EXPECT_EQ(tuner_warnings({.topology = "h100-8"}, "allreduce,0,-1,ring,simple,0,-1,-1\n"), "");
  EXPECT_THAT(error_of([&] { tuner_warnings(four, "allreduce,#REF!,-1,ring,ll,-1,-1,-1\n"); }),
              HasSubstr("at least 8 cells"));
}

TEST(WhatDoesTunePrint, JsonAndAPlanThatTheValidationProgramReads) {
  const auto plan = scratch_path("plan.csv"), script = scratch_path("run.sh");
  const Outcome run = run_ringcast({"tune", "all_reduce", "--topology", "mi300x-8", "--nodes", "2", "--sizes",
                                    "256K,32M", "--format", "json", "--plan", plan, "--commands", script});
  const Json report = Json::parse(run.out);
  for (const char* field :
       {"collective", "bytes", "algorithm", "protocol", "channels", "time_us", "default_time_us", "changed"})
    EXPECT_TRUE(report["results"][0].contains(field)) << field;
  EXPECT_GT(report["planned_points"], 0);
  EXPECT_EQ(split(read_text(plan), "\n").size(), report["planned_points"].get<std::size_t>() + 2);
  EXPECT_THAT(read_text(script), HasSubstr("all_reduce_perf\" -b 33554432"));
  EXPECT_THAT(run_ringcast({"tune", "--topology", "mi300x-8", "-o", plan, "--plan", plan}).err,
              HasSubstr("two outputs"));
  const auto conf = scratch_file("kept.conf", "NCCL_DEBUG=WARN\n");
  run_ringcast({"tune", "--topology", "mi300x-8", "--nodes", "4", "--conf", conf});
  EXPECT_EQ(read_text(conf), "NCCL_DEBUG=WARN\n");
  EXPECT_THAT(run_ringcast({"tune", "--topology", "mi300x-8", "--gpus", "1"}).err, HasSubstr("nothing to tune"));
}

}  // namespace
}  // namespace ringcast::test
