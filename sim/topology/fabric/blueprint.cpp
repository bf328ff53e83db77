#include "sim/topology/fabric/blueprint.h"

#include <map>
#include <numeric>
#include <set>

#include "sim/core/host_list.h"
#include "sim/core/rank_list.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// For each allocated host, a number that it shares with the others of its domain. A generated network's racks are
// fixed; in a file, they are counted off among the job's own hosts, and never span two blocks.
std::vector<int> domain_keys(const Network& network, const Allocation& allocation, ScaleUp scale_up) {
  if (scale_up.by_block && (!network.file || network.file->kind != FabricFile::Kind::slurm_blocks))
    fail("scale-up domains by block need a Slurm file with blocks as the network");
  const bool has_blocks = network.file && network.file->kind == FabricFile::Kind::slurm_blocks;
  std::map<int, int> key_of;  // by host
  for (const AllocatedHost& host : allocation.hosts) key_of[host.number] = host.number / scale_up.nodes;
  int key = -1, block = -1, members = 0;
  for (auto& [host, own] : key_of) {
    if (!network.file) break;
    const int own_block = has_blocks ? network.file->hosts[host].adapters[0].leaf : 0;
    if (std::exchange(block, own_block) != own_block || (!scale_up.by_block && members == scale_up.nodes)) {
      ++key;
      members = 0;
    }
    own = key;
    ++members;
  }
  std::vector<int> keys;
  keys.reserve(allocation.hosts.size());
  for (const AllocatedHost& host : allocation.hosts) keys.push_back(key_of[host.number]);
  return keys;
}

}  // namespace

int most_ports(const std::vector<Machine>& machines) {
  int most = 1;
  for (const Machine& machine : machines) most = std::max(most, machine.back_end_ports());
  return most;
}

Blueprint make_blueprint(std::vector<Machine> types, const std::vector<int>& type_of, const Network& network,
                         const Allocation& allocation, ScaleUp scale_up) {
  for (int type = 0; type < std::ssize(types); ++type) types[type].type = type;
  Blueprint blueprint{.rank_order = std::vector<int>(type_of.size()),
                      .network = sized_for(network, most_ports(types)),
                      .fabric_hosts = allocation.fabric_hosts};
  blueprint.machines = std::move(types);
  const std::vector<int> keys = domain_keys(network, allocation, scale_up);
  std::map<int, std::size_t> domains;
  std::vector<std::vector<int>> members;
  for (int place = 0; place < std::ssize(keys); ++place) {
    const auto [domain, added] = domains.try_emplace(keys[place], members.size());
    (added ? members.emplace_back() : members[domain->second]).push_back(place);
  }
  for (int domain = 0; domain < std::ssize(members); ++domain) {
    blueprint.scale_up = std::max<int>(blueprint.scale_up, members[domain].size());
    for (const int place : members[domain]) {
      blueprint.rank_order[place] = blueprint.nodes();
      blueprint.machine_of.push_back(type_of[place]);
      blueprint.hosts.push_back(allocation.hosts[place]);
      blueprint.domain_of.push_back(domain);
    }
  }
  return blueprint;
}

Blueprint one_node(Machine machine) { return make_blueprint({std::move(machine)}, {0}, {}, allocate({}, {}, 1, "")); }

void set_apart(const std::vector<int>& nodes, Blueprint& blueprint, const std::function<void(Machine&)>& edit) {
  std::map<int, std::vector<int>> by_machine;
  for (const int node : nodes) by_machine[blueprint.machine_of[node]].push_back(node);
  for (const auto& [machine, members] : by_machine) {
    Machine edited = blueprint.machines[machine];
    edit(edited);
    if (edited.type != machine && std::ranges::count(blueprint.machine_of, machine) == std::ssize(members)) {
      blueprint.machines[machine] = std::move(edited);
      continue;
    }
    for (const int node : members) blueprint.machine_of[node] = static_cast<int>(blueprint.machines.size());
    blueprint.machines.push_back(std::move(edited));
  }
}

bool is_list_of_places(const std::string& list) { return list.find_first_not_of("0123456789,- ") == std::string::npos; }

std::vector<int> places_named(const std::string& list, const std::vector<AllocatedHost>& hosts, const Network& network,
                              int fabric_hosts) {
  if (is_list_of_places(list)) return parse_rank_list(list, "a node's place in the job", hosts.size());
  std::map<std::string, int> place_of;
  for (int place = 0; place < std::ssize(hosts); ++place) place_of.emplace(lower(hosts[place].name), place);
  for (int place = 0; place < std::ssize(hosts); ++place) place_of.emplace(host_key(hosts[place].name), place);
  const bool are_numbered = !network.file && generated_host_number(hosts[0].name) == hosts[0].number;
  std::set<int> places;
  for (const std::string& name : expand_host_list(list)) {
    const std::optional<int> number = generated_host_number(name);
    const auto own = place_of.find(place_of.contains(lower(name)) ? lower(name) : host_key(name));
    if (own != place_of.end()) {
      places.insert(own->second);
    } else if (network.file ? network.file->find_host(name).has_value()
                            : are_numbered && number && *number < fabric_hosts) {
      continue;
    } else if (number && *number < std::ssize(hosts)) {
      places.insert(*number);
    } else {
      std::vector<std::string> names;
      names.reserve(hosts.size());
      for (const AllocatedHost& host : hosts) names.push_back(host.name);
      fail("there is no {} in {}: {}", name, counted(hosts.size(), "node"), brief_host_list(names));
    }
  }

  return {places.begin(), places.end()};
}

std::vector<int> nodes_named(const std::string& list, const Blueprint& blueprint) {
  std::vector<AllocatedHost> in_rank_order;
  in_rank_order.reserve(blueprint.hosts.size());
  for (const int node : blueprint.rank_order) in_rank_order.push_back(blueprint.hosts[node]);
  std::vector<int> nodes = places_named(list, in_rank_order, blueprint.network, blueprint.fabric_hosts);
  for (int& node : nodes) node = blueprint.rank_order[node];
  return nodes;
}

}  // namespace ringcast
