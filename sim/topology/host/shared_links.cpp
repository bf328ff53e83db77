#include "sim/topology/host/shared_links.h"

#include <bit>
#include <map>

#include "sim/core/text.h"

namespace ringcast {
namespace {

// Partitions differ only in the last digit of their bus ids.
std::string package_of(const Device& device) {
  return device.kind == DeviceKind::gpu ? device.bus_id.substr(0, device.bus_id.rfind('.')) : device.name;
}

// Of the links that `group_of` puts between the same two groups, the first carries the others.
template <class Chosen, class GroupOf>
void share_between_groups(Machine& machine, const Chosen& is_chosen, const GroupOf& group_of) {
  using Group = decltype(group_of(Device{}));
  std::map<std::tuple<Group, Group, LinkKind>, int> first;
  for (int index = 0; index < std::ssize(machine.links); ++index) {
    Link& link = machine.links[index];
    if (!is_chosen(link)) continue;
    const Group from = group_of(machine.devices[link.from]), to = group_of(machine.devices[link.to]);
    const auto [entry, added] = first.try_emplace({from, to, link.kind}, index);
    if (!added && from != to) link.carrier = entry->second;
  }
}

}  // namespace

void share_partition_links(Machine& machine) {
  const auto is_of_a_gpu = [&](const Link& link) {
    return machine.devices[link.from].kind == DeviceKind::gpu || machine.devices[link.to].kind == DeviceKind::gpu;
  };
  if (machine.partitioned) share_between_groups(machine, is_of_a_gpu, package_of);
}

void set_package_rates(Machine& machine) {
  for (Link& link : machine.links) {
    if (machine.partitioned && link.is_fabric() &&
        package_of(machine.devices[link.from]) == package_of(machine.devices[link.to]))
      link.raw = machine.gpus[0].hardware.hbm_bandwidth;
  }
}

void set_host_rates(Machine& machine, const HostRates& rates) {
  // A dump lists only the domains that have a device.
  int domains = 1;
  for (const Device& device : machine.devices) {
    if (device.kind == DeviceKind::cpu) domains = std::max(domains, numa_domain_of(device) + 1);
  }
  int each = 1;
  if (!rates.sockets.empty()) {
    const int sockets = rates.sockets[std::min<std::size_t>(domains, rates.sockets.size()) - 1];
    each = std::max(1, static_cast<int>(std::bit_ceil(static_cast<unsigned>(domains))) / sockets);
  }
  const auto socket_of = [&](const Device& cpu) { return numa_domain_of(cpu) / each; };
  for (Link& link : machine.links) {
    if (link.kind == LinkKind::host_memory) link.raw = rates.memory_of_a_socket / each;
    if (link.kind != LinkKind::cpu) continue;
    link.raw = socket_of(machine.devices[link.from]) == socket_of(machine.devices[link.to]) ? kUnlimited
                                                                                            : rates.between_sockets;
  }
  share_between_groups(
      machine, [](const Link& link) { return link.kind == LinkKind::cpu; }, socket_of);
}

int memory_of_cpu(const Machine& machine, int cpu) { return *machine.find_link(cpu, cpu, LinkKind::host_memory); }

int numa_domain_of(const Device& cpu) {
  constexpr std::int64_t kLastDomain = 1023;
  return static_cast<int>(std::clamp<std::int64_t>(to_integer(cpu.name.substr(3)).value_or(0), 0, kLastDomain));
}

}  // namespace ringcast
