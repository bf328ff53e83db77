#include "sim/topology/fabric/allocation.h"

#include <set>

#include "sim/core/hashing.h"
#include "sim/core/host_list.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// Nothing for "packed".
std::optional<std::uint64_t> seed_of_placement(const std::string& placement) {
  constexpr std::array<std::string_view, 2> kinds{"packed", "random"};
  const std::size_t colon = placement.find(':');
  const bool is_random = !placement.empty() && choose(trim(placement.substr(0, colon)), "placement", kinds) == 1;
  if (colon == std::string::npos) return is_random ? std::optional<std::uint64_t>(0) : std::nullopt;
  if (!is_random) fail("only a random placement takes a seed");
  return parse_integer(placement.substr(colon + 1), "the placement's seed", 0, INT64_MAX);
}

std::vector<AllocatedHost> hosts_in_file(const FabricFile& file, const std::vector<std::string>& listed) {
  std::vector<AllocatedHost> hosts;
  std::vector<std::string> unknown;
  std::set<int> seen;
  for (const std::string& name : listed) {
    const std::optional<int> number = file.find_host(name);
    if (!number) unknown.push_back(name);
    if (number && seen.insert(*number).second) hosts.push_back({*number, file.hosts[*number].name});
  }
  if (unknown.empty()) return hosts;
  std::vector<std::string> all;
  all.reserve(file.hosts.size());
  for (const FabricHost& host : file.hosts) all.push_back(host.name);
  fail_at({file.path}, "has no host {}; its hosts are {}", brief_host_list(unknown), brief_host_list(all));
}

// Hosts with fewer adapters than most are for storage or management, or are faulty, and are taken only if needed.
std::vector<AllocatedHost> whole_hosts_in_file(const FabricFile& file, int needed) {
  const std::size_t usual = file.usual_adapter_count();
  const auto is_whole = [&](const FabricHost& host) { return host.adapters.size() >= usual; };
  const bool are_enough = std::ranges::count_if(file.hosts, is_whole) >= needed;
  std::vector<AllocatedHost> hosts;
  for (int number = 0; number < std::ssize(file.hosts); ++number) {
    if (is_whole(file.hosts[number]) || !are_enough) hosts.push_back({number, file.hosts[number].name});
  }
  return hosts;
}

// Hosts named as the network's own sit at their numbers. Any others are plugged in in order of name.
std::vector<AllocatedHost> hosts_plugged_in(const std::vector<std::string>& listed) {
  const bool are_numbered =
      std::ranges::all_of(listed, [](const std::string& name) { return generated_host_number(name).has_value(); });
  std::vector<std::string> sorted = listed;
  if (!are_numbered) std::ranges::sort(sorted, host_comes_before);
  std::vector<AllocatedHost> hosts;
  hosts.reserve(listed.size());
  for (const std::string& name : listed) {
    hosts.push_back({are_numbered
                         ? *generated_host_number(name)
                         : static_cast<int>(std::ranges::lower_bound(sorted, name, host_comes_before) - sorted.begin()),
                     name});
  }
  return hosts;
}

Allocation all_candidates(const Network& network, const std::vector<std::string>& listed, int nodes) {
  if (network.file) {
    return {listed.empty() ? whole_hosts_in_file(*network.file, nodes) : hosts_in_file(*network.file, listed),
            static_cast<int>(network.file->hosts.size())};
  }
  Allocation all{hosts_plugged_in(listed), network.hosts.value_or(listed.empty() ? nodes : 0)};
  for (const AllocatedHost& host : all.hosts) {
    if (network.hosts && host.number >= *network.hosts)
      fail("there is no {} in a network of {}", host.name, counted(*network.hosts, "host"));
    all.fabric_hosts = std::max(all.fabric_hosts, host.number + 1);
  }
  for (int number = 0; number < all.fabric_hosts && listed.empty(); ++number)
    all.hosts.push_back({number, fmt::format("node{}", number)});
  return all;
}

}  // namespace

std::optional<int> generated_host_number(const std::string& name) {
  const auto number = lower(name).starts_with("node") ? to_integer(name.substr(4)) : std::nullopt;
  if (!number || *number < 0 || *number >= static_cast<std::int64_t>(kMostHosts) ||
      name.substr(4) != std::to_string(*number))
    return std::nullopt;
  return static_cast<int>(*number);
}

Allocation allocate(const Network& network, const std::vector<std::string>& listed, int nodes,
                    const std::string& placement) {
  const std::optional<std::uint64_t> seed = seed_of_placement(placement);
  Allocation allocation = all_candidates(network, listed, nodes);
  std::vector<AllocatedHost>& hosts = allocation.hosts;
  const bool keeps_order = !listed.empty() && placement.empty();
  if (nodes > std::ssize(hosts) || (keeps_order && nodes < std::ssize(hosts))) {
    fail("{} asked for, but {} {}{}", counted(nodes, "node") + (nodes == 1 ? " is" : " are"),
         listed.empty() ? "the network has" : "its list names", counted(hosts.size(), "host"),
         nodes < std::ssize(hosts) ? "; give a placement to pick some of them" : "");
  }
  if (keeps_order) return allocation;
  const auto key_of = [&](const AllocatedHost& host) -> std::uint64_t {
    return seed ? hash_with(hash_with(0, *seed), host.number) : host.number;
  };
  if (seed || !listed.empty()) std::ranges::sort(hosts, {}, key_of);
  hosts.resize(nodes);
  return allocation;
}

}  // namespace ringcast
