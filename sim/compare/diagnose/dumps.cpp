#include "sim/compare/diagnose/dumps.h"

#include "sim/compare/diagnose/topology_difference.h"
#include "sim/core/text.h"
#include "sim/predict/topology_source.h"
#include "sim/topology/host/faults.h"

namespace ringcast {

std::string fullest_dump(const std::vector<std::string>& dumps) {
  std::optional<Machine> fullest;
  for (const std::string& dump : dumps) {
    try {
      Warnings reported_later;
      Machine machine = read_machine(dump, reported_later);
      if (!fullest || shortfalls(machine, *fullest).size() < shortfalls(*fullest, machine).size())
        fullest = std::move(machine);
    } catch (const InputError&) {
      if (!fullest && &dump == &dumps.back()) throw;
    }
  }
  if (!fullest) fail("no topology; give --topology, or a dump among the logs");
  return fullest->name;
}

Machine compare_topology(const std::string& expect, SystemOptions& options, Diagnosis& diagnosis) {
  Machine machine = read_topology(options.topology, options.model, diagnosis.warnings);
  if (expect.empty()) {
    find_faults(machine, diagnosis.dump_doubts);
    return machine;
  }
  if (!options.node_types.empty())
    fail("--expect checks one dump, so it cannot go with --node-type; check each type by itself");
  Warnings of_reference;
  Machine reference = read_topology(expect, options.model, of_reference);
  for (const std::string& warning : of_reference) warn(diagnosis.warnings, "in the reference: {}", warning);
  diagnosis.shortfalls = shortfalls(machine, reference);
  const bool comparable =
      reference.gpus[0].ids.arch == machine.gpus[0].ids.arch && reference.gpus.size() >= machine.gpus.size();
  if (diagnosis.shortfalls.empty() || !comparable) return machine;
  options.topology = expect;
  return reference;
}

void compare_host_dumps(const std::vector<std::string>& dumps, const Machine& reference, const HostNames& names,
                        Diagnosis& diagnosis) {
  std::map<std::string, std::size_t> lacking;
  for (const std::string& file : dumps) {
    const std::vector<std::string> hosts = names.in_path(file);
    try {
      Warnings said_as_shortfalls;
      HostDump dump{hosts.size() == 1 ? hosts[0] : file, file,
                    shortfalls(read_machine(file, said_as_shortfalls), reference)};
      for (const std::string& shortfall : dump.shortfalls) ++lacking[shortfall];
      diagnosis.dumps.push_back(std::move(dump));
    } catch (const InputError& error) {
      diagnosis.broken.push_back({.place = {file}, .hosts = hosts, .account = {{{file}}, error.what()}});
    }
  }
  for (const auto& [shortfall, count] : lacking) {
    if (!diagnosis.reference.empty() || count < diagnosis.dumps.size()) continue;
    for (HostDump& dump : diagnosis.dumps) std::erase(dump.shortfalls, shortfall);
    warn(diagnosis.warnings, "every dump differs from {}, which only --expect would fail: {}", reference.name,
         shortfall);
  }
  // A dump of no known host is of interest only for what it lacks.
  std::erase_if(diagnosis.dumps,
                [](const HostDump& dump) { return dump.host == dump.file && dump.shortfalls.empty(); });
}

}  // namespace ringcast
