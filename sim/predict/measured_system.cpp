#include "sim/predict/measured_system.h"

#include <set>

#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "sim/predict/system.h"

namespace ringcast {
namespace {

// The ranks of the devices that the run names, if the topology has each of them.
std::string gpus_of_devices(const CollectiveRun& run, const Machine& machine, int count) {
  std::set<std::string> distinct;
  std::vector<std::string> listed;
  for (const int device : run.devices) {
    const auto gpu = machine.gpu_numbered(device);
    if (!gpu) break;
    listed.push_back(std::to_string(*gpu));
    distinct.insert(listed.back());
  }
  const bool is_subset = count > 1 && count < static_cast<int>(machine.gpus.size());
  return is_subset && static_cast<int>(distinct.size()) == count && distinct.size() == listed.size()
             ? join(listed, ",")
             : std::to_string(count);
}

// Nodes of several types may differ in their GPU counts, so the run's ranks cannot be dealt out evenly.
bool fills_mixed_nodes(const CollectiveRun& run, const SystemOptions& options) {
  return !options.node_types.empty() && std::ssize(System(options).ranks) == run.ranks;
}

// On a fabric from a file, a run's own hosts say where it ran. Otherwise it takes the first of those given.
void place_run(const CollectiveRun& run, int nodes, SystemOptions& options, Warnings& warnings) {
  const std::shared_ptr<const FabricFile> file = parse_network(options.network).file;
  if (file && std::ssize(run.hosts) == nodes) {
    const auto unknown =
        std::ranges::find_if(run.hosts, [&](const std::string& host) { return !file->find_host(host); });
    if (unknown == run.hosts.end()) {
      options.hosts = join(run.hosts, ",");
      options.placement.clear();
      return;
    }
    if (nodes > 1)
      warn(warnings, "{}: has no host {}, so its runs are not placed where they ran", file->path, *unknown);
  }
  if (options.hosts.empty() || !options.placement.empty()) return;
  std::vector<std::string> hosts = read_host_list(options.hosts);
  hosts.resize(std::min<std::size_t>(hosts.size(), nodes));
  options.hosts = join(hosts, ",");
}

}  // namespace

SystemOptions options_for_run(const CollectiveRun& run, SystemOptions options, const Machine& machine,
                              Warnings& warnings) {
  const int available = static_cast<int>(select_gpus(machine, options.gpus).size());
  if (!run.ranks && options.nodes.empty() && options.gpus.empty()) {
    warn(warnings, "{}: the run does not say how many ranks it had; taken as {} (see --nodes and --gpus)",
         run.place.text(), available);
  }
  if (run.ranks && options.ranks.empty() && !fills_mixed_nodes(run, options)) {
    const int nodes = run.nodes               ? *run.nodes
                      : options.nodes.empty() ? (*run.ranks + available - 1) / available
                                              : static_cast<int>(parse_integer(options.nodes, "nodes", 1, kMostRanks));
    const int each = *run.ranks / nodes;
    if (each * nodes != *run.ranks || each > available || (!options.gpus.empty() && each != available)) {
      fail_at(run.place, "{} on {} do not fit {}, with {} in use on each node", counted(*run.ranks, "rank"),
              counted(nodes, "node"), options.topology, counted(available, "GPU"));
    }
    if (!options.nodes.empty() && to_integer(options.nodes) != nodes)
      warn(warnings, "{}: the run had {}, so --nodes does not apply to it", run.place.text(), counted(nodes, "node"));
    options.nodes = std::to_string(nodes);
    place_run(run, nodes, options, warnings);
    if (options.gpus.empty()) options.gpus = gpus_of_devices(run, machine, each);
  }
  if (options.launch.empty() && run.launch) options.launch = name_of(*run.launch);
  // RCCL's older versions call themselves NCCL.
  if (const std::size_t version = run.library.find_first_of("0123456789");
      options.library.empty() && version != std::string::npos)
    options.library = machine.library + "-" + run.library.substr(version);
  options.env.insert(options.env.begin(), run.env.begin(), run.env.end());
  return options;
}

CollectiveRequest request_for_run(const CollectiveRun& run, const std::string& collective, Warnings& warnings) {
  if (!run.collective && collective.empty())
    fail_at(run.place, "the run does not say which collective it measured; give --collective");
  const bool named = run.collective && !run.collective_is_guessed;
  CollectiveRequest request{.collective = named || collective.empty() ? *run.collective : parse_collective(collective),
                            .type = run.type,
                            .root = run.root,
                            .in_place = run.in_place};
  if (!named && collective.empty()) {
    warn(warnings, "{}: taken as {}; if it is sendrecv, give --collective", run.place.text(),
         name_of(request.collective));
  }
  if (named && !collective.empty() && parse_collective(collective) != request.collective)
    warn(warnings, "{}: the run is of {}, so --collective does not apply to it", run.place.text(),
         name_of(request.collective));
  for (const CollectivePoint& point : run.points) request.sizes.push_back(point.size);
  return request;
}

}  // namespace ringcast
