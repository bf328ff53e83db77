// What-ifs on a cluster: on every node, on some, or on the network.
#pragma once

#include "sim/core/what_if.h"
#include "sim/topology/fabric/blueprint.h"

namespace ringcast {

void apply(const WhatIf& what_if, Blueprint& blueprint);

// Which ways a blueprint differs from the one that it was edited from. A move is both a loss and a gain.
struct HardwareChange {
  bool loses = false;         // some part is slower, smaller or down
  bool gains = false;         // some part is faster or larger
  bool library_sees = false;  // so it may plan otherwise
  bool cuts_links = false;
  bool adds_links = false;

  // Whether routes that were planned before cannot be taken as they are.
  bool reroutes() const { return cuts_links || adds_links; }
};

HardwareChange compare_hardware(const Blueprint& before, const Blueprint& after);

// With every link that is down put back.
Blueprint repaired(Blueprint blueprint);

}  // namespace ringcast
