#include "sim/predict/system.h"

#include "sim/core/data_folder.h"
#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "sim/predict/topology_source.h"
#include "sim/topology/fabric/adapters.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostNodeTypes = 64;
constexpr Bandwidth kFastestManagementPort = gb_per_s(10.0 / 8);

std::vector<NodeTypeOption> node_type_options(const SystemOptions& options) {
  if (options.topology.empty())
    fail("no topology; give an XML file or one of {}", join(shipped_names("topologies"), ", "));
  if (options.node_types.size() >= kMostNodeTypes)
    fail("there are more than the limit of {} node types", kMostNodeTypes);
  std::vector<NodeTypeOption> types{{"", options.topology, options.model}};
  for (const std::string& text : options.node_types) types.push_back(parse_node_type(text));
  return types;
}

// Without `nodes` or a list of hosts, there are as many as the dump lists, or as the node types name.
int node_count(const SystemOptions& options, const std::vector<NodeTypeOption>& types, std::size_t listed, int gpus,
               int dumped_hosts) {
  if (options.nodes.empty() && listed > 0) return static_cast<int>(listed);
  auto count = options.nodes.empty() ? dumped_hosts : parse_integer(options.nodes, "nodes", 1, INT32_MAX);
  if (count > kMostRanks) fail("{} ranks are past the limit of {}", count * gpus, kMostRanks);
  for (std::size_t type = 1; type < types.size() && options.nodes.empty(); ++type) {
    if (!is_list_of_places(types[type].nodes)) continue;
    count = std::max<std::int64_t>(
        count, std::ranges::max(parse_rank_list(types[type].nodes, "a node of a node type", kMostRanks)) + 1);
  }
  return static_cast<int>(count);
}

std::vector<int> type_of_each_host(const std::vector<NodeTypeOption>& types, const Network& network,
                                   const Allocation& allocation) {
  std::vector<int> type_of(allocation.hosts.size());
  for (int type = 1; type < std::ssize(types); ++type) {
    const auto places = at_place({"the node type " + types[type].text()}, [&] {
      return places_named(types[type].nodes, allocation.hosts, network, allocation.fabric_hosts);
    });
    for (const int place : places) {
      if (std::exchange(type_of[place], type) != 0) fail("{} is given two node types", allocation.hosts[place].name);
    }
  }
  return type_of;
}

ScaleUp parse_scale_up(const std::string& text) {
  if (lower(text) == "block" || lower(text) == "blocks") return {.by_block = true};
  return {text.empty() ? 1
                       : static_cast<int>(parse_integer(text, "scale-up, unless it is 'block', as a count of nodes,", 1,
                                                        kMostGpusPerDomain))};
}

void warn_of_uneven_domains(const Blueprint& blueprint, Warnings& warnings) {
  std::vector<int> sizes(blueprint.domains());
  for (const int domain : blueprint.domain_of) ++sizes[domain];
  const auto smallest = std::ranges::min_element(sizes);
  if (*smallest == blueprint.scale_up) return;
  warn(warnings, "{} scale-up domain has only {}, so its NICs carry more than the others'",
       smallest + 1 == sizes.end() ? "the last" : "one", counted(*smallest, "node"));
}

void warn_of_file(const Blueprint& blueprint, bool has_scale_up, Warnings& warnings) {
  const FabricFile& file = *blueprint.network.file;
  warnings.insert(warnings.end(), file.warnings.begin(), file.warnings.end());
  if (const std::string assumed = assumptions_of(blueprint.network); !assumed.empty())
    warn(warnings, "{}: does not tell these settings, so they are assumed: {}", file.path, assumed);
  if (file.has_cables() && blueprint.network.routing == Routing::ecmp)
    warn(warnings, "InfiniBand's static routes go by destination, so more queue pairs gain less there than under ECMP");
  if (file.kind == FabricFile::Kind::slurm_blocks && !has_scale_up)
    warn(warnings, "{}: each block is taken as a leaf switch; if they are NVLink racks, give the scale-up 'block'",
         file.path);
}

void check_domain(const Machine& machine, int scale_up) {
  if (scale_up == 1) return;
  if (!machine.find_device(DeviceKind::nvswitch)) {
    fail_at({machine.name}, "its GPUs have no xGMI link or NVLink, so no scale-up domain can join its nodes");
  }
  if (const auto gpus = scale_up * std::ssize(machine.gpus); gpus > kMostGpusPerDomain) {
    fail("a scale-up domain of {} GPUs is past the limit of {}", gpus, kMostGpusPerDomain);
  }
}

// A dump that was made on one node, or in a container, may list no port but the one for management.
void warn_of_slow_network(const Machine& machine, Warnings& warnings) {
  const Port* port = machine.fastest_port();
  if (port == nullptr) return;
  const Bandwidth fastest = machine.links[port->link].raw;
  if (fastest > kFastestManagementPort) return;
  warn(warnings,
       "{}: its fastest port has {:g} Gb/s, and joins the nodes; if the job has a faster network, the dump lacks it",
       machine.name, fastest.gb_per_s() * 8);
}

std::vector<std::string> variables_of(const SystemOptions& options, Warnings& warnings) {
  std::vector<std::string> variables;
  if (!options.env_file.empty()) variables = read_conf_file(options.env_file, warnings);
  variables.insert(variables.end(), options.env.begin(), options.env.end());
  if (!options.graph.empty()) variables.push_back("NCCL_GRAPH_FILE=" + options.graph);
  return variables;
}

// Node by node, or in the order of `options.ranks`.
Placement place_ranks(const Blueprint& blueprint, const SystemOptions& options) {
  std::vector<std::vector<int>> gpus;
  gpus.reserve(blueprint.machines.size());
  for (const Machine& machine : blueprint.machines) gpus.push_back(select_gpus(machine, options.gpus));
  Placement all;
  for (const int node : blueprint.rank_order) {
    for (const int gpu : gpus[blueprint.machine_of[node]]) all.push_back({node, gpu});
  }
  if (all.size() > kMostRanks) fail("{} ranks are past the limit of {}", all.size(), kMostRanks);
  if (options.ranks.empty()) return all;
  Placement chosen;
  for (const int rank : parse_rank_list(options.ranks, "a rank in ranks", all.size())) chosen.push_back(all[rank]);
  return chosen;
}

}  // namespace

struct System::Parts {
  explicit Parts(const SystemOptions& options) {
    const std::vector<NodeTypeOption> types = node_type_options(options);
    ScaleUp scale_up = parse_scale_up(options.scale_up);
    std::vector<Machine> machines;
    for (const NodeTypeOption& type : types) {
      Machine& machine = machines.emplace_back(
          read_topology(type.topology, type.model.empty() ? options.model : type.model, warnings,
                        scale_up.nodes > 1 || scale_up.by_block ? Wiring::switched : Wiring::as_dumped));
      if (machines.size() == 1 && options.scale_up.empty()) scale_up.nodes = machine.dumped_hosts;
      check_domain(machine, scale_up.nodes);
      // The model given for the first type serves the others that have its GPU.
      const bool borrows = type.model.empty() && !models.empty() &&
                           model_name_for(gpu_in_use(machine, options)) == model_name_for(models[0].gpu);
      models.push_back(find_node_model(machine, borrows ? options.model : type.model, options, warnings));
      if (machines.size() == 1) read_library(options, machine);
      find_costs(models.back(), machine, options.transport, variables, warnings);
      equip(machine, models.back(), library);
      if (models.back().collectives.tuning == models[0].collectives.tuning) continue;
      warn(warnings,
           "the library plans for {} and {} by different rules; where both take part, the older one's are used",
           models[0].file.name, models.back().file.name);
    }
    place_nodes(options, types, std::move(machines), variables.multi_node_nvlink ? scale_up : ScaleUp{});
    ranks = place_ranks(blueprint, options);
    if (!options.set.empty()) apply_what_ifs(options.set);
    for (std::size_t type = 0; type < types.size() && blueprint.domains() > 1; ++type)
      warn_of_slow_network(blueprint.machines[type], warnings);
  }

  void place_nodes(const SystemOptions& options, const std::vector<NodeTypeOption>& types,
                   std::vector<Machine> machines, ScaleUp scale_up) {
    const Network network = parse_network(options.network);
    const std::vector<std::string> listed =
        options.hosts.empty() ? std::vector<std::string>{} : read_host_list(options.hosts);
    const int gpus = static_cast<int>(select_gpus(machines[0], options.gpus).size());
    const Allocation allocation = allocate(
        network, listed, node_count(options, types, listed.size(), gpus, machines[0].dumped_hosts), options.placement);
    blueprint = make_blueprint(std::move(machines), type_of_each_host(types, network, allocation), network, allocation,
                               scale_up);
    for (const Machine& machine : blueprint.machines) check_domain(machine, blueprint.scale_up);
    warn_of_uneven_domains(blueprint, warnings);
    if (network.file && blueprint.nodes() > 1) warn_of_file(blueprint, !options.scale_up.empty(), warnings);
    Warnings of_adapters;
    has_dead_links = plug_in_adapters(blueprint, blueprint.domains() > 1 ? warnings : of_adapters);
  }

  void read_library(const SystemOptions& options, const Machine& machine) {
    const CollectiveModel& model = models[0].collectives;
    library = parse_library_version(options.library.empty() ? model.library : options.library, warnings);
    require_library(machine, models[0], library);
    variables = read_variables(variables_of(options, warnings), load_rules(library, model.tuning), warnings);
  }

  void apply_what_ifs(const std::vector<std::string>& set) {
    for (const std::string& text : set) {
      const WhatIf what_if = parse_what_if(text);
      apply_at(what_if, [&] {
        if (!what_if.nodes.empty() && nodes_named(what_if.nodes, blueprint).empty())
          warn(warnings, "{} changes nothing for a job that does not run there", text);
      });
    }
    const Blueprint before = blueprint;
    for (std::size_t i = 0; i + 1 < set.size(); ++i) apply(parse_what_if(set[i]), blueprint);
    const Blueprint before_last = blueprint;
    apply(parse_what_if(set.back()), blueprint);
    const HardwareChange all = compare_hardware(before, blueprint);
    what_ifs =
        all.loses && all.gains ? WhatIfs{set.size() - 1, compare_hardware(before_last, blueprint)} : WhatIfs{0, all};
    has_dead_links |= all.cuts_links;
  }

  Warnings warnings;
  std::vector<NodeModel> models;
  LibraryVersion library;
  Variables variables;
  Blueprint blueprint;
  Placement ranks;
  WhatIfs what_ifs;
  bool has_dead_links = false;
};

System::System(const SystemOptions& options) : System(options, Parts(options)) {}

System::System(SystemOptions given, Parts parts)
    : options(std::move(given)),
      warnings(std::move(parts.warnings)),
      node_types(std::move(parts.models)),
      what_ifs(parts.what_ifs),
      cluster(std::move(parts.blueprint)),
      router(cluster),
      ranks(std::move(parts.ranks)),
      model(oldest_among(ranks).file),
      library(parts.library, oldest_among(ranks).collectives.tuning, std::move(parts.variables)) {
  library.over_sockets = std::ranges::any_of(
      node_types, [](const NodeModel& type) { return type.network.driver == NetworkDriver::sockets; });
  for (const NodeModel& type : node_types) costs.push_back(type.costs);
  library.check_port_filter(cluster.blueprint().machines, warnings);
  if (!options.tuner.empty()) library.variables.tuner = read_tuner_csv(options.tuner, warnings);
  if (!options.launch.empty()) launch = parse_launch(options.launch);
  for (const std::string& path : options.msccl) programs.push_back(read_msccl(path));
  if (parts.has_dead_links) repaired_.emplace(repaired(cluster.blueprint()));
}

System::Planning::Planning(const System& system, const NodeModel& oldest)
    : library(system.library, oldest.collectives), planner(system.cluster, library) {
  if (system.repaired_) repaired_planner.emplace(*system.repaired_, library);
}

// The libraries use only what every GPU of a communicator can do. The slowest memory marks the oldest.
const NodeModel& System::oldest_among(const Placement& placement) const {
  const auto model_of = [&](GpuId id) -> const NodeModel& { return node_types[cluster.machine(id.node).type]; };
  return model_of(
      *std::ranges::min_element(placement, {}, [&](GpuId id) { return model_of(id).hardware.hbm_bandwidth.value; }));
}

// Our search is not the library's own, and on a damaged machine it may find more rings, each slower. That must not earn
// the job more channels than it had.
Communicator System::communicator_on(const Placement& placement) const {
  const NodeModel& oldest = oldest_among(placement);
  Planning& planning = planning_.try_emplace(&oldest, *this, oldest).first->second;
  if (!planning.repaired_planner) return planning.planner.communicator(placement);
  return planning.planner.communicator(placement, planning.repaired_planner->communicator(placement).channels);
}

Communicator System::communicator(const std::vector<int>& members) const {
  Placement placement;
  placement.reserve(members.size());
  for (const int rank : members) placement.push_back(ranks.at(rank));
  return communicator_on(placement);
}

std::vector<int> System::first_alike_ranks() const {
  std::vector<int> firsts, alike;
  for (int rank = 0; rank < std::ssize(ranks); ++rank) {
    const auto same = std::ranges::find_if(firsts, [&](int first) {
      return type_of(first) == type_of(rank) && (&gpu(first) == &gpu(rank) || gpu(first) == gpu(rank));
    });
    alike.push_back(same == firsts.end() ? firsts.emplace_back(rank) : *same);
  }
  return alike;
}

std::string System::description() const {
  std::vector<int> counts(node_types.size());
  for (int rank = 0; rank < std::ssize(ranks); ++rank) ++counts[type_of(rank)];
  std::vector<std::string> topologies, gpus;
  std::map<std::string, int> of_arch;
  for (std::size_t type = 0; type < counts.size(); ++type) {
    if (counts[type] == 0) continue;
    topologies.push_back(cluster.blueprint().machines[type].name);
    // A topology's name says which product it has, unless the model was changed.
    const GpuIds& gpu = node_types[type].gpu;
    const bool is_changed = type == 0 && !options.model.empty() && lower(options.model) != gpu.arch;
    of_arch[is_changed ? fmt::format("{} ({})", gpu.arch, std::filesystem::path(options.model).filename().string())
                       : gpu.arch] += counts[type];
  }
  gpus.reserve(of_arch.size());
  for (const auto& [arch, count] : of_arch) gpus.push_back(fmt::format("{} x {}", count, arch));
  if (cluster.nodes() == 1) return fmt::format("{}, {}", topologies[0], gpus[0]);
  const int scale_up = cluster.blueprint().scale_up;
  return fmt::format("{}, {} nodes{}, {}, {}", join(topologies, " and "), cluster.nodes(),
                     scale_up > 1 ? fmt::format(" in scale-up domains of {}", scale_up) : "", join(gpus, " and "),
                     to_string(cluster.blueprint().network));
}

}  // namespace ringcast
