// The NVSwitch adds up one block from all GPUs for the GPU that heads it, and later multicasts the sum. With several
// nodes, the heads of a block reduce it between them over two binary trees, each on its own NIC.
#include "sim/collective/algorithms/parts.h"

namespace ringcast {
namespace {

constexpr int kMostHeads = 32;

// Of an all-reduce: the ranks of a node that each head a block.
int head_count(const Communicator& communicator) { return std::min(communicator.situation.local_ranks, kMostHeads); }

// An all-gather is the second half of an all-reduce on one node, and a reduce-scatter the first.
std::vector<Hop> half_hops(const Communicator& communicator, Collective collective, int head) {
  const int nvswitch = communicator.size();
  const bool reduces = collective == Collective::reduce_scatter;
  std::vector<Hop> hops;
  if (!reduces) hops.push_back({head, nvswitch});
  for (int rank = 0; rank < communicator.size(); ++rank)
    hops.push_back(reduces ? Hop{rank, nvswitch, {}, true} : Hop{nvswitch, rank});
  if (reduces) hops.push_back({nvswitch, head});
  return hops;
}

std::vector<Hop> all_reduce_hops(const Communicator& communicator, int head, int tree) {
  std::vector<Hop> up;
  const auto head_of = [&](int node) { return communicator.nodes[node].ranks[head]; };
  for (int node = 0; node < communicator.node_count(); ++node) {
    const int nvswitch = communicator.size() + node;
    for (const int rank : communicator.nodes[node].ranks) up.push_back({rank, nvswitch, {}, true});
    up.push_back({nvswitch, head_of(node), {}, true, Buffer::data, Buffer::scratch});
  }
  for (const auto& [child, parent] : binary_tree(communicator.node_count(), tree))
    up.push_back({head_of(child), head_of(parent), {}, true, Buffer::scratch, Buffer::scratch});
  return up_and_down(std::move(up));
}

Schedule nvls_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  const bool is_whole = call.collective == Collective::all_reduce;
  const int heads = is_whole ? head_count(communicator) : communicator.size();
  const int nodes = communicator.node_count();
  const int trees = std::min(nodes > 1 ? 2 : 1, choice.channels);
  Pipeline pipeline{.flows_per_channel = heads};
  for (int head = 0; head < heads; ++head) {
    for (int tree = 0; tree < trees; ++tree) {
      pipeline.flows.push_back(
          {is_whole ? all_reduce_hops(communicator, head, tree) : half_hops(communicator, call.collective, head),
           whole(call).piece(head, heads),
           {tree, trees, choice.channels}});
    }
  }
  const Bytes per_channel = call.size / heads / choice.channels;
  const Bytes most = bytes(communicator.rules().of(Algorithm::nvls).chunk_bytes(communicator.situation));
  const Bytes chunk = nodes == 1 ? halved(most, per_channel, {{64, kib(64)}, {8, kib(32)}, {2, kib(16)}})
                                 : halved(most, per_channel, {{4, kib(64)}, {1, kib(32)}});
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

// A GPU's links carry one share for each head, and one more for the block that it heads. Between two nodes each sum
// crosses once, and between more twice.
std::optional<Duration> nvls_estimate(const Communicator& communicator, const Call& call, Protocol protocol) {
  const AlgorithmRules& rules = communicator.rules().of(Algorithm::nvls);
  const Situation situation = situation_of(communicator, call, protocol);
  const double heads = head_count(communicator), ranks = situation.ranks;
  const bool is_whole = call.collective == Collective::all_reduce;
  Bandwidth each = std::min(fabric_per_gpu(communicator) / (heads + 1), gb_per_s(rules.head_GBps(situation)));
  each = each * rules.ratio(situation) * (heads - 1) / heads * (is_whole ? 2 : (ranks - 1) / ranks);
  if (situation.nodes > 1) {
    const Bandwidth across = communicator.planned / heads * (situation.nodes == 2 ? 2 : 1);
    each = std::min({each, across, gb_per_s(rules.channel_cap_GBps(situation))});
    if (rules.corrected.holds(situation)) each = each * size_correction(rules, protocol, call.size);
  }
  if (each == Bandwidth{}) return std::nullopt;
  return microseconds(rules.base_us(situation) + 2 * tree_levels(situation.nodes) * rules.network_us(situation)) +
         call.size / (each * heads) * (is_whole ? 2 * (ranks - 1) / ranks : 1);
}

constexpr AlgorithmSpec nvls_spec(Algorithm algorithm, bool (*fits)(const Communicator&, Collective)) {
  return {.algorithm = algorithm,
          .collectives = {Collective::all_reduce, Collective::all_gather, Collective::reduce_scatter},
          .protocols = {Protocol::simple},
          .refused_types = {DataType::fp8, DataType::int8},
          .fits = fits,
          .channels = nvls_channels,
          .estimate = nvls_estimate,
          .schedule = nvls_schedule,
          .also_named = Algorithm::nvls,
          .unmeasured = {Collective::all_gather, Collective::reduce_scatter}};
}

}  // namespace

constexpr AlgorithmSpec kNvls = nvls_spec(Algorithm::nvls, [](const Communicator& c, Collective /*collective*/) {
  return c.node_count() == 1 && has_nvls(c);
});
constexpr AlgorithmSpec kNvlsTree = nvls_spec(Algorithm::nvls_tree, [](const Communicator& c, Collective collective) {
  return c.node_count() > 1 && collective == Collective::all_reduce && has_nvls(c);
});

}  // namespace ringcast
