#include "sim/topology/fabric/network.h"

#include <array>

#include "sim/core/error.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr int kSwitchDownlinks = 32;
constexpr int kMostNodesPerSwitch = 1 << 20;
constexpr std::array<std::string_view, 3> kNetworkKinds{"non-blocking", "rail", "fat-tree"};

double parse_ratio(const std::string& text) {
  const auto parts = split(text, ":");
  const double ratio =
      parts.empty() || parts.size() > 2
          ? 0
          : to_number(parts[0]).value_or(0) / (parts.size() == 2 ? to_number(parts[1]).value_or(0) : 1);
  if (!(ratio >= 1 && ratio <= 1000)) fail("oversubscription must be from 1 to 1000, such as 2 or 2:1, not '{}'", text);
  return ratio;
}

}  // namespace

Network parse_network(std::string_view text) {
  constexpr std::array<std::string_view, 5> keys{"oversubscription", "core_oversubscription", "tiers", "nodes_per_leaf",
                                                 "nodes_per_pod"};
  const auto parts = split(text, ",");
  Network network;
  if (parts.empty()) return network;
  network.kind = static_cast<Network::Kind>(choose(parts[0], "network", kNetworkKinds));
  if (network.kind == Network::Kind::non_blocking && parts.size() > 1) fail("a non-blocking network takes no settings");
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const auto setting = split(parts[i], "=");
    if (setting.size() != 2) fail("network setting '{}' must be NAME=VALUE", parts[i]);
    const std::string_view key = keys.at(choose(setting[0], "network setting", keys));
    if (key == "oversubscription") network.oversubscription = parse_ratio(setting[1]);
    if (key == "core_oversubscription") network.core_oversubscription = parse_ratio(setting[1]);
    if (key == "tiers") network.tiers = parse_integer(setting[1], key, 2, 3);
    if (key == "nodes_per_leaf") network.nodes_per_leaf = parse_integer(setting[1], key, 1, kMostNodesPerSwitch);
    if (key == "nodes_per_pod") network.nodes_per_pod = parse_integer(setting[1], key, 1, kMostNodesPerSwitch);
  }
  if (network.tiers == 2 && (network.nodes_per_pod || network.core_oversubscription != 1)) {
    fail("nodes_per_pod and core_oversubscription need tiers=3");
  }
  return network;
}

Network sized_for(Network network, int ports_per_node) {
  const int ports = std::max(1, ports_per_node);
  const bool rail = network.kind == Network::Kind::rail;
  if (network.kind == Network::Kind::non_blocking) network.nodes_per_leaf = kMostNodesPerSwitch;
  const int per_leaf = network.nodes_per_leaf.value_or(rail ? kSwitchDownlinks : std::max(1, kSwitchDownlinks / ports));
  const int leaf_groups = rail ? std::max(1, kSwitchDownlinks / ports) : kSwitchDownlinks;
  network.nodes_per_leaf = per_leaf;
  if (!network.nodes_per_pod) {
    network.nodes_per_pod = per_leaf * (network.tiers == 3 ? leaf_groups : kMostNodesPerSwitch / per_leaf);
  }
  if (*network.nodes_per_pod % per_leaf != 0) {
    fail("nodes_per_pod={} must be a multiple of nodes_per_leaf={}", *network.nodes_per_pod, per_leaf);
  }
  return network;
}

std::string to_string(const Network& network) {
  if (network.kind == Network::Kind::non_blocking) return "non-blocking network";
  std::string text = fmt::format("{} ({} to a leaf, {:g}:1",
                                 network.kind == Network::Kind::rail ? "rail-optimised network" : "fat tree",
                                 counted(network.nodes_per_leaf.value_or(0), "node"), network.oversubscription);
  if (network.tiers == 3) {
    text += fmt::format("; {} to a pod, {:g}:1", network.nodes_per_pod.value_or(0), network.core_oversubscription);
  }
  return text + ")";
}

}  // namespace ringcast
