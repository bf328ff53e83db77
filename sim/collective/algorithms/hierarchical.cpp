// An all-reduce that crosses the slow links less: a reduce-scatter within each hive, an all-reduce of each block among
// its owners in all hives, and an all-gather within each hive. With two hives it crosses once, where a ring does twice.
// An all-gather goes across nodes among the ranks of each local index, and then within each node.
#include <numeric>

#include "sim/collective/algorithms/parts.h"

namespace ringcast {
namespace {

// As local ranks. Without a fabric, the node counts as one hive.
std::vector<std::vector<int>> local_hives(const NodeType& type) {
  auto groups = hives(*type.machine, type.gpus);
  if (groups.size() == type.gpus.size()) groups = {type.gpus};
  for (auto& group : groups) {
    for (int& gpu : group) gpu = std::find(type.gpus.begin(), type.gpus.end(), gpu) - type.gpus.begin();
  }
  return groups;
}

std::vector<Hop> closed_loop(const std::vector<int>& ranks) {
  std::vector<Hop> hops;
  hops.reserve(ranks.size());
  for (std::size_t i = 0; i < ranks.size(); ++i) hops.push_back({ranks[i], ranks[(i + 1) % ranks.size()]});
  return hops;
}

bool has_equal_hives(const Communicator& communicator) {
  const auto first = local_hives(*communicator.types[0]);
  for (const auto& type : communicator.types) {
    for (const auto& hive : local_hives(*type)) {
      if (hive.size() != first[0].size()) return false;
    }
  }
  return first[0].size() > 1 && first.size() * communicator.node_count() > 1;
}

bool is_node_by_node(const Communicator& communicator) {
  const int local_ranks = communicator.situation.local_ranks;
  for (int rank = 0; rank < communicator.size(); ++rank) {
    if (communicator.ranks[rank].node * local_ranks + communicator.ranks[rank].local != rank) return false;
  }
  return local_ranks > 1 && communicator.node_count() > 1 && communicator.size() % local_ranks == 0;
}

bool has_two_levels(const Communicator& communicator, Collective collective) {
  return collective == Collective::all_gather ? is_node_by_node(communicator) : has_equal_hives(communicator);
}

// The ranks of one local index are a communicator of their own, with few channels. On few nodes it sends directly.
Phase gather_across_nodes(const Communicator& communicator, const Call& call, Protocol protocol) {
  constexpr int kMostDirectNodes = 16, kRailChannels = 8;
  const int ranks = communicator.size(), local_ranks = communicator.situation.local_ranks;
  const Bytes block = call.size / ranks, step = buffer_step(communicator, protocol);
  if (communicator.node_count() <= kMostDirectNodes) {
    Exchange exchange{.data = whole(call), .channels = ranks, .network_chunk = step};
    exchange.messages.emplace();
    for (int from = 0; from < ranks; ++from) {
      for (int to = (from + local_ranks) % ranks; to != from; to = (to + local_ranks) % ranks)
        exchange.messages->push_back({from, to, block});
    }
    return {"across nodes", protocol, step, std::move(exchange)};
  }
  const auto channels = static_cast<int>(std::clamp<double>(block / kib(16), 1, kRailChannels));
  Phase phase = rotation_phase(communicator, protocol, block / channels, false, true);
  phase.name = "across nodes";
  for (int local = 0; local < local_ranks; ++local) {
    std::vector<int> rail;
    for (int rank = local; rank < ranks; rank += local_ranks) rail.push_back(rank);
    std::get<Rotation>(phase.shape).rings.push_back({closed_loop(rail), rail, whole(call), {0, 1, channels}, ranks});
  }
  return phase;
}

Schedule hierarchical_all_gather(const Communicator& communicator, const Call& call, const Choice& choice) {
  const int local_ranks = communicator.situation.local_ranks;
  const std::int64_t block = whole(call).length / communicator.size();
  Rounds within{.rounds = {{}}, .data = whole(call), .channels = std::max(1, choice.channels / local_ranks)};
  for (const Communicator::Node& node : communicator.nodes) {
    for (int local = 0; local < local_ranks; ++local) {
      for (const int peer : node.ranks) {
        if (peer == node.ranks[local]) continue;
        within.rounds[0].push_back(
            {node.ranks[local], peer, {local * block, block}, false, communicator.node_count(), local_ranks * block});
      }
    }
  }
  const Bytes step = buffer_step(communicator, choice.protocol);
  // The library gathers into a buffer of its own, by local index, and then copies the blocks into rank order.
  return {gather_across_nodes(communicator, call, choice.protocol),
          {"within nodes", choice.protocol, step, std::move(within)},
          {"reorder", choice.protocol, step, LocalWork{call.size, choice.channels}}};
}

// What one hive would get by itself: a number for each of a full mesh's rings.
int hierarchical_channels(const Communicator& communicator, const Call& /*call*/, Protocol /*protocol*/) {
  const int rings = std::max(1, static_cast<int>(local_hives(*communicator.types[0])[0].size()) - 1);
  const Rule& each = communicator.rules().of(Algorithm::hierarchical).channels;
  const int channels = each.find(communicator.situation) ? each.count(communicator.situation) * rings
                                                         : std::max(communicator.channels.collective, 2 * rings);
  return std::min({channels, communicator.variables().max_channels.value_or(channels), communicator.compute_units});
}

Schedule hierarchical_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  if (call.collective == Collective::all_gather) return hierarchical_all_gather(communicator, call, choice);
  std::vector<std::vector<std::pair<std::vector<int>, RingSet>>> planned;  // by node type and hive
  for (const auto& type : communicator.types) {
    planned.emplace_back();
    for (const auto& hive : local_hives(*type)) planned.back().emplace_back(hive, search_rings(*type, hive, false));
  }

  const int blocks = static_cast<int>(planned[0][0].first.size());
  std::vector<Rotation::Ring> within;
  std::vector<std::vector<int>> owners(blocks);
  for (const Communicator::Node& node : communicator.nodes) {
    for (const auto& [hive, set] : planned[node.type]) {
      for (int block = 0; block < blocks; ++block) owners[block].push_back(node.ranks[hive[block]]);
      const int rings = std::min(static_cast<int>(set.rings.size()), choice.channels);
      for (int index = 0; index < rings; ++index) {
        std::vector<int> ranks, owned;
        for (const int local : set.rings[index].order) {
          ranks.push_back(node.ranks[local]);
          owned.push_back(std::find(hive.begin(), hive.end(), local) - hive.begin());
        }
        within.push_back({closed_loop(ranks), owned, whole(call), {index, rings, choice.channels}});
      }
    }
  }
  std::vector<Rotation::Ring> across;
  for (int block = 0; block < blocks; ++block) {
    std::vector<int> owned(owners[block].size());
    std::iota(owned.begin(), owned.end(), 0);
    across.push_back({closed_loop(owners[block]), owned, whole(call).piece(block, blocks), {0, 1, choice.channels}});
  }

  const auto phase = [&](const char* name, const std::vector<Rotation::Ring>& rings, bool scatters, bool gathers) {
    const Bytes step = bytes(rings[0].data.length) / choice.channels / rings[0].hops.size();
    Phase result = rotation_phase(communicator, choice.protocol, step, scatters, gathers);
    result.name = name;
    std::get<Rotation>(result.shape).rings = rings;
    return result;
  };
  return {phase("reduce-scatter in hives", within, true, false), phase("all-reduce across hives", across, true, true),
          phase("all-gather in hives", within, false, true)};
}

}  // namespace

constexpr AlgorithmSpec kHierarchical{.algorithm = Algorithm::hierarchical,
                                      .collectives = {Collective::all_reduce, Collective::all_gather},
                                      .fits = has_two_levels,
                                      .channels = hierarchical_channels,
                                      .schedule = hierarchical_schedule,
                                      .unmeasured = {Collective::all_reduce, Collective::all_gather}};

}  // namespace ringcast
