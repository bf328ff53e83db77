#include <rapidcheck.h>

#include <cmath>

#include "sim/collective/algorithms/choice.h"
#include "sim/predict/call_sketch.h"
#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

double width_of(const SystemOptions& options, Bytes size = gib(1)) {
  const Trust trust = predict_one(System(options), Collective::all_reduce, size).trust;
  return trust.high() - trust.low();
}

TEST(DoesEveryAnswerHaveABand, AroundItsTimeOnAnyMachine) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    const System system({.topology = random_machine_file(seed), .nodes = std::to_string(*rc::gen::inRange(1, 5))});
    const auto collective = static_cast<Collective>(*rc::gen::inRange<std::size_t>(0, kCollectiveNames.size()));
    const Trust trust =
        predict_collective(system, {collective, {bytes(std::exp2(*rc::gen::inRange(0, 33)))}}).results[0].trust;
    RC_ASSERT(0.1 < trust.low() && trust.low() < 0.99 && 1.01 < trust.high() && trust.high() < 10);
    RC_ASSERT(*trust.band >= 1 - trust.low() - 1e-12);
  }));
}

TEST(HowWideIsABand, WiderTheFurtherItExtrapolates) {
  EXPECT_LT(width_of({.topology = "mi300x-8"}), 0.15);
  EXPECT_LT(width_of({.topology = "mi300x-8"}), width_of({.topology = "mi300x-8"}, kib(4)));
  EXPECT_LT(width_of({.topology = "mi300x-8"}), width_of({.topology = "mi300x-8", .nodes = "2"}));
  EXPECT_LT(width_of({.topology = "mi300x-8", .nodes = "2"}, gib(16)),
            width_of({.topology = "mi300x-8", .nodes = "16"}, gib(16)));
  EXPECT_LT(width_of({.topology = "mi300x-8", .nodes = "16"}, gib(16)),
            width_of({.topology = "mi300x-8", .nodes = "256"}, gib(16)));
  EXPECT_LT(width_of({.topology = "v620-8"}), width_of({.topology = "v620-8", .env = {"NCCL_P2P_DISABLE=1"}}));
}

TEST(HowWideIsABand, AsTheDoubtInWhatItRestsOn) {
  const auto system = ideal_system({.topology = mesh_file(4, 1)});
  system->costs[0].fabric_efficiency = 0.5;
  const auto high_with = [&](const char* parameter) {
    system->node_types[0].doubts = {{{&cost_parameter(parameter), 0.4}}};
    return std::log(predict_one(*system, Collective::all_reduce, gib(8)).trust.high());
  };
  // The links set the time, so 1.28 deviations of their efficiency add 0.512 to its logarithm. No NIC is in use.
  EXPECT_NEAR(high_with("fabric_efficiency"), std::hypot(high_with("nic_efficiency"), 0.512), 0.002);
  EXPECT_LT(high_with("nic_efficiency"), 0.2);
}

// The sum over all parameters of how far the sketch misses the change, over the sum of the changes.
TEST(DoesASketchFollowTheFold, WithinAFifthOfTheChangeOverAllParameters) {
  for (const SystemOptions& options :
       {SystemOptions{.topology = "mi300x-8"}, {.topology = "v620-8"}, {.topology = "h100-8", .nodes = "4"}}) {
    const System system(options);
    const Communicator communicator = system.communicator();
    const auto plan_with = [&](const HopCosts& costs, const Call& call) {
      LinkLoads loads(costs.hardware);
      return plan_collective(costs, call, choose_as_library(communicator, call), loads);
    };
    const HopCosts usual(communicator, system.hardware());
    double missed = 0, changed = 0;
    for (const Collective collective :
         {Collective::all_reduce, Collective::all_gather, Collective::alltoall, Collective::sendrecv}) {
      for (const Bytes size : {kib(8), kib(512), mib(32), gib(2)}) {
        const Call call{collective, size};
        const CallSketch sketch(usual, call, plan_with(usual, call));
        for (const CostParameter& parameter : cost_parameters()) {
          CollectiveCosts costs = system.costs[0];
          parameter.field(costs) *= 0.9;
          const HopCosts other(communicator, system.hardware().with({&costs, 1}));
          const CollectivePlan plan = plan_with(other, call);
          const Duration folded = plan.back_to_back(plan.time_in_step());
          missed += std::abs(std::log(sketch.time(other) / folded));
          changed += std::abs(std::log(sketch.time(usual) / folded));
        }
      }
    }
    EXPECT_LT(missed / changed, 0.2) << options.topology;
  }
}

TEST(WhatDoesExplainAdvise, OnlyAGainBeyondTheDoubt) {
  int doubtful = 0;
  for (const Bytes size : parse_sizes({.smallest = "64K", .largest = "1G"})) {
    const CollectiveResult result =
        predict_one(System({.topology = "h100-8", .nodes = "4"}), Collective::all_reduce, size);
    for (const Alternative& other : result.alternatives) {
      const bool gains_little = other.time < result.time && other.time > result.time * 0.95;
      doubtful += gains_little ? 1 : 0;
      EXPECT_FALSE(gains_little && other.is_clearly_faster);
    }
  }
  EXPECT_GT(doubtful, 0);
  // LL sends a flag with every word.
  EXPECT_TRUE(predict_one(System({.topology = "mi300x-8", .env = {"NCCL_PROTO=LL"}}), Collective::all_reduce, gib(1))
                  .alternatives.at(0)
                  .is_clearly_faster);
}

}  // namespace
}  // namespace ringcast::test
