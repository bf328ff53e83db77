#include "sim/topology/host/faults.h"

#include <set>

#include "sim/topology/host/paths.h"

namespace ringcast {
namespace {

std::string pcie_text(const Machine& machine, int link) {
  const Link& pcie = machine.links[link];
  return fmt::format("PCIe link {} runs at {:g} GT/s x{}", machine.link_name(link), pcie.gigatransfers, pcie.width);
}

// A GPU's way to the CPU should be 16 lanes of at least generation 3, and as fast as its siblings'.
void find_slow_gpu_slots(const Machine& machine, Warnings& warnings) {
  std::set<int> slowest;
  Bandwidth best;
  for (const MachineGpu& gpu : machine.gpus) {
    const auto links = machine.links_to_cpu(gpu.device);
    if (links.empty()) continue;
    const int link = *std::min_element(links.begin(), links.end(),
                                       [&](int a, int b) { return machine.links[a].raw < machine.links[b].raw; });
    slowest.insert(link);
    best = std::max(best, machine.links[link].raw);
  }
  for (const int link : slowest) {
    const Link& pcie = machine.links[link];
    if (pcie.width < 16) {
      warn(warnings, "{}: narrow for a link that serves a GPU", pcie_text(machine, link));
    } else if (pcie.gigatransfers < 8 || pcie.raw < best) {
      warn(warnings, "{}: slow for a link that serves a GPU (an idle link may have lowered its speed)",
           pcie_text(machine, link));
    }
  }
}

void find_slow_nic_slots(const Machine& machine, Warnings& warnings) {
  for (std::size_t port = 0; port < machine.ports.size(); ++port) {
    const Bandwidth rate = machine.links[machine.ports[port].link].raw;
    for (const int link : machine.links_to_cpu(machine.ports[port].device)) {
      if (machine.links[link].raw >= rate) continue;
      warn(warnings, "{}: too slow for nic{} at {:g} Gb/s", pcie_text(machine, link), port, rate.gb_per_s() * 8);
      break;
    }
  }
}

void find_slow_ports(const Machine& machine, Warnings& warnings) {
  if (machine.ports.empty()) return;
  const auto gigabits = [&](const Port& port) { return machine.links[port.link].raw.gb_per_s() * 8; };
  const double fastest = gigabits(*machine.fastest_port());
  std::vector<int> slower;
  for (int port = 0; port < std::ssize(machine.ports); ++port) {
    if (gigabits(machine.ports[port]) < fastest && !machine.is_management(machine.ports[port])) slower.push_back(port);
  }
  if (std::ranges::count(machine.ports, fastest, gigabits) <= std::ssize(slower)) return;
  for (const int port : slower) {
    warn(warnings, "nic{} ({}) runs at {:g} Gb/s where most run at {:g}", port, machine.ports[port].name,
         gigabits(machine.ports[port]), fastest);
  }
}

void find_uneven_fabric(const Machine& machine, Warnings& warnings) {
  std::vector<int> counts(machine.devices.size());
  for (const Link& link : machine.links) {
    if (!link.is_fabric()) continue;
    counts[link.from] += link.width;
    if (link.reverse && machine.links[*link.reverse].width >= link.width) continue;
    warn(warnings, "one-sided {0} link: {1} lists {2} to {3}, but {3} lists {4} back", name_of(link.kind),
         machine.devices[link.from].name, link.width, machine.devices[link.to].name,
         link.reverse ? machine.links[*link.reverse].width : 0);
  }
  // Some designs give GPUs unequal links, so only those that fall short of a clear majority are reported.
  std::multiset<int> all;
  for (const MachineGpu& gpu : machine.gpus) all.insert(counts[gpu.device]);
  const int most = *all.rbegin();
  for (const MachineGpu& gpu : machine.gpus) {
    if (counts[gpu.device] == most || 2 * all.count(most) <= all.size()) continue;
    warn(warnings, "{} has {} GPU links where most have {}", machine.devices[gpu.device].name, counts[gpu.device],
         most);
  }
}

void find_missing_fabric(const Machine& machine, Warnings& warnings) {
  const auto is_fabric = [](const Link& link) { return link.is_fabric(); };
  if (machine.gpus.size() < 2 || std::any_of(machine.links.begin(), machine.links.end(), is_fabric)) return;
  const std::string model = model_name_for(machine.gpus[0].ids);
  if (!is_shipped_model(model) || !read_gpu(load_model_file(model)).is_linked) return;
  warn(warnings,
       "no GPU lists an {}; unless these are PCIe cards, this is a vendor's skeleton and not the library's dump",
       machine.fabric == LinkKind::xgmi ? "xGMI link" : "NVLink");
}

}  // namespace

void require_connected(const Machine& machine) {
  std::vector<std::vector<int>> unreachable(machine.gpus.size());
  for (std::size_t from = 0; from < machine.gpus.size(); ++from) {
    const auto paths = paths_from(machine, machine.gpus[from].device);
    for (std::size_t to = 0; to < machine.gpus.size(); ++to) {
      if (paths[machine.gpus[to].device].type == PathType::none) unreachable[from].push_back(to);
    }
  }
  const auto worst = std::max_element(unreachable.rbegin(), unreachable.rend(),
                                      [](const auto& a, const auto& b) { return a.size() < b.size(); });
  if (worst != unreachable.rend() && !worst->empty()) {
    fail("gpu{} is disconnected: no PCIe, xGMI or NVLink path leads from it to gpu{}", unreachable.rend() - worst - 1,
         worst->front());
  }
}

void find_faults(const Machine& machine, Warnings& warnings) {
  find_slow_gpu_slots(machine, warnings);
  find_slow_nic_slots(machine, warnings);
  find_slow_ports(machine, warnings);
  find_uneven_fabric(machine, warnings);
  find_missing_fabric(machine, warnings);
}

}  // namespace ringcast
