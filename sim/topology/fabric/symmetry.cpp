#include "sim/topology/fabric/symmetry.h"

#include <tuple>
#include <utility>

namespace ringcast {
namespace {

template <class Key>
int number_for(std::map<Key, int>& known, Key key) {
  return known.try_emplace(std::move(key), known.size()).first->second;
}

// Endpoints on the same leaves and of one kind see the same, unless a domain that spans nodes sets them apart.
std::vector<EndpointSet> sets_of(const std::vector<Endpoint>& endpoints) {
  std::map<int, int> in_domain;
  for (const Endpoint& each : endpoints) ++in_domain[each.domain];
  std::map<std::tuple<std::vector<int>, int, int>, int> known;
  std::vector<EndpointSet> sets;
  for (int i = 0; i < std::ssize(endpoints); ++i) {
    const auto& [leaves, kind, domain] = endpoints[i];
    const int set = number_for(known, {leaves, kind, in_domain[domain] > 1 ? i + 1 : 0});
    sets.resize(known.size());
    sets[set].members.push_back(i);
  }
  return sets;
}

// Numbers the ways between sets of endpoints: equally, where one set's own halves of them are the same.
class WaysBetweenSets {
 public:
  WaysBetweenSets(const Router& router, const std::vector<Endpoint>& endpoints, const std::vector<EndpointSet>& sets)
      : router_(router) {
    std::map<std::vector<int>, int> attachments, classes;
    for (int set = 0; set < std::ssize(sets); ++set) {
      std::vector<int> leaves = endpoints[sets[set].members[0]].leaves, of_leaves;
      if (std::ranges::count(leaves, leaves[0]) == std::ssize(leaves)) leaves.resize(1);
      for (const int leaf : leaves) {
        of_leaves.push_back(router.class_of(leaf));
        sets_on_[leaf].push_back(set);
      }
      sets_.push_back({leaves, number_for(attachments, leaves), number_for(classes, of_leaves)});
    }
    by_class_.resize(classes.size());
    first_shape_ = static_cast<int>(attachments.size());
  }

  // By the other set. One that shares a leaf with this one is like no other, unless it has all the same leaves.
  std::vector<int> from(int set) {
    std::vector<int> ways(sets_.size(), -1);
    for (const int leaf : sets_[set].leaves) {
      for (const int other : sets_on_[leaf]) ways[other] = sets_[other].attachment;
    }
    std::vector<int>& known = by_class_[sets_[set].classes];
    known.resize(by_class_.size(), -1);
    for (std::size_t other = 0; other < ways.size(); ++other) {
      if (ways[other] >= 0) continue;
      int& way = known[sets_[other].classes];
      if (way < 0) way = first_shape_ + number_for(shapes_, shapes_between(sets_[set].leaves, sets_[other].leaves));
      ways[other] = way;
    }
    return ways;
  }

 private:
  struct Attached {
    std::vector<int> leaves;
    int attachment = 0, classes = 0;  // equal for equal leaves, and for leaves of equal classes
  };

  std::vector<int> shapes_between(const std::vector<int>& own, const std::vector<int>& others) const {
    std::vector<int> shapes;
    for (const int here : own) {
      for (const int there : others) {
        for (const Router::Half half : {Router::Half::senders, Router::Half::receivers})
          shapes.push_back(router_.shape_of_half(here, there, half));
      }
    }
    return shapes;
  }

  const Router& router_;
  std::vector<Attached> sets_;
  std::map<int, std::vector<int>> sets_on_;  // by leaf
  std::vector<std::vector<int>> by_class_;
  std::map<std::vector<int>, int> shapes_;
  int first_shape_ = 0;
};

}  // namespace

Domains::Domains(const Cluster& cluster) : domain_of_(cluster.blueprint().domain_of) {
  const Blueprint& blueprint = cluster.blueprint();
  std::map<std::vector<int>, int> kinds;
  std::vector<std::vector<int>> types;  // by kind
  for (int first = 0, end = 0; first < cluster.nodes(); first = end) {
    while (end < cluster.nodes() && of(end) == of(first)) ++end;
    first_node_.push_back(first);
    const std::vector<int> members(blueprint.machine_of.begin() + first, blueprint.machine_of.begin() + end);
    int gpus = 0, ports = 0;
    for (const int member : members) {
      first_gpu_.push_back(std::exchange(gpus, gpus + blueprint.machines[member].gpus.size()));
      first_port_.push_back(std::exchange(ports, ports + blueprint.machines[member].ports.size()));
    }
    const auto [kind, added] = kinds.try_emplace(members, machines_.size());
    kind_of_.push_back(kind->second);
    if (!added) continue;
    machines_.push_back(blueprint.machines[members[0]]);
    for (std::size_t i = 1; i < members.size(); ++i) join_into_domain(machines_.back(), blueprint.machines[members[i]]);
    types.emplace_back();
    for (const int member : members) types.back().push_back(blueprint.machines[member].type);
    int alike = 0;
    while (types[alike] != types.back() || !plans_alike(machines_[alike], machines_.back())) ++alike;
    planned_as_.push_back(alike);
  }
}

std::vector<EndpointSet> interchangeable_endpoints(const Router& router, const std::vector<Endpoint>& endpoints) {
  std::vector<EndpointSet> sets = sets_of(endpoints);
  if (endpoints[0].leaves.empty()) return sets;
  WaysBetweenSets ways(router, endpoints, sets);
  for (int own = 0; own < std::ssize(sets); ++own) {
    auto& [members, others] = sets[own];
    const std::vector<int> way_to = ways.from(own);
    std::map<std::pair<int, int>, AlikeEndpoints> found;
    for (std::size_t set = 0; set < sets.size(); ++set) {
      const Endpoint& there = endpoints[sets[set].members[0]];
      if (there.domain == endpoints[members[0]].domain) continue;
      AlikeEndpoints& alike = found[{there.kind, way_to[set]}];
      alike = {sets[set].members[0], alike.count + static_cast<int>(sets[set].members.size())};
    }
    for (const auto& [key, alike] : found) others.push_back(alike);
    if (members.size() > 1) others.push_back({members[1], static_cast<int>(members.size()) - 1});
  }
  return sets;
}

}  // namespace ringcast
