// Flows against a packet simulation, on which nothing is fitted: Broadcom's htsim (csg-htsim, commit 841d9e7) on 128
// hosts at 400 Gb/s, 16 to a leaf, each sending 4,096,000 bytes. Its figures are the slowest flow's time over a lone
// flow's, as means over seeds: RoCE with PFC under ECMP, and NDP where packets are sprayed.
#include <numeric>

#include "sim/collective/algorithms/choice.h"
#include "sim/core/hashing.h"
#include "sim/predict/collective_plan.h"
#include "tests/fabric/fabric_support.h"

namespace ringcast::test {
namespace {

enum class Pattern { ring_in_order, shuffled_ring, permutation, incast };

struct PacketRow {
  Pattern pattern;
  int flows;                       // of a pair, under ECMP; 0 if sprayed
  std::array<double, 3> slowdown;  // at 1:1, 2:1 and 4:1
};

constexpr PacketRow kPacketRows[] = {
    {Pattern::ring_in_order, 1, {1.015, 1.015, 1.015}}, {Pattern::ring_in_order, 4, {1.015, 1.015, 1.015}},
    {Pattern::ring_in_order, 0, {1.015, 1.016, 1.017}}, {Pattern::shuffled_ring, 1, {4.216, 6.401, 8.212}},
    {Pattern::shuffled_ring, 4, {2.384, 3.786, 5.754}}, {Pattern::shuffled_ring, 0, {1.137, 2.038, 4.294}},
    {Pattern::permutation, 1, {4.354, 6.006, 8.353}},   {Pattern::permutation, 4, {2.675, 3.653, 5.754}},
    {Pattern::permutation, 0, {1.112, 2.012, 4.219}},   {Pattern::incast, 1, {15.27, 15.27, 15.27}},
    {Pattern::incast, 4, {15.27, 15.27, 15.27}},        {Pattern::incast, 0, {15.412, 15.417, 15.417}},
};

using Pairs = std::vector<std::pair<int, int>>;

Pairs pairs_of(Pattern pattern, int seed) {
  std::vector<int> order(128);
  std::iota(order.begin(), order.end(), 0);
  if (pattern != Pattern::ring_in_order)
    std::ranges::sort(order, {}, [&](int host) { return hash_with(hash_with(1, seed), host); });
  if (pattern == Pattern::incast) std::erase_if(order, [](int host) { return host < 16; });
  Pairs pairs;
  for (int i = 0; i < (pattern == Pattern::incast ? 16 : 128); ++i)
    pairs.emplace_back(order[i], pattern == Pattern::incast        ? 0
                                 : pattern == Pattern::permutation ? i
                                                                   : order[(i + 1) % 128]);
  return pairs;
}

// There, a lone flow takes 87.45 us, of which 83.2 are on the wire.
Duration slowest_flow(const Pairs& pairs, int flows, int ratio) {
  SystemOptions options =
      small_hosts(fmt::format("fat-tree,nodes_per_leaf=16,oversubscription={},spines={},hashings=8,routing={}", ratio,
                              16 / ratio, flows > 0 ? "ecmp" : "adaptive"),
                  "node[0-127]");
  options.env.push_back(fmt::format("NCCL_IB_QPS_PER_CONNECTION={}", std::max(1, flows)));
  const auto system = ideal_system(options);
  system->costs[0].network_latency = microseconds(87.45 - 83.2);
  const Communicator communicator = system->communicator();
  HopCosts costs(communicator, system->hardware());
  LinkLoads loads(costs.hardware);
  const Call call{.collective = Collective::sendrecv, .size = microseconds(83.2).value * bytes(50e9), .pairs = pairs};
  const CollectivePlan plan = plan_over_hashings(*system, costs, call, choose_as_library(communicator, call), loads);
  return plan.time_in_step() - plan.start + plan.hashings.to_mean;
}

TEST(DoFlowsAgreeWithPackets, WithinAFifthForOneFlowAndOtherwise15Percent) {
  constexpr int kSeeds = 10;
  const Duration lone = slowest_flow({{0, 16}}, 1, 1);
  for (const auto& [pattern, flows, expected] : kPacketRows) {
    for (int step = 0; step < 3; ++step) {
      double mean = 0;
      for (int seed = 0; seed < kSeeds; ++seed)
        mean += slowest_flow(pairs_of(pattern, seed), flows, 1 << step) / lone / kSeeds;
      const std::string row = fmt::format("pattern{}_flows{}_ratio{}", static_cast<int>(pattern), flows, 1 << step);
      RecordProperty(row, fmt::format("{:.3f} {:+.1f}%", mean, 100 * (mean / expected.at(step) - 1)));
      EXPECT_NEAR(mean / expected.at(step), 1, flows == 1 ? 0.2 : 0.15) << row;
    }
  }
}

}  // namespace
}  // namespace ringcast::test
