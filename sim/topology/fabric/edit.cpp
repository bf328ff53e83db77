#include "sim/topology/fabric/edit.h"

#include <map>
#include <set>

#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "sim/topology/fabric/fabric_edit.h"
#include "sim/topology/host/machine_edit.h"

namespace ringcast {
namespace {

// The ports that plug into a switch go down with it, and come up with it.
void set_ports_of(const std::vector<int>& switches, bool down, const Cabling& cabling, Blueprint& blueprint) {
  std::map<std::vector<int>, std::vector<int>> by_ports;
  std::vector<std::string> cut_off;
  auto leaf = cabling.leaf_of.begin();
  for (int node = 0; node < blueprint.nodes(); ++node) {
    const Machine& machine = blueprint.machine(node);
    std::vector<int> changed;
    bool keeps_one = false;
    for (const Port& port : machine.ports) {
      const bool is_on_one = std::ranges::binary_search(switches, *leaf++), works = !machine.links[port.link].down;
      if (is_on_one && works == down && !port.removed) changed.push_back(port.link);
      keeps_one |= works && !is_on_one;
    }
    if (changed.empty()) continue;
    by_ports[changed].push_back(node);
    if (down && !keeps_one && blueprint.domains() > 1) cut_off.push_back(blueprint.hosts[node].name);
  }
  if (!cut_off.empty()) fail("that leaves {} with no path to any other host", brief_host_list(cut_off));
  for (const auto& entry : by_ports) {
    set_apart(entry.second, blueprint, [&](Machine& machine) {
      for (const int link : entry.first)
        machine.links[link].down = machine.links[*machine.links[link].reverse].down = down;
    });
  }
}

bool sounds_like_network(const std::string& target) {
  return std::ranges::any_of(std::array{"leaf", "spine", "core", "pod", "uplink"},
                             [&](const char* word) { return target.starts_with(word); });
}

bool edit_network(const WhatIf& what_if, Blueprint& blueprint) {
  if (blueprint.network.kind == Network::Kind::non_blocking) {
    if (sounds_like_network(what_if.target)) fail("a non-blocking network has no uplinks; use --network");
    return false;
  }
  const Cabling cabling = designed_cabling(blueprint);
  const std::optional<FabricTarget> target = find_fabric_target(what_if, cabling, blueprint);
  if (!target) {
    if (!blueprint.network.file && !sounds_like_network(what_if.target)) return false;
    if (what_if.target.starts_with("gpu") || what_if.target.starts_with("nic")) return false;
    std::vector<std::string> names;
    names.reserve(cabling.fabric.switches.size());
    for (const FabricSwitch& each : cabling.fabric.switches) names.push_back(each.name);
    fail("there is no {} in a node or in the network, whose switches are {}", what_if.target, brief_host_list(names));
  }
  if (!what_if.nodes.empty() && what_if.target != "uplink")
    fail("a switch or a cable belongs to no node; leave out {}/", what_if.nodes);
  edited_cabling(cabling, {what_if}, blueprint);
  const bool was_down = std::ranges::any_of(blueprint.network_what_ifs, [&](const WhatIf& earlier) {
    return earlier.target == what_if.target && takes_down(earlier);
  });
  if (takes_down(what_if) || (was_down && what_if.property == "state"))
    set_ports_of(target->switches, takes_down(what_if), cabling, blueprint);
  blueprint.network_what_ifs.push_back(what_if);
  return true;
}

// Where node types differ, it is enough that some have the target.
void edit_every_node(const WhatIf& what_if, Blueprint& blueprint) {
  std::size_t lacking = 0;
  for (Machine& machine : blueprint.machines) {
    try {
      edit_machine(what_if, machine);
    } catch (const MissingTarget&) {
      if (++lacking == blueprint.machines.size()) throw;
    }
  }
}

void edit_nodes(const WhatIf& what_if, Blueprint& blueprint) {
  if (what_if.nodes.empty()) return edit_every_node(what_if, blueprint);
  set_apart(nodes_named(what_if.nodes, blueprint), blueprint,
            [&](Machine& machine) { edit_machine(what_if, machine); });
}

// Both lists of what-ifs are applied to the same design, since that follows the nodes' ports.
void compare_networks(const Blueprint& before, const Blueprint& after, HardwareChange& change) {
  if (before.network_what_ifs.size() == after.network_what_ifs.size()) return;
  const Cabling designed = designed_cabling(after);
  const Fabric was = edited_cabling(designed, before.network_what_ifs, after).fabric;
  const Fabric is = edited_cabling(designed, after.network_what_ifs, after).fabric;
  for (std::size_t trunk = 0; trunk < is.trunks.size(); ++trunk) {
    change.loses |= is.trunks[trunk].usable() < was.trunks[trunk].usable();
    change.gains |= is.trunks[trunk].usable() > was.trunks[trunk].usable();
  }
}

}  // namespace

void apply(const WhatIf& what_if, Blueprint& blueprint) {
  apply_at(what_if, [&] {
    try {
      edit_nodes(what_if, blueprint);
    } catch (const MissingTarget&) {
      if (!edit_network(what_if, blueprint)) throw;
    }
  });
}

HardwareChange compare_hardware(const Blueprint& before, const Blueprint& after) {
  HardwareChange change;
  const auto compare = [&](double was, double is) {
    change.loses |= is < was;
    change.gains |= is > was;
  };
  const auto rate = [](const Link& link) { return link.down ? 0 : link.raw.value * link.health; };
  std::set<std::pair<int, int>> compared;
  for (int node = 0; node < after.nodes(); ++node) {
    if (!compared.emplace(before.machine_of[node], after.machine_of[node]).second) continue;
    const Machine &was = before.machine(node), &is = after.machine(node);
    change.library_sees |= !plans_alike(was, is);
    for (std::size_t i = 0; i < is.links.size(); ++i) {
      const Link& link = is.links[i];
      const bool is_new = i >= was.links.size();
      compare(is_new ? 0 : rate(was.links[i]), rate(link));
      if (!is_new && !link.has_ends_of(was.links[i])) change.loses = change.gains = true;
      change.cuts_links |= link.down && (is_new || !was.links[i].down);
      change.adds_links |= is_new;
    }
    for (std::size_t i = 0; i < is.ports.size(); ++i) compare(was.ports[i].gdr ? 1 : 0, is.ports[i].gdr ? 1 : 0);
    for (std::size_t i = 0; i < is.gpus.size(); ++i) {
      const Gpu &old_gpu = was.gpus[i].hardware, &new_gpu = is.gpus[i].hardware;
      compare(old_gpu.sustained_clock_hz, new_gpu.sustained_clock_hz);
      compare(old_gpu.compute_units, new_gpu.compute_units);
      for (const auto cache : {&Gpu::l2, &Gpu::last_level}) {
        compare((old_gpu.*cache).size.value, (new_gpu.*cache).size.value);
        compare((old_gpu.*cache).bandwidth.value, (new_gpu.*cache).bandwidth.value);
      }
      change.library_sees |= old_gpu.compute_units != new_gpu.compute_units;
    }
  }
  compare_networks(before, after, change);
  return change;
}

Blueprint repaired(Blueprint blueprint) {
  for (Machine& machine : blueprint.machines) {
    for (Link& link : machine.links) link.down = false;
  }
  return blueprint;
}

}  // namespace ringcast
