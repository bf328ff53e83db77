#include "sim/device/network_model.h"

#include "sim/core/facts.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

NetworkDriver driver_of(const Fact& network) {
  constexpr std::array<std::string_view, 3> names{"verbs", "plugin", "sockets"};
  return static_cast<NetworkDriver>(word_among(network.root()["driver"], "driver", names));
}

std::optional<std::string> transport_listing(const std::string& key, const std::string& text, bool gdr) {
  for (const std::string& transport : fact_names("networks")) {
    const Fact& network = load_fact("networks", transport);
    const auto match = network.root().find("match");
    if (!match) continue;
    match->allow_only({"names", "vendors", "spellings"});
    if (match->lists(key, text) && (!gdr || driver_of(network) != NetworkDriver::sockets)) return transport;
  }
  return std::nullopt;
}

}  // namespace

NetworkModel load_network_model(const std::string& transport) {
  const Fact& network = load_fact("networks", transport_listing("spellings", transport, false).value_or(transport));
  network.root().allow_only({"version", "like", "note", "match", "driver", "parameters"});
  return {network.name, driver_of(network), read_cost_fact("networks", network.name, CostHome::network)};
}

std::optional<std::string> transport_of_port(const std::string& name, const std::string& vendor, bool gdr) {
  const auto by_name = transport_listing("names", name, gdr);
  return by_name ? by_name : transport_listing("vendors", vendor, gdr);
}

}  // namespace ringcast
