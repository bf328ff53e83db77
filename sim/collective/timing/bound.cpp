#include "sim/collective/timing/bound.h"

#include <map>
#include <numeric>

namespace ringcast {
namespace {

// Only links that some transport uses count: the library never adds PCIe to a pair that has xGMI.
std::vector<Bandwidth> usable_capacities(const HopCosts& costs, const Communicator::Node& node) {
  const NodeType& type = costs.communicator.type_of(node);
  std::vector<Bandwidth> capacities(type.machine->links.size());
  const auto add = [&](const std::vector<std::vector<Leg>>& table) {
    for (const auto& legs : table) {
      for (const Leg& leg : legs) {
        for (const int link : leg.path.links) capacities[link] = costs.hardware.capacity(node.first_link + link);
      }
    }
  };
  add(type.transports.peer);
  if (costs.communicator.node_count() > 1) {
    add(type.transports.send);
    add(type.transports.receive);
  }
  return capacities;
}

// With `ranks` holding local ranks.
std::vector<std::vector<Cut>> local_cuts(const HopCosts& costs, const Communicator::Node& node) {
  const NodeType& type = costs.communicator.type_of(node);
  const Machine& machine = *type.machine;
  const auto capacities = usable_capacities(costs, node);
  std::vector<std::vector<Cut>> partitions(3);
  const auto add_cut = [&](Enclosure::Kind kind, const std::vector<int>& gpus) {
    Cut& cut = partitions[static_cast<int>(kind)].emplace_back(Cut{{kind}});
    std::vector<int> inside, outside;
    for (int local = 0; local < type.size(); ++local) {
      const bool is_inside = std::count(gpus.begin(), gpus.end(), type.gpus[local]) > 0;
      (is_inside ? inside : outside).push_back(machine.gpus[type.gpus[local]].device);
      if (is_inside) cut.ranks.push_back(local);
    }
    if (costs.communicator.node_count() > 1) outside.push_back(*machine.find_device(DeviceKind::network));
    cut.out = largest_flow(machine, capacities, inside, outside);
    cut.in = largest_flow(machine, capacities, outside, inside);
  };
  for (const int gpu : type.gpus) add_cut(Enclosure::Kind::gpu, {gpu});
  for (const auto& hive : hives(machine, type.gpus)) add_cut(Enclosure::Kind::hive, hive);
  add_cut(Enclosure::Kind::node, type.gpus);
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

std::vector<std::vector<Cut>> find_cuts(const HopCosts& costs) {
  const Communicator& communicator = costs.communicator;
  std::map<std::pair<int, int>, std::vector<std::vector<Cut>>> known;  // by type and kind of node
  std::vector<std::vector<Cut>> partitions(3);
  for (const Communicator::Node& node : communicator.nodes) {
    auto& own = known[{node.type, node.kind}];
    if (own.empty()) own = local_cuts(costs, node);
    for (std::size_t level = 0; level < partitions.size(); ++level) {
      for (Cut cut : own[level]) {
        for (int& rank : cut.ranks) rank = node.ranks[rank];
        cut.around.first = communicator.ranks[cut.ranks[0]].id;
        partitions[level].push_back(std::move(cut));
      }
    }
  }
  std::erase_if(partitions, [](const auto& partition) { return partition.size() < 2; });
  return partitions;
}

Bound lower_bound(const std::vector<std::vector<Cut>>& partitions, const Call& call, int ranks, bool switch_reduces) {
  Bound bound;
  for (const auto& partition : partitions) {
    const int cuts = static_cast<int>(partition.size());
    const auto raise = [&](Bytes size, Bandwidth rate, const Cut& cut, Bound::Way way) {
      if (size / rate > bound.time * (1 + 1e-9)) bound = {size / rate, cut.around, way, rate, cuts};
    };
    Bandwidth all;
    for (const Cut& cut : partition) {
      const auto [in, out] = crossing(call, cut, ranks);
      raise(in, cut.in, cut, Bound::Way::in);
      raise(out, cut.out, cut, Bound::Way::out);
      all += cut.out;
    }
    // For k groups to learn a sum, each element must pass between them 2(k - 1) times.
    if (call.collective == Collective::all_reduce && !(switch_reduces && cuts == ranks)) {
      raise(call.size * 2 * (cuts - 1) / cuts, all / cuts, partition[0], Bound::Way::out_on_average);
    }
  }
  return bound;
}

}  // namespace ringcast
