#include "sim/topology/fabric/adapters.h"

#include <map>
#include <set>

#include "sim/core/host_list.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

using Adapters = std::vector<Adapter>;
// For each of some things, the place of its match among others.
using Matches = std::vector<std::optional<int>>;

std::vector<int> numbers_of(const Adapters& adapters) {
  std::vector<int> numbers;
  numbers.reserve(adapters.size());
  for (const Adapter& adapter : adapters) numbers.push_back(adapter.number);
  return numbers;
}

// In order, and evenly spread where there are more of one than of the other.
Matches matched_evenly(int things, int others) {
  Matches matches(things);
  const int pairs = std::min(things, others);
  for (int pair = 0; pair < pairs; ++pair) matches[pair * things / pairs] = pair * others / pairs;
  return matches;
}

// The rail of each port: by name if all the rails or all the back-end ports match so, and otherwise in order.
Matches rails_of_ports(const Machine& machine, const Adapters& rails) {
  std::vector<int> back_end;
  for (int port = 0; port < std::ssize(machine.ports); ++port) {
    if (!machine.is_management(machine.ports[port])) back_end.push_back(port);
  }
  Matches by_name(machine.ports.size()), in_order(machine.ports.size());
  const Matches even = matched_evenly(back_end.size(), rails.size());
  std::size_t named = 0;
  for (std::size_t i = 0; i < back_end.size(); ++i) {
    in_order[back_end[i]] = even[i];
    const auto rail = std::ranges::find(rails, machine.ports[back_end[i]].name, &Adapter::name);
    if (rail == rails.end()) continue;
    by_name[back_end[i]] = rail - rails.begin();
    ++named;
  }
  return named == std::min(back_end.size(), rails.size()) ? by_name : in_order;
}

// The host's adapter on each rail: by number if it has no others than the rails', and otherwise in order.
Matches adapters_on_rails(const Adapters& own, const Adapters& rails, const std::set<int>& left_out) {
  std::vector<int> places, numbers;
  for (int place = 0; place < std::ssize(own); ++place) {
    if (left_out.contains(own[place].number) && own.size() > left_out.size()) continue;
    places.push_back(place);
    numbers.push_back(own[place].number);
  }
  Matches matches = matched_evenly(rails.size(), places.size());
  if (places.size() != rails.size() && std::ranges::includes(numbers_of(rails), numbers)) {
    for (std::size_t rail = 0; rail < rails.size(); ++rail) {
      const auto found = std::ranges::find(numbers, rails[rail].number);
      matches[rail] = found == numbers.end() ? std::nullopt : std::optional<int>(found - numbers.begin());
    }
  }
  for (std::optional<int>& match : matches) {
    if (match) match = places[*match];
  }
  return matches;
}

// A rate of zero takes the port down. A fault is one that the library does not see.
void hold_ports_to(const std::vector<Bandwidth>& rates, bool is_fault, Machine& machine) {
  for (std::size_t port = 0; port < rates.size(); ++port) {
    const int out = machine.ports[port].link;
    for (Link* link : {&machine.links[out], &machine.links[*machine.links[out].reverse]}) {
      const double share = std::min(1.0, rates[port] / link->raw);
      if (share == 0) {
        link->down = true;
      } else if (is_fault) {
        link->health = share;
      } else {
        link->raw = link->raw * share;
        link->planned = link->planned * share;
      }
    }
  }
}

class AdapterMatcher {
 public:
  AdapterMatcher(Blueprint& blueprint, int type, std::vector<int> nodes)
      : blueprint_(blueprint), file_(*blueprint.network.file), type_(type), nodes_(std::move(nodes)) {}

  bool plug_in(Warnings& warnings) {
    const Adapters rails = fastest_of(usual_adapters(), warnings);
    const Matches rail_of_port = rails_of_ports(blueprint_.machines[type_], rails);
    std::map<std::vector<Bandwidth>, std::vector<int>> by_rates;
    std::vector<Bandwidth> usual(rail_of_port.size());
    for (const int node : nodes_) {
      const Matches on_rails = adapters_on_rails(adapters_of(node), rails, left_out_);
      std::vector<Bandwidth> rates(usual.size());
      for (std::size_t port = 0; port < rates.size(); ++port) {
        const std::optional<int> adapter = rail_of_port[port] ? on_rails[*rail_of_port[port]] : std::nullopt;
        blueprint_.adapter_of[node].push_back(adapter.value_or(0));
        if (adapter) rates[port] = adapters_of(node)[*adapter].rate;
        usual[port] = std::max(usual[port], rates[port]);
      }
      by_rates[rates].push_back(node);
    }
    warn_of_other_ports(usual, rails.size(), warnings);
    hold_ports_to(usual, false, blueprint_.machines[type_]);
    by_rates.erase(usual);
    std::vector<std::string> lacking, slower;
    for (const auto& entry : by_rates) {
      set_apart(entry.second, blueprint_, [&](Machine& machine) { hold_ports_to(entry.first, true, machine); });
      const bool lacks = std::ranges::count(entry.first, Bandwidth{}) > std::ranges::count(usual, Bandwidth{});
      for (const int node : entry.second) (lacks ? lacking : slower).push_back(blueprint_.hosts[node].name);
    }
    if (!lacking.empty())
      warn(warnings, "{}: lists fewer adapters for {} than for the job's other hosts; those ports are taken as down",
           file_.path, brief_host_list(lacking));
    if (!slower.empty())
      warn(warnings, "{}: lists slower links for {} than for the job's other hosts", file_.path,
           brief_host_list(slower));
    return !lacking.empty();
  }

 private:
  const Adapters& adapters_of(int node) const { return file_.hosts[blueprint_.hosts[node].number].adapters; }

  // Those of the commonest among the hosts that have most.
  const Adapters& usual_adapters() const {
    std::size_t most = 0;
    for (const int node : nodes_) most = std::max(most, adapters_of(node).size());
    std::vector<std::vector<int>> sets;
    for (const int node : nodes_) {
      if (adapters_of(node).size() == most) sets.push_back(numbers_of(adapters_of(node)));
    }
    const std::vector<int> usual = commonest(sets);
    return adapters_of(*std::ranges::find_if(nodes_, [&](int node) { return numbers_of(adapters_of(node)) == usual; }));
  }

  // Adapters that are slower on every host are for storage. One that is slow on some hosts only is a fault.
  Adapters fastest_of(Adapters adapters, Warnings& warnings) {
    const std::vector<int> numbers = numbers_of(adapters);
    for (const FabricHost& host : file_.hosts) {
      if (numbers_of(host.adapters) != numbers) continue;
      for (std::size_t i = 0; i < adapters.size(); ++i)
        adapters[i].rate = std::max(adapters[i].rate, host.adapters[i].rate);
    }
    const Bandwidth fastest = std::ranges::max(adapters, {}, [](const Adapter& each) { return each.rate.value; }).rate;
    std::vector<std::string> names;
    for (const Adapter& each : adapters) {
      if (each.rate == fastest) continue;
      left_out_.insert(each.number);
      names.push_back(each.name);
    }
    std::erase_if(adapters, [&](const Adapter& each) { return each.rate < fastest; });
    if (!names.empty())
      warn(warnings, "{}: {} left out, as slower than the hosts' other adapters", file_.path,
           join(names, ", ") + (names.size() == 1 ? " is" : " are"));
    return adapters;
  }

  void warn_of_other_ports(const std::vector<Bandwidth>& rates, std::size_t adapters, Warnings& warnings) const {
    const Machine& machine = blueprint_.machines[type_];
    const Bandwidth port = machine.links[machine.fastest_port()->link].raw, cable = std::ranges::max(rates);
    const int ports = machine.back_end_ports();
    if (std::cmp_equal(ports, adapters) && std::abs(cable / port - 1) < 0.05) return;
    warn(warnings, "{}: its hosts have {} at {}, and {} has {} at {}; the job uses {} at {}", file_.path,
         counted(adapters, "adapter"), in_gigabits(cable), machine.name, counted(ports, "port"), in_gigabits(port),
         std::min<std::int64_t>(ports, adapters), in_gigabits(std::min(cable, port)));
  }

  Blueprint& blueprint_;
  const FabricFile& file_;
  int type_;
  std::vector<int> nodes_;
  std::set<int> left_out_;  // adapters, by number
};

}  // namespace

bool plug_in_adapters(Blueprint& blueprint, Warnings& warnings) {
  if (!blueprint.network.file || !blueprint.network.file->has_cables()) return false;
  blueprint.adapter_of.resize(blueprint.nodes());
  std::map<int, std::vector<int>> by_type;
  for (int node = 0; node < blueprint.nodes(); ++node) {
    if (!blueprint.machine(node).ports.empty()) by_type[blueprint.machine_of[node]].push_back(node);
  }
  bool some_lack = false;
  for (const auto& [type, nodes] : by_type) some_lack |= AdapterMatcher(blueprint, type, nodes).plug_in(warnings);
  return some_lack;
}

}  // namespace ringcast
