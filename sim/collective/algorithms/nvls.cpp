// The NVSwitch adds up one block from all GPUs for the GPU that heads it, and later multicasts the sum. With several
// nodes, the heads of a block reduce it between them over two binary trees, each on its own NIC.
#include "sim/collective/algorithms/parts.h"

namespace ringcast {
namespace {

Schedule nvls_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  const int heads = static_cast<int>(communicator.nodes[0].ranks.size());
  const int nodes = communicator.node_count();
  const int trees = std::min(nodes > 1 ? 2 : 1, choice.channels);
  Pipeline pipeline;
  for (int head = 0; head < heads; ++head) {
    for (int which = 0; which < trees; ++which) {
      std::vector<Hop> up;
      for (int node = 0; node < nodes; ++node) {
        const int nvswitch = communicator.size() + node;
        for (const int rank : communicator.nodes[node].ranks) up.push_back({rank, nvswitch, {}, true});
        up.push_back({nvswitch, communicator.nodes[node].ranks[head], {}, true, Buffer::data, Buffer::scratch});
      }
      for (const auto& [child, parent] : binary_tree(nodes, which)) {
        up.push_back({communicator.nodes[child].ranks[head],
                      communicator.nodes[parent].ranks[head],
                      {},
                      true,
                      Buffer::scratch,
                      Buffer::scratch});
      }
      pipeline.flows.push_back(
          {up_and_down(std::move(up)), whole(call).piece(head, heads), {which, trees, choice.channels}});
    }
  }
  const Bytes per_channel = call.size / heads / choice.channels;
  const Bytes chunk = nodes == 1 ? halved(kib(128), per_channel, {{64, kib(64)}, {8, kib(32)}, {2, kib(16)}})
                                 : halved(kib(128), per_channel, {{4, kib(64)}, {1, kib(32)}});
  Schedule schedule;
  schedule.push_back({"nvls", Protocol::simple, chunk, std::move(pipeline)});
  return schedule;
}

bool has_nvls(const Communicator& communicator) {
  const Situation& situation = communicator.situation;
  return communicator.rules().of(Algorithm::nvls).enabled.holds(situation) && communicator.variables().nvls &&
         communicator.nvswitch && situation.ranks == situation.nodes * situation.local_ranks;
}

int nvls_channels(const Communicator& communicator, const Call& /*call*/, Protocol /*protocol*/) {
  const Variables& variables = communicator.variables();
  const int usual = communicator.rules().of(Algorithm::nvls).channels.count(communicator.situation);
  const int channels = std::max(variables.nvls_channels.value_or(usual), variables.min_blocks.value_or(1));
  return std::min({channels, variables.max_blocks.value_or(channels), communicator.compute_units});
}

// A GPU sends its whole buffer and the block that it heads. Between two nodes each sum crosses once, and between more
// twice.
std::optional<Duration> nvls_estimate(const Communicator& communicator, const Call& call, Protocol /*protocol*/) {
  const AlgorithmRules& rules = communicator.rules().of(Algorithm::nvls);
  const Situation& situation = communicator.situation;
  const double heads = situation.local_ranks;
  Bandwidth rate = fabric_per_gpu(communicator) * rules.ratio(situation) * heads / (heads + 1);
  if (situation.nodes == 2) rate = std::min(rate, communicator.planned);
  if (situation.nodes > 2)
    rate = std::min({rate, communicator.planned / 2, gb_per_s(rules.channel_cap_GBps(situation)) * heads / 2});
  return microseconds(rules.base_us(situation) + 2 * tree_levels(situation.nodes) * rules.network_us(situation)) +
         call.size / rate;
}

constexpr AlgorithmSpec nvls_spec(Algorithm algorithm, bool (*fits)(const Communicator&)) {
  return {.algorithm = algorithm,
          .collectives = {Collective::all_reduce},
          .protocols = {Protocol::simple},
          .refused_types = {DataType::fp8, DataType::int8},  // the switch cannot add them
          .fits = fits,
          .channels = nvls_channels,
          .estimate = nvls_estimate,
          .schedule = nvls_schedule,
          .also_named = Algorithm::nvls};
}

}  // namespace

constexpr AlgorithmSpec kNvls =
    nvls_spec(Algorithm::nvls, [](const Communicator& c) { return c.node_count() == 1 && has_nvls(c); });
constexpr AlgorithmSpec kNvlsTree =
    nvls_spec(Algorithm::nvls_tree, [](const Communicator& c) { return c.node_count() > 1 && has_nvls(c); });

}  // namespace ringcast
