#include "sim/predict/collective_limits.h"

#include <map>
#include <set>

#include "sim/collective/algorithms.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr double kAsBusy = 0.98;
constexpr double kWorthNaming = 0.1;

// Independent measurements of one kind of machine differ by about this much, so no band is narrower.
constexpr double kSmallSizeSpread = 0.25;
constexpr double kLargeSizeSpread = 0.03;
constexpr double kClusterSpread = 0.08;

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

Trust trust_in(const System& system, const Communicator& communicator, const Call& call, const Choice& choice) {
  const CollectiveModel& model = system.collectives;
  if (model.series.empty()) {
    return {Basis::datasheet,
            {},
            "no collective was measured on this GPU: link rates are the datasheet's, and efficiencies and latencies "
            "are borrowed"};
  }
  const int gpus = static_cast<int>(communicator.hosts[0].ranks.size());
  std::vector<CalibratedSeries> near = model.series;
  std::string gap;
  const auto narrow = [&](const std::string& what, const auto& matches) {
    std::erase_if(near, [&](const CalibratedSeries& series) { return !matches(series); });
    if (near.empty() && gap.empty()) gap = "the model was not fitted on " + what;
  };
  using Series = const CalibratedSeries&;
  narrow(
      communicator.staged ? "transfers through host memory" : fmt::format("GPUs joined by {}", communicator.medium()),
      [&](Series series) { return series.medium == communicator.medium(); });
  const bool other_medium = !gap.empty();
  narrow(counted(communicator.nodes(), "node"), [&](Series series) {
    return (series.nodes > 1) == (communicator.nodes() > 1) && series.nodes >= communicator.nodes();
  });
  narrow(counted(gpus, "GPU") + " a node", [&](Series series) { return series.gpus == gpus; });
  narrow(std::string(name_of(call.collective)) + " on such a system",
         [&](Series series) { return series.collective == call.collective; });
  narrow("this size",
         [&](Series series) { return call.size >= series.smallest * 0.99 && call.size <= series.largest * 4; });
  if (gap.empty() && (choice.algorithm == Algorithm::hierarchical || choice.algorithm == Algorithm::msccl)) {
    gap = "no measurement of this algorithm was fitted";
  }
  if (gap.empty() && (!system.options.set.empty() || !system.options.env.empty() || !system.options.tuner.empty() ||
                      system.cluster.network.kind != Network::Kind::non_blocking)) {
    gap = "the system differs from the measured ones by its what-ifs, variables or network";
  }
  if (communicator.staged || !communicator.gdr) {
    return {
        Basis::extrapolated, {}, "data is staged in host memory, where hosts with the same GPUs differ up to sixfold"};
  }
  const double band = call.size < kLargeMessage
                          ? std::max(model.small_band, kSmallSizeSpread)
                          : std::max(model.large_band, communicator.nodes() > 1 ? kClusterSpread : kLargeSizeSpread);
  if (gap.empty()) return {Basis::calibrated, band, "fitted on measurements of such a system"};
  return {Basis::extrapolated, other_medium ? std::nullopt : std::optional(2 * band), gap};
}

void warn_of_library_limits(const Communicator& communicator, Collective collective, Warnings& warnings) {
  const std::size_t gpus = communicator.hosts[0].ranks.size();
  if (communicator.library.rccl && communicator.full_mesh && communicator.nodes() == 1 && gpus >= 5 && gpus <= 7 &&
      runs(Algorithm::ring, communicator, collective) && communicator.library.graph_file.empty()) {
    warn(warnings,
         "these rings use every link; on 5 to 7 GPUs of a mesh RCCL is known to do worse, down to one link's rate "
         "(give its graph dump with --graph)");
  }
  if (communicator.worst_path >= PathType::phb && communicator.ring_count > 2 &&
      communicator.library.graph_file.empty()) {
    warn(
        warnings,
        "these {} rings all cross a CPU; the library's own search often finds fewer (give its graph dump with --graph)",
        communicator.ring_count);
  }
  if (!communicator.library.cross_nic && communicator.nodes() > 1 && communicator.nodes() % 2 == 1) {
    warn(warnings, "with an odd number of nodes one hop of a ring may change rails, which NCCL_CROSS_NIC=0 forbids");
  }
}

}  // namespace ringcast
