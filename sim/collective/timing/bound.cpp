#include "sim/collective/timing/bound.h"

#include <map>
#include <numeric>

namespace ringcast {
namespace {

// Only links that some transport uses count: the library never adds PCIe to a pair that has xGMI.
std::vector<Bandwidth> usable_capacities(const Wires& wires, const Communicator::Host& host) {
  const Site& site = wires.communicator.sites[host.site];
  std::vector<Bandwidth> capacities(site.machine->links.size());
  const auto add = [&](const std::vector<std::vector<Leg>>& table) {
    for (const auto& legs : table) {
      for (const Leg& leg : legs) {
        for (const int link : leg.path.links)
          capacities[link] = wires.capacity(wires.communicator.cluster.link(host.node, link));
      }
    }
  };
  add(site.transports.peer);
  if (wires.communicator.nodes() > 1) {
    add(site.transports.send);
    add(site.transports.receive);
  }
  return capacities;
}

// With `ranks` holding positions in the site.
std::vector<std::vector<Cut>> site_cuts(const Wires& wires, const Communicator::Host& host) {
  const Site& site = wires.communicator.sites[host.site];
  const Machine& machine = *site.machine;
  const auto capacities = usable_capacities(wires, host);
  const auto cut = [&](const std::vector<int>& gpus, std::string name) {
    Cut result{std::move(name)};
    std::vector<int> inside, outside;
    for (std::size_t position = 0; position < site.gpus.size(); ++position) {
      const bool is_inside = std::count(gpus.begin(), gpus.end(), site.gpus[position]) > 0;
      (is_inside ? inside : outside).push_back(machine.gpus[site.gpus[position]].device);
      if (is_inside) result.ranks.push_back(position);
    }
    if (wires.communicator.nodes() > 1) outside.push_back(*machine.find_device(DeviceKind::network));
    result.out = largest_flow(machine, capacities, inside, outside);
    result.in = largest_flow(machine, capacities, outside, inside);
    return result;
  };
  std::vector<std::vector<Cut>> partitions(3);
  for (const int gpu : site.gpus) partitions[0].push_back(cut({gpu}, fmt::format("gpu{}", gpu)));
  for (const auto& hive : hives(machine, site.gpus))
    partitions[1].push_back(cut(hive, fmt::format("the hive of gpu{}", hive[0])));
  partitions[2].push_back(cut(site.gpus, ""));
  return partitions;
}

// The bytes that must enter and leave a group of ranks.
std::pair<Bytes, Bytes> crossing(const Call& call, const Cut& cut, int ranks) {
  using enum Collective;
  const double inside = static_cast<double>(cut.ranks.size());
  const bool has_the_root = std::count(cut.ranks.begin(), cut.ranks.end(), call.root) > 0;
  const Bytes own = call.size * inside / ranks;
  const Bytes others = call.size - own;
  switch (call.collective) {
    case all_gather:
      return {others, own};
    case reduce_scatter:
      return {own, others};
    case alltoall:
      return {others * inside, others * inside};
    case broadcast:
    case reduce:
      return has_the_root == (call.collective == reduce) ? std::pair(call.size, Bytes{})
                                                         : std::pair(Bytes{}, call.size);
    case gather:
      return has_the_root ? std::pair(others, Bytes{}) : std::pair(Bytes{}, own);
    case scatter:
      return has_the_root ? std::pair(Bytes{}, others) : std::pair(own, Bytes{});
    default:
      return {call.size, call.size};
  }
}

}  // namespace

std::vector<std::vector<Cut>> find_cuts(const Wires& wires) {
  const Communicator& communicator = wires.communicator;
  std::map<int, std::vector<std::vector<Cut>>> by_site;
  std::vector<std::vector<Cut>> partitions(3);
  for (const Communicator::Host& host : communicator.hosts) {
    if (!by_site.contains(host.site)) by_site[host.site] = site_cuts(wires, host);
    for (std::size_t level = 0; level < partitions.size(); ++level) {
      for (Cut cut : by_site[host.site][level]) {
        for (int& rank : cut.ranks) rank = host.ranks[rank];
        if (communicator.nodes() > 1) cut.name += fmt::format("{}node{}", cut.name.empty() ? "" : " of ", host.node);
        partitions[level].push_back(std::move(cut));
      }
    }
  }
  std::erase_if(partitions, [](const auto& partition) { return partition.size() < 2; });
  return partitions;
}

Bound lower_bound(const std::vector<std::vector<Cut>>& partitions, const Call& call, int ranks, bool switch_reduces) {
  Bound bound;
  const auto raise = [&](Duration time, const auto& name) {
    if (time > bound.time * (1 + 1e-9)) bound = {time, name()};
  };
  for (const auto& partition : partitions) {
    Bandwidth all;
    for (const Cut& cut : partition) {
      const auto [in, out] = crossing(call, cut, ranks);
      raise(in / cut.in, [&] { return fmt::format("{} can enter {}", to_string(cut.in), cut.name); });
      raise(out / cut.out, [&] { return fmt::format("{} can leave {}", to_string(cut.out), cut.name); });
      all += cut.out;
    }
    // For k groups to learn a sum, each element must pass between them 2(k - 1) times.
    const bool by_gpu = partition.size() == static_cast<std::size_t>(ranks);
    if (call.collective == Collective::all_reduce && !(switch_reduces && by_gpu)) {
      raise(call.size * 2 * (partition.size() - 1) / all, [&] {
        return fmt::format("{} can leave {}, on average over {} like it", to_string(all / partition.size()),
                           partition[0].name, partition.size());
      });
    }
  }
  return bound;
}

}  // namespace ringcast
