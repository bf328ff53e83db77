#include "sim/topology/host/machine_edit.h"

#include <array>
#include <set>

#include "sim/core/text.h"
#include "sim/topology/host/faults.h"
#include "sim/topology/host/rewire.h"

namespace ringcast {
namespace {

// What a what-if's target names on one machine.
struct Target {
  std::vector<int> gpus;
  std::vector<int> links;  // what `bandwidth` and `state` act on
  std::vector<int> slots;  // what `pcie_width` and `pcie_speed` act on
  bool is_class = false;
};

int device_named(const Machine& machine, const std::string& name) {
  if (name.empty()) fail("a device's name is missing");
  if (const auto gpu = number_in(name, "gpu", machine.gpus.size())) return machine.gpus[*gpu].device;
  if (const auto port = number_in(name, "nic", machine.ports.size())) return machine.ports[*port].device;
  for (std::size_t device = 0; device < machine.devices.size(); ++device) {
    const Device& each = machine.devices[device];
    if (each.name == name || each.bus_id == name || each.bus_id == "0000:" + name) return static_cast<int>(device);
  }
  throw MissingTarget(fmt::format(
      "unknown target '{}'{}", name,
      suggestion(name, {"gpu", "xgmi", "nvlink", "pcie", "nic", "cpu", "gpu0", "nic0", "gpu0-gpu1", "a bus id"})));
}

void add_device(const Machine& machine, int device, Target& target) {
  const Device& named = machine.devices[device];
  if (named.uplink && machine.links[*named.uplink].gigatransfers > 0) target.slots.push_back(*named.uplink);
  if (named.kind == DeviceKind::pci_switch) target.links = target.slots;
  for (std::size_t gpu = 0; gpu < machine.gpus.size(); ++gpu) {
    if (machine.gpus[gpu].device == device) target.gpus.push_back(gpu);
  }
  for (const Port& port : machine.ports) {
    if (port.device == device) target.links.push_back(port.link);
  }
}

bool is_class(const std::string& name) {
  constexpr std::array classes{"gpu", "xgmi", "nvlink", "c2c", "pcie", "cpu", "nic", "host_memory"};
  return std::ranges::count(classes, name) > 0;
}

Target find_target(const Machine& machine, const std::string& name) {
  Target target{.is_class = is_class(name)};
  if (name == "gpu") {
    for (const MachineGpu& gpu : machine.gpus) add_device(machine, gpu.device, target);
  } else if (name == "nic") {
    for (const Port& port : machine.ports) add_device(machine, port.device, target);
  } else if (const auto ends = split(name, "-"); target.is_class || ends.size() == 2) {
    const std::set<int> devices =
        target.is_class ? std::set<int>{} : std::set{device_named(machine, ends[0]), device_named(machine, ends[1])};
    for (std::size_t i = 0; i < machine.links.size(); ++i) {
      const Link& link = machine.links[i];
      if (target.is_class ? name_of(link.kind) != name : devices != std::set{link.from, link.to}) continue;
      if (link.kind != LinkKind::memory) target.links.push_back(i);
      if (link.gigatransfers > 0) target.slots.push_back(i);
    }
  } else {
    add_device(machine, device_named(machine, name), target);
    if (const auto port = number_in(name, "nic", machine.ports.size())) target.links = {machine.ports[*port].link};
  }
  if (target.gpus.empty() && target.links.empty())
    throw MissingTarget(fmt::format("this machine has no {} link", name));
  return target;
}

std::set<int> both_directions(const Machine& machine, const std::vector<int>& links) {
  std::set<int> all(links.begin(), links.end());
  for (const int link : links) all.insert(machine.links[link].reverse.value_or(link));
  return all;
}

// With both directions, and the physical links that they share.
std::set<int> carriers(const Machine& machine, const std::vector<int>& links) {
  std::set<int> all = both_directions(machine, links);
  for (const int link : both_directions(machine, links)) all.insert(machine.links[link].carrier.value_or(link));
  return all;
}

void change_rate(Link& link, Bandwidth rate, bool may_be_fault) {
  if (may_be_fault && rate < link.raw) {
    link.health = rate / link.raw;
  } else {
    if (!link.is_fabric() && link.kind != LinkKind::cpu && !link.is_memory())
      link.planned = link.planned * (rate / link.raw);
    link.raw = rate;
    link.health = 1;
  }
}

// A rate given for the class xgmi or nvlink is that of one link; parallel links multiply it. A percentage for a whole
// class changes the hardware, and leaves a fault in it.
void set_bandwidth(const WhatIf& what_if, Link& link, bool is_class, bool may_be_fault) {
  const int parallel = is_class && link.is_fabric() ? link.width : 1;
  const double kept = !may_be_fault && what_if.value.ends_with('%') ? std::exchange(link.health, 1) : 1;
  change_rate(link, what_if.applied_to(link.raw * link.health / parallel) * parallel, may_be_fault);
  link.health *= kept;
}

void set_slot(const WhatIf& what_if, Link& link, bool may_be_fault) {
  Link changed = link;
  if (what_if.property.ends_with("width")) {
    const double width = what_if.applied_to(link.width);
    if (!std::set<double>{1, 2, 4, 8, 16, 32}.contains(width)) fail("a PCIe link has 1, 2, 4, 8, 16 or 32 lanes");
    set_pcie(changed, link.gigatransfers, static_cast<int>(width));
  } else if (what_if.property.ends_with("generation")) {
    constexpr std::array speeds{2.5, 5.0, 8.0, 16.0, 32.0, 64.0, 128.0};
    set_pcie(changed, speeds.at(parse_integer(what_if.value, "the generation", 1, speeds.size()) - 1), link.width);
  } else {
    set_pcie(changed, what_if.applied_to(link.gigatransfers, "GT/s"), link.width);
  }
  link.width = changed.width;
  link.gigatransfers = changed.gigatransfers;
  change_rate(link, changed.raw, may_be_fault);
}

// Keeps that many of the working ports, evenly spread.
void set_port_count(const WhatIf& what_if, Machine& machine) {
  std::vector<Port*> working;
  for (Port& port : machine.ports) {
    if (!machine.links[port.link].down && !machine.is_management(port)) working.push_back(&port);
  }
  const double wanted = what_if.applied_to(static_cast<double>(working.size()));
  const auto count = static_cast<std::size_t>(wanted);
  if (count != wanted || count > working.size()) fail("the count must be a whole number from 1 to {}", working.size());
  for (Port* port : working) port->removed = true;
  for (std::size_t i = 0; i < count; ++i) working[i * working.size() / count]->removed = false;
  for (const Port* port : working) {
    for (const int link : both_directions(machine, {port->link})) machine.links[link].down = port->removed;
  }
}

// Links that share one physical link go with it.
void set_state(const WhatIf& what_if, const Target& target, Machine& machine) {
  const std::set<int> physical = carriers(machine, target.links);
  for (int link = 0; link < std::ssize(machine.links); ++link) {
    Link& each = machine.links[link];
    if (!physical.contains(each.carrier.value_or(link))) continue;
    if (each.is_memory()) fail("memory cannot be down; slow it with its bandwidth");
    each.down = takes_down(what_if);
  }
  for (Port& port : machine.ports) port.removed &= machine.links[port.link].down;
  require_connected(machine);
}

// Without the peer-memory driver, a dump says gdr="0" of its GPUs too.
void set_gdr(const WhatIf& what_if, const Target& target, Machine& machine) {
  constexpr std::array<std::string_view, 2> states{"off", "on"};
  const bool on = choose(what_if.value, "gdr", states) == 1;
  for (Port& port : machine.ports) {
    if (std::ranges::count(target.links, port.link) > 0) port.gdr = on;
  }
  for (MachineGpu& gpu : machine.gpus) gpu.gdr |= on;
}

void set_gpu(const WhatIf& what_if, Machine& machine, MachineGpu& gpu) {
  const double clock = gpu.hardware.clock_hz;
  apply(what_if, gpu.hardware);
  gpu.speed *= gpu.hardware.clock_hz / clock;
  machine.links[gpu.memory].raw = gpu.hardware.hbm_bandwidth;
}

void set_parent(const WhatIf& what_if, Machine& machine) {
  if (is_class(what_if.target)) fail("name one device, as in gpu3.parent=cpu1");
  move_device(machine, device_named(machine, what_if.target), device_named(machine, lower(what_if.value)));
}

void set_links(const WhatIf& what_if, Machine& machine) {
  const auto ends = split(what_if.target, "-");
  if (ends.size() != 2) fail("name the link's two ends, as in gpu0-gpu4.links=1");
  if (what_if.value == "0") fail("to take a link away, write {}.state=down", what_if.target);
  set_link_count(machine, device_named(machine, ends[0]), device_named(machine, ends[1]),
                 parse_integer(what_if.value, "the number of links", 1, kMostNvlinks));
}

}  // namespace

bool takes_down(const WhatIf& what_if) {
  constexpr std::array<std::string_view, 2> states{"up", "down"};
  return what_if.property == "state" && choose(what_if.value, "state", states) == 1;
}

std::optional<int> number_in(const std::string& name, std::string_view prefix, std::size_t count) {
  const auto number = name.starts_with(prefix) ? to_integer(name.substr(prefix.size())) : std::nullopt;
  if (number && (*number < 0 || *number >= static_cast<std::int64_t>(count))) {
    throw MissingTarget(fmt::format("there is no {}: this system has {}", name, counted(count, prefix)));
  }
  return number;
}

void edit_machine(const WhatIf& what_if, Machine& machine) {
  if (what_if.property == "parent") return set_parent(what_if, machine);
  if (what_if.property == "links") return set_links(what_if, machine);
  Target target = find_target(machine, what_if.target);
  for (const Port& port : machine.ports) {
    if (target.is_class && what_if.property == "bandwidth" && machine.is_management(port))
      std::erase(target.links, port.link);
  }
  const bool may_be_fault = !target.is_class || !what_if.nodes.empty();
  const std::string property = what_if.target == "pcie" && !what_if.property.starts_with("pcie_") &&
                                       what_if.property != "bandwidth" && what_if.property != "state"
                                   ? "pcie_" + what_if.property
                                   : what_if.property;
  if (property == "pcie_width" || property == "pcie_speed" || property == "pcie_generation") {
    if (target.slots.empty()) fail("{} has no PCIe link", what_if.target);
    for (const int link : carriers(machine, target.slots)) set_slot(what_if, machine.links[link], may_be_fault);
  } else if (!target.gpus.empty()) {
    if (property == "state") fail("a GPU cannot be down; leave it out with --gpus or --ranks");
    for (const int gpu : target.gpus) set_gpu(what_if, machine, machine.gpus[gpu]);
  } else if (property == "bandwidth") {
    for (const int link : carriers(machine, target.links)) {
      set_bandwidth(what_if, machine.links[link], target.is_class, may_be_fault);
    }
  } else if (property == "state") {
    set_state(what_if, target, machine);
  } else if (property == "gdr" && what_if.target.starts_with("nic")) {
    set_gdr(what_if, target, machine);
  } else if (property == "count" && what_if.target == "nic") {
    set_port_count(what_if, machine);
  } else {
    fail("unknown property '{}'{}", what_if.property,
         suggestion(what_if.property, {"bandwidth", "state", "pcie_width", "pcie_speed", "pcie_generation", "count",
                                       "gdr", "parent", "links"}));
  }
}

void edit_dump(const std::vector<std::string>& what_ifs, Machine& machine) {
  for (const std::string& text : what_ifs) {
    const WhatIf what_if = parse_what_if(text);
    const bool has_listed_rate =
        what_if.target == "c2c" || (what_if.target.starts_with("nic") && !contains(what_if.target, "-"));
    if (!what_if.nodes.empty()) fail_at({text}, "a topology is one node; leave out {}/", what_if.nodes);
    if (what_if.property == "bandwidth" ? !has_listed_rate : is_gpu_property(what_if.property))
      fail_at({text}, "a topology does not hold this figure; give it to predict");
    apply_at(what_if, [&] { edit_machine(what_if, machine); });
  }
}

}  // namespace ringcast
