// How many channels (thread blocks) the library sets up: those of its graph, times a factor that depends on the GPU.
#include "sim/collective/library/communicator.h"

#include <bit>
#include <cmath>
#include <numeric>

namespace ringcast {
namespace {

constexpr int kMostGraphChannels = 32;
constexpr int kMostP2pChannels = 64;
constexpr int kWidestBundle = 16;

int power_of_two_from(int count) { return static_cast<int>(std::bit_ceil(static_cast<unsigned>(count))); }

// The worst of its nodes speaks for the communicator.
void describe(Communicator& communicator) {
  const NodeType& first = *communicator.types[0];
  Situation situation{.nodes = communicator.node_count(),
                      .ranks = communicator.size(),
                      .rings = first.rings.size(),
                      .full_mesh = true,
                      .gdr = true,
                      .tables = communicator.variables().model_matching,
                      .matched = true,
                      .cpu = first.machine->cpu};
  communicator.planned = first.rings.planned;
  for (const auto& type : communicator.types) {
    Situation own = situation;
    own.local_ranks = type->size();
    own.full_mesh = type->full_mesh;
    situation.matched &= communicator.rules().matched.holds(own);
    situation.local_ranks = std::max(situation.local_ranks, type->size());
    situation.rings = std::min(situation.rings, type->rings.size());
    situation.full_mesh &= type->full_mesh;
    situation.gdr &= type->gdr;
    communicator.worst_path = std::max(communicator.worst_path, type->worst_path);
    communicator.staged |= type->staged;
    communicator.nvswitch &= type->nvswitch;
    communicator.planned = std::min(communicator.planned, type->rings.planned);
  }
  communicator.spans_hosts = std::ranges::any_of(communicator.ranks, [&](const Communicator::Rank& rank) {
    return rank.id.node != communicator.ranks[communicator.nodes[rank.node].ranks[0]].id.node;
  });
  situation.fabric = communicator.worst_path <= PathType::nvb;
  communicator.situation = situation;
}

int graph_channels(const Communicator& communicator, const RingSet& rings, const Situation& situation) {
  const LibraryRules& rules = communicator.rules();
  if (!communicator.variables().graph_file.empty()) return rings.size();
  if (rules.channels_per_ring.find(situation)) return rings.size() * rules.channels_per_ring.count(situation);
  const double fitting = std::min<double>(rings.planned / gb_per_s(rules.channel_GBps(situation)), kMostGraphChannels);
  return std::max({static_cast<int>(std::lround(fitting)), rings.size(), rules.least_graph_channels.count(situation)});
}

int channels_of(const Communicator& communicator, const NodeType& type) {
  const LibraryRules& rules = communicator.rules();
  Situation situation = communicator.situation;
  situation.local_ranks = type.size();
  situation.rings = type.rings.size();
  const int channels =
      std::min(graph_channels(communicator, type.rings, situation) * rules.channel_multiplier.count(situation),
               rules.most_channels.count(situation));
  // Our rings are not the library's own, so the count is made to divide evenly among them.
  return channels > situation.rings ? channels - channels % situation.rings : channels;
}

// Without a rule, two for each link of the narrowest bundle.
int channels_per_peer(const Communicator& communicator) {
  const Rule& rule = communicator.rules().peer_channels;
  if (rule.find(communicator.situation)) return rule.count(communicator.situation);
  int narrowest = kWidestBundle;
  for (const Link& link : communicator.types[0]->machine->links) {
    if (link.is_fabric()) narrowest = std::min(narrowest, link.width);
  }
  return power_of_two_from(2 * narrowest);
}

ChannelCounts count_channels(const Communicator& communicator) {
  const Variables& variables = communicator.variables();
  const int most_asked = communicator.rules().most_asked_channels.count(communicator.situation);
  // The maximum applies first, so a larger minimum wins.
  const int least = std::min({std::max(variables.min_channels.value_or(1), variables.min_blocks.value_or(1)),
                              most_asked, communicator.compute_units});
  const int most = std::max(least, std::min({variables.max_channels.value_or(most_asked),
                                             variables.max_blocks.value_or(INT32_MAX), communicator.compute_units}));
  int channels = most;
  for (const auto& type : communicator.types) channels = std::min(channels, channels_of(communicator, *type));
  channels = std::max(channels, least);
  const int per_peer = channels_per_peer(communicator);
  const int p2p =
      std::min({power_of_two_from(std::max(channels, per_peer)), power_of_two_from(most), kMostP2pChannels});
  return {channels, p2p, std::min(per_peer, p2p)};
}

}  // namespace

void agree_on_channels(Communicator& communicator, const std::optional<ChannelCounts>& most) {
  describe(communicator);
  ChannelCounts& counts = communicator.channels = count_channels(communicator);
  if (most) {
    counts = {std::min(counts.collective, most->collective), std::min(counts.p2p, most->p2p),
              std::min(counts.per_peer, most->per_peer)};
  }
  communicator.situation.peer_channels = counts.per_peer;
  communicator.ring_period = 1;
  for (const auto& type : communicator.types) {
    communicator.ring_period = std::min(std::lcm(communicator.ring_period, type->rings.size()), counts.collective);
  }
}

}  // namespace ringcast
