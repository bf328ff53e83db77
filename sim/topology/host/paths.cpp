#include "sim/topology/host/paths.h"

#include <array>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/edmonds_karp_max_flow.hpp>

namespace ringcast {
namespace {

using LinkGraph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, int>;

PathType type_of_link(const Machine& machine, const Link& link) {
  if (link.is_fabric()) return PathType::fabric;
  if (link.kind == LinkKind::c2c) return PathType::c2c;
  if (link.kind == LinkKind::cpu) return PathType::sys;
  const DeviceKind from = machine.devices[link.from].kind;
  const DeviceKind to = machine.devices[link.to].kind;
  if (from == DeviceKind::cpu || to == DeviceKind::cpu) return PathType::phb;
  return from == DeviceKind::pci_switch && to == DeviceKind::pci_switch ? PathType::pxb : PathType::pix;
}

struct PathRecorder : boost::default_bfs_visitor {
  const Machine* machine = nullptr;
  std::vector<Path>* paths = nullptr;

  void examine_edge(LinkGraph::edge_descriptor edge, const LinkGraph& graph) const {
    const Link& link = machine->links[graph[edge]];
    const Path& so_far = (*paths)[link.from];
    Path& best = (*paths)[link.to];
    const bool wider =
        best.links.size() == so_far.links.size() + 1 && std::min(so_far.planned, link.planned) > best.planned;
    if (best.type == PathType::none || wider) {
      best.links.reserve(so_far.links.size() + 1);
      best.links = so_far.links;
      best.links.push_back(graph[edge]);
      best.type = std::max(so_far.type, type_of_link(*machine, link));
      best.planned = std::min(so_far.planned, link.planned);
    }
  }
};

}  // namespace

std::vector<Path> paths_from(const Machine& machine, int device) {
  std::vector<std::pair<int, int>> ends;
  std::vector<int> links;

  for (std::size_t i = 0; i < machine.links.size(); ++i) {
    const Link& link = machine.links[i];
    const DeviceKind kind = machine.devices[link.from].kind;
    const bool forwards = kind == DeviceKind::cpu || kind == DeviceKind::pci_switch || kind == DeviceKind::nvswitch;
    if (!link.down && link.kind != LinkKind::nic && (forwards || link.from == device)) {
      ends.emplace_back(link.from, link.to);
      links.push_back(static_cast<int>(i));
    }
  }
  const LinkGraph graph(boost::edges_are_unsorted_multi_pass, ends.begin(), ends.end(), links.begin(),
                        machine.devices.size());
  std::vector<Path> paths(machine.devices.size());
  paths[device] = {PathType::local, {}, gb_per_s(1e6)};
  PathRecorder recorder;
  recorder.machine = &machine;
  recorder.paths = &paths;
  boost::breadth_first_search(graph, device, boost::visitor(recorder));
  return paths;
}

Path joined(Path first, const Path& second) {
  first.type = std::max(first.type, second.type);
  first.planned = std::min(first.planned, second.planned);
  first.links.insert(first.links.end(), second.links.begin(), second.links.end());
  return first;
}

std::string_view name_of(PathType type, LinkKind fabric) {
  return fabric == LinkKind::xgmi && type == PathType::fabric ? "XGMI"
                                                              : kPathTypeNames.at(static_cast<std::size_t>(type));
}

Bandwidth largest_flow(const Machine& machine, const std::vector<Bandwidth>& capacities,
                       const std::vector<int>& sources, const std::vector<int>& sinks) {
  using Edge = boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>::edge_descriptor;
  struct Arc {
    double capacity = 0;
    double residual = 0;
    Edge reverse;
  };
  const std::size_t source = machine.devices.size();
  const std::size_t sink = source + 1;
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Arc> graph(sink + 1);
  const auto add_arc = [&](std::size_t from, std::size_t to, double capacity) {
    const Edge forward = boost::add_edge(from, to, Arc{capacity}, graph).first;
    graph[forward].reverse = boost::add_edge(to, from, Arc{0, 0, forward}, graph).first;
  };
  double all = 0;
  for (std::size_t i = 0; i < machine.links.size(); ++i) {
    if (capacities[i].value > 0) add_arc(machine.links[i].from, machine.links[i].to, capacities[i].value);
    all += capacities[i].value;
  }
  for (const int device : sources) add_arc(source, device, all);
  for (const int device : sinks) add_arc(device, sink, all);
  return {{boost::edmonds_karp_max_flow(graph, source, sink,
                                        boost::capacity_map(boost::get(&Arc::capacity, graph))
                                            .residual_capacity_map(boost::get(&Arc::residual, graph))
                                            .reverse_edge_map(boost::get(&Arc::reverse, graph)))}};
}

}  // namespace ringcast
