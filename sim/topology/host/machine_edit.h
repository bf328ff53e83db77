// What-ifs on one machine. The library plans by what its dump shows: PCIe slots, the rates of NICs and C2C links, and
// which links exist. It never sees the rate of xGMI, NVLink or the link between CPUs, nor a fault that slows one
// device, one link or one node.
#pragma once

#include "sim/core/what_if.h"
#include "sim/topology/host/machine.h"

namespace ringcast {

// The machine has nothing that the what-if's target names.
struct MissingTarget : InputError {
  using InputError::InputError;
};

void edit_machine(const WhatIf& what_if, Machine& machine);

// For a machine without a model: each what-if must change something that topology XML has a place for.
void edit_dump(const std::vector<std::string>& what_ifs, Machine& machine);

// The number in a name such as gpu3, which must be below `count`.
std::optional<int> number_in(const std::string& name, std::string_view prefix, std::size_t count);

bool takes_down(const WhatIf& what_if);

}  // namespace ringcast
