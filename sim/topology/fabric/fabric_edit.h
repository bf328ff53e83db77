// What-ifs on switches and on the cables between them.
#pragma once

#include "sim/topology/fabric/cabling.h"

namespace ringcast {

struct FabricTarget {
  std::vector<int> switches;                // if it names whole ones
  std::vector<std::pair<int, int>> cables;  // each by its trunk, and its place there
  bool is_for_each_switch = false;          // a rate is then that of one switch's cables together
};

// Nothing if the what-if's target is no part of the network.
std::optional<FabricTarget> find_fabric_target(const WhatIf& what_if, const Cabling& cabling,
                                               const Blueprint& blueprint);

// With these what-ifs applied.
Cabling edited_cabling(Cabling cabling, const std::vector<WhatIf>& what_ifs, const Blueprint& blueprint);
inline Cabling cabling_of(const Blueprint& blueprint) {
  return edited_cabling(designed_cabling(blueprint), blueprint.network_what_ifs, blueprint);
}

}  // namespace ringcast
