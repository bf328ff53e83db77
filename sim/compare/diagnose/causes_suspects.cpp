// The faults that are worth simulating on a system. Links of one kind and load act alike, so one stands for them all.
#include <cmath>
#include <set>

#include "sim/compare/diagnose/causes.h"
#include "sim/core/text.h"
#include "sim/predict/collective_gaps.h"

namespace ringcast {
namespace {

constexpr std::size_t kLoadsOfAKind = 2;

// From 96 down to 1, in steps of about 4%.
std::vector<std::string> falling_percentages() {
  std::vector<std::string> percentages(112);
  for (std::size_t step = 0; step < percentages.size(); ++step)
    percentages[step] = fmt::format("{:.2g}%", 96 * std::pow(0.96, step));
  percentages.erase(std::unique(percentages.begin(), percentages.end()), percentages.end());
  return percentages;
}

// A link of the cluster, as a what-if names it.
struct SuspectLink {
  LinkKind kind = LinkKind::pcie;
  std::string target;
  std::string noun;
  int width = 1;
  bool joins_cpus = false;  // without it, its GPUs' traffic would cross between CPUs
};

// On a fabric from a file, other hosts may stand in for the run's, so a node goes by its place in the job.
std::string node_prefix(const Cluster& cluster, int node) {
  const Blueprint& blueprint = cluster.blueprint();
  if (cluster.nodes() == 1) return "";
  if (!blueprint.network.file) return cluster.node_name(node) + "/";
  return fmt::format("{}/", std::ranges::find(blueprint.rank_order, node) - blueprint.rank_order.begin());
}

// A slow cable is among the likelier faults, but which flows it gets is chance. So all of a switch's uplinks are tried.
std::string uplink_target(const Cluster& cluster, int uplink) {
  const int lower = cluster.bundle_of(uplink).lower;
  for (int link = 0; link < cluster.first_uplink() && cluster.blueprint().network.file; ++link) {
    if (cluster.links()[link].to == cluster.first_switch() + lower)
      return node_prefix(cluster, *cluster.links()[link].node) + "uplink";
  }
  return cluster.switch_name(lower);
}

SuspectLink suspect_link(const Cluster& cluster, const LinkUse& use) {
  if (use.kind == LinkKind::uplink) return {use.kind, uplink_target(cluster, use.link), "switch's uplink"};
  const int node = *cluster.links()[use.link].node, local = use.link - cluster.link(node, 0);
  const std::string prefix = node_prefix(cluster, node);
  if (use.kind == LinkKind::nic)
    return {use.kind, prefix + split(cluster.machine(node).link_name(local), " ")[0], "NIC"};
  const Machine& machine = cluster.machine(node);
  const Link& link = machine.links[local];
  if (use.kind == LinkKind::pcie) {
    const Device& below = machine.devices[machine.devices[link.from].uplink == local ? link.from : link.to];
    const char* noun = below.kind == DeviceKind::gpu   ? "GPU's slot"
                       : below.kind == DeviceKind::nic ? "NIC's slot"
                                                       : "PCIe switch's uplink";
    return {use.kind, prefix + below.name, noun, link.gigatransfers > 0 ? link.width : 1};
  }
  const auto [first, second] = std::minmax(link.from, link.to);
  return {use.kind, prefix + machine.devices[first].name + "-" + machine.devices[second].name,
          use.kind == LinkKind::xgmi     ? "xGMI link"
          : use.kind == LinkKind::nvlink ? "NVLink connection"
                                         : "CPU link",
          1, link.is_fabric() && machine.cpu_of(first) != machine.cpu_of(second)};
}

std::vector<SuspectLink> representative_links(const Cluster& cluster, const std::vector<LinkUse>& busiest_first) {
  std::vector<SuspectLink> links;
  std::map<std::pair<std::string, bool>, std::vector<double>> loads_taken;
  std::set<std::string> targets;
  for (const LinkUse& use : busiest_first) {
    if (use.kind == LinkKind::memory || use.kind == LinkKind::host_memory) continue;
    SuspectLink link = suspect_link(cluster, use);
    std::vector<double>& loads = loads_taken[{link.noun, link.joins_cpus}];
    const bool is_new_load = loads.empty() || use.load < 0.8 * loads.back();
    if (!targets.insert(link.target).second || !is_new_load || loads.size() == kLoadsOfAKind) continue;
    loads.push_back(use.load);
    links.push_back(std::move(link));
  }
  return links;
}

void add_link_suspects(const SuspectLink& link, std::vector<SuspectLadder>& ladders) {
  SuspectLadder ladder;
  if (link.kind == LinkKind::pcie) {
    for (int width = link.width / 2; width >= 1; width /= 2) {
      ladder.push_back({CauseKind::narrow_pcie,
                        fmt::format("a {} at x{}", link.noun, width),
                        {fmt::format("{}.pcie_width={}", link.target, width)}});
    }
  } else {
    for (const std::string& share : falling_percentages()) {
      ladder.push_back({CauseKind::slow_link,
                        fmt::format("one {} at {} of its rate", link.noun, share),
                        {link.target + ".bandwidth=" + share}});
      // A link that retrains keeps half or a quarter of its rate. It seldom stays up with less.
      ladder.back().rarity = std::max(0.0, std::log2(25 / number_with_unit(share)->number));
    }
  }
  ladders.push_back(std::move(ladder));
  if (link.kind == LinkKind::xgmi || link.kind == LinkKind::nvlink || link.kind == LinkKind::nic) {
    ladders.push_back({{link.kind == LinkKind::nic ? CauseKind::fewer_nics : CauseKind::dead_link,
                        "one " + link.noun + " down",
                        {link.target + ".state=down"}}});
  }
}

SuspectLadder fewer_ports(const Machine& machine) {
  const auto working = std::count_if(machine.ports.begin(), machine.ports.end(),
                                     [&](const Port& port) { return !machine.links[port.link].down; });
  SuspectLadder ladder;
  for (auto count = working - 1; count >= 1; --count) {
    ladder.push_back({CauseKind::fewer_nics,
                      fmt::format("only {} of each node's {} NICs in use", count, working),
                      {fmt::format("nic.count={}", count)}});
  }
  return ladder;
}

SuspectLadder fewer_channels(int channels, std::string_view variable) {
  SuspectLadder ladder;
  for (int count = channels - 1; count >= 1; --count) {
    ladder.push_back({.kind = CauseKind::few_channels,
                      .description = fmt::format("only {} of {} channels", count, channels),
                      .env = {fmt::format("{}={}", variable, count)}});
  }
  return ladder;
}

// With ACS or a translating IOMMU, what a PCIe switch would pass on directly goes up to the CPU and back. Reports show
// from a third to two thirds of the rate.
SuspectLadder detour_through_cpu() {
  SuspectLadder ladder;
  for (int share = 80; share >= 15; share -= share > 40 ? 4 : 2) {
    ladder.push_back({CauseKind::acs_iommu,
                      fmt::format("ACS or the IOMMU holds all PCIe traffic to {}%", share),
                      {fmt::format("pcie.bandwidth={}%", share)}});
  }
  return ladder;
}

SuspectLadder slower_gpu(const Cluster& cluster, GpuId first) {
  const std::string prefix = node_prefix(cluster, first.node);
  SuspectLadder ladder;
  // Throttling does not take a busy GPU below about a third of its clock.
  for (int share = 96; share >= 32; share -= 2) {
    ladder.push_back({CauseKind::slow_gpu,
                      fmt::format("one GPU at {}% of its clock", share),
                      {fmt::format("{}gpu{}.clock={}%", prefix, first.gpu, share)}});
  }
  return ladder;
}

}  // namespace

SuspectLadder socket_rates(const Suspect& sockets) {
  SuspectLadder ladder{sockets};
  for (const int gigabits : {25, 20, 17, 15, 12, 10, 8, 6, 4, 2, 1}) {
    Suspect& slower = ladder.emplace_back(sockets);
    slower.description += fmt::format(", at {} Gb/s", gigabits);
    slower.set = {"nic.count=1", fmt::format("nic.bandwidth={}Gb/s", gigabits)};
  }
  return ladder;
}

std::string Suspect::options() const {
  std::vector<std::string> words;
  if (!topology.empty()) words.push_back("--topology " + shell_quoted(topology));
  if (!launch.empty()) words.push_back("--launch " + launch);
  for (const std::string& what_if : set) words.push_back("--set " + shell_quoted(what_if));
  for (const std::string& variable : env) words.push_back("--env " + shell_quoted(variable));
  return join(words, " ");
}

std::vector<SuspectLadder> list_suspects(const Cluster& cluster, const Communicator& communicator,
                                         const CollectiveResult& largest, bool launch_is_known) {
  using enum CauseKind;
  std::vector<SuspectLadder> ladders{fewer_channels(communicator.channels.collective, "NCCL_MAX_NCHANNELS"),
                                     slower_gpu(cluster, communicator.ranks[0].id)};
  if (is_nvls(largest.choice.algorithm)) {
    ladders.push_back(fewer_channels(largest.choice.channels, "NCCL_MAX_CTAS"));
    ladders.push_back({{.kind = nvls_off, .description = "NVLink SHARP (NVLS) off", .env = {"NCCL_NVLS_ENABLE=0"}}});
  }
  if (std::ranges::count(largest.links, LinkKind::pcie, &LinkUse::kind) > 0 && !communicator.staged &&
      communicator.situation.gdr)
    ladders.push_back(detour_through_cpu());
  for (const SuspectLink& link : representative_links(cluster, largest.links)) {
    add_link_suspects(link, ladders);
  }
  const bool has_neighbours = communicator.nodes[0].ranks.size() > 1;
  if (has_neighbours) {
    ladders.push_back({{.kind = p2p_off, .description = "P2P off", .env = {"NCCL_P2P_DISABLE=1"}}});
  }
  if (has_neighbours && !launch_is_known) {
    ladders.push_back({{.kind = launch, .description = "one process drives all GPUs", .launch = "single-process"}});
  }
  if (communicator.node_count() > 1) {
    ladders.push_back({{.kind = gdr_off, .description = "GPUDirect RDMA off", .env = {"NCCL_NET_GDR_LEVEL=LOC"}}});
    if (!communicator.library.over_sockets)
      ladders.push_back(
          socket_rates({.kind = sockets, .description = "TCP sockets in place of RDMA", .env = {"NCCL_NET=Socket"}}));
    ladders.push_back(fewer_ports(cluster.machine(communicator.ranks[0].id.node)));
  } else if (communicator.ring_period > 1) {
    ladders.push_back(
        {{one_ring, fmt::format("the library uses one ring of the {} that fit", communicator.ring_period)}});
    // Where the library is known to do that, it is the rule, and comes first whenever it fits.
    ladders.back()[0].rarity = is_searched_poorly(communicator, largest.collective) ? -4 : 0.6;
  }
  std::erase_if(ladders, [](const SuspectLadder& ladder) { return ladder.empty(); });
  return ladders;
}

}  // namespace ringcast
