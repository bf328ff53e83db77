#include "sim/report/text/topology_report.h"

#include <array>
#include <nlohmann/json.hpp>

#include "sim/core/text.h"
#include "sim/topology/host/topology_writer.h"

namespace ringcast {
namespace {

struct TopologyView {
  const Machine& machine;
  const std::vector<int>& gpus;
  Transports transports;
  const TopologyFacts& facts;

  std::string gpu_name(std::size_t rank) const { return fmt::format("gpu{}", gpus[rank]); }
  std::string type(const Leg& leg) const { return std::string(name_of(leg.path.type, machine.fabric)); }
};

std::string device_label(const Machine& machine, int device) {
  const Device& named = machine.devices[device];
  std::vector<std::string> parts{named.kind == DeviceKind::pci_switch ? "switch " + named.name : named.name};
  for (const MachineGpu& gpu : machine.gpus) {
    if (gpu.device == device) parts.push_back(gpu.ids.arch);
  }
  for (const Port& port : machine.ports) {
    if (port.device == device) parts.push_back(port.name + " " + link_label(machine.links[port.link]));
  }
  if (!named.bus_id.empty() && named.bus_id != named.name) parts.push_back(named.bus_id);
  return printable(join(parts, " "));
}

// A chain of bridges with one child each stands on one line, with its slowest link.
void add_subtree(const Machine& machine, int parent, const std::string& indent, std::string& text) {
  const std::vector<int> children = machine.children_of(parent);
  for (int child : children) {
    const bool last = child == children.back();
    const Link* slowest = &machine.links[*machine.devices[child].uplink];
    int bridges = 0;
    for (auto below = machine.children_of(child); below.size() == 1; below = machine.children_of(child), ++bridges) {
      child = below[0];
      if (const Link& link = machine.links[*machine.devices[child].uplink]; link.raw < slowest->raw) slowest = &link;
    }
    text += fmt::format("{}{} {}  [{}{}]\n", indent, last ? "`-" : "|-", device_label(machine, child),
                        link_label(*slowest), bridges > 0 ? ", through " + counted(bridges, "bridge") : "");
    add_subtree(machine, child, indent + (last ? "   " : "|  "), text);
  }
}

Table path_matrix(const TopologyView& view) {
  Table table{{""}};
  for (std::size_t rank = 0; rank < view.gpus.size(); ++rank) table[0].push_back(view.gpu_name(rank));
  if (!view.machine.ports.empty()) table[0].emplace_back("nearest NIC");
  for (std::size_t from = 0; from < view.gpus.size(); ++from) {
    auto& row = table.emplace_back(1, view.gpu_name(from));
    for (const Leg& leg : view.transports.peer[from]) {
      row.push_back(leg.path.type == PathType::local ? "-" : view.type(leg) + (leg.staged ? "*" : ""));
    }
    std::vector<std::string> ports;
    for (const int port : view.transports.nearest[from]) ports.push_back(fmt::format("nic{}", port));
    if (ports.empty()) continue;
    const Leg& leg = view.transports.receive[from][view.transports.nearest[from][0]];
    row.push_back(fmt::format("{} {}{}", join(ports, ","), view.type(leg), leg.staged ? "*" : ""));
  }
  return table;
}

std::string topology_text(const TopologyView& view) {
  const Machine& machine = view.machine;
  std::string text =
      fmt::format("{}: {} x {}, {}\n{}, on a host like {}\n\nHives\n", printable(machine.name), view.gpus.size(),
                  printable(machine.gpus[view.gpus[0]].ids.arch), counted(machine.ports.size(), "network port"),
                  printable(view.facts.product), view.facts.host);
  const auto groups = hives(machine, view.gpus);
  for (const auto& hive : groups) {
    std::vector<std::string> names;
    names.reserve(hive.size());
    for (const int gpu : hive) names.push_back(fmt::format("gpu{}", gpu));
    if (groups.size() < view.gpus.size()) text += "  " + join(names, " ") + "\n";
  }
  if (groups.size() == view.gpus.size()) text += "  none: no xGMI or NVLink joins these GPUs\n";
  text += "\nPCIe tree\n";
  for (std::size_t device = 0; device < machine.devices.size(); ++device) {
    if (machine.devices[device].kind != DeviceKind::cpu) continue;
    text += "  " + machine.devices[device].name + "\n";
    add_subtree(machine, device, "  ", text);
  }
  for (const int index : machine.cables()) {
    const Link& cable = machine.links[index];
    text += fmt::format("  {} is also joined to {}  [{}]\n", device_label(machine, cable.from),
                        device_label(machine, cable.to), link_label(cable));
  }
  return text + "\nPaths (* is staged through host memory)\n" + table_text(path_matrix(view), "  ");
}

Json leg_json(const TopologyView& view, const Leg& leg) {
  return {{"type", view.type(leg)},
          {"direct", !leg.staged},
          {"links", leg.path.links.size()},
          {"planned_GBps", leg.path.planned.gb_per_s()}};
}

Json topology_json(const TopologyView& view, const Warnings& warnings) {
  const Machine& machine = view.machine;
  Json json{{"version", 1},
            {"topology", machine.name},
            {"model", view.facts.model},
            {"product", view.facts.product},
            {"host", view.facts.host}};
  for (const char* list : {"gpus", "nics", "hives", "paths", "nic_paths", "links"}) json[list] = Json::array();
  json["hives"] = hives(machine, view.gpus);
  for (std::size_t from = 0; from < view.gpus.size(); ++from) {
    const MachineGpu& gpu = machine.gpus[view.gpus[from]];
    json["gpus"].push_back({{"rank", from},
                            {"name", view.gpu_name(from)},
                            {"arch", gpu.ids.arch},
                            {"dev", gpu.dev},
                            {"bus_id", machine.devices[gpu.device].bus_id}});
    for (std::size_t to = 0; to < view.gpus.size(); ++to) {
      if (from != to)
        json["paths"]
            .emplace_back(Json{{"src", from}, {"dst", to}})
            .update(leg_json(view, view.transports.peer[from][to]));
    }
    for (std::size_t port = 0; port < machine.ports.size(); ++port) {
      json["nic_paths"]
          .emplace_back(Json{{"src", from}, {"nic", port}})
          .update(leg_json(view, view.transports.send[from][port]));
    }
  }
  for (const Port& port : machine.ports) {
    json["nics"].push_back({{"name", fmt::format("nic{}", json["nics"].size())},
                            {"device", port.name},
                            {"dev", port.dev},
                            {"Gbps", machine.links[port.link].raw.gb_per_s() * 8},
                            {"gdr", port.gdr}});
  }
  for (const Link& link : machine.links) {
    if (link.is_memory()) continue;
    json["links"].push_back({{"from", machine.devices[link.from].name},
                             {"to", machine.devices[link.to].name},
                             {"kind", name_of(link.kind)},
                             {"width", link.width},
                             {"planned_GBps", link.planned.gb_per_s()}});
  }
  json["warnings"] = warnings;
  return json;
}

std::string paths_csv(const TopologyView& view) {
  Table table{{"src", "dst", "type", "direct", "links", "planned_GBps"}};
  for (std::size_t from = 0; from < view.gpus.size(); ++from) {
    for (std::size_t to = 0; to < view.gpus.size(); ++to) {
      const Leg& leg = view.transports.peer[from][to];
      if (from == to) continue;
      table.push_back({std::to_string(from), std::to_string(to), view.type(leg), leg.staged ? "0" : "1",
                       std::to_string(leg.path.links.size()), fmt::format("{:g}", leg.path.planned.gb_per_s())});
    }
  }
  return table_csv(table);
}

std::string topology_dot(const Machine& machine) {
  std::string text =
      "graph machine {\n  node [shape=box, style=filled, fontname=sans];\n  edge [fontname=sans, fontsize=9];\n";
  constexpr std::array colours{"lightsteelblue", "gray92", "palegreen", "khaki", "darkseagreen", "white"};
  for (std::size_t device = 0; device < machine.devices.size(); ++device) {
    text += fmt::format("  d{} [label={}, fillcolor={}];\n", device, dot_string(device_label(machine, device)),
                        colours.at(static_cast<std::size_t>(machine.devices[device].kind)));
  }
  for (int index = 0; index < static_cast<int>(machine.links.size()); ++index) {
    const Link& link = machine.links[index];
    if (link.is_memory() || (link.reverse && *link.reverse < index)) continue;
    const bool between_gpus = link.is_fabric() && machine.devices[link.to].kind == DeviceKind::gpu;
    const std::string style = between_gpus ? fmt::format("color={}, constraint=false, penwidth={}",
                                                         link.reverse ? "darkgreen" : "red", link.width)
                                           : "label=" + dot_string(link_label(link));
    text += fmt::format("  d{} -- d{} [{}];\n", link.to, link.from, style);
  }
  return text + "}\n";
}

}  // namespace

std::string dot_string(const std::string& text) {
  std::string quoted = "\"";
  for (const char c : text)
    quoted += c == '"' || c == '\\' ? std::string{'\\', c} : c == '&' ? "&amp;" : std::string{c};
  return quoted + "\"";
}

std::string link_label(const Link& link) {
  if (link.gigatransfers > 0) return fmt::format("{:g} GT/s x{}", link.gigatransfers, link.width);
  if (link.kind == LinkKind::nic) return fmt::format("{:g} Gb/s", link.raw.gb_per_s() * 8);
  if (link.kind == LinkKind::pcie) return "slot unknown";
  return link.kind == LinkKind::cpu ? to_string(link.raw) : fmt::format("{} x{}", name_of(link.kind), link.width);
}

Table paths_table(const Machine& machine, const std::vector<int>& gpus, const TopologyFacts& facts) {
  return path_matrix({machine, gpus, find_transports(machine, gpus, facts.rules), facts});
}

std::string topology_report(const Machine& machine, const std::vector<int>& gpus, const TopologyFacts& facts,
                            const Warnings& warnings, const std::string& format) {
  constexpr std::array<std::string_view, 5> formats{"text", "json", "csv", "dot", "xml"};
  const std::string_view chosen = formats.at(choose(format, "format", formats));
  if (chosen == "dot") return topology_dot(machine);
  if (chosen == "xml") return topology_xml(machine);
  const TopologyView view{machine, gpus, find_transports(machine, gpus, facts.rules), facts};
  return chosen == "text"  ? topology_text(view)
         : chosen == "csv" ? paths_csv(view)
                           : json_text(topology_json(view, warnings));
}

}  // namespace ringcast
