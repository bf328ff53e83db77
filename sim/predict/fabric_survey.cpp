#include "sim/predict/fabric_survey.h"

#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "sim/predict/topology_source.h"
#include "sim/topology/fabric/adapters.h"
#include "sim/topology/fabric/edit.h"
#include "sim/topology/fabric/fabric_edit.h"
#include "sim/topology/fabric/fabric_faults.h"

namespace ringcast {
namespace {

constexpr int kAssumedPorts = 8;
constexpr Bandwidth kAssumedPortRate = gb_per_s(50);

Machine host_of_ports() {
  Machine machine{.name = "a host", .devices = {{DeviceKind::network, "network"}}};
  for (int port = 0; port < kAssumedPorts; ++port) {
    machine.devices.push_back({DeviceKind::nic, fmt::format("nic{}", port)});
    machine.ports.push_back(
        {.device = port + 1,
         .link = machine.connect({port + 1, 0, LinkKind::nic, kAssumedPortRate, kAssumedPortRate})});
  }
  return machine;
}

int hosts_to_survey(const Network& network, const std::string& nodes) {
  if (network.file && !nodes.empty()) fail("{} lists its own hosts, so leave out --nodes", network.file->path);
  if (network.file) return static_cast<int>(network.file->hosts.size());
  if (nodes.empty() && !network.hosts) fail("a generated network needs its size; give --nodes");
  return network.hosts ? *network.hosts : static_cast<int>(parse_integer(nodes, "nodes", 1, kMostHosts));
}

}  // namespace

FabricSurvey survey_fabric(const SystemOptions& options) {
  const Network network = parse_network(options.network);
  const int hosts = hosts_to_survey(network, options.nodes);
  FabricSurvey survey{.assumed = assumptions_of(network)};
  Warnings of_a_job;
  Machine machine =
      options.topology.empty() ? host_of_ports() : read_topology(options.topology, options.model, of_a_job);
  if (machine.ports.empty()) fail_at({options.topology}, "has no network port");
  if (options.topology.empty() && !(network.file && network.file->has_cables())) {
    survey.assumed += fmt::format("{}{} ports of {} on each host, as no topology is given",
                                  survey.assumed.empty() ? "" : "; ", kAssumedPorts, in_gigabits(kAssumedPortRate));
  }
  survey.blueprint =
      make_blueprint({std::move(machine)}, std::vector<int>(hosts), network, allocate(network, {}, hosts, ""));
  plug_in_adapters(survey.blueprint, of_a_job);
  for (const std::string& what_if : options.set) apply(parse_what_if(what_if), survey.blueprint);
  survey.cabling = cabling_of(survey.blueprint);
  if (network.file) survey.warnings = network.file->warnings;
  find_fabric_faults(survey.cabling, survey.blueprint, survey.warnings);
  return survey;
}

}  // namespace ringcast
