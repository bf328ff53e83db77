#include "sim/predict/limit.h"

#include <set>

#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr double kAsBusy = 0.98;
constexpr double kWorthNaming = 0.1;

std::optional<Limit> as_uplinks_of_one_switch(const Cluster& cluster, std::span<const LinkUse> links, Limit limit) {
  const Machine& machine = cluster.machine(0);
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
  limit.links = {children.begin(), children.end()};
  limit.pcie_switch = parent.name;
  return limit;
}

Limit naming_links(Limit::Kind kind, const Cluster& cluster, std::span<const LinkUse> links, int count) {
  Limit limit{kind, count};
  for (const LinkUse& use : links.first(std::min(count, 2))) limit.links.push_back(use.name);
  return count > std::ssize(links) ? limit
                                   : as_uplinks_of_one_switch(cluster, links.first(count), limit).value_or(limit);
}

void note_collisions(const Cluster& cluster, const LinkLoads& loads, std::vector<LinkUse>& links) {
  if (cluster.blueprint().network.routing != Routing::ecmp) return;
  const auto side_of = [&](int link) {
    return 2 * cluster.bundle_of(link).lower + (link - cluster.first_uplink()) % 2;
  };
  std::vector<double> carried(2 * cluster.switch_count()), cables(carried.size());
  for (int link = cluster.first_uplink(); link < cluster.link_count(); ++link)
    cables[side_of(link)] += cluster.links()[link].rate > Bandwidth{} ? 1 : 0;
  for (const Load& load : loads.loads()) {
    if (load.link >= cluster.first_uplink()) carried[side_of(load.link)] += load.bytes;
  }
  for (LinkUse& use : links) {
    if (use.kind == LinkKind::uplink)
      use.over_even = use.carried.value * cables[side_of(use.link)] / carried[side_of(use.link)];
  }
}

std::string links_in_words(const Limit& limit) {
  if (!limit.pcie_switch.empty()) {
    return fmt::format("the {} uplinks of switch {} (from {})", limit.links.size(), limit.pcie_switch,
                       join(limit.links, ", "));
  }
  return limit.count <= 2 ? join(limit.links, " and ")
                          : fmt::format("{} and {} more links as busy", limit.links[0], limit.count - 1);
}

}  // namespace

std::string to_string(const Limit& limit) {
  if (limit.kind == Limit::Kind::channels) return "what " + counted(limit.count, "channel") + " can move";
  if (limit.kind == Limit::Kind::links) return links_in_words(limit);
  return fmt::format("{}{}", limit.kind == Limit::Kind::launch ? "launch" : "latency",
                     limit.links.empty() ? "" : ", then " + links_in_words(limit));
}

Limits find_limits(const Cluster& cluster, const std::vector<FoldedPhase>& phases, const TimeSplit& split, int channels,
                   bool all_links, LinkLoads& loads) {
  loads.clear();
  Duration link_time, channel_time;
  for (const FoldedPhase& phase : phases) {
    for (const Stream& stream : phase.streams) loads.add(stream.loads, 1);
    (phase.channel_time() > phase.link_time ? channel_time : link_time) +=
        std::max(phase.channel_time(), phase.link_time);
  }

  // In single precision, so that rounding does not break ties.
  std::vector<std::tuple<float, int, int>> order;
  const Duration time = split.launch + split.latency + split.transfer;
  for (int place = 0; place < std::ssize(loads.loads()); ++place) {
    if (loads.loads()[place].bytes > 0)
      order.emplace_back(-(loads.busy_at(place) / time), loads.loads()[place].link, place);
  }
  const std::size_t listed = all_links ? order.size() : std::min(order.size(), kLinksListed);
  std::partial_sort(order.begin(), order.begin() + listed, order.end());
  Limits found;
  for (const auto& [load, link, place] : std::span(order).first(listed)) {
    found.links.push_back({link, cluster.link_name(link), cluster.links()[link].kind, bytes(loads.loads()[place].bytes),
                           loads.capacity_at(place), -load});
  }
  note_collisions(cluster, loads, found.links);
  const auto is_as_busy = [&](const auto& each) { return -std::get<0>(each) >= found.links[0].load * kAsBusy; };
  const auto busiest = static_cast<int>(std::count_if(order.begin(), order.end(), is_as_busy));

  if (split.transfer < std::max(split.launch, split.latency)) {
    found.limit.kind = split.launch > split.latency ? Limit::Kind::launch : Limit::Kind::latency;
    if (busiest <= 2 && !order.empty() && found.links[0].load > kWorthNaming)
      found.limit = naming_links(found.limit.kind, cluster, found.links, busiest);
  } else if (channel_time > link_time || order.empty()) {
    found.limit = {Limit::Kind::channels, channels};
  } else {
    found.limit = naming_links(Limit::Kind::links, cluster, found.links, busiest);
  }
  return found;
}

}  // namespace ringcast
