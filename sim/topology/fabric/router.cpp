#include "sim/topology/fabric/router.h"

#include <boost/range/iterator_range_core.hpp>

#include "sim/core/hashing.h"
#include "sim/topology/fabric/cluster_graph.h"

namespace ringcast {

Router::Router(const Cluster& cluster)
    : cluster_(cluster), switches_(cluster.switch_count()), class_of_(switches_.size()) {
  const auto& graph = static_cast<const ClusterGraph::compressed_sparse_row_graph&>(cluster.graph());
  const int first = cluster.first_switch();
  for (int vertex = 0; vertex < cluster.switch_count(); ++vertex) {
    Switch& own = switches_[vertex];
    for (const auto edge : boost::make_iterator_range(boost::out_edges(first + vertex, graph))) {
      if (boost::target(edge, graph) >= first) own.links.push_back(graph[edge]);
    }
    std::ranges::sort(own.links, {}, [&](int link) { return std::pair(cluster.links()[link].to, link); });
    const auto members = static_cast<double>(cluster.members(vertex).size());
    for (const int link : own.links) {
      const ClusterLink& out = cluster.links()[link];
      if (out.rate == Bandwidth{}) continue;
      if (own.neighbours.empty() || own.neighbours.back().vertex != out.to - first)
        own.neighbours.push_back({out.to - first});
      Neighbour& neighbour = own.neighbours.back();
      neighbour.out.push_back(link);
      neighbour.in.push_back((link - cluster.first_uplink()) % 2 == 0 ? link + 1 : link - 1);
      neighbour.capacity += out.rate.value / members;
      neighbour.switches = cluster.bundle_of(link).trunks / members;
    }
  }
  find_classes();
}

// The one link between two neighbouring leaves is the first and the last of their way, so each is a class by itself.
void Router::find_classes() {
  std::vector<bool> is_leaf(switches_.size());
  for (int node = 0; node < cluster_.nodes(); ++node) {
    for (const Port& port : cluster_.machine(node).ports) is_leaf[leaf_of(cluster_.link(node, port.link))] = true;
  }
  std::map<std::vector<std::pair<int, float>>, int> classes;
  for (int leaf = 0; leaf < std::ssize(switches_); ++leaf) {
    if (!is_leaf[leaf]) continue;
    const std::vector<Neighbour>& neighbours = switches_[leaf].neighbours;
    std::vector<std::pair<int, float>> key;
    key.reserve(neighbours.size() + 1);
    for (const Neighbour& each : neighbours) key.emplace_back(each.vertex, each.capacity);
    if (std::ranges::any_of(neighbours, [&](const Neighbour& each) { return is_leaf[each.vertex]; }))
      key.emplace_back(leaf, 0);
    class_of_[leaf] = classes.try_emplace(std::move(key), classes.size()).first->second;
  }
  ways_.resize(classes.size());
}

double Router::capacity_by(const Neighbour& next, const Ways& ways) {
  return std::min(next.capacity, next.switches * ways.reach[next.vertex]);
}

// A search outwards from the leaf's neighbours. The leaf itself is found at two hops, like the others of its class.
Router::Ways& Router::ways_to(int leaf) const {
  Ways& ways = ways_[class_of_[leaf]];
  if (!ways.hops.empty()) return ways;
  const std::size_t count = switches_.size();
  ways = {std::vector<int>(count), std::vector<int>(count), std::vector<double>(count),
          std::vector<std::vector<int>>(count)};
  ways.spreads.resize(ways_.size());
  std::vector<int> reached;
  for (const Neighbour& each : switches_[leaf].neighbours) {
    ways.hops[each.vertex] = 1;
    ways.last[each.vertex] = static_cast<int>(reached.size());
    ways.reach[each.vertex] = each.capacity / each.switches;
    reached.push_back(each.vertex);
  }
  for (std::size_t turn = 0; turn < reached.size(); ++turn) {
    const int at = reached[turn];
    for (const Neighbour& each : switches_[at].neighbours) {
      if (ways.hops[each.vertex] == 0) {
        ways.hops[each.vertex] = ways.hops[at] + 1;
        reached.push_back(each.vertex);
      } else if (ways.hops[each.vertex] < ways.hops[at]) {
        ways.reach[at] += capacity_by(each, ways);
      }
    }
  }
  return ways;
}

std::optional<int> Router::hops(int from, int to) const {
  if (from == to) return 0;
  const int count = ways_to(to).hops[from];
  return count == 0 ? std::nullopt : std::optional(count);
}

// Each switch divides what reaches it among the neighbours that are nearer, by what each can carry on.
Router::Spread Router::new_spread(int from, const Ways& ways) const {
  Spread spread;
  const int all = ways.hops[from];
  std::map<int, double> shares{{from, 1}};
  for (int left = all; left > 1; --left) {
    std::map<int, double> further;
    for (const auto& [at, share] : shares) {
      const std::vector<Neighbour>& neighbours = switches_[at].neighbours;
      for (int index = 0; index < std::ssize(neighbours); ++index) {
        const Neighbour& next = neighbours[index];
        if (ways.hops[next.vertex] != left - 1) continue;
        const double part = share * (capacity_by(next, ways) / ways.reach[at]);
        further[next.vertex] += part;
        spread.halves.at(2 * left > all ? 0 : 1)
            .push_back(left == all ? Part{Part::Owner::sender, index, part}
                                   : Part{Part::Owner::cluster, next.out[0], part});
      }
    }
    shares = std::move(further);
  }
  for (const auto& [at, share] : shares) {
    if (all > 0) spread.halves[1].push_back({Part::Owner::receiver, ways.last[at], share});
  }
  for (const int half : {0, 1})
    spread.shapes.at(half) = shapes_.try_emplace({all, spread.halves.at(half)}, shapes_.size()).first->second;
  return spread;
}

const Router::Spread& Router::spread_between(int from, int to) const {
  Ways& ways = ways_to(to);
  std::unique_ptr<Spread>& known = ways.spreads[class_of_[from]];
  if (!known) known = std::make_unique<Spread>(new_spread(from, ways));
  return *known;
}

void Router::spread(int from, int to, Half half, double bytes, std::vector<Load>& loads) const {
  if (from == to) return;
  for (const auto& [owner, index, share] : spread_between(from, to).halves.at(static_cast<std::size_t>(half))) {
    loads.push_back({owner == Part::Owner::sender     ? switches_[from].neighbours[index].out[0]
                     : owner == Part::Owner::receiver ? switches_[to].neighbours[index].in[0]
                                                      : index,
                     bytes * share});
  }
}

int Router::shape_of_half(int own, int other, Half half) const {
  return half == Half::senders ? spread_between(own, other).shapes[0] : spread_between(other, own).shapes[1];
}

// Each switch first draws among all its cables, and only then among those that lead nearer. Every one of those is as
// likely, and a flow whose cable survives a fault stays on it, as with resilient hashing.
void Router::hash(int from, int to, std::uint64_t key, double bytes, std::vector<Load>& loads) const {
  if (from == to) return;
  Ways& ways = ways_to(to);
  const auto end_of = [&](int link) { return cluster_.links()[link].to - cluster_.first_switch(); };
  int at = from;
  for (; ways.hops[at] > 1; at = end_of(loads.back().link)) {
    const auto leads_nearer = [&](int link) {
      return ways.hops[end_of(link)] == ways.hops[at] - 1 && cluster_.links()[link].rate > Bandwidth{};
    };
    const std::vector<int>& all = switches_[at].links;
    key = hash_with(key, 0);
    int link = all[pick_by_hash(key, all.size())];
    if (!leads_nearer(link)) {
      std::vector<int>& nearer = ways.next[at];
      if (nearer.empty()) std::ranges::copy_if(all, std::back_inserter(nearer), leads_nearer);
      link = nearer[pick_by_hash(key << 32U, nearer.size())];
    }
    loads.push_back({link, bytes});
  }
  const std::vector<int>& last = switches_[to].neighbours[ways.last[at]].in;
  loads.push_back({last[pick_by_hash(hash_with(key, 0), last.size())], bytes});
}

}  // namespace ringcast
