#include "sim/device/network_model.h"

#include "sim/core/facts.h"

namespace ringcast {

NetworkModel load_network_model(const std::string& transport) {
  const Fact& network = load_fact("networks", transport);
  return {network.name, read_cost_fact(network.root(), CostHome::network)};
}

std::optional<std::string> transport_of_port(const std::string& name, const std::string& vendor) {
  for (const std::string& transport : fact_names("networks")) {
    const auto match = load_fact("networks", transport).root().find("match");
    if (!match) continue;
    match->allow_only({"names", "vendors"});
    if (match->lists("names", name) || match->lists("vendors", vendor)) return transport;
  }
  return std::nullopt;
}

}  // namespace ringcast
