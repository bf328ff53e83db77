#include "sim/topology/fabric/fabric_faults.h"

#include <map>
#include <set>

#include "sim/core/host_list.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// "a, b, c and 4 more"
std::string first_few(std::vector<std::string> items) {
  constexpr std::size_t kShown = 4;
  const std::size_t all = items.size();
  items.resize(std::min(all, kShown));
  return join(items, ", ") + (all > kShown ? fmt::format(" and {} more", all - kShown) : "");
}

// The adapter number that most hosts have on each leaf, where two in three have it. Hosts with few adapters are for
// storage or management, and may plug in anywhere.
std::map<int, int> rail_of_each_leaf(const FabricFile& file) {
  const std::size_t usual = file.usual_adapter_count();
  std::map<int, std::vector<int>> numbers;
  for (const FabricHost& host : file.hosts) {
    if (usual == 1 || 2 * host.adapters.size() <= usual) continue;
    for (const Adapter& adapter : host.adapters) numbers[adapter.leaf].push_back(adapter.number);
  }
  std::map<int, int> rails;
  for (const auto& [leaf, own] : numbers) {
    if (const int rail = commonest(own); 3 * std::ranges::count(own, rail) >= 2 * std::ssize(own)) rails[leaf] = rail;
  }
  return 2 * rails.size() > numbers.size() ? rails : std::map<int, int>{};
}

class FaultFinder {
 public:
  FaultFinder(const Cabling& cabling, std::string name, Warnings& warnings)
      : cabling_(cabling), fabric_(cabling.fabric), name_(std::move(name)), warnings_(warnings) {}

  void find_parts() {
    const std::vector<int> parts = connected_parts(fabric_);
    std::map<int, std::vector<std::string>> leaves;
    for (std::size_t each = 0; each < parts.size(); ++each) {
      if (cabling_.downlinks[each] > 0) leaves[parts[each]].push_back(fabric_.switches[each].name);
    }
    std::vector<std::string> named;
    named.reserve(leaves.size());
    for (const auto& [part, names] : leaves) named.push_back(brief_host_list(names));
    if (named.size() > 1)
      warn(warnings_, "{}: no switch joins its {} parts, so no job can span them: {}", name_, named.size(),
           first_few(named));
  }

  void find_missing_uplinks() {
    std::vector<int> uplinks(fabric_.switches.size());
    for (const Trunk& trunk : fabric_.trunks) {
      const auto working = static_cast<int>(std::ranges::count(trunk.cables, false, &Cable::down));
      uplinks[trunk.lower] += working;
      if (fabric_.switches[trunk.upper].tier == fabric_.switches[trunk.lower].tier) uplinks[trunk.upper] += working;
    }
    std::map<int, std::vector<int>> by_tier;
    for (std::size_t each = 0; each < uplinks.size(); ++each) {
      if (uplinks[each] > 0) by_tier[fabric_.switches[each].tier].push_back(uplinks[each]);
    }
    for (const auto& [tier, counts] : by_tier) {
      const int usual = commonest(counts);
      std::multimap<int, std::string> lacking;
      for (std::size_t each = 0; each < uplinks.size(); ++each) {
        if (fabric_.switches[each].tier == tier && uplinks[each] > 0 && uplinks[each] < usual)
          lacking.emplace(uplinks[each], fabric_.switches[each].name);
      }
      std::vector<std::string> named;
      named.reserve(lacking.size());
      for (const auto& [count, name] : lacking) named.push_back(fmt::format("{} has {}", name, count));
      if (!named.empty())
        warn(warnings_, "{}: uplinks seem to be missing, as {} have {}: {}", name_,
             tier == 0 ? "other leaves" : "other spines", usual, first_few(named));
    }
  }

  void find_slow_links(const FabricFile& file) {
    std::vector<NamedLink> between, to_hosts;
    for (const Trunk& trunk : fabric_.trunks) {
      for (const Cable& cable : trunk.cables)
        between.push_back(
            {fmt::format("{}:{}", fabric_.switches[trunk.lower].name, cable.lower_port), cable.lanes, cable.rate});
    }
    for (const FabricHost& host : file.hosts) {
      for (const Adapter& adapter : host.adapters)
        to_hosts.push_back({std::string(trim(host.name + " " + adapter.name)), adapter.lanes, adapter.rate});
    }
    compare_links(between, "between switches");
    compare_links(to_hosts, "to hosts");
  }

  void find_miscabled_hosts(const FabricFile& file) {
    const std::size_t usual = file.usual_adapter_count();
    const std::map<int, int> rails = rail_of_each_leaf(file);
    std::vector<std::string> lacking, astray;
    for (const FabricHost& host : file.hosts) {
      if (2 * host.adapters.size() <= usual) continue;
      if (host.adapters.size() < usual) lacking.push_back(host.name);
      for (const Adapter& adapter : host.adapters) {
        if (rails.contains(adapter.leaf) && rails.at(adapter.leaf) != adapter.number)
          astray.push_back(fmt::format("{} {} on {}", host.name, adapter.name, fabric_.switches[adapter.leaf].name));
      }
    }
    if (!lacking.empty())
      warn(warnings_, "{}: most hosts have {} adapters, but these have fewer: {}", name_, usual,
           brief_host_list(lacking));
    if (!astray.empty())
      warn(warnings_, "{}: off their rails, on a leaf where other hosts have another adapter: {}", name_,
           first_few(astray));
    if (!file.unnamed.empty())
      warn(warnings_, "{}: no job can name the hosts of {}, whose descriptions tell none; rdma-ndd sets them", name_,
           counted(file.unnamed.size(), "adapter"));
  }

  void find_twice_listed(const FabricFile& file) {
    std::vector<std::string> twice;
    for (const FabricHost& host : file.hosts) {
      if (host.adapters.size() > 1) twice.push_back(host.name);
    }
    if (!twice.empty())
      warn(warnings_, "{}: lists {} on more than one leaf; a host's ports are dealt among those that a switch joins",
           name_, brief_host_list(twice));
  }

 private:
  struct NamedLink {
    std::string name;
    int lanes = 0;
    Bandwidth rate;
  };

  void compare_links(const std::vector<NamedLink>& links, std::string_view where) {
    if (links.empty()) return;
    std::vector<std::pair<double, int>> kinds;
    kinds.reserve(links.size());
    for (const NamedLink& link : links) kinds.emplace_back(link.rate.value, link.lanes);
    const auto [rate, lanes] = commonest(kinds);
    std::vector<std::string> narrow, slow;
    for (const NamedLink& link : links) {
      if (link.rate.value >= rate) continue;
      if (link.lanes < lanes) {
        narrow.push_back(fmt::format("{} at {}x", link.name, link.lanes));
      } else {
        slow.push_back(fmt::format("{} at {}", link.name, in_gigabits(link.rate)));
      }
    }
    if (!narrow.empty())
      warn(warnings_, "{}: narrow links {}, where most are {}x: {}", name_, where, lanes, first_few(narrow));
    if (!slow.empty())
      warn(warnings_, "{}: slow links {}, where most have {}: {}", name_, where, in_gigabits({{rate}}),
           first_few(slow));
  }

  const Cabling& cabling_;
  const Fabric& fabric_;
  std::string name_;
  Warnings& warnings_;
};

}  // namespace

int count_rails(const FabricFile& file) {
  std::set<int> numbers;
  for (const auto& [leaf, number] : rail_of_each_leaf(file)) numbers.insert(number);
  return std::max<int>(1, numbers.size());
}

void find_fabric_faults(const Cabling& cabling, const Blueprint& blueprint, Warnings& warnings) {
  const Network& network = blueprint.network;
  FaultFinder finder(cabling, network.file ? network.file->path : "the network", warnings);
  finder.find_parts();
  if (network.is_from_slurm()) return finder.find_twice_listed(*network.file);
  if (network.file) {
    finder.find_missing_uplinks();
    finder.find_slow_links(*network.file);
    finder.find_miscabled_hosts(*network.file);
  } else if (const int ports = count_parts(cabling, blueprint).widest_switch;
             ports > network.switch_ports && network.kind != Network::Kind::non_blocking) {
    warn(warnings,
         "the network needs switches of {} ports, and switch_ports is {}; take fewer nodes_per_leaf, more spines or "
         "tiers=3",
         ports, network.switch_ports);
  }
}

}  // namespace ringcast
