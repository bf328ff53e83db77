#include "sim/compare/validate/validation_plan.h"

#include <set>

#include "sim/core/text.h"
#include "sim/predict/collectives.h"
#include "sim/predict/kernel.h"
#include "sim/scenario/scenario.h"
#include "sim/topology/host/shared_links.h"
#include "sim/topology/host/topology_xml.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostValidationPoints = 100'000;

// Says why a part of a scenario cannot be run on any machine.
struct Unmeasurable {
  std::string reason;
};

// The same rule as in ringcast-measure, which runs plans that it did not write.
std::string settable_variable(const std::string& setting) {
  const auto equals = std::min(setting.find('='), setting.size());
  const std::string name = upper(trim(setting.substr(0, equals)));
  const bool of_library = name.starts_with("NCCL_") || name.starts_with("RCCL_");
  const bool names_file =
      contains(name, "FILE") || contains(name, "PLUGIN") || contains(name, "PATH") || contains(name, "DIR");
  if (!of_library || names_file || equals == setting.size() ||
      setting.find_first_of(" \t\r\n\"") != std::string::npos) {
    throw Unmeasurable{fmt::format("a plan cannot set {}; export it before the run instead", name)};
  }
  return name + setting.substr(equals);
}

class ValidationPlanner {
 public:
  ValidationPlanner(const std::string& file, const SystemOptions& machine, std::string arch)
      : scenario_(read_scenario(file)), machine_(machine), arch_(std::move(arch)) {}

  ValidationPlan plan() {
    if (scenario_.point_count() > kMostValidationPoints) too_many();
    for (std::size_t i = 0; i < scenario_.point_count(); ++i) add_workload(expand_point(scenario_, i), i);
    if (const auto section = scenario_.root().find("validate")) {
      section->allow_only({"tolerance", "p2p", "host"});
      if (const auto tolerance = section->find("tolerance")) plan_.tolerance = parse_word(*tolerance, parse_share);
      if (const auto sizes = section->find("p2p")) add_peer_copies(*sizes);
      if (const auto sizes = section->find("host")) add_host_copies(*sizes);
    }
    return std::move(plan_);
  }

 private:
  [[noreturn]] void too_many() const {
    fail_at({scenario_.file}, "has more than the limit of {} points to measure", kMostValidationPoints);
  }

  // Empty without a topology.
  const Machine& machine_of(const std::string& topology) {
    Warnings reported_when_predicting;
    if (!topology.empty() && !machines_.contains(topology))
      machines_[topology] = read_machine(topology, reported_when_predicting);
    return machines_[topology];
  }
  int gpus_of(const std::string& topology) { return static_cast<int>(machine_of(topology).gpus.size()); }

  SystemOptions on_machine(SystemOptions system) {
    if (!machine_.topology.empty()) system.topology = machine_.topology;
    if (!machine_.model.empty()) system.model = machine_.model;
    if (system.model.empty()) system.model = arch_;
    if (system.model.empty() && !system.topology.empty())
      system.model = shipped_model_for(machine_of(system.topology), machine_of(system.topology).gpus.at(0).ids);
    system.set.insert(system.set.end(), machine_.set.begin(), machine_.set.end());
    return system;
  }

  // The base's what-ifs describe the machine. Those of variants and sweeps describe one that does not exist.
  bool is_what_if(const SystemOptions& system) const {
    const auto base = scenario_.root().find("system");
    const auto set = base ? base->find("set") : std::nullopt;
    return system.set != (set ? texts_in(*set) : std::vector<std::string>{});
  }

  // Runs `add`, and lists `label` as skipped if it cannot be measured.
  void attempt(const std::string& label, const SystemOptions& system, const std::function<void()>& add) {
    try {
      add();
    } catch (const Unmeasurable& cause) {
      if (seen_.insert(label).second) plan_.points.push_back({std::nullopt, system, label, cause.reason});
    }
    if (plan_.points.size() > kMostValidationPoints) too_many();
  }

  void add(const ValidationPoint& point, const SystemOptions& system) {
    if (seen_.insert(plan_row(point)).second) plan_.points.push_back({point, system});
  }

  void add_workload(const Point& point, std::size_t index) {
    const SystemOptions system = on_machine(point.system);
    attempt(fmt::format("{} workload of {}", point.workload.kind, point_name(scenario_, index)), system, [&] {
      if (is_what_if(point.system)) throw Unmeasurable{"a what-if cannot be run on a real machine"};
      if (const auto* request = std::get_if<CollectiveRequest>(&point.workload.request)) {
        return add_collective(*request, system);
      }
      const auto* shapes = std::get_if<std::vector<KernelShape>>(&point.workload.request);
      if (shapes == nullptr) throw Unmeasurable{"only kernels and collectives are measured"};
      for (const auto& shape : *shapes) {
        attempt(to_string(shape.kernel), system, [&] { add(as_measured(shape.kernel, system), system); });
      }
    });
  }

  // With nothing left to defaults, which the program does not know.
  Kernel as_measured(Kernel kernel, const SystemOptions& system) {
    static const std::set<std::string> families{"gemm", "copy", "elementwise", "reduction", "padtranspose"};
    if (!families.contains(family_of(kernel).name)) throw Unmeasurable{"ringcast-measure has no such kernel"};
    if (auto* stream = std::get_if<Streaming>(&kernel)) {
      if (stream->outputs == 0) throw Unmeasurable{"a kernel with no output cannot be checked"};
      stream->cache = stream->cache.value_or(CacheState::cold);
    }
    auto* tuned = std::get_if<Clblast>(&kernel);
    if (tuned == nullptr) return kernel;
    tuned->cache = tuned->cache.value_or(CacheState::cold);
    const auto given = [&](const char* name) { return tuned->parameters.contains(name); };
    if (given("PADTRA_PAD") && given("PADTRA_TILE") && given("PADTRA_WPT")) return kernel;
    if (system.model.empty()) throw Unmeasurable{"it needs pad, tile and wpt, or a model to take them from"};
    if (!kernels_.contains(system.model)) kernels_[system.model] = kernel_predictor(system.model, {});
    tuned->parameters = at_place({scenario_.file}, [&] { return kernels_[system.model](kernel).tuning; });
    return kernel;
  }

  void choose_gpus(const SystemOptions& system, CallPoint& call) {
    if (system.gpus.find_first_of(",-", 1) != std::string::npos) {
      call.devices = parse_rank_list(system.gpus, "a GPU in gpus", kMostGpusPerNode);
      call.gpus = static_cast<int>(call.devices.size());
    } else if (!system.gpus.empty()) {
      call.gpus = static_cast<int>(parse_integer(system.gpus, "gpus, as a count,", 1, kMostGpusPerNode));
    } else {
      call.gpus = gpus_of(system.topology);
      if (call.gpus == 0) throw Unmeasurable{"it needs a topology, or the number of GPUs"};
    }
    if (!system.nodes.empty()) call.nodes = static_cast<int>(parse_integer(system.nodes, "nodes", 1, kMostRanks));
  }

  void add_collective(const CollectiveRequest& request, const SystemOptions& system) {
    if (!(system.ranks + system.graph + system.tuner + system.env_file + system.hosts).empty() ||
        !system.msccl.empty()) {
      throw Unmeasurable{"a plan cannot hold hosts, ranks, graph, tuner, env_file or msccl"};
    }
    CallPoint call{.collective = request.collective,
                   .dtype = request.type,
                   .root = has_root(request.collective) ? request.root : 0,
                   .in_place = request.in_place,
                   .launch = system.launch.empty() ? Launch::process_per_gpu : parse_launch(system.launch)};
    at_place({scenario_.file}, [&] { choose_gpus(system, call); });
    if (call.nodes * call.gpus < 2) throw Unmeasurable{"a collective needs two GPUs"};
    if (call.root >= call.nodes * call.gpus) throw Unmeasurable{"its root is not one of its ranks"};
    for (const auto& setting : system.env) call.env.push_back(settable_variable(setting));
    for (const Bytes size : request.sizes) {
      call.size = size;
      add(call, system);
    }
  }

  // Between every two GPUs of the first node, each way.
  void add_peer_copies(const JsonView& sizes) {
    const SystemOptions system = on_machine(expand_point(scenario_, 0).system);
    const int gpus = gpus_of(system.topology);
    for (const JsonView& item : sizes.one_or_more()) {
      const Bytes size = parse_word(item, parse_size);
      attempt("p2p " + to_string(size), system, [&] {
        if (gpus < 2) throw Unmeasurable{"a peer-to-peer copy needs a topology with two GPUs"};
        for (int pair = 0; pair < gpus * gpus; ++pair) {
          if (pair / gpus != pair % gpus) add(CopyPoint{{pair / gpus, pair % gpus}, size}, system);
        }
      });
    }
  }

  // Between every GPU of the first node and every NUMA domain of its dump, each way.
  void add_host_copies(const JsonView& sizes) {
    const SystemOptions system = on_machine(expand_point(scenario_, 0).system);
    for (const JsonView& item : sizes.one_or_more()) {
      const Bytes size = parse_word(item, parse_size);
      attempt("host copies of " + to_string(size), system, [&] {
        if (system.topology.empty()) throw Unmeasurable{"they need a topology"};
        for (const Device& cpu : machine_of(system.topology).devices) {
          for (int gpu = 0; cpu.kind == DeviceKind::cpu && gpu < gpus_of(system.topology); ++gpu) {
            add(CopyPoint{{gpu, {}, numa_domain_of(cpu)}, size}, system);
            add(CopyPoint{{{}, gpu, numa_domain_of(cpu)}, size}, system);
          }
        }
      });
    }
  }

  Scenario scenario_;
  const SystemOptions& machine_;
  std::string arch_;
  ValidationPlan plan_;
  std::set<std::string> seen_;
  std::map<std::string, Machine> machines_;
  std::map<std::string, std::function<KernelCost(const Kernel&)>> kernels_;
};

}  // namespace

std::vector<ValidationPoint> ValidationPlan::runnable() const {
  std::vector<ValidationPoint> found;
  for (const auto& planned : points) {
    if (planned.point) found.push_back(*planned.point);
  }
  return found;
}

ValidationPlan plan_validation(const std::string& scenario, const SystemOptions& machine, const std::string& arch) {
  return ValidationPlanner(scenario, machine, arch).plan();
}

}  // namespace ringcast
