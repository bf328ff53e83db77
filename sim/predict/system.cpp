#include "sim/predict/system.h"

#include "sim/core/data_folder.h"
#include "sim/core/text.h"
#include "sim/topology/fabric/edit.h"
#include "sim/topology/host/topology_xml.h"

namespace ringcast {
namespace {

constexpr const char* kHowToSupplyAModel =
    "give --model FILE, made by 'ringcast calibrate LOG --model NEAREST --topology TOPOLOGY -o FILE' or by editing a "
    "copy of a folder in models/";

Cluster read_cluster(const SystemOptions& options, Warnings& warnings) {
  if (options.topology.empty())
    fail("no topology; give an XML file or one of {}", join(shipped_names("topologies"), ", "));
  Machine machine = read_machine(options.topology, warnings);
  const auto nodes = options.nodes.empty() ? 1 : parse_integer(options.nodes, "nodes", 1, INT32_MAX);
  const auto ranks = nodes * static_cast<std::int64_t>(select_gpus(machine, options.gpus).size());
  if (ranks > kMostRanks) fail("{} ranks are past the limit of {}", ranks, kMostRanks);
  return {std::move(machine), static_cast<int>(nodes), parse_network(options.network)};
}

ModelFile find_model(const SystemOptions& options, const Machine& machine, Warnings& warnings) {
  const std::vector<int> gpus = select_gpus(machine, options.gpus);
  const std::string& arch = machine.gpus[gpus[0]].arch;
  for (const int gpu : gpus) {
    if (machine.gpus[gpu].arch == arch) continue;
    fail_at({machine.name}, "mixes {} and {} GPUs; choose those of one kind with --gpus", arch, machine.gpus[gpu].arch);
  }
  if (!options.model.empty()) {
    ModelFile model = load_model_file(options.model);
    if (model.arch() != arch) warn(warnings, "the model is of {}, and the topology's GPUs are {}", model.arch(), arch);
    return model;
  }
  if (machine.partitioned) {
    fail_at({machine.name}, "its GPUs are partitions (CPX mode), which no shipped model covers; {}",
            kHowToSupplyAModel);
  }
  if (!is_shipped("models", arch)) {
    fail_at({machine.name}, "there is no model of its GPU, {} (shipped: {}); {}", arch,
            join(shipped_names("models"), ", "), kHowToSupplyAModel);
  }
  return load_model_file(arch);
}

Library find_library(const SystemOptions& options, const CollectiveModel& model, Warnings& warnings) {
  std::vector<std::string> variables = options.env;
  if (!options.graph.empty()) variables.push_back("NCCL_GRAPH_FILE=" + options.graph);
  Library library = configure_library(options.library.empty() ? model.library : options.library, variables, warnings);
  if (!options.tuner.empty()) library.tuner = read_tuner_csv(options.tuner, warnings);
  if (library.rccl != lower(model.library).starts_with("rccl")) {
    fail("{} does not run on this GPU, whose model is for {}", library.name(), model.library);
  }
  return library;
}

}  // namespace

std::vector<int> select_gpus(const Machine& machine, const std::string& gpus) {
  std::vector<int> all = all_gpus(machine);
  if (gpus.find_first_of(",-", 1) != std::string::npos) return parse_rank_list(gpus, "a GPU in gpus", all.size());
  if (!gpus.empty()) all.resize(parse_integer(gpus, "gpus, as a count,", 1, all.size()));
  return all;
}

System::System(const SystemOptions& options)
    : options(options),
      cluster(read_cluster(options, warnings)),
      model(find_model(options, cluster.machines[0], warnings)),
      collectives(read_collective_model(model)),
      tuning(find_tuning(collectives.tuning)),
      library(find_library(options, collectives, warnings)) {
  if (!options.launch.empty()) launch = parse_launch(options.launch);
  equip(cluster.machines[0], read_gpu(model), collectives.costs.fabric_bandwidth);
  for (const std::string& what_if : options.set) apply(parse_what_if(what_if), cluster);
  for (const std::string& path : options.msccl) programs.push_back(read_msccl(path));

  const std::vector<int> gpus = select_gpus(cluster.machines[0], options.gpus);
  for (int node = 0; node < cluster.nodes(); ++node) {
    for (const int each : gpus) ranks.push_back({node, each});
  }
  if (!options.ranks.empty()) {
    std::vector<GpuId> chosen;
    for (const int rank : parse_rank_list(options.ranks, "a rank in ranks", ranks.size()))
      chosen.push_back(ranks[rank]);
    ranks = std::move(chosen);
  }
}

Communicator System::communicator(const std::vector<int>& members) const {
  std::vector<GpuId> gpus;
  gpus.reserve(members.size());
  for (const int rank : members) gpus.push_back(ranks.at(rank));
  return {cluster, library, tuning, gpus};
}

std::string System::description() const {
  const std::string& arch = cluster.machines[0].gpus[ranks[0].gpu].arch;
  if (cluster.nodes() == 1) return fmt::format("{}, {} x {}", options.topology, ranks.size(), arch);
  return fmt::format("{}, {} nodes, {} x {}, {}", options.topology, cluster.nodes(), ranks.size(), arch,
                     to_string(cluster.network));
}

}  // namespace ringcast
