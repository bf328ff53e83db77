// The kinds of network that are generated, and their settings.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ringcast {

struct Network {
  // A fat tree's leaf takes every port of its nodes. With rails, each port number has leaves of its own.
  enum class Kind { non_blocking, rail, fat_tree };

  Kind kind = Kind::non_blocking;
  int tiers = 2;
  double oversubscription = 1;       // a leaf's downlinks over its uplinks
  double core_oversubscription = 1;  // a pod's, with three tiers
  std::optional<int> nodes_per_leaf;
  std::optional<int> nodes_per_pod;
};

// "non-blocking", "rail" or "fat-tree", then any of ",oversubscription=2:1", ",nodes_per_leaf=4", ",tiers=3",
// ",nodes_per_pod=64" and ",core_oversubscription=2".
Network parse_network(std::string_view text);

// Fills in the sizes left open: a leaf has 32 downlinks, and a pod 32 leaves.
Network sized_for(Network network, int ports_per_node);

std::string to_string(const Network& network);

}  // namespace ringcast
