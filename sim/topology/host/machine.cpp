#include "sim/topology/host/machine.h"

#include <array>
#include <map>
#include <numeric>
#include <set>

namespace ringcast {

int Machine::connect(Link link) {
  const int forward = static_cast<int>(links.size());
  link.reverse = forward + 1;
  links.push_back(link);
  std::swap(link.from, link.to);
  link.reverse = forward;
  links.push_back(link);
  return forward;
}

int Machine::one_way_link(int from, int to, LinkKind kind) {
  if (const auto known = find_link(from, to, kind)) return *known;
  const int added = static_cast<int>(links.size());
  const auto reverse = find_link(to, from, kind);
  links.push_back({.from = from, .to = to, .kind = kind, .width = 0, .reverse = reverse});
  if (reverse) links[*reverse].reverse = added;
  return added;
}

std::optional<int> Machine::find_link(int from, int to, LinkKind kind) const {
  const auto found = std::ranges::find_if(
      links, [&](const Link& link) { return link.from == from && link.to == to && link.kind == kind; });
  return found == links.end() ? std::nullopt : std::optional<int>(found - links.begin());
}

std::optional<int> Machine::find_device(DeviceKind kind) const {
  const auto found = std::find_if(devices.begin(), devices.end(), [&](const Device& d) { return d.kind == kind; });
  return found == devices.end() ? std::nullopt : std::optional<int>(found - devices.begin());
}

std::string Machine::link_name(int link) const {
  const Link& named = links[link];
  if (named.is_memory()) return devices[named.from].name + " memory";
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

bool Machine::is_at_or_below(int device, int top) const {
  while (device != top && devices[device].uplink) device = links[*devices[device].uplink].to;
  return device == top;
}

std::vector<int> Machine::children_of(int device) const {
  std::set<int> children;
  const auto add_way_to = [&](int end) {
    for (; devices[end].uplink; end = links[*devices[end].uplink].to) {
      if (links[*devices[end].uplink].to == device) children.insert(end);
    }
  };
  for (int end = 0; end < std::ssize(devices); ++end) {
    if (devices[end].kind != DeviceKind::pci_switch) add_way_to(end);
  }
  for (const int cable : cables()) {
    add_way_to(links[cable].from);
    add_way_to(links[cable].to);
  }
  return {children.begin(), children.end()};
}

std::vector<int> Machine::cables() const {
  std::vector<int> found;
  for (int index = 0; index < std::ssize(links); ++index) {
    const Link& link = links[index];
    if (link.kind == LinkKind::pcie && index < link.reverse && devices[link.from].uplink != index)
      found.push_back(index);
  }
  return found;
}

const Port* Machine::fastest_port() const {
  const auto fastest =
      std::ranges::max_element(ports, {}, [&](const Port& port) { return links[port.link].raw.value; });
  return fastest == ports.end() ? nullptr : &*fastest;
}

bool Machine::is_management(const Port& port) const {
  return is_management_rate(links[port.link].raw, links[fastest_port()->link].raw);
}

int Machine::back_end_ports(std::size_t before) const {
  const Port* fastest = fastest_port();
  return std::count_if(ports.begin(), ports.begin() + std::min(before, ports.size()), [&](const Port& port) {
    return !is_management_rate(links[port.link].raw, links[fastest->link].raw);
  });
}

std::optional<int> Machine::gpu_numbered(std::int64_t dev) const {
  const auto found = std::find_if(gpus.begin(), gpus.end(), [&](const MachineGpu& gpu) { return gpu.dev == dev; });
  return found == gpus.end() ? std::nullopt : std::optional<int>(found - gpus.begin());
}

std::string_view name_of(LinkKind kind) {
  constexpr std::array names{"xgmi", "nvlink", "c2c", "pcie", "cpu", "nic", "uplink", "memory", "host_memory"};
  return names.at(static_cast<std::size_t>(kind));
}

void set_pcie(Link& link, double gigatransfers, int width) {
  link.gigatransfers = gigatransfers;
  link.width = width;
  // Generations 1 and 2 spend a fifth of their bits on coding. The libraries plan on three quarters of the rest.
  link.raw = gb_per_s(gigatransfers * width / 8 * (gigatransfers < 8 ? 0.8 : 1));
  link.planned = link.raw * 0.75;
}

void set_unlisted_rates(Machine& machine, Bandwidth Link::*rate, const UnlistedRates& rates) {
  machine.one_fabric_link.*rate = rates.fabric;
  for (Link& link : machine.links) {
    if (link.is_fabric()) link.*rate = rates.fabric * link.width;
    if (link.kind == LinkKind::cpu) link.*rate = rates.socket;
  }
}

void set_gpu_hardware(Machine& machine, const Gpu& gpu) {
  for (MachineGpu& each : machine.gpus) {
    each.hardware = gpu;
    machine.links[each.memory].raw = gpu.hbm_bandwidth;
  }
}

bool plans_alike(const Machine& a, const Machine& b) {
  return std::ranges::equal(a.ports, b.ports, {}, &Port::gdr, &Port::gdr) &&
         std::ranges::equal(a.links, b.links, [](const Link& x, const Link& y) {
           return x.has_ends_of(y) && x.down == y.down && x.planned == y.planned;
         });
}

void join_into_domain(Machine& domain, const Machine& node) {
  const int first_link = static_cast<int>(domain.links.size());
  std::vector<int> number_of;
  for (Device device : node.devices) {
    const bool is_shared = device.kind == DeviceKind::nvswitch || device.kind == DeviceKind::network;
    const auto shared = is_shared ? domain.find_device(device.kind) : std::nullopt;
    number_of.push_back(shared.value_or(domain.devices.size()));
    if (device.uplink) *device.uplink += first_link;
    if (!shared) domain.devices.push_back(std::move(device));
  }
  for (Link link : node.links) {
    link.from = number_of[link.from];
    link.to = number_of[link.to];
    if (link.reverse) *link.reverse += first_link;
    if (link.carrier) *link.carrier += first_link;
    domain.links.push_back(link);
  }
  for (MachineGpu gpu : node.gpus) {
    gpu.device = number_of[gpu.device];
    gpu.memory += first_link;
    domain.gpus.push_back(std::move(gpu));
  }
  for (Port port : node.ports) {
    port.device = number_of[port.device];
    port.link += first_link;
    domain.ports.push_back(std::move(port));
  }
}

std::vector<std::vector<int>> hives(const Machine& machine, const std::vector<int>& gpus) {
  std::vector<bool> joins(machine.devices.size());
  for (const int gpu : gpus) joins[machine.gpus[gpu].device] = true;
  if (const auto nvswitch = machine.find_device(DeviceKind::nvswitch)) joins[*nvswitch] = true;
  std::vector<std::size_t> hive_of(machine.devices.size());
  std::iota(hive_of.begin(), hive_of.end(), 0);
  for (const Link& link : machine.links) {
    const std::size_t from = hive_of[link.from], to = hive_of[link.to];
    if (from != to && link.is_fabric() && !link.down && joins[link.from] && joins[link.to])
      std::replace(hive_of.begin(), hive_of.end(), from, to);
  }
  std::map<std::size_t, std::size_t> position;
  std::vector<std::vector<int>> groups;
  for (const int gpu : gpus) {
    const auto [entry, added] = position.emplace(hive_of[machine.gpus[gpu].device], groups.size());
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
