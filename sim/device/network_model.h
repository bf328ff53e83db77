// A network, by its transport: facts/networks/.
#pragma once

#include "sim/device/collective_model.h"

namespace ringcast {

struct NetworkModel {
  std::string name;
  CostValues values;  // of every parameter whose home is the network
};

NetworkModel load_network_model(const std::string& transport);

// The transport that a port's name, or the PCI vendor of its card, gives away. Some cards serve several, and give none.
std::optional<std::string> transport_of_port(const std::string& name, const std::string& vendor);

}  // namespace ringcast
