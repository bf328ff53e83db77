#include "sim/topology/fabric/fabric_edit.h"

#include <map>
#include <set>

#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "sim/topology/host/machine_edit.h"

namespace ringcast {
namespace {

using Switches = std::set<int>;

class TargetFinder {
 public:
  explicit TargetFinder(const Fabric& fabric) : fabric_(fabric) {
    for (int each = 0; each < std::ssize(fabric.switches); ++each) {
      named_[lower(fabric.switches[each].name)].insert(each);
      if (!fabric.switches[each].group.empty()) named_[lower(fabric.switches[each].group)].insert(each);
    }
  }

  // A name, a list such as spine[0-3], or a tier.
  std::optional<Switches> switches(const std::string& list) const {
    if (const auto one = named_.find(list); one != named_.end()) return one->second;
    Switches found;
    if (list == "leaf" || list == "spine" || list == "core") {
      for (int each = 0; each < std::ssize(fabric_.switches); ++each) {
        if (std::min(2, fabric_.switches[each].tier) == (list == "leaf" ? 0 : list == "spine" ? 1 : 2))
          found.insert(each);
      }
      return found;
    }
    if (list.empty() || std::ranges::count(list, '[') != std::ranges::count(list, ']') ||
        list.find(']') < list.find('['))
      return std::nullopt;
    for (const std::string& name : expand_host_list(list)) {
      if (!named_.contains(name)) return std::nullopt;
      found.insert(named_.at(name).begin(), named_.at(name).end());
    }
    return found;
  }

  template <class Takes>
  FabricTarget cables(const Takes& takes) const {
    FabricTarget target;
    for (int trunk = 0; trunk < std::ssize(fabric_.trunks); ++trunk) {
      for (int cable = 0; cable < std::ssize(fabric_.trunks[trunk].cables); ++cable) {
        if (takes(fabric_.trunks[trunk], fabric_.trunks[trunk].cables[cable])) target.cables.emplace_back(trunk, cable);
      }
    }
    return target;
  }

  // leaf3:33
  std::optional<FabricTarget> at_port(const std::string& name) const {
    const std::size_t colon = name.rfind(':');
    const auto ends = colon == std::string::npos ? std::nullopt : switches(name.substr(0, colon));
    if (!ends) return std::nullopt;
    const auto port = parse_integer(name.substr(colon + 1), "a switch's port", 0, INT32_MAX);
    std::set<int> ports;
    FabricTarget target = cables([&](const Trunk& trunk, const Cable& cable) {
      if (ends->contains(trunk.lower)) ports.insert(cable.lower_port);
      if (ends->contains(trunk.upper)) ports.insert(cable.upper_port);
      return (ends->contains(trunk.lower) && cable.lower_port == port) ||
             (ends->contains(trunk.upper) && cable.upper_port == port);
    });
    if (!target.cables.empty()) return target;
    fail("port {} of {} leads to no other switch{}; for a host's cable, write HOST/nic0", port, name.substr(0, colon),
         ports.empty() ? "" : fmt::format(", as some from {} to {} do", *ports.begin(), *ports.rbegin()));
  }

  // leaf3-spine1, where either name may have dashes of its own.
  std::optional<FabricTarget> between(const std::string& name) const {
    for (std::size_t dash = name.find('-'); dash != std::string::npos; dash = name.find('-', dash + 1)) {
      const auto one = switches(name.substr(0, dash)), other = one ? switches(name.substr(dash + 1)) : std::nullopt;
      if (!other) continue;
      FabricTarget target = cables([&](const Trunk& trunk, const Cable&) {
        return (one->contains(trunk.lower) && other->contains(trunk.upper)) ||
               (one->contains(trunk.upper) && other->contains(trunk.lower));
      });
      if (target.cables.empty()) fail("no cable joins {} and {}", name.substr(0, dash), name.substr(dash + 1));
      return target;
    }
    return std::nullopt;
  }

 private:
  const Fabric& fabric_;
  std::map<std::string, Switches> named_;
};

Switches leaves_of_nodes(const std::string& list, const Cabling& cabling, const Blueprint& blueprint) {
  std::vector<int> first_port{0};
  for (int node = 0; node < blueprint.nodes(); ++node)
    first_port.push_back(first_port.back() + static_cast<int>(blueprint.machine(node).ports.size()));
  Switches leaves;
  for (const int node : nodes_named(list, blueprint))
    leaves.insert(cabling.leaf_of.begin() + first_port[node], cabling.leaf_of.begin() + first_port[node + 1]);
  return leaves;
}

// A generated network of two tiers is one pod, which has no uplinks.
std::optional<Switches> pod_named(const std::string& name, const Blueprint& blueprint, const TargetFinder& finder) {
  if (!blueprint.network.is_generated()) return std::nullopt;
  const int pods = (blueprint.fabric_hosts - 1) / *blueprint.network.nodes_per_pod + 1;
  if (!name.starts_with("pod[") && !number_in(name, "pod", pods)) return std::nullopt;
  return pods == 1 ? Switches{} : finder.switches(name);
}

// A rate is that of the cables together: of each switch's or pod's, where the target names switches.
void set_rates(const WhatIf& what_if, const FabricTarget& target, Fabric& fabric) {
  const Switches named(target.switches.begin(), target.switches.end());
  std::map<std::string, std::vector<Cable*>> sets;
  for (const auto& [trunk, cable] : target.cables) {
    Trunk& own = fabric.trunks[trunk];
    const FabricSwitch& end = fabric.switches[named.empty() || named.contains(own.lower) ? own.lower : own.upper];
    const bool is_by_pod = what_if.target.starts_with("pod") && !end.group.empty();
    sets[!target.is_for_each_switch ? "" : is_by_pod ? end.group : end.name].push_back(&own.cables[cable]);
  }
  for (const auto& [name, cables] : sets) {
    Bandwidth present;
    for (const Cable* cable : cables) present += cable->rate * cable->health;
    const double factor = what_if.applied_to(present) / present;
    for (Cable* cable : cables) cable->health *= factor;
  }
}

}  // namespace

std::optional<FabricTarget> find_fabric_target(const WhatIf& what_if, const Cabling& cabling,
                                               const Blueprint& blueprint) {
  const TargetFinder finder(cabling.fabric);
  std::optional<Switches> lowers = pod_named(what_if.target, blueprint, finder);
  if (what_if.target == "uplink")
    lowers = what_if.nodes.empty() ? finder.switches("leaf") : leaves_of_nodes(what_if.nodes, cabling, blueprint);
  const std::optional<Switches> whole = lowers ? std::nullopt : finder.switches(what_if.target);
  if (!lowers && !whole) {
    const auto target = finder.at_port(what_if.target);
    return target ? target : finder.between(what_if.target);
  }
  if (whole && whole->empty()) fail("the network has no {}", what_if.target);
  FabricTarget target = finder.cables([&](const Trunk& trunk, const Cable&) {
    return lowers ? lowers->contains(trunk.lower) : whole->contains(trunk.lower) || whole->contains(trunk.upper);
  });
  if (whole) target.switches.assign(whole->begin(), whole->end());
  target.is_for_each_switch = true;
  return target;
}

Cabling edited_cabling(Cabling cabling, const std::vector<WhatIf>& what_ifs, const Blueprint& blueprint) {
  for (const WhatIf& what_if : what_ifs) {
    apply_at(what_if, [&] {
      const std::optional<FabricTarget> target = find_fabric_target(what_if, cabling, blueprint);
      if (!target) fail("later what-ifs leave the network no {}", what_if.target);
      if (what_if.property == "bandwidth") return set_rates(what_if, *target, cabling.fabric);
      if (what_if.property != "state") fail("a switch or a cable has only the properties 'bandwidth' and 'state'");
      const bool down = takes_down(what_if);
      for (const auto& [trunk, cable] : target->cables) cabling.fabric.trunks[trunk].cables[cable].down = down;
    });
  }
  return cabling;
}

}  // namespace ringcast
