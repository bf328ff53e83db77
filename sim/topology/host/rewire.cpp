#include "sim/topology/host/rewire.h"

#include "sim/topology/host/faults.h"

namespace ringcast {
namespace {

// In GT/s; nothing for a CPU without slots.
std::optional<double> fastest_slot(const Machine& machine, int device) {
  std::optional<double> fastest;
  for (const Link& link : machine.links) {
    if (link.from == device && link.gigatransfers > fastest.value_or(0)) fastest = link.gigatransfers;
  }
  return fastest;
}

// A dump names no CPU for these links, but means the one above the GPU.
void require_own_cpus(const Machine& machine) {
  for (const Link& link : machine.links) {
    const Device &from = machine.devices[link.from], &to = machine.devices[link.to];
    if (link.kind == LinkKind::pcie || from.kind != DeviceKind::gpu || to.kind != DeviceKind::cpu) continue;
    if (machine.cpu_of(link.from) != link.to)
      fail("{} must stay below {}, to which {} joins it", from.name, to.name, name_of(link.kind));
  }
}

void add_cable(Machine& machine, int from, int to, int count) {
  if (count != 1) fail("two switches can be joined by one link; widen it with pcie_width");
  if (machine.find_link(from, to, LinkKind::pcie)) fail("these are joined already; change that link with pcie_width");
  Link cable{from, to, LinkKind::pcie};
  set_pcie(cable, std::min(fastest_slot(machine, from).value_or(8), fastest_slot(machine, to).value_or(8)), 16);
  machine.connect(cable);
}

void set_fabric_width(Machine& machine, int from, int to, int count) {
  const bool is_new = !machine.find_link(from, to, machine.fabric);
  Link& link = machine.links[machine.one_way_link(from, to, machine.fabric)];
  const Link like = is_new ? machine.one_fabric_link : link;
  link.raw = like.raw / like.width * count;
  link.planned = like.planned / like.width * count;
  link.width = count;
}

void require_enough_nvlinks(const Machine& machine, int device) {
  int count = 0;
  for (const Link& link : machine.links) count += link.from == device && link.kind == LinkKind::nvlink ? link.width : 0;
  if (machine.devices[device].kind == DeviceKind::gpu && count > kMostNvlinks)
    fail("{} would have {} NVLinks, and no GPU has more than {}", machine.devices[device].name, count, kMostNvlinks);
}

}  // namespace

void move_device(Machine& machine, int device, int parent) {
  const Device &moved = machine.devices[device], &above = machine.devices[parent];
  if (!moved.uplink || machine.links[*moved.uplink].gigatransfers == 0) fail("{} has no PCIe link", moved.name);
  if (moved.kind == DeviceKind::gpu && machine.partitioned) fail("a partition cannot move; move the switch above it");
  if (above.kind != DeviceKind::pci_switch && above.kind != DeviceKind::cpu)
    fail("{} is not a PCIe switch or a CPU", above.name);
  if (machine.is_at_or_below(parent, device)) fail("{} cannot go below itself", moved.name);
  Link &up = machine.links[*moved.uplink], &down = machine.links[*up.reverse];
  if (up.to == parent) return;
  if (machine.find_link(device, parent, LinkKind::pcie)) fail("a link joins {} to {} already", moved.name, above.name);

  const double speed = std::min(up.gigatransfers, fastest_slot(machine, parent).value_or(up.gigatransfers));
  up.to = down.from = parent;
  for (Link* link : {&up, &down}) {
    set_pcie(*link, speed, link->width);
    link->health = 1;
  }
  require_own_cpus(machine);
  require_connected(machine);
}

void set_link_count(Machine& machine, int from, int to, int count) {
  if (from == to) fail("a link needs two different ends");
  const auto is = [&](int device, DeviceKind kind) { return machine.devices[device].kind == kind; };
  if (is(from, DeviceKind::pci_switch) && is(to, DeviceKind::pci_switch)) return add_cable(machine, from, to, count);
  for (const auto& [end, other] : {std::pair(from, to), std::pair(to, from)}) {
    if (!is(end, DeviceKind::gpu) && !is(end, DeviceKind::nvswitch))
      fail("a link can be added between two GPUs, a GPU and the NVSwitch, or two PCIe switches");
    set_fabric_width(machine, end, other, count);
    require_enough_nvlinks(machine, end);
  }
}

}  // namespace ringcast
