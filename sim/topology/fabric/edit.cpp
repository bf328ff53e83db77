#include "sim/topology/fabric/edit.h"

#include "sim/core/text.h"
#include "sim/topology/host/machine_edit.h"

namespace ringcast {
namespace {

bool edit_uplink(const WhatIf& what_if, Blueprint& blueprint) {
  const std::string_view tier = what_if.target.starts_with("pod") ? "pod" : "leaf";
  if (!what_if.target.starts_with(tier)) return false;
  std::vector<NetworkSwitch> switches = generate_fabric(blueprint).switches;
  std::erase_if(switches, [&](const NetworkSwitch& each) { return !each.name.starts_with(tier); });
  const auto number = number_in(what_if.target, tier, switches.size());
  if (!number) return false;
  if (blueprint.network.kind == Network::Kind::non_blocking)
    fail("a non-blocking network has no uplinks; use --network");
  if (what_if.property != "bandwidth") fail("an uplink has only the property 'bandwidth'");
  const NetworkSwitch& named = switches[*number];
  blueprint.uplink_health.try_emplace(named.name, 1).first->second *= what_if.applied_to(named.uplink) / named.uplink;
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

void edit_one_node(const WhatIf& what_if, int node, Blueprint& blueprint) {
  if (node >= blueprint.nodes()) fail("there is no node{} in {}", node, counted(blueprint.nodes(), "node"));
  int& machine = blueprint.machine_of[node];
  if (blueprint.machines[machine].type == machine) {
    blueprint.machines.push_back(blueprint.machines[machine]);
    machine = static_cast<int>(blueprint.machines.size()) - 1;
  }
  edit_machine(what_if, blueprint.machines[machine]);
}

}  // namespace

void apply(const WhatIf& what_if, Blueprint& blueprint) {
  apply_at(what_if, [&] {
    if (edit_uplink(what_if, blueprint)) return;
    what_if.node ? edit_one_node(what_if, *what_if.node, blueprint) : edit_every_node(what_if, blueprint);
  });
}

HardwareChange compare_hardware(const Blueprint& before, const Blueprint& after) {
  HardwareChange change;
  const auto compare = [&](double was, double is) {
    change.loses |= is < was;
    change.gains |= is > was;
  };
  const auto rate = [](const Link& link) { return link.down ? 0 : link.raw.value * link.health; };
  for (std::size_t index = 0; index < after.machines.size(); ++index) {
    const Machine& is = after.machines[index];
    const Machine& was = before.machines[index < before.machines.size() ? index : is.type];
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
  for (const auto& [name, health] : after.uplink_health)
    compare(before.uplink_health.contains(name) ? before.uplink_health.at(name) : 1, health);
  return change;
}

Blueprint repaired(Blueprint blueprint) {
  for (Machine& machine : blueprint.machines) {
    for (Link& link : machine.links) link.down = false;
  }
  return blueprint;
}

}  // namespace ringcast
