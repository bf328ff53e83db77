// NCCL_GRAPH_DUMP_FILE: for each graph, the channels of one node, as device numbers in order.
#include <set>

#include "sim/collective/library/node_type.h"
#include "sim/core/xml.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostDumpedChannels = 256;

LocalRing read_channel(const XmlFile& xml, pugi::xml_node channel, const NodeType& type, bool through_network) {
  const Machine& machine = *type.machine;
  LocalRing ring;
  for (const auto gpu : channel.children("gpu")) {
    const auto dev = xml.integer(gpu, "dev", 0, INT64_MAX) & 0xffff;  // the high bits number the host
    const auto found = std::find(type.gpus.begin(), type.gpus.end(), machine.gpu_numbered(dev));
    if (found == type.gpus.end()) fail_at(xml.place(gpu), "GPU device {} is not among the GPUs in use", dev);
    ring.order.push_back(found - type.gpus.begin());
  }
  if (ring.order.size() != type.gpus.size() ||
      std::set(ring.order.begin(), ring.order.end()).size() != type.gpus.size()) {
    fail_at(xml.place(channel), "this channel must visit each of the {} GPUs in use once", type.gpus.size());
  }
  if (!through_network) return ring;

  std::vector<int> ports;
  for (const auto net : channel.children("net")) {
    const auto dev = xml.integer(net, "dev", 0, INT64_MAX) & 0xffff;
    const auto found = std::find_if(machine.ports.begin(), machine.ports.end(), [&](const Port& port) {
      return port.dev == dev && !machine.links[port.link].down;
    });
    if (found == machine.ports.end()) fail_at(xml.place(net), "the topology has no working net device {}", dev);
    ports.push_back(found - machine.ports.begin());
  }
  if (ports.empty()) fail_at(xml.place(channel), "this channel has no <net>: the dump is of a job on one node");
  ring.ports = {ports.front(), ports.back()};
  return ring;
}

RingSet read_graph(const XmlFile& xml, const char* id, const NodeType& type, bool through_network) {
  const auto graph = xml.root().find_child_by_attribute("graph", "id", id);
  RingSet set;
  for (const auto channel : graph.children("channel")) {
    if (set.rings.size() == kMostDumpedChannels)
      fail_at(xml.place(channel), "more than {} channels", kMostDumpedChannels);
    set.rings.push_back(read_channel(xml, channel, type, through_network));
  }
  const double speed = graph.attribute(through_network ? "speedinter" : "speedintra").as_double();
  if (!set.rings.empty() && !(speed > 0 && speed < 1e6)) fail_at(xml.place(graph), "this graph has no valid speed");
  set.planned = gb_per_s(speed) * set.rings.size();
  return set;
}

}  // namespace

void read_graph_dump(const std::string& path, bool through_network, NodeType& type) {
  const XmlFile xml(path, "graphs");
  if (std::string_view(xml.root().name()) != "graphs") {
    fail_at({path}, "starts with <{}>, not <graphs>; NCCL_GRAPH_DUMP_FILE writes a graph dump", xml.root().name());
  }
  type.rings = read_graph(xml, "0", type, through_network);
  type.chains = read_graph(xml, "1", type, through_network);
  if (type.rings.rings.empty()) fail_at({path}, "has no rings (a <graph> with id 0 and channels)");
  if (type.chains.rings.empty()) type.chains = type.rings;
}

}  // namespace ringcast
