// A network, by its transport: facts/networks/.
#pragma once

#include "sim/device/collective_costs.h"

namespace ringcast {

// What the library talks to: NCCL_IB_DISABLE turns off verbs, and sockets remain where nothing else does.
enum class NetworkDriver { verbs, plugin, sockets };

struct NetworkModel {
  std::string name;
  NetworkDriver driver = NetworkDriver::verbs;
  CostValues values;  // of every parameter whose home is the network
};

NetworkModel load_network_model(const std::string& transport);

// The transport that a port's name, or else the PCI vendor of its card, gives away. Some cards serve several, and give
// none. A port with GPUDirect is no socket, whatever its name.
std::optional<std::string> transport_of_port(const std::string& name, const std::string& vendor, bool gdr);

}  // namespace ringcast
