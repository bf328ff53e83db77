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

// The NICs that the first GPU of a node needs to fill its own link, and what they carry.
std::pair<int, Bandwidth> nics_of_a_gpu(const NodeType& type) {
  std::pair<int, Bandwidth> nics;
  for (const int port : type.transports.nearest[0]) {
    const Path& path = type.transports.send[0][port].path;
    if (nics.second >= type.machine->links[path.links[0]].planned) break;
    nics = {nics.first + 1, nics.second + path.planned};
  }
  return nics;
}

// The worst of its nodes speaks for the communicator.
void describe(Communicator& communicator) {
  const NodeType& first = *communicator.types[0];
  Situation situation{.nodes = communicator.node_count(),
                      .ranks = communicator.size(),
                      .rings = first.rings.size(),
                      .full_mesh = true,
                      .gdr = true,
                      .partitioned = first.machine->partitioned,
                      .pcie_p2p = first.machine->gpus[first.gpus[0]].hardware.pcie_p2p,
                      .tables = communicator.variables().model_matching,
                      .matched = true,
                      .ll128_forced = communicator.variables().force_ll128,
                      .nic_rate = nics_of_a_gpu(first).second,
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
    situation.near_nics &= type->near_nics;
    communicator.worst_path = std::max(communicator.worst_path, type->worst_path);
    communicator.staged |= type->staged;
    communicator.nvswitch &= type->nvswitch;
    communicator.planned = std::min(communicator.planned, type->rings.planned);
  }
  communicator.spans_hosts = std::ranges::any_of(communicator.ranks, [&](const Communicator::Rank& rank) {
    return rank.id.node != communicator.ranks[communicator.nodes[rank.node].ranks[0]].id.node;
  });
  situation.fabric = communicator.worst_path <= PathType::nvb;
  situation.pxn = communicator.library.transport_rules(situation).pxn;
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
int channels_per_local_peer(const Communicator& communicator) {
  const Rule& rule = communicator.rules().peer_channels;
  if (rule.find(communicator.situation)) return rule.count(communicator.situation);
  int narrowest = kWidestBundle;
  for (const Link& link : communicator.types[0]->machine->links) {
    if (link.is_fabric()) narrowest = std::min(narrowest, link.width);
  }
  return power_of_two_from(2 * narrowest);
}

// Enough to fill a GPU's NICs, and then halved while the channels would serve too many peers each.
int channels_per_net_peer(const Communicator& communicator, int p2p_channels) {
  if (const auto asked = communicator.variables().net_peer_channels) return power_of_two_from(*asked);
  const LibraryRules& rules = communicator.rules();
  const Situation& situation = communicator.situation;
  const int nics = nics_of_a_gpu(*communicator.types[0]).first;
  const auto each = rules.net_channel_GBps.find(situation);
  int count = 2;
  if (each > 0) count = power_of_two_from(std::max<int>(nics, std::ceil(situation.nic_rate / gb_per_s(*each))));
  const double turns = std::ceil(situation.ranks / static_cast<double>(rules.net_peers_per_channel.count(situation)));
  while (count > 1 && count * turns > p2p_channels) count /= 2;
  return each ? count : power_of_two_from(std::max(count, nics));
}

int channels_per_peer(const Communicator& communicator, int p2p_channels) {
  const Situation& situation = communicator.situation;
  if (const auto asked = communicator.variables().peer_channels)
    return *asked * static_cast<int>(communicator.rules().asked_peer_channel_factor.find(situation).value_or(1));
  if (situation.nodes == 1) return channels_per_local_peer(communicator);
  const int remote = channels_per_net_peer(communicator, p2p_channels);
  return situation.local_ranks == 1 ? remote : std::min(remote, channels_per_local_peer(communicator));
}

ChannelCounts count_channels(const Communicator& communicator) {
  const Variables& variables = communicator.variables();
  const int most_asked = communicator.rules().most_asked_channels.count(communicator.situation);
  // The maximum applies first, so a larger minimum wins.
  const int asked = variables.min_channels.value_or(1);
  const bool ignored =
      asked >= communicator.rules().ignored_min_channels.find(communicator.situation).value_or(INFINITY);
  const int least = std::min(
      {std::max(ignored ? 1 : asked, variables.min_blocks.value_or(1)), most_asked, communicator.compute_units});
  const int most = std::max(least, std::min({variables.max_channels.value_or(most_asked),
                                             variables.max_blocks.value_or(INT32_MAX), communicator.compute_units}));
  int channels = most;
  for (const auto& type : communicator.types) channels = std::min(channels, channels_of(communicator, *type));
  channels = std::max(channels, least);
  const int per_peer = channels_per_peer(communicator, std::min(power_of_two_from(channels), kMostP2pChannels));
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
  communicator.situation.channels = counts.collective;
  communicator.situation.peer_channels = counts.per_peer;
  communicator.ring_period = 1;
  for (const auto& type : communicator.types) {
    communicator.ring_period = std::min(std::lcm(communicator.ring_period, type->rings.size()), counts.collective);
  }
}

}  // namespace ringcast
