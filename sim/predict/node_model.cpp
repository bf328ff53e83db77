#include "sim/predict/node_model.h"

#include "sim/collective/library/library.h"
#include "sim/core/data_folder.h"
#include "sim/core/text.h"
#include "sim/topology/host/shared_links.h"

namespace ringcast {
namespace {

constexpr const char* kSockets = "sockets";

ModelFile find_model_file(const Machine& machine, const GpuIds& gpu, const std::string& name, Warnings& warnings) {
  ModelFile model = load_model_file(name.empty() ? shipped_model_for(machine, gpu) : name);
  if (model.arch() == gpu.arch) return model;
  if (name.empty()) {
    warn(warnings,
         "{}: there is no model of its GPU, {}, so that of {} stands in, with wide bands; 'ringcast calibrate' on its "
         "logs narrows them",
         machine.name, gpu.arch, model.name);
  } else {
    warn(warnings, "the model is of {}, and the topology's GPUs are {}", model.arch(), gpu.arch);
  }
  return model;
}

int partitions_in(const Gpu& gpu, const GpuIds& ids) {
  return ids.compute_units > 0 && gpu.compute_units % ids.compute_units == 0 ? gpu.compute_units / ids.compute_units
                                                                             : gpu.dies;
}

Gpu hardware_of(const Machine& machine, const GpuIds& ids, const ModelFile& model) {
  Gpu gpu = read_gpu(model);
  gpu.pcie_p2p &= !machine.refuses_p2p;
  return machine.partitioned ? partition_of(gpu, partitions_in(gpu, ids)) : gpu;
}

// A site's model knows its own network. Otherwise the fastest port speaks for all, since the others may be for
// management.
std::string transport_of(const Machine& machine, const CollectiveModel& model) {
  const Port* fastest = machine.fastest_port();
  if (fastest == nullptr || corrects_network(model)) return model.transport;
  return transport_of_port(fastest->name, fastest->vendor, fastest->gdr).value_or(model.transport);
}

}  // namespace

bool NodeModel::is_borrowed() const { return file.arch() != gpu.arch && !collectives.is_of_a_site; }

std::string shipped_model_for(const Machine& machine, const GpuIds& gpu) {
  if (is_shipped("models", gpu.arch)) return model_name_for(gpu);
  return nearest_architecture(gpu.arch, std::ranges::any_of(machine.links, &Link::is_fabric));
}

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
  node.hardware = hardware_of(machine, node.gpu, node.file);
  node.collectives = read_collective_model(node.file);
  if (node.is_borrowed()) node.collectives.values = borrowed(node.collectives.values);
  node.host = host_model_for(machine.cpu);
  return node;
}

void find_costs(NodeModel& node, const Machine& machine, const std::string& transport, const Variables& variables,
                Warnings& warnings) {
  node.network = load_network_model(transport.empty() ? transport_of(machine, node.collectives) : transport);
  if (variables.sockets || (!variables.verbs && node.network.driver == NetworkDriver::verbs))
    node.network = load_network_model(kSockets);
  node.values = node.collectives.values;
  std::vector<CostShift> joint = node.collectives.joint_doubts;
  if (node.network.name == kSockets && node.collectives.transport != kSockets) {
    // What a site measured of its RDMA network says nothing of TCP.
    const auto is_of_network = [](const auto& each) { return each.first->home == CostHome::network; };
    std::erase_if(node.values, is_of_network);
    for (CostShift& shift : joint) std::erase_if(shift, is_of_network);
  } else if (!transport.empty() && corrects_network(node.collectives)) {
    warn(warnings, "{} holds figures of its own site's network, which replace those of the transport {}",
         node.file.name, node.network.name);
  }
  for (const CostValues* shared : {&node.host.values, &node.network.values})
    node.values.insert(shared->begin(), shared->end());
  apply_costs(node.values, node.costs);
  node.doubts = doubts_in(node.values, std::move(joint));
}

void require_library(const Machine& machine, const NodeModel& model, const LibraryVersion& library) {
  if (!lower(model.collectives.library).starts_with(library.library)) {
    fail_at({machine.name}, "{} does not run on this GPU, whose model is for {}; all nodes must run one library",
            library.name(), model.collectives.library);
  }
}

void equip(Machine& machine, const NodeModel& model, const LibraryVersion& library) {
  require_library(machine, model, library);
  set_gpu_hardware(machine, model.hardware);
  const LibraryRules& rules = load_rules(library, model.collectives.tuning);
  assume_rates(machine, rules);
  // A version 1 model has no figures of the host, whose links then run as the library assumes.
  const CollectiveCosts& costs = model.costs;
  set_unlisted_rates(machine, &Link::raw,
                     {costs.fabric_bandwidth, gb_per_s(rules.cpu_link_GBps({.cpu = machine.cpu}))});
  set_package_rates(machine);
  if (costs.socket_bandwidth.value > 0 && costs.host_memory_bandwidth.value > 0)
    set_host_rates(machine, {model.host.sockets, costs.socket_bandwidth, costs.host_memory_bandwidth});
}

TopologyFacts plan_dump(Machine& machine, const std::vector<int>& gpus, const std::string& model,
                        const std::vector<std::string>& variables, Warnings& warnings) {
  const GpuIds& ids = machine.gpus[gpus[0]].ids;
  const ModelFile file = find_model_file(machine, ids, model, warnings);
  const Gpu gpu = hardware_of(machine, ids, file);
  const LibraryVersion version = newest_version(machine.library);
  const std::string family = family_of_architecture(version, ids.arch);
  Library library(version, family, read_variables(variables, load_rules(version, family), warnings));
  library.check_port_filter({&machine, 1}, warnings);
  assume_rates(machine, library.rules);
  for (Link& link : machine.links) {
    if (link.raw == Bandwidth{}) link.raw = link.planned;
  }
  const int ranks = static_cast<int>(gpus.size());
  return {
      file.name, (file.arch() == ids.arch ? "" : "taken for ") + gpu.product, host_model_for(machine.cpu).name,
      library.transport_rules({.ranks = ranks, .local_ranks = ranks, .pcie_p2p = gpu.pcie_p2p, .cpu = machine.cpu})};
}

}  // namespace ringcast
