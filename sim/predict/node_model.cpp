#include "sim/predict/node_model.h"

#include "sim/collective/library/library.h"
#include "sim/core/data_folder.h"
#include "sim/core/text.h"
#include "sim/device/host_model.h"
#include "sim/device/network_model.h"

namespace ringcast {
namespace {

constexpr const char* kHowToSupplyAModel =
    "give --model FILE, made by 'ringcast calibrate LOG --model NEAREST --topology TOPOLOGY -o FILE' or by editing a "
    "copy of a folder in models/";

ModelFile find_model_file(const Machine& machine, const GpuIds& gpu, const std::string& name, Warnings& warnings) {
  if (!name.empty()) {
    ModelFile model = load_model_file(name);
    if (model.arch() != gpu.arch)
      warn(warnings, "the model is of {}, and the topology's GPUs are {}", model.arch(), gpu.arch);
    return model;
  }
  if (machine.partitioned) {
    fail_at({machine.name}, "its GPUs are partitions (CPX mode), which no shipped model covers; {}",
            kHowToSupplyAModel);
  }
  if (!is_shipped("models", gpu.arch)) {
    fail_at({machine.name}, "there is no model of its GPU, {} (shipped: {}); {}", gpu.arch,
            join(shipped_names("models"), ", "), kHowToSupplyAModel);
  }
  return load_model_file(model_name_for(gpu));
}

// The fastest port speaks for all, since the others may be for management.
std::string transport_of(const Machine& machine, const CollectiveModel& model) {
  const Port* fastest = machine.fastest_port();
  if (fastest == nullptr) return model.transport;
  return transport_of_port(fastest->name, fastest->vendor).value_or(model.transport);
}

}  // namespace

GpuIds gpu_in_use(const Machine& machine, const SystemOptions& options) {
  const std::vector<int> gpus = select_gpus(machine, options.gpus);
  const GpuIds& first = machine.gpus[gpus[0]].ids;
  for (const int gpu : gpus) {
    const std::string& arch = machine.gpus[gpu].ids.arch;
    if (arch != first.arch)
      fail_at({machine.name}, "mixes {} and {} GPUs; choose those of one kind with --gpus", first.arch, arch);
  }
  return first;
}

NodeModel find_node_model(const Machine& machine, const std::string& model, const SystemOptions& options,
                          Warnings& warnings) {
  NodeModel node{gpu_in_use(machine, options)};
  node.file = find_model_file(machine, node.gpu, model, warnings);
  node.hardware = read_gpu(node.file);
  node.collectives = read_collective_model(node.file);
  const HostModel host = host_model_for(machine.cpu);
  const NetworkModel network =
      load_network_model(options.transport.empty() ? transport_of(machine, node.collectives) : options.transport);
  node.host = host.name;
  node.transport = network.name;
  const CostValues& own = node.collectives.values;
  for (const CostValues* values : {&host.values, &network.values, &own}) apply(*values, node.costs);
  if (!options.transport.empty() && corrects_network(node.collectives)) {
    warn(warnings, "{} holds figures of its own site's network, which replace those of the transport {}",
         node.file.name, network.name);
  }
  return node;
}

void equip(Machine& machine, const NodeModel& model, const LibraryVersion& library) {
  if (!lower(model.collectives.library).starts_with(library.library)) {
    fail_at({machine.name}, "{} does not run on this GPU, whose model is for {}; all nodes must run one library",
            library.name(), model.collectives.library);
  }
  set_gpu_hardware(machine, model.hardware);
  set_unlisted_rates(machine, &Link::raw, {model.costs.fabric_bandwidth, model.costs.socket_bandwidth});
  assume_rates(machine, load_rules(library, model.collectives.tuning));
}

TransportRules plan_without_model(Machine& machine, const std::vector<int>& gpus,
                                  const std::vector<std::string>& variables, Warnings& warnings) {
  const LibraryVersion version = newest_version(machine.library);
  Library library(version, family_of_architecture(version, machine.gpus[gpus[0]].ids.arch), variables, warnings);
  library.check_port_filter({&machine, 1}, warnings);
  assume_rates(machine, library.rules);
  for (Link& link : machine.links) {
    if (link.raw == Bandwidth{}) link.raw = link.planned;
  }
  const int ranks = static_cast<int>(gpus.size());
  return library.transport_rules({.ranks = ranks, .local_ranks = ranks, .cpu = machine.cpu});
}

}  // namespace ringcast
