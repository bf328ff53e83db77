// NCCL_GRAPH_DUMP_FILE: for each graph, the channels of one node, as device numbers in order.
#include <set>

#include "sim/collective/library/rings.h"
#include "sim/core/xml.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostDumpedChannels = 256;

Ring read_channel(const XmlFile& xml, pugi::xml_node channel, const Site& site, bool through_network) {
  const Machine& machine = *site.machine;
  Ring ring;
  for (const auto gpu : channel.children("gpu")) {
    const auto dev = xml.integer(gpu, "dev", 0, INT64_MAX) & 0xffff;  // the high bits number the host
    const auto found = std::find(site.gpus.begin(), site.gpus.end(), machine.gpu_numbered(dev));
    if (found == site.gpus.end()) fail_at(xml.place(gpu), "GPU device {} is not among the GPUs in use", dev);
    ring.order.push_back(found - site.gpus.begin());
  }
  if (ring.order.size() != site.gpus.size() ||
      std::set(ring.order.begin(), ring.order.end()).size() != site.gpus.size()) {
    fail_at(xml.place(channel), "this channel must visit each of the {} GPUs in use once", site.gpus.size());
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

RingSet read_graph(const XmlFile& xml, const char* id, const Site& site, bool through_network) {
  const auto graph = xml.root().find_child_by_attribute("graph", "id", id);
  RingSet set;
  for (const auto channel : graph.children("channel")) {
    if (set.rings.size() == kMostDumpedChannels)
      fail_at(xml.place(channel), "more than {} channels", kMostDumpedChannels);
    set.rings.push_back(read_channel(xml, channel, site, through_network));
  }
  const double speed = graph.attribute(through_network ? "speedinter" : "speedintra").as_double();
  if (!set.rings.empty() && !(speed > 0 && speed < 1e6)) fail_at(xml.place(graph), "this graph has no valid speed");
  set.planned = gb_per_s(speed) * set.rings.size();
  return set;
}

}  // namespace

GraphDump read_graph_dump(const std::string& path, const Site& site, bool through_network) {
  const XmlFile xml(path, "graphs");
  if (std::string_view(xml.root().name()) != "graphs") {
    fail_at({path}, "starts with <{}>, not <graphs>; NCCL_GRAPH_DUMP_FILE writes a graph dump", xml.root().name());
  }
  GraphDump dump{read_graph(xml, "0", site, through_network), read_graph(xml, "1", site, through_network)};
  if (dump.rings.rings.empty()) fail_at({path}, "has no rings (a <graph> with id 0 and channels)");
  if (dump.chains.rings.empty()) dump.chains = dump.rings;
  return dump;
}

}  // namespace ringcast
