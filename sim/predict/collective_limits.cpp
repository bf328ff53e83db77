#include "sim/predict/collective_limits.h"

#include <map>
#include <set>

#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr double kAsBusy = 0.98;
constexpr double kWorthNaming = 0.1;

// "the 4 PCIe links below switch 0000:49:00.0 (from ...)", if the links all lead to one switch.
std::optional<std::string> as_uplinks_of_one_switch(const Cluster& cluster, const std::vector<LinkUse>& links) {
  const Machine& machine = cluster.machines[0];
  std::set<std::string> children;
  std::set<int> parents;
  for (const LinkUse& use : links) {
    if (use.kind != LinkKind::pcie || cluster.nodes() > 1) return std::nullopt;
    const Link& link = machine.links[use.link];
    const bool upwards = machine.devices[link.from].uplink == use.link;
    children.insert(machine.devices[upwards ? link.from : link.to].name);
    parents.insert(upwards ? link.to : link.from);
  }
  const Device& parent = machine.devices[*parents.begin()];
  if (parents.size() > 1 || parent.kind != DeviceKind::pci_switch || children.size() < 2) return std::nullopt;
  return fmt::format("the {} uplinks of switch {} (from {})", children.size(), parent.name,
                     join({children.begin(), children.end()}, ", "));
}

std::string links_in_words(const Cluster& cluster, const std::vector<LinkUse>& links, int count) {
  if (count <= static_cast<int>(links.size())) {
    const std::vector<LinkUse> busiest(links.begin(), links.begin() + count);
    if (const auto uplinks = as_uplinks_of_one_switch(cluster, busiest)) return *uplinks;
    if (count <= 2) return links[0].name + (count == 2 ? " and " + links[1].name : "");
  }
  return fmt::format("{} and {} more links as busy", links[0].name, count - 1);
}

}  // namespace

void find_limits(const Wires& wires, const std::vector<Stream>& streams, bool all_links, CollectiveResult& result) {
  const Cluster& cluster = wires.communicator.cluster;
  std::vector<double> carried(cluster.link_count());
  Duration link_time, channel_time;
  for (const Stream& stream : streams) {
    for (const Load& load : stream.loads) carried[load.link] += load.bytes;
    (stream.channel_time > stream.link_time ? channel_time : link_time) += stream.transfer;
  }
  std::vector<std::pair<float, int>> order;  // in single precision, so that rounding does not break ties
  for (int link = 0; link < cluster.link_count(); ++link) {
    if (carried[link] > 0) order.emplace_back(-(bytes(carried[link]) / wires.capacity(link) / result.time), link);
  }
  const std::size_t listed = all_links ? order.size() : std::min(order.size(), kLinksListed);
  std::partial_sort(order.begin(), order.begin() + listed, order.end());
  for (std::size_t i = 0; i < listed; ++i) {
    const auto [load, link] = order[i];
    result.links.push_back(
        {link, cluster.link_name(link), cluster.kind(link), bytes(carried[link]), wires.capacity(link), -load});
  }
  result.busiest_links = std::count_if(order.begin(), order.end(),
                                       [&](const auto& each) { return each.first <= order[0].first * kAsBusy; });

  if (result.transfer < std::max(result.launch, result.latency)) {
    result.limit = result.launch > result.latency ? "launch" : "latency";
    if (result.busiest_links <= 2 && !order.empty() && result.links[0].load > kWorthNaming) {
      result.limit += ", then " + links_in_words(cluster, result.links, result.busiest_links);
    }
  } else if (channel_time > link_time || order.empty()) {
    result.limit = "what " + counted(result.choice.channels, "channel") + " can move";
  } else {
    result.limit = links_in_words(cluster, result.links, result.busiest_links);
  }
}

}  // namespace ringcast
