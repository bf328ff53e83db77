#include "sim/report/html/loaded_cluster.h"

#include <array>
#include <cmath>
#include <map>

#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "sim/report/text/topology_report.h"

namespace ringcast {

std::string load_colour(double load) {
  constexpr std::array<std::array<double, 3>, 4> stops{
      {{190, 222, 140}, {90, 186, 170}, {36, 124, 182}, {24, 42, 110}}};
  if (load <= 0) return "#cdd2d9";
  const double along = std::min(load, 1.0) * (stops.size() - 1);
  const auto stop = std::min(static_cast<std::size_t>(along), stops.size() - 2);
  std::string colour = "#";
  for (std::size_t part = 0; part < 3; ++part) {
    colour += fmt::format("{:02x}", std::lround(std::lerp(stops[stop][part], stops[stop + 1][part], along - stop)));
  }
  return colour;
}

std::string load_percent(double load) { return fmt::format("{:.0f}%", load * 100); }

std::string rate_change(Bandwidth was, Bandwidth is, bool in_network) {
  if (std::abs((is - was).value) <= 1e-6 * was.value) return "";
  if (is == Bandwidth{}) return "down";
  const std::string rate = in_network ? in_gigabits(is) : to_string(is);
  return was == Bandwidth{} ? "new: " + rate : fmt::format("{} ({})", rate, load_percent(is / was));
}

std::string rate_change(const Trunk& trunk) {
  Bandwidth nominal;
  for (const Cable& cable : trunk.cables) nominal += cable.rate;
  return rate_change(nominal, trunk.usable(), true);
}

Table changed_trunks(const Fabric& fabric) {
  std::map<std::pair<int, std::string>, std::vector<std::string>> alike;
  for (const Trunk& trunk : fabric.trunks) {
    if (const std::string change = rate_change(trunk); !change.empty())
      alike[{trunk.lower, change}].push_back(fabric.switches[trunk.upper].name);
  }
  Table table{{"on", "changed links", "rate now (share of before)"}};
  for (const auto& [key, uppers] : alike)
    table.push_back({fabric.switches[key.first].name, "to " + host_list_text(uppers), key.second});
  return table;
}

double LoadedCluster::load(int node, int link) const {
  const int reverse = cluster.machine(node).links[link].reverse.value_or(link);
  return std::max(loads[cluster.link(node, link)], loads[cluster.link(node, reverse)]);
}

std::string LoadedCluster::change(int node, int link) const {
  const std::vector<Link>& before = unedited.machine(node).links;
  const Link& now = cluster.machine(node).links[link];
  const bool is_new = link >= std::ssize(before);
  const std::string rate = rate_change(is_new ? Bandwidth{} : before[link].raw,
                                       cluster.links()[cluster.link(node, link)].rate, now.kind == LinkKind::nic);
  return rate.empty() && !is_new && !now.has_ends_of(before[link]) ? "moved" : rate;
}

bool LoadedCluster::has_changes(int node) const {
  for (int link = 0; link < std::ssize(cluster.machine(node).links); ++link) {
    if (!change(node, link).empty()) return true;
  }
  return false;
}

std::string LoadedCluster::look(int node, int link) const {
  const bool is_down = cluster.machine(node).links[link].down;
  return fmt::format(R"(class="link" stroke="{}" stroke-width="{:.1f}"{})",
                     is_down ? "#9c1c12" : load_colour(load(node, link)), 1.3 + 1.7 * std::min(load(node, link), 1.0),
                     change(node, link).empty() ? "" : R"( stroke-dasharray="6 4")");
}

std::string LoadedCluster::tip(int node, int link) const {
  const Machine& machine = cluster.machine(node);
  return fmt::format("{}, {}: {}", machine.link_name(link), link_label(machine.links[link]),
                     machine.links[link].down ? "down" : load_percent(load(node, link)) + " busy");
}

Table LoadedCluster::changes() const {
  std::map<int, std::vector<int>> nodes_of_machine;
  for (int node = 0; node < cluster.nodes(); ++node)
    nodes_of_machine[cluster.blueprint().machine_of[node]].push_back(node);
  Table table = changed_trunks(cluster.cabling().fabric);
  for (const auto& [number, nodes] : nodes_of_machine) {
    const Machine& machine = cluster.machine(nodes[0]);
    std::map<std::string, std::vector<std::string>> alike;
    for (int link = 0; link < std::ssize(machine.links); ++link) {
      const std::string changed = change(nodes[0], link);
      if (!changed.empty() && machine.links[link].reverse.value_or(link) >= link)
        alike[changed].push_back(machine.link_name(link));
    }
    std::vector<std::string> hosts;
    hosts.reserve(nodes.size());
    for (const int node : nodes) hosts.push_back(cluster.node_name(node));
    for (const auto& [changed, links] : alike)
      table.push_back({cluster.nodes() > 1 ? host_list_text(hosts) : "", join(links, ", "), changed});
  }
  return table;
}

}  // namespace ringcast
