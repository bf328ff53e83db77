#include "sim/compare/diagnose/topology_difference.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "sim/core/text.h"

namespace ringcast {
namespace {

// A GPU or a network port.
struct Part {
  std::string name, bus_id;
  std::string arch;
  double gigabits = 0;
  bool gdr = false;
  std::vector<Link> way;  // the known PCIe links to its CPU, its own slot first

  std::string label() const { return bus_id.empty() ? name : fmt::format("{} ({})", name, bus_id); }
};

Part part_of(const Machine& machine, int device, std::string name) {
  Part part{std::move(name), machine.devices[device].bus_id};
  for (const int link : machine.links_to_cpu(device)) part.way.push_back(machine.links[link]);
  return part;
}

std::vector<Part> gpu_parts(const Machine& machine) {
  std::vector<Part> parts;
  for (const MachineGpu& gpu : machine.gpus) {
    Part& part = parts.emplace_back(part_of(machine, gpu.device, machine.devices[gpu.device].name));
    part.arch = gpu.ids.arch;
    part.gdr = gpu.gdr;
  }
  return parts;
}

std::vector<Part> port_parts(const Machine& machine) {
  std::vector<Part> parts;
  for (const Port& port : machine.ports) {
    Part& part = parts.emplace_back(part_of(machine, port.device, fmt::format("nic{}", parts.size())));
    part.gigabits = machine.links[port.link].raw.gb_per_s() * 8;
    part.gdr = port.gdr;
  }
  return parts;
}

const Link& slowest_on_way(const Part& part) {
  return *std::min_element(part.way.begin(), part.way.end(),
                           [](const Link& a, const Link& b) { return a.raw < b.raw; });
}

// Empty if the part is at least as good as the one wanted.
std::string flaw_of(const Part& part, const Part& wanted) {
  const auto worse = [](std::string_view what, const Link& link, const Link& good) {
    return fmt::format("has a {} {}: {:g} GT/s x{}, where the reference has {:g} GT/s x{}",
                       link.width < good.width ? "narrower" : "slower", what, link.gigatransfers, link.width,
                       good.gigatransfers, good.width);
  };
  if (part.arch != wanted.arch) return fmt::format("is a {}, where the reference has a {}", part.arch, wanted.arch);
  if (part.gigabits < wanted.gigabits) {
    return fmt::format("runs at {:g} Gb/s, where the reference has {:g}", part.gigabits, wanted.gigabits);
  }
  if (!part.way.empty() && !wanted.way.empty()) {
    if (part.way[0].raw < wanted.way[0].raw) return worse("slot", part.way[0], wanted.way[0]);
    if (slowest_on_way(part).raw < slowest_on_way(wanted).raw) {
      return worse("link on the way to its CPU", slowest_on_way(part), slowest_on_way(wanted));
    }
  }
  return wanted.gdr && !part.gdr ? "lacks GPUDirect RDMA, which the reference has" : "";
}

// For each part wanted, the part that stands for it: the one at its bus id if the boards are alike, else one that is as
// good, else any that is left.
std::vector<std::optional<int>> pair_parts(const std::vector<Part>& parts, const std::vector<Part>& wanted) {
  std::vector<std::optional<int>> partners(wanted.size());
  std::vector<bool> taken(parts.size());
  const auto pair_where = [&](const auto& suits) {
    for (std::size_t want = 0; want < wanted.size(); ++want) {
      for (std::size_t have = 0; have < parts.size() && !partners[want]; ++have) {
        if (taken[have] || !suits(parts[have], wanted[want])) continue;
        taken[have] = true;
        partners[want] = have;
      }
    }
  };
  const bool same_board = std::all_of(parts.begin(), parts.end(), [&](const Part& part) {
    return std::any_of(wanted.begin(), wanted.end(), [&](const Part& want) { return want.bus_id == part.bus_id; });
  });
  if (same_board) pair_where([](const Part& part, const Part& want) { return part.bus_id == want.bus_id; });
  pair_where(
      [](const Part& part, const Part& want) { return flaw_of(part, want).empty() && flaw_of(want, part).empty(); });
  pair_where([](const Part& part, const Part& want) { return flaw_of(part, want).empty(); });
  pair_where([](const Part& part, const Part& want) { return part.gigabits >= want.gigabits; });
  pair_where([](const Part&, const Part&) { return true; });
  return partners;
}

void compare_parts(const std::vector<Part>& parts, const std::vector<Part>& wanted, std::string_view noun,
                   std::vector<std::string>& found) {
  const auto partners = pair_parts(parts, wanted);
  std::vector<std::string> missing;
  std::map<std::string, std::vector<std::string>> flawed;
  bool same_board = !parts.empty();
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (!partners[i]) {
      missing.push_back(wanted[i].label());
      continue;
    }
    const Part& part = parts[*partners[i]];
    same_board = same_board && part.bus_id == wanted[i].bus_id;
    if (const std::string flaw = flaw_of(part, wanted[i]); !flaw.empty()) flawed[flaw].push_back(part.label());
  }
  if (!missing.empty()) {
    found.push_back(fmt::format("{} missing: {} where the reference has {}{}", counted(missing.size(), noun),
                                parts.size(), wanted.size(), same_board ? "; it lacks " + join(missing, ", ") : ""));
  }
  for (const auto& [flaw, labels] : flawed) {
    const std::string who = labels.size() == 1              ? labels[0]
                            : labels.size() == parts.size() ? fmt::format("every {}", noun)
                                                            : "each of " + join(labels, ", ");
    found.push_back(fmt::format("{} {}", who, flaw));
  }
}

// [gpu][peer]: the working links between them, with the NVSwitch as the last peer. Both ends must list a link.
std::vector<std::vector<int>> fabric_widths(const Machine& machine) {
  const std::size_t count = machine.gpus.size();
  std::vector<std::size_t> position(machine.devices.size(), count);
  for (std::size_t gpu = 0; gpu < count; ++gpu) position[machine.gpus[gpu].device] = gpu;
  std::vector widths(count, std::vector<int>(count + 1));
  for (const Link& link : machine.links) {
    if (!link.is_fabric() || link.down || !link.reverse || position[link.from] == count) continue;
    widths[position[link.from]][position[link.to]] = std::min(link.width, machine.links[*link.reverse].width);
  }
  return widths;
}

void compare_fabric(const Machine& machine, const Machine& reference, std::vector<std::string>& found) {
  const auto have = fabric_widths(machine), want = fabric_widths(reference);
  // The GPU that stands for each of the reference's: by bus id where all are there, and otherwise by rank.
  std::vector<std::size_t> counterpart;
  for (const MachineGpu& gpu : machine.gpus) {
    for (std::size_t other = 0; other < want.size(); ++other) {
      if (reference.devices[reference.gpus[other].device].bus_id != machine.devices[gpu.device].bus_id) continue;
      counterpart.push_back(other);
      break;
    }
  }
  if (counterpart.size() < have.size()) {
    counterpart.resize(std::min(have.size(), want.size()));
    std::iota(counterpart.begin(), counterpart.end(), 0);
  }
  const std::string_view noun = reference.fabric == LinkKind::xgmi ? "xGMI link" : "NVLink";
  std::vector<std::string> lacking;
  std::vector<int> totals(counterpart.size()), wanted_totals(counterpart.size());
  for (std::size_t gpu = 0; gpu < counterpart.size(); ++gpu) {
    for (std::size_t peer = 0; peer <= counterpart.size(); ++peer) {
      const bool is_switch = peer == counterpart.size();
      const int has = is_switch ? have[gpu].back() : have[gpu][peer];
      const int wanted = is_switch ? want[counterpart[gpu]].back() : want[counterpart[gpu]][counterpart[peer]];
      totals[gpu] += has;
      wanted_totals[gpu] += wanted;
      if (has >= wanted || peer < gpu) continue;
      lacking.push_back(fmt::format("gpu{}-{} has {}, where the reference has {}", gpu,
                                    is_switch ? "nvswitch" : fmt::format("gpu{}", peer),
                                    has == 0 ? fmt::format("no {}", noun) : counted(has, noun), wanted));
    }
  }
  // The same wiring under other rank numbers differs pair by pair, but not in how many links the GPUs have.
  std::sort(totals.begin(), totals.end());
  std::sort(wanted_totals.begin(), wanted_totals.end());
  if (!std::equal(totals.begin(), totals.end(), wanted_totals.begin(), std::greater_equal<>())) {
    found.insert(found.end(), lacking.begin(), lacking.end());
  }
}

}  // namespace

std::vector<std::string> shortfalls(const Machine& machine, const Machine& reference) {
  std::vector<std::string> found;
  compare_parts(gpu_parts(machine), gpu_parts(reference), "GPU", found);
  compare_fabric(machine, reference, found);
  compare_parts(port_parts(machine), port_parts(reference), "NIC", found);
  return found;
}

}  // namespace ringcast
