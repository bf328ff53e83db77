#include "sim/collective/library/library.h"

namespace ringcast {

Library::Library(LibraryVersion version, const std::string& family, Variables variables)
    : version(std::move(version)), rules(load_rules(this->version, family)), variables(std::move(variables)) {}

Library::Library(const Library& other, const CollectiveModel& model)
    : version(other.version),
      rules(load_rules(version, model.tuning, model.former_rules)),
      variables(other.variables),
      over_sockets(other.over_sockets),
      withheld(model.fitted_without) {}

TransportRules Library::transport_rules(const Situation& situation) const {
  auto level = static_cast<PathType>(rules.p2p_level(situation));
  if (rules.obeys_p2p_level.holds(situation)) level = variables.p2p_level.value_or(level);
  // To name a level is taken to say that the driver was patched to allow it.
  if (!situation.pcie_p2p && !variables.p2p_level) level = std::min(level, PathType::nvb);
  return {.p2p_level = variables.p2p ? level : PathType::local,
          .gdr_level = over_sockets ? PathType::local : variables.gdr_level,
          .gdr_read = variables.gdr_read,
          .shm = variables.shm,
          .pxn = situation.nodes > 1 && variables.pxn.value_or(rules.pxn.holds(situation)),
          .nvb = rules.nvb.holds(situation),
          .pairs_nics_by_bus_id = rules.pairs_nics_by_bus_id.holds(situation),
          .one_port = over_sockets,
          .ports = over_sockets ? PortFilter{} : variables.ports};
}

void Library::check_port_filter(std::span<const Machine> machines, Warnings& warnings) {
  const auto is_allowed = [&](const Port& port) { return variables.ports.allows(port); };
  bool leaves_out = false;
  for (const Machine& machine : machines) {
    leaves_out |= !std::ranges::all_of(machine.ports, is_allowed);
    if (machine.ports.empty() || std::ranges::any_of(machine.ports, is_allowed)) continue;
    warn(warnings,
         "NCCL_IB_HCA is ignored, as it allows no port of {}, whose first is {}; on such a machine the library would "
         "use sockets",
         machine.name, machine.ports[0].name);
    variables.unmodelled = true;
    variables.ports = {};
    return;
  }
  if (!leaves_out) variables.ports = {};
}

void assume_rates(Machine& machine, const LibraryRules& rules) {
  const Situation situation{.cpu = machine.cpu};
  set_unlisted_rates(machine, &Link::planned,
                     {gb_per_s(rules.link_GBps(situation)), gb_per_s(rules.cpu_link_GBps(situation))});
}

}  // namespace ringcast
