// In a generated network, hosts plug into leaves by groups of nodes_per_leaf. Each leaf's uplinks are dealt to the
// spines of its pod, and with three tiers, the n-th spine of every pod leads to the n-th plane of core switches. With
// rails a group has a leaf for each port number, and a non-blocking network is one leaf.
#include "sim/topology/fabric/cabling.h"

#include <cmath>
#include <numeric>

namespace ringcast {
namespace {

// So that one may fail.
constexpr int kFewestSpines = 2;

int groups_of(int things, int size) { return (things - 1) / size + 1; }

// A last, part-filled switch is as wide as a full one.
double fullness(int hosts, int size, int group) {
  return static_cast<double>(std::min(size, hosts - group * size)) / std::min(size, hosts);
}

std::vector<int> numbers_from(int first, int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

class Cabler {
 public:
  explicit Cabler(const Blueprint& blueprint)
      : blueprint_(blueprint), network_(blueprint.network), type_of_(blueprint.fabric_hosts) {
    for (int node = 0; node < blueprint.nodes(); ++node)
      type_of_[blueprint.hosts[node].number] = blueprint.machine(node).type;
  }

  Cabling generated() && {
    const int hosts = blueprint_.fabric_hosts, per_leaf = *network_.nodes_per_leaf;
    cabling_.rails = network_.kind == Network::Kind::rail ? most_ports(blueprint_.machines) : 1;
    const int leaves = groups_of(hosts, per_leaf) * cabling_.rails;
    for (int leaf = 0; leaf < leaves; ++leaf) cabling_.fabric.add_switch({fmt::format("leaf{}", leaf)});
    plug_in([&](int host, int port, int ports) {
      return host / per_leaf * cabling_.rails + rail_of(port, ports, cabling_.rails);
    });
    if (std::ranges::count_if(cabling_.downlinks, [](int count) { return count > 0; }) > 1) add_spines(leaves);
    return finished();
  }

  // Each switch's uplinks are shared out among the switches that list it.
  Cabling from_slurm() && {
    const FabricFile& file = *network_.file;
    const std::vector<int> first = add_slurm_switches(), parts = connected_by_trunks(file.fabric);
    plug_in([&](int host, int port, int ports) {
      // Ports on a second leaf are of use only if that leads to the first.
      std::vector<int> leaves;
      for (const Adapter& each : file.hosts[host].adapters) {
        if (parts[each.leaf] == parts[file.hosts[host].adapters[0].leaf]) leaves.push_back(each.leaf);
      }
      return first[leaves[rail_of(port, ports, leaves.size())]] + rail_of(port, ports, cabling_.rails);
    });
    std::vector<std::vector<int>> uppers(file.fabric.switches.size());
    for (const Trunk& trunk : file.fabric.trunks) uppers[trunk.lower].push_back(first[trunk.upper]);
    std::vector<int> upwards = numbers_from(0, uppers.size());
    std::ranges::stable_sort(upwards, {}, [&](int each) { return file.fabric.switches[each].tier; });
    for (const int listed : upwards) {
      for (int each = first[listed]; each < first[listed + 1] && !uppers[listed].empty(); ++each) {
        const int tier = file.fabric.switches[listed].tier;
        add_uplinks(each, uppers[listed],
                    tier == 0 ? leaf_uplinks(each, 1)
                              : from_below_[each] / (tier == 1 ? network_.core_oversubscription.value_or(1) : 1));
      }
    }
    return finished();
  }

  Cabling from_infiniband() && {
    const FabricFile& file = *network_.file;
    cabling_.fabric = file.fabric;
    make_room();
    const auto count = [&](const Adapter& adapter) {
      ++cabling_.downlinks[adapter.leaf];
      cabling_.downlink_rate[adapter.leaf] += adapter.rate;
    };
    for (const FabricHost& host : file.hosts) std::ranges::for_each(host.adapters, count);
    std::ranges::for_each(file.unnamed, count);
    for (int node = 0; node < std::ssize(blueprint_.adapter_of); ++node) {
      for (const int adapter : blueprint_.adapter_of[node])
        cabling_.leaf_of.push_back(file.hosts[blueprint_.hosts[node].number].adapters[adapter].leaf);
    }
    return finished();
  }

 private:
  static std::vector<int> connected_by_trunks(Fabric fabric) {
    for (Trunk& trunk : fabric.trunks) trunk.cables = {{.rate = gb_per_s(1)}};
    return connected_parts(fabric);
  }

  void make_room() {
    const std::size_t count = cabling_.fabric.switches.size();
    cabling_.downlinks.resize(count);
    cabling_.downlink_rate.resize(count);
    ports_used_.resize(count);
    from_below_.resize(count);
  }

  Cabling finished() {
    make_room();
    return std::move(cabling_);
  }

  // Uplinks are sized for the ports of each host's type, whatever has happened to that one host. Hosts outside the job
  // are of the first type.
  template <class LeafOf>
  void plug_in(const LeafOf& leaf_of) {
    // A management port carries none of a job's traffic, so it is put with a neighbour and not counted.
    const auto leaf_of_port = [&](int host, const Machine& machine, int port) {
      const int ports = machine.back_end_ports();
      return leaf_of(host, std::min(machine.back_end_ports(port), ports - 1), ports);
    };
    make_room();
    for (int host = 0; host < blueprint_.fabric_hosts; ++host) {
      const Machine& designed = blueprint_.machines[type_of_[host]];
      for (int port = 0; port < std::ssize(designed.ports); ++port) {
        const Link& wire = designed.links[designed.ports[port].link];
        if (designed.ports[port].removed || designed.is_management(designed.ports[port])) continue;
        const int leaf = leaf_of_port(host, designed, port);
        ports_used_[leaf] = ++cabling_.downlinks[leaf];
        cabling_.downlink_rate[leaf] += wire.raw;
        fastest_port_ = std::max(fastest_port_, wire.raw);
      }
    }
    for (int node = 0; node < blueprint_.nodes(); ++node) {
      const Machine& machine = blueprint_.machine(node);
      for (int port = 0; port < std::ssize(machine.ports); ++port)
        cabling_.leaf_of.push_back(leaf_of_port(blueprint_.hosts[node].number, machine, port));
    }
  }

  Bandwidth cable_rate() const { return network_.uplink_speed.value_or(fastest_port_); }

  Bandwidth leaf_uplinks(int leaf, double filled) const {
    if (cabling_.downlinks[leaf] == 0) return {};
    return network_.uplinks ? cable_rate() * *network_.uplinks
                            : cabling_.downlink_rate[leaf] / filled / network_.oversubscription.value_or(1);
  }

  // A sliver of a cable is not worth another.
  int cables_for(Bandwidth capacity) const {
    return static_cast<int>(std::clamp(std::ceil(capacity / cable_rate() - 0.25), 1.0, kMostCables + 1.0));
  }

  // Deals whole cables to `uppers` in turn: as many to each, unless the user has given the numbers. Together they have
  // `capacity` exactly.
  void add_uplinks(int lower, const std::vector<int>& uppers, Bandwidth capacity) {
    if (capacity == Bandwidth{}) return;
    const int each = groups_of(cables_for(capacity), uppers.size());
    const bool is_given = cabling_.fabric.switches[lower].tier == 0 && (network_.uplinks || network_.spines);
    const int count = std::max<int>(is_given ? cables_for(capacity) : each * uppers.size(), uppers.size());
    cables_ += count;
    if (cables_ > kMostCables) fail("the network has more than the limit of {} cables", kMostCables);
    for (int turn = 0; turn < std::ssize(uppers); ++turn) {
      const int upper = uppers[turn];
      Trunk& trunk = cabling_.fabric.trunks.emplace_back(
          Trunk{lower, upper, std::vector<Cable>(groups_of(count - turn, uppers.size()))});
      for (Cable& cable : trunk.cables) cable = {++ports_used_[lower], ++ports_used_[upper], capacity / count};
      from_below_[upper] += trunk.usable();
    }
  }

  // The fewest, from `least`, that have `ports` each for `cables` from each of `lowers`. A few more are taken if the
  // cables divide evenly among those.
  static int switches_for(int cables, int lowers, int ports, int least) {
    const int needed = std::max(least, groups_of(cables, std::max(1, ports / lowers)));
    for (int count = needed; count < 2 * needed; ++count) {
      if (cables % count == 0) return count;
    }
    return needed;
  }

  void add_spines(int leaves) {
    const int hosts = blueprint_.fabric_hosts, per_leaf = *network_.nodes_per_leaf, per_pod = *network_.nodes_per_pod;
    const int pods = groups_of(hosts, per_pod), groups_in_pod = per_pod / per_leaf;
    std::vector<Bandwidth> uplinks(leaves), of_pod(pods);
    int fewest = INT32_MAX, most = 1, in_first_pod = 0;
    for (int leaf = 0; leaf < leaves; ++leaf) {
      const int group = leaf / cabling_.rails, pod = group / groups_in_pod;
      uplinks[leaf] = leaf_uplinks(leaf, fullness(hosts, per_leaf, group));
      if (uplinks[leaf] == Bandwidth{}) continue;
      of_pod[pod] += uplinks[leaf] * fullness(hosts, per_leaf, group) / fullness(hosts, per_pod, pod);
      fewest = std::min(fewest, cables_for(uplinks[leaf]));
      most = std::max(most, cables_for(uplinks[leaf]));
      in_first_pod += pod == 0 ? 1 : 0;
    }
    if (network_.spines > fewest)
      fail("spines={} is more than a leaf's {} uplinks can reach", *network_.spines, fewest);
    const double ratio = network_.core_oversubscription.value_or(1);
    const int downlinks = static_cast<int>(network_.switch_ports * (pods > 1 ? ratio / (1 + ratio) : 1));
    const int spines = network_.spines.value_or(
        std::min(fewest, switches_for(most, std::max(1, in_first_pod), downlinks, kFewestSpines)));
    for (int spine = 0; spine < spines * pods; ++spine)
      cabling_.fabric.add_switch({fmt::format("spine{}", spine), 1, fmt::format("pod{}", spine / spines)});
    make_room();
    for (int leaf = 0; leaf < leaves; ++leaf)
      add_uplinks(leaf, numbers_from(leaves + leaf / cabling_.rails / groups_in_pod * spines, spines), uplinks[leaf]);
    for (Bandwidth& each : of_pod) each = each / ratio;
    if (pods > 1) add_cores(leaves, spines, of_pod);
  }

  // Each spine has the share of its pod's uplinks that it has of its downlinks.
  void add_cores(int first_spine, int spines, const std::vector<Bandwidth>& of_pod) {
    const int pods = static_cast<int>(of_pod.size()), first_core = first_spine + spines * pods;
    std::vector<Bandwidth> uplinks;
    int fewest = INT32_MAX, most = 1;
    for (int spine = 0; spine < spines * pods; ++spine) {
      const auto pod = from_below_.begin() + first_spine + spine / spines * spines;
      const Bandwidth all = std::accumulate(pod, pod + spines, Bandwidth{});
      uplinks.push_back(all == Bandwidth{} ? all : of_pod[spine / spines] * (from_below_[first_spine + spine] / all));
      fewest = std::min(fewest, cables_for(uplinks.back()));
      most = std::max(most, cables_for(uplinks.back()));
    }
    const int in_plane = std::min(fewest, switches_for(most, pods, network_.switch_ports, 1));
    for (int core = 0; core < in_plane * spines; ++core) cabling_.fabric.add_switch({fmt::format("core{}", core), 2});
    make_room();
    for (int spine = 0; spine < spines * pods; ++spine)
      add_uplinks(first_spine + spine, numbers_from(first_core + spine % spines * in_plane, in_plane), uplinks[spine]);
  }

  // Returns where each of the file's switches begins, and where the last ends. A leaf is one for each rail.
  std::vector<int> add_slurm_switches() {
    cabling_.rails = network_.rails.value_or(1);
    std::vector<int> first{0};
    for (const FabricSwitch& listed : network_.file->fabric.switches) {
      const int count = listed.tier == 0 ? cabling_.rails : 1;
      for (int rail = 0; rail < count; ++rail)
        cabling_.fabric.add_switch({count == 1 ? listed.name : fmt::format("{}-rail{}", listed.name, rail), listed.tier,
                                    count == 1 ? "" : listed.name});
      first.push_back(first.back() + count);
    }
    return first;
  }

  const Blueprint& blueprint_;
  const Network& network_;
  std::vector<int> type_of_;  // by host
  Cabling cabling_;
  std::vector<int> ports_used_;        // by switch
  std::vector<Bandwidth> from_below_;  // by switch
  Bandwidth fastest_port_;
  std::size_t cables_ = 0;
};

}  // namespace

Cabling designed_cabling(const Blueprint& blueprint) {
  if (blueprint.network.is_generated()) return Cabler(blueprint).generated();
  return blueprint.network.is_from_slurm() ? Cabler(blueprint).from_slurm() : Cabler(blueprint).from_infiniband();
}

int FabricCounts::all_switches() const { return std::accumulate(switches.begin(), switches.end(), 0); }

FabricCounts count_parts(const Cabling& cabling, const Blueprint& blueprint) {
  FabricCounts counts{
      blueprint.fabric_hosts, {0}, std::accumulate(cabling.downlinks.begin(), cabling.downlinks.end(), 0)};
  std::vector<int> ports = cabling.downlinks;
  for (const Trunk& trunk : cabling.fabric.trunks) {
    for (int* count : {&counts.switch_cables, &ports[trunk.lower], &ports[trunk.upper]})
      *count += static_cast<int>(trunk.cables.size());
  }
  for (std::size_t each = 0; each < ports.size(); ++each) {
    const std::size_t tier = cabling.fabric.switches[each].tier;
    counts.switches.resize(std::max(counts.switches.size(), tier + 1));
    counts.switches[tier] += ports[each] > 0 || blueprint.network.file ? 1 : 0;
    counts.widest_switch = std::max(counts.widest_switch, ports[each]);
  }
  return counts;
}

}  // namespace ringcast
