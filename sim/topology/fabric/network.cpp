#include "sim/topology/fabric/network.h"

#include <array>

#include "sim/core/host_list.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr int kMostNodesPerSwitch = 1 << 20;
constexpr int kMostUplinks = 4096;
constexpr std::array<std::string_view, 3> kNetworkKinds{"non-blocking", "rail", "fat-tree"};
constexpr std::array<std::string_view, 2> kRoutings{"adaptive", "ecmp"};

double parse_ratio(const std::string& text) {
  const auto parts = split(text, ":");
  const double ratio =
      parts.empty() || parts.size() > 2
          ? 0
          : to_number(parts[0]).value_or(0) / (parts.size() == 2 ? to_number(parts[1]).value_or(0) : 1);
  if (!(ratio >= 1 && ratio <= 1000)) fail("oversubscription must be from 1 to 1000, such as 2 or 2:1, not '{}'", text);
  return ratio;
}

Bandwidth parse_uplink_speed(const std::string& text) {
  const Bandwidth rate = parse_bandwidth(text);
  if (rate < gb_per_s(0.125) || rate > gb_per_s(1250))
    fail("uplink_speed must be from 1 to 10000 Gb/s, not '{}'", text);
  return rate;
}

double parse_background(const std::string& text) {
  const double share = text == "0" ? 0 : parse_share(text);
  if (!(share >= 0 && share <= 0.99)) fail("the background load must be from 0% to 99%, not '{}'", text);
  return share;
}

// The networks that a setting is for.
enum SettingScope : unsigned { kGenerated = 1, kSlurm = 2, kSized = 3, kAnyFabric = 7 };

struct NetworkSetting {
  const char* name;
  SettingScope scope;
  void (*set)(Network&, const std::string&);
};

using Text = const std::string&;
constexpr NetworkSetting kNetworkSettings[] = {
    {"oversubscription", kSized,
     [](Network& to, Text value) {
       to.oversubscription = parse_ratio(value);
       to.uplinks.reset();
     }},
    {"core_oversubscription", kSized, [](Network& to, Text value) { to.core_oversubscription = parse_ratio(value); }},
    {"tiers", kGenerated, [](Network& to, Text value) { to.tiers = parse_integer(value, "tiers", 2, 3); }},
    {"nodes_per_leaf", kGenerated,
     [](Network& to, Text value) {
       to.nodes_per_leaf = parse_integer(value, "nodes_per_leaf", 1, kMostNodesPerSwitch);
     }},
    {"nodes_per_pod", kGenerated,
     [](Network& to, Text value) { to.nodes_per_pod = parse_integer(value, "nodes_per_pod", 1, kMostNodesPerSwitch); }},
    {"hosts", kGenerated, [](Network& to, Text value) { to.hosts = parse_integer(value, "hosts", 1, kMostHosts); }},
    {"spines", kGenerated,
     [](Network& to, Text value) { to.spines = parse_integer(value, "spines", 1, kMostUplinks); }},
    {"switch_ports", kGenerated,
     [](Network& to, Text value) { to.switch_ports = parse_integer(value, "switch_ports", 4, kMostUplinks); }},
    {"uplinks", kSized,
     [](Network& to, Text value) {
       to.uplinks = parse_integer(value, "uplinks", 1, kMostUplinks);
       to.oversubscription.reset();
     }},
    {"uplink_speed", kSized, [](Network& to, Text value) { to.uplink_speed = parse_uplink_speed(value); }},
    {"rails", kSlurm, [](Network& to, Text value) { to.rails = parse_integer(value, "rails", 1, 64); }},
    {"topology", kSlurm, [](Network& /*to*/, Text /*value*/) {}},
    {"routing", kAnyFabric,
     [](Network& to, Text value) {
       to.routing = static_cast<Routing>(choose(value, "routing", kRoutings));
       to.routing_is_given = true;
     }},
    {"seed", kAnyFabric, [](Network& to, Text value) { to.seed = parse_integer(value, "the seed", 0, INT64_MAX); }},
    {"hashings", kAnyFabric, [](Network& to, Text value) { to.hashings = parse_integer(value, "hashings", 1, 4096); }},
    {"background", kAnyFabric, [](Network& to, Text value) { to.background = parse_background(value); }},
};

void require_scope(const NetworkSetting& setting, const Network& network) {
  if (network.kind == Network::Kind::non_blocking)
    fail("a non-blocking network takes no settings; give them to fat-tree, rail or a file");
  if (setting.scope == kAnyFabric) return;
  if (network.file && network.file->has_cables())
    fail("the setting {} does not apply to {}, which lists its own cables; change them with what-ifs", setting.name,
         network.file->path);
  if ((setting.scope & (network.file ? kSlurm : kGenerated)) == 0)
    fail("the setting {} is only for {}", setting.name, network.file ? "fat-tree and rail" : "Slurm's files");
}

// A bare word that names no file is taken for a misspelt kind.
bool names_a_file(const std::string& word) {
  std::error_code ignored;
  return !is_network_kind(word) &&
         (word.find_first_of("./") != std::string::npos || std::filesystem::exists(word, ignored));
}

std::string uplinks_text(const Network& network) {
  const std::string speed = network.uplink_speed ? " at " + in_gigabits(*network.uplink_speed) : "";
  return (network.uplinks ? counted(*network.uplinks, "uplink")
                          : fmt::format("{:g}:1", network.oversubscription.value_or(1))) +
         speed;
}

}  // namespace

const std::vector<std::string>& network_settings() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (const NetworkSetting& setting : kNetworkSettings) all.emplace_back(setting.name);
    return all;
  }();
  return names;
}

bool is_network_kind(std::string_view word) {
  return std::ranges::any_of(kNetworkKinds, [&](std::string_view kind) { return folded(kind) == folded(word); });
}

Network parse_network(std::string_view text) {
  const auto parts = split(text, ",");
  Network network;
  if (parts.empty()) return network;
  const std::vector<std::string_view> names(network_settings().begin(), network_settings().end());
  std::vector<std::pair<const NetworkSetting*, std::string>> settings;
  std::string topology;
  const bool is_file = names_a_file(parts[0]);
  if (!is_file && contains(parts[0], "="))
    fail("the network must start with fat-tree, rail or a file, as in fat-tree,{}", parts[0]);
  network.kind = is_file ? Network::Kind::file : static_cast<Network::Kind>(choose(parts[0], "network", kNetworkKinds));
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const auto setting = split(parts[i], "=");
    if (setting.size() != 2) fail("network setting '{}' must be NAME=VALUE", parts[i]);
    settings.emplace_back(&kNetworkSettings[choose(setting[0], "network setting", names)], setting[1]);
    if (lower(setting[0]) == "topology") topology = setting[1];
  }
  if (is_file) network.file = read_fabric_file(parts[0], topology);
  for (const auto& [setting, value] : settings) {
    require_scope(*setting, network);
    setting->set(network, value);
  }
  if (!is_file && network.tiers == 2 && (network.nodes_per_pod || network.core_oversubscription > 1))
    fail("nodes_per_pod and core_oversubscription need tiers=3");

  return network;
}

Network sized_for(Network network, int ports_per_node) {
  const int ports = std::max(1, ports_per_node), downlinks = network.switch_ports / 2;
  if (network.rails > ports) fail("rails={} is more than a host's {}", *network.rails, counted(ports, "port"));
  const bool rail = network.kind == Network::Kind::rail;
  if (network.kind == Network::Kind::non_blocking) network.nodes_per_leaf = kMostNodesPerSwitch;
  const int per_leaf = network.nodes_per_leaf.value_or(rail ? downlinks : std::max(1, downlinks / ports));
  const int leaf_groups = rail ? std::max(1, downlinks / ports) : downlinks;
  network.nodes_per_leaf = per_leaf;
  if (!network.nodes_per_pod) {
    network.nodes_per_pod =
        per_leaf * std::min(network.tiers == 3 ? leaf_groups : INT32_MAX, kMostNodesPerSwitch / per_leaf);
  }
  if (*network.nodes_per_pod % per_leaf != 0) {
    fail("nodes_per_pod={} must be a multiple of nodes_per_leaf={}", *network.nodes_per_pod, per_leaf);
  }
  return network;
}

std::string to_string(const Network& network) {
  if (network.kind == Network::Kind::non_blocking) return "non-blocking network";
  std::vector<std::string> details;
  if (network.is_generated()) {
    details.push_back(
        fmt::format("{} to a leaf, {}", counted(network.nodes_per_leaf.value_or(0), "node"), uplinks_text(network)));
  } else if (network.is_from_slurm()) {
    details.push_back((network.rails > 1 ? counted(*network.rails, "rail") + ", " : "") + uplinks_text(network));
  }
  if (network.tiers == 3) {
    details.push_back(fmt::format("{} to a pod, {:g}:1", network.nodes_per_pod.value_or(0),
                                  network.core_oversubscription.value_or(1)));
  } else if (network.core_oversubscription) {
    details.push_back(fmt::format("spines {:g}:1", *network.core_oversubscription));
  }
  if (network.routing == Routing::ecmp) details.emplace_back("ECMP");
  if (network.background > 0) details.push_back(fmt::format("{:g}% background load", network.background * 100));
  const std::string name = network.file ? std::filesystem::path(network.file->path).filename().string()
                           : network.kind == Network::Kind::rail ? "rail-optimised network"
                                                                 : "fat tree";
  return details.empty() ? name : fmt::format("{} ({})", name, join(details, "; "));
}

std::string assumptions_of(const Network& network) {
  std::vector<std::string> assumed;
  if (network.uplinks_are_assumed()) assumed.emplace_back("oversubscription=1");
  if (network.is_from_slurm()) {
    const auto is_above_spines = [](const FabricSwitch& each) { return each.tier > 1; };
    if (!network.core_oversubscription && std::ranges::any_of(network.file->fabric.switches, is_above_spines))
      assumed.emplace_back("core_oversubscription=1");
    if (!network.rails) assumed.emplace_back("rails=1");
  }
  if (network.file && !network.routing_is_given) assumed.emplace_back("routing=adaptive");
  return network.file && !network.file->fabric.trunks.empty() ? join(assumed, ",") : "";
}

}  // namespace ringcast
