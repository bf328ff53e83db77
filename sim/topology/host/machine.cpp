#include "sim/topology/host/machine.h"

#include <array>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <numeric>

namespace ringcast {

std::optional<int> Machine::find_device(DeviceKind kind) const {
  const auto found = std::find_if(devices.begin(), devices.end(), [&](const Device& d) { return d.kind == kind; });
  return found == devices.end() ? std::nullopt : std::optional<int>(found - devices.begin());
}

std::string Machine::link_name(int link) const {
  const Link& named = links[link];
  if (named.kind == LinkKind::memory) return devices[named.from].name + " memory";
  for (std::size_t port = 0; port < ports.size(); ++port) {
    if (ports[port].link == link) return fmt::format("nic{} out", port);
    if (ports[port].link == named.reverse) return fmt::format("nic{} in", port);
  }
  return devices[named.from].name + "->" + devices[named.to].name;
}

std::optional<int> Machine::cpu_of(int device) const {
  while (devices[device].uplink) device = links[*devices[device].uplink].to;
  return devices[device].kind == DeviceKind::cpu ? std::optional(device) : std::nullopt;
}

std::vector<int> Machine::links_to_cpu(int device) const {
  std::vector<int> way;
  for (auto link = devices[device].uplink; link; link = devices[links[*link].to].uplink) {
    if (links[*link].gigatransfers > 0) way.push_back(*link);
  }
  return way;
}

std::vector<int> Machine::children_of(int device) const {
  std::vector<int> children;
  for (std::size_t child = 0; child < devices.size(); ++child) {
    if (devices[child].uplink && links[*devices[child].uplink].to == device) children.push_back(child);
  }
  return children;
}

std::optional<int> Machine::gpu_numbered(std::int64_t dev) const {
  const auto found = std::find_if(gpus.begin(), gpus.end(), [&](const MachineGpu& gpu) { return gpu.dev == dev; });
  return found == gpus.end() ? std::nullopt : std::optional<int>(found - gpus.begin());
}

std::string_view name_of(LinkKind kind) {
  constexpr std::array names{"xgmi", "nvlink", "c2c", "pcie", "cpu", "nic", "uplink", "memory"};
  return names.at(static_cast<std::size_t>(kind));
}

void set_pcie(Link& link, double gigatransfers, int width) {
  link.gigatransfers = gigatransfers;
  link.width = width;
  // Generations 1 and 2 spend a fifth of their bits on coding. The libraries plan on three quarters of the rest.
  link.raw = gb_per_s(gigatransfers * width / 8 * (gigatransfers < 8 ? 0.8 : 1));
  link.planned = link.raw * 0.75;
}

void equip(Machine& machine, const Gpu& gpu, Bandwidth fabric_link) {
  for (Link& link : machine.links) {
    if (link.is_fabric()) link.raw = fabric_link * link.width;
  }
  for (MachineGpu& each : machine.gpus) {
    each.hardware = gpu;
    machine.links[each.memory].raw = gpu.hbm_bandwidth;
  }
}

std::vector<std::vector<int>> hives(const Machine& machine, const std::vector<int>& gpus) {
  std::vector<bool> joins(machine.devices.size());
  for (const int gpu : gpus) joins[machine.gpus[gpu].device] = true;
  if (const auto nvswitch = machine.find_device(DeviceKind::nvswitch)) joins[*nvswitch] = true;
  boost::disjoint_sets_with_storage<> sets(machine.devices.size());
  for (const Link& link : machine.links) {
    if (link.is_fabric() && !link.down && joins[link.from] && joins[link.to]) sets.union_set(link.from, link.to);
  }
  std::map<std::size_t, std::size_t> position;
  std::vector<std::vector<int>> groups;
  for (const int gpu : gpus) {
    const auto [entry, added] = position.emplace(sets.find_set(machine.gpus[gpu].device), groups.size());
    if (added) groups.emplace_back();
    groups[entry->second].push_back(gpu);
  }
  return groups;
}

std::vector<int> all_gpus(const Machine& machine) {
  std::vector<int> gpus(machine.gpus.size());
  std::iota(gpus.begin(), gpus.end(), 0);
  return gpus;
}

}  // namespace ringcast
