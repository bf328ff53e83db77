// The public headers, on top of the same calls that the command line makes.
#include "include/ringcast/predict.h"
#include "include/ringcast/scenario.h"
#include "sim/core/data_folder.h"
#include "sim/core/text.h"
#include "sim/predict/collectives.h"
#include "sim/predict/kernel.h"
#include "sim/report/text/scenario_report.h"

namespace ringcast {
namespace {

template <class Action>
auto with_public_errors(const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw Error(error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error(error.what());
  }
}

Confidence confidence_of(const Trust& trust, const Warnings& warnings) {
  return {std::string(name_of(trust.basis)), trust.band, trust.reason, warnings};
}

SystemOptions options_of(const SystemSpec& spec) {
  SystemOptions options{.topology = spec.topology,
                        .nodes = spec.nodes == 1 && !spec.hosts.empty() ? "" : std::to_string(spec.nodes),
                        .node_types = spec.node_types,
                        .scale_up = spec.scale_up_by_block ? "block" : std::to_string(spec.scale_up),
                        .gpus = spec.gpus,
                        .ranks = spec.ranks,
                        .network = spec.network,
                        .transport = spec.transport,
                        .model = spec.model,
                        .launch = spec.launch,
                        .library = spec.library,
                        .set = spec.set,
                        .env_file = spec.env_file,
                        .hosts = spec.hosts,
                        .placement = spec.placement};
  for (const auto& [name, value] : spec.env) options.env.push_back(fmt::format("{}={}", name, value));
  return options;
}

CollectiveRequest request_of(const CollectiveSpec& spec) {
  CollectiveRequest request{.collective = parse_collective(spec.kind), .root = spec.root, .in_place = spec.in_place};
  if (!spec.dtype.empty()) request.type = parse_data_type(spec.dtype);
  for (const std::uint64_t size : spec.bytes) request.sizes.push_back(parse_size(std::to_string(size)));
  return request;
}

}  // namespace

std::string v1::version() { return RINGCAST_VERSION; }

void v1::use_data_folder(const std::string& folder) { preferred_data_root() = folder; }

std::vector<CollectiveEstimate> v1::estimate_collective(const SystemSpec& system, const CollectiveSpec& collective) {
  const CollectivePrediction prediction =
      with_public_errors([&] { return predict_collective(System(options_of(system)), request_of(collective)); });
  std::vector<CollectiveEstimate> estimates;
  estimates.reserve(prediction.results.size());
  for (const CollectiveResult& result : prediction.results) {
    estimates.push_back({static_cast<std::uint64_t>(result.size.value), result.ranks, result.time.us(),
                         result.algorithm_bandwidth().gb_per_s(), result.bus_bandwidth().gb_per_s(),
                         std::string(name_of(result.choice.algorithm)), std::string(name_of(result.choice.protocol)),
                         result.choice.channels, to_string(result.limit),
                         confidence_of(result.trust, prediction.warnings)});
    estimates.back().low_us = result.time.us() * result.trust.low();
    estimates.back().high_us = result.time.us() * result.trust.high();
    if (result.flip && result.flip->held_time) estimates.back().held_time_us = result.flip->held_time->us();
  }
  return estimates;
}

KernelEstimate v1::estimate_kernel(const std::string& model, const std::string& family,
                                   const std::map<std::string, std::string>& fields,
                                   const std::vector<std::string>& set) {
  const KernelPrediction prediction = with_public_errors([&] {
    const KernelFamily& known = find_kernel_family(family);
    for (const auto& field : fields) {
      if (std::count(known.fields.begin(), known.fields.end(), field.first) > 0) continue;
      fail("{} has no field '{}'{}", known.name, field.first, suggestion(field.first, known.fields));
    }
    return predict_kernels(model, set, {{make_kernel(known, fields)}});
  });
  const KernelCost& cost = prediction.results[0].cost;
  return {cost.time.us(), cost.flops / cost.time.value / 1e12, (cost.bytes / cost.time).gb_per_s(),
          std::string(name_of(cost.limit)), confidence_of(cost.trust, prediction.warnings)};
}

std::string v1::run_scenario_file(const std::string& file, const std::string& format, int jobs) {
  return with_public_errors([&] {
    const ScenarioReportOptions report{parse_format(format)};
    const ScenarioRun run = run_scenario(read_scenario(file), {.jobs = std::min(jobs, kMostJobs)});
    require_some_result(run);
    return scenario_report(run, report);
  });
}

}  // namespace ringcast
