// The prices of a step's collectives. Groups that sit alike in the cluster are planned once, and that plan's loads are
// moved to each group's own links, so their traffic adds up wherever they share one.
#include "sim/collective/algorithms/algorithms.h"
#include "sim/core/text.h"
#include "sim/predict/collective_trust.h"
#include "sim/predict/step_prices.h"

namespace ringcast {
namespace {

// The link that is to the node `to` what `link` is to the node `from`.
int shifted_link(const Cluster& cluster, int link, int from, int to) {
  if (link < cluster.uplink(0, true)) return link + cluster.link(to - from, 0);
  const bool of_leaf = link < cluster.uplink(cluster.leaves(), true);
  return link +
         2 * (of_leaf ? cluster.leaf_of(to, 0) - cluster.leaf_of(from, 0) : cluster.pod_of(to) - cluster.pod_of(from));
}

// Seconds of work for each link, in the order first used.
class LinkSeconds {
 public:
  explicit LinkSeconds(const Cluster& cluster) : seconds_(cluster.link_count()) {}

  void add(int link, double time) {
    if (seconds_[link] == 0 && time > 0) links_.push_back(link);
    seconds_[link] += time;
    if (!busiest_ || seconds_[link] > seconds_[*busiest_] * (1 + 1e-9)) busiest_ = link;
  }
  std::optional<int> busiest() const { return busiest_; }
  Duration longest() const { return seconds(busiest_ ? seconds_[*busiest_] : 0); }

  std::vector<Share> shares_of(Duration time) const {
    std::vector<Share> shares;
    shares.reserve(links_.size());
    for (const int link : links_) shares.push_back({link, seconds_[link] / time.value});
    return shares;
  }

 private:
  std::vector<double> seconds_;
  std::vector<int> links_;
  std::optional<int> busiest_;
};

// The plan of the groups that sit alike, and the node of each one's first rank.
struct AlikeGroups {
  const Communicator* communicator = nullptr;
  std::vector<int> nodes;
  CollectivePlan plan;
};

// Phases run one after the other, each for as long as its slowest group or its busiest link needs.
void add_transfers(const System& system, const std::vector<AlikeGroups>& kinds, CallPrice& price) {
  const Cluster& cluster = system.cluster;
  std::size_t phases = 0;
  for (const AlikeGroups& kind : kinds) phases = std::max(phases, kind.plan.streams.size());
  LinkSeconds all(cluster);
  Duration channel_time;
  for (std::size_t phase = 0; phase < phases; ++phase) {
    LinkSeconds links(cluster);
    Duration slowest_channel;
    for (const AlikeGroups& kind : kinds) {
      if (phase >= kind.plan.streams.size()) continue;
      slowest_channel = std::max(slowest_channel, kind.plan.streams[phase].channel_time);
      for (const Load& load : kind.plan.streams[phase].loads) {
        for (const int node : kind.nodes) {
          const int link = shifted_link(cluster, load.link, kind.communicator->id(0).node, node);
          const double time = load.bytes / link_capacity(cluster, system.collectives.costs, link).value;
          links.add(link, time);
          all.add(link, time);
        }
      }
    }
    channel_time += slowest_channel;
    price.transfer += std::max(slowest_channel, links.longest());
  }
  price.limit = "latency";
  if (price.transfer == Duration{}) return;
  price.links = all.shares_of(price.transfer);
  price.channel_share = channel_time / price.transfer;
  if (price.transfer > price.delay)
    price.limit = all.longest() >= channel_time ? cluster.link_name(*all.busiest()) : "its channels";
}

}  // namespace

const Communicator& CallPrices::communicator_like(const std::vector<int>& group) {
  const Cluster& cluster = system_.cluster;
  const int first = system_.ranks[group[0]].node;
  std::vector<int> seating;
  for (const int rank : group) {
    const auto [node, gpu] = system_.ranks[rank];
    seating.insert(seating.end(),
                   {gpu, cluster.machine_of[node], node - first, cluster.leaf_of(node, 0) - cluster.leaf_of(first, 0),
                    cluster.pod_of(node) - cluster.pod_of(first)});
  }
  auto found = communicators_.find(seating);
  if (found == communicators_.end()) found = communicators_.emplace(seating, system_.communicator(group)).first;
  return found->second;
}

CallPrice CallPrices::price(const Communication& work, const Grouping& groups) {
  std::vector<AlikeGroups> kinds;
  for (const auto& group : groups) {
    const Communicator* communicator = &communicator_like(group);
    auto kind =
        std::find_if(kinds.begin(), kinds.end(), [&](const auto& each) { return each.communicator == communicator; });
    if (kind == kinds.end()) kind = kinds.insert(kind, {communicator});
    kind->nodes.push_back(system_.ranks[group[0]].node);
  }
  CallPrice price;
  Duration slowest;
  for (AlikeGroups& kind : kinds) {
    const Communicator& communicator = *kind.communicator;
    const Wires wires(communicator, system_.collectives.costs);
    const Call call{work.collective, moved_size(work.collective, work.size, work.type, communicator.size()),
                    work.type,       work.root,
                    false,           system_.launch,
                    work.uneven,     work.pairs};
    kind.plan = plan_collective(wires, call, choose_as_library(communicator, call));
    warn_of_library_limits(communicator, work.collective, warnings_);
    const Duration time = back_to_back(wires.costs, kind.plan.enqueue, kind.plan.device_time());
    if (time <= slowest) continue;
    const Choice& choice = kind.plan.choice;
    price.delay = slowest = time;
    for (const Stream& stream : kind.plan.streams) price.delay -= stream.transfer;
    // A send and a receive use only the channels of their peers.
    price.channels = work.collective == Collective::sendrecv
                         ? std::min(choice.channels, 2 * communicator.p2p_channels_per_peer)
                         : choice.channels;
    price.choice = to_string(Choice{choice.algorithm, choice.protocol, price.channels});
    price.trust = trust_in(system_, communicator, call, kind.plan);
  }
  add_transfers(system_, kinds, price);
  return price;
}

const CallPrice& CallPrices::of(const Communication& call, const Grouping& groups) {
  if (!system_.programs.empty())
    warn(warnings_, "MSCCL programs are not replayed within a step; the library's own algorithms run");
  Communication anywhere = call;
  anywhere.grouping = 0;
  for (auto [known, end] = known_.equal_range(call.size.value); known != end; ++known) {
    if (known->second.call == anywhere && known->second.groups == groups) return known->second.price;
  }
  return known_.emplace(call.size.value, Priced{anywhere, groups, price(call, groups)})->second.price;
}

}  // namespace ringcast
