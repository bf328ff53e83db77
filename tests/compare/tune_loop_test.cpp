#include <nlohmann/json.hpp>

#include "sim/collective/library/tuner_csv.h"
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/report/text/tuning_files.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

// The true machine: each of its parameters is off from the model's by a factor of its own.
class OtherMachine {
 public:
  OtherMachine(SystemOptions options, int seed) : options_(std::move(options)), seed_(seed) {}

  std::unique_ptr<System> under(const std::vector<std::string>& variables) const {
    SystemOptions options = options_;
    options.env = variables;
    auto system = std::make_unique<System>(options);
    for (int index = 0; const CostParameter& parameter : cost_parameters()) {
      const double factor = std::exp(0.3 * std::sin(seed_ * 100 + 12.9898 * ++index));
      if (!parameter.is_fitted() || parameter.get(system->costs[0]) == 0) continue;
      parameter.set(system->costs[0],
                    std::clamp(parameter.get(system->costs[0]) * factor, parameter.least, parameter.most));
    }
    return system;
  }

  std::string measure(const std::vector<CallPoint>& plan) const {
    std::string rows;
    for (const CallPoint& point : plan) {
      const auto system = under(point.env);
      const Duration time =
          predict_collective(*system, system->communicator(), {point.collective, {point.size}}).results[0].time;
      rows += fmt::format("{},{},{},{:.0f},{},{}\n", name_of(point.collective), point.nodes, point.gpus,
                          point.size.value, join(point.env, " "), time.us());
    }
    return rows;
  }

  // The advice's true time, over that of the best setting.
  double regret(const TunedCall& call) const {
    const auto system = under({});
    const Communicator communicator = system->communicator();
    Beliefs none;
    SettingSearch search(*system, communicator, call.collective, DataType::fp32, none);
    Duration best = search.believed(call.size, call.usual).time();
    for (const Setting& setting : search.settings_at(call.size))
      best = std::min(best, search.believed(call.size, setting)->time());
    return search.believed(call.size, call.advised).time() / best - 1;
  }

 private:
  SystemOptions options_;
  int seed_;
};

TEST(DoesTheLoopClose, NearTheBestSettingsOfAnotherMachineAfterATenthOfASweep) {
  for (int seed = 0; const SystemOptions& options : {SystemOptions{.topology = "mi300x-8", .nodes = "4"},
                                                     {.topology = "mi355x-8", .nodes = "2"},
                                                     {.topology = "h100-8", .nodes = "2"}}) {
    const OtherMachine machine(options, ++seed);
    TuningRequest request{options, {}, parse_sizes({"", "1K", "4G"})};
    const auto regrets = [&](const Tuning& tuning) {
      std::pair<double, double> mean_and_worst;
      for (const TunedCall& call : tuning.results) {
        const double regret = machine.regret(call);
        mean_and_worst = {mean_and_worst.first + regret / tuning.results.size(),
                          std::max(mean_and_worst.second, regret)};
      }
      return mean_and_worst;
    };
    Tuning tuning = tune(request);
    const auto before = regrets(tuning);
    std::string measured = "collective,nodes,gpus,bytes,env,time_us\n";
    int rounds = 0;
    for (; !tuning.plan.empty() && rounds < 20; ++rounds) {
      measured += machine.measure(tuning.plan);
      request.measured = {scratch_file("run.csv", measured)};
      tuning = tune(request);
    }
    const auto [mean, worst] = regrets(tuning);
    fmt::print("{}: {} of {} in {} rounds; mean {:.1f}%, worst {:.1f}%; before, {:.1f}% and {:.1f}%\n",
               tuning.description, tuning.measured_points, tuning.full_grid, rounds, 100 * mean, 100 * worst,
               100 * before.first, 100 * before.second);
    EXPECT_TRUE(tuning.plan.empty());
    for (const TunedRule& rule : tuning.rules)
      EXPECT_FALSE(rule.basis == TunedRule::Basis::predicted && rule.holds(rule.surest)) << tuner_line(rule);
    EXPECT_LT(worst, 0.03);
    EXPECT_LT(tuning.measured_points, tuning.full_grid / 10);
  }
}

TEST(DoesTheLoopClose, NotOnRunsOfAnotherJob) {
  const auto error = [](const std::string& row) {
    const std::string file = scratch_file("other.csv", "collective,nodes,gpus,bytes,env,time_us\n" + row);
    return error_of([&] {
      tune({.system = {.topology = "mi300x-8"},
            .collectives = {Collective::all_reduce},
            .sizes = {gib(1)},
            .measured = {file}});
    });
  };
  EXPECT_THAT(error("all_reduce,2,8,1G,,6000\n"), HasSubstr("did not run on 8 ranks and 1 node"));
  EXPECT_THAT(error("all_reduce,1,8,1G,NCCL_P2P_DISABLE=1,6000\n"), HasSubstr("variables that the tuned job does not"));
}

// An all-reduce of 1 MiB on one node of MI355X. The model gives it 44 us by default, and 20 with LL.
std::string one_size_log(double time, const std::string& variables = "", const char* gpu = "MI355X", int wrong = 0) {
  std::string text =
      "export RCCL_MSCCL_ENABLE=0 " + variables +
      "\n# nThread 1 nGpus 1 minBytes 1048576 maxBytes 1048576 step: 2(factor) warmup iters: 5 iters: 20\n";
  for (int rank = 0; rank < 8; ++rank)
    text += fmt::format("#  Rank {0} Group 0 Pid 1 on a device {0} [0x0c] AMD Instinct {1}\n", rank, gpu);
  text += "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n";
  const std::string cells = fmt::format("{:.2f} {:.2f} {:.2f} {}", time, 1048.576 / time, 1835.008 / time, wrong);
  return text + fmt::format("1048576 262144 float sum -1 {0} {0}\n# Avg bus bandwidth : 1\n", cells);
}

const std::string kRingWithLl = "NCCL_ALGO=RING NCCL_PROTO=LL";

Tuning tuned_by(const std::vector<std::string>& logs) {
  TuningRequest request{{.topology = "mi355x-8", .env = {"RCCL_MSCCL_ENABLE=0"}}, {Collective::all_reduce}, {mib(1)}};
  for (const std::string& log : logs)
    request.measured.push_back(scratch_file(fmt::format("run{}.log", request.measured.size()), log));
  return tune(request);
}

TEST(WhatDoMeasurementsDecide, TheyOverruleTheModelAndMarkTheirRule) {
  const Tuning faster = tuned_by({one_size_log(40), one_size_log(19, kRingWithLl)});
  EXPECT_NEAR(faster.results[0].default_time.us(), 40, 0.1);
  EXPECT_THAT(tuner_file(faster),
              testing::ContainsRegex("# measured: saves 5[23]%\nallreduce,1048576,1048576,ring,ll,"));
  EXPECT_FALSE(tuned_by({one_size_log(25), one_size_log(30, kRingWithLl)}).results[0].changed);
}

TEST(WhatDoMeasurementsDecide, NothingWithinTheirScatter) {
  const Tuning noisy = tuned_by({one_size_log(15), one_size_log(20), one_size_log(27), one_size_log(19, kRingWithLl)});
  EXPECT_FALSE(noisy.results[0].changed);
  EXPECT_THAT(noisy.warnings, testing::Contains(HasSubstr("scatter by 29%")));  // ln(20/15) and ln(27/20)
}

TEST(WhatDoMeasurementsDecide, ThatASettingWithWrongValuesIsNeverAdvised) {
  for (const std::string& variables : {kRingWithLl, std::string("NCCL_PROTO=LL")}) {
    const Tuning tuning = tuned_by({one_size_log(44), one_size_log(19, variables, "MI355X", 512)});
    EXPECT_THAT(tuner_file(tuning), Not(HasSubstr("ring,ll,")));
    EXPECT_THAT(tuning.warnings, testing::Contains(HasSubstr("no rule picks ring with ll")));
  }
}

TEST(WhatDoMeasurementsDecide, NothingForAnotherGpuOrLibrary) {
  EXPECT_THAT(error_of([] { tuned_by({one_size_log(40, "", "MI300X")}); }), HasSubstr("another GPU"));
  EXPECT_THAT(error_of([] { tuned_by({"RCCL version : 2.20.5-HEAD:1\n" + one_size_log(40)}); }),
              HasSubstr("ran rccl-2.20"));
}

// The stand-in for the tests prints no debug line, so only the script tells the settings apart.
TEST(WhatDoesTheScriptMeasure, ThePlannedSettingsOnTheChosenGpus) {
  const std::string job = "ringcast tune all_reduce --topology mi355x-8 --gpus 4-7 --sizes 1M --format json";
  scratch_file("all_reduce_perf", R"(#!/bin/sh
[ "$HIP_VISIBLE_DEVICES" = 4,5,6,7 ] || exit 1
echo "# nThread 1 nGpus 1 minBytes $2 maxBytes $2 step: 2(factor) warmup iters: 5 iters: 20"
echo "# size count type redop root time algbw busbw #wrong"
echo "$2 $(($2 / 4)) float sum -1 100.0 10.49 15.73 0"
echo "# Avg bus bandwidth : 1"
)");
  const auto printed = [](const std::string& command) { return Json::parse(run_shell(command, scratch_path("")).out); };
  const Json planned = printed(job + " --commands measure.sh");
  const Json measured =
      printed("chmod +x all_reduce_perf && LAUNCH=env sh measure.sh && " + job + " --measured tune-logs");
  EXPECT_GT(planned["planned_points"], 1);
  EXPECT_EQ(measured["measured_points"], planned["planned_points"]);
}

}  // namespace
}  // namespace ringcast::test
