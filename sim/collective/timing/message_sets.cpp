#include "sim/collective/timing/message_sets.h"

#include <numeric>

namespace ringcast {

MessageSets::MessageSets(const HopCosts& costs, const Exchange& exchange)
    : cluster_(costs.hardware.cluster), stand_in_(costs.communicator.size()) {
  std::iota(stand_in_.begin(), stand_in_.end(), 0);
  if (!exchange.messages) {
    const Bytes size = bytes(exchange.data.length) / costs.communicator.size();
    costs.hardware.hashes() ? list_each_pair(costs.communicator, size) : list_all_pairs(costs, size);
    return;
  }
  sets_.reserve(exchange.messages->size());
  for (const Exchange::Message& message : *exchange.messages)
    sets_.push_back({message.from, {&message.to, 1}, message.size});
}

// For each rank: those of the nodes before its own, of its own, and of those after.
void MessageSets::list_each_pair(const Communicator& communicator, Bytes size) {
  if (communicator.size() > kMostRanksHashedInPairs) {
    fail(
        "under ECMP, an exchange among all of {} ranks is past the limit of {}; so many flows spread almost evenly, so "
        "use routing=adaptive",
        communicator.size(), kMostRanksHashedInPairs);
  }
  for (const Communicator::Node& node : communicator.nodes)
    node_by_node_.insert(node_by_node_.end(), node.ranks.begin(), node.ranks.end());
  const std::span<const int> all = node_by_node_;
  std::size_t first = 0;
  for (const Communicator::Node& node : communicator.nodes) {
    const std::size_t end = first + node.ranks.size();
    for (std::size_t own = first; own < end; ++own) {
      for (const auto peers :
           {all.first(first), all.subspan(first, own - first), all.subspan(own + 1, end - own - 1), all.subspan(end)}) {
        if (!peers.empty()) sets_.push_back({all[own], peers, size});
      }
    }
    first = end;
  }
}

void MessageSets::list_all_pairs(const HopCosts& costs, Bytes size) {
  const Communicator& communicator = costs.communicator;
  // The communicator may be planned for other rates than the cluster has, so the kinds are the cluster's own.
  std::map<std::tuple<int, int, int>, int> kinds;
  std::vector<Endpoint> hosts;
  for (int node = 0; node < communicator.node_count(); ++node) {
    const Communicator::Node& own = communicator.nodes[node];
    std::optional<int> host;
    for (const int rank : own.ranks) {
      const Communicator::Rank& each = communicator.ranks[rank];
      if (std::exchange(host, each.id.node) != each.id.node) {
        const auto kind =
            kinds.try_emplace({own.type, each.local, cluster_.blueprint().machine_of[*host]}, kinds.size()).first;
        hosts.push_back(
            {communicator.node_count() > 1 ? costs.leaves_of_host(rank) : std::vector<int>{}, kind->second, node});
        first_link_.push_back(own.first_link);
        ranks_of_.emplace_back();
      }
      ranks_of_.back().push_back(rank);
    }
  }
  alike_ = interchangeable_endpoints(costs.hardware.router, hosts);
  for (const auto& [members, others] : alike_) {
    const std::vector<int>& own = ranks_of_[members[0]];
    for (std::size_t local = 0; local < own.size(); ++local) {
      for (const int member : members) stand_in_[ranks_of_[member][local]] = own[local];
      // One set for each, since their links differ.
      for (const int& peer : communicator.node_of(own[local]).ranks) {
        if (peer != own[local]) sets_.push_back({own[local], {&peer, 1}, size, Side::both, 1, members});
      }
      for (const auto [example, count] : others) {
        for (const Side side : {Side::sender, Side::receiver})
          sets_.push_back({own[local], ranks_of_[example], size, side, count, members});
      }
    }
  }
}

// Hosts that are alike have their own links in the same order, and share their uplinks.
void MessageSets::add_loads(const Set& set, const Route& route, LinkLoads& loads) const {
  const std::size_t end = set.side == Side::sender ? route.sender_loads : route.loads.size();
  for (std::size_t i = set.side == Side::receiver ? route.sender_loads : 0; i < end; ++i) {
    const auto [link, bytes] = route.loads[i];
    if (set.hosts.size() <= 1 || !cluster_.links()[link].node) {
      loads.add(link, bytes * set.size.value * set.copies());
      continue;
    }
    for (const int host : set.hosts)
      loads.add(link - first_link_[set.hosts[0]] + first_link_[host], bytes * set.size.value * set.count);
  }
}

}  // namespace ringcast
