#include "sim/topology/fabric/symmetry.h"

#include <tuple>
#include <utility>

namespace ringcast {
namespace {

// Endpoints on one leaf and of one kind see the same, unless a domain that spans nodes sets them apart.
std::vector<EndpointSet> sets_of(const std::vector<Endpoint>& endpoints) {
  std::map<int, int> in_domain;
  for (const Endpoint& each : endpoints) ++in_domain[each.domain];
  std::map<std::tuple<int, int, int>, std::size_t> known;
  std::vector<EndpointSet> sets;
  for (int i = 0; i < std::ssize(endpoints); ++i) {
    const auto [leaf, kind, domain] = endpoints[i];
    const auto [entry, added] = known.try_emplace({leaf, kind, in_domain[domain] > 1 ? i + 1 : 0}, sets.size());
    if (added) sets.emplace_back();
    sets[entry->second].members.push_back(i);
  }
  return sets;
}

}  // namespace

Domains::Domains(const Cluster& cluster) : size_(cluster.blueprint().scale_up) {
  const Blueprint& blueprint = cluster.blueprint();
  std::map<std::vector<int>, int> kinds;
  std::vector<std::vector<int>> types;  // by kind
  for (int first = 0; first < cluster.nodes(); first += size_) {
    const auto begin = blueprint.machine_of.begin() + first;
    const std::vector<int> members(begin, begin + std::min(size_, cluster.nodes() - first));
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
  const std::size_t distances = router.uplinks(endpoints[0].leaf).size() + 1;
  int kinds = 0;
  for (const Endpoint& each : endpoints) kinds = std::max(kinds, each.kind + 1);
  for (auto& [members, others] : sets) {
    const Endpoint& here = endpoints[members[0]];
    others.resize(kinds * distances);
    for (const EndpointSet& set : sets) {
      const Endpoint& there = endpoints[set.members[0]];
      if (there.domain == here.domain) continue;
      AlikeEndpoints& alike = others[there.kind * distances + router.tiers_between(here.leaf, there.leaf)];
      alike = {set.members[0], alike.count + static_cast<int>(set.members.size())};
    }
    std::erase_if(others, [](const AlikeEndpoints& alike) { return alike.count == 0; });
    if (members.size() > 1) others.push_back({members[1], static_cast<int>(members.size()) - 1});
  }
  return sets;
}

}  // namespace ringcast
