// base.h, predict.h and scenario.h, on top of the same calls that the command line makes.
#include "include/ringcast/predict.h"
#include "include/ringcast/scenario.h"
#include "sim/api/specs.h"
#include "sim/core/data_folder.h"
#include "sim/core/text.h"
#include "sim/predict/collectives.h"
#include "sim/predict/kernel.h"
#include "sim/report/text/scenario_report.h"

namespace ringcast {
namespace {

Confidence confidence_of(const Trust& trust, const Warnings& warnings) {
  return {std::string(name_of(trust.basis)), trust.band, trust.reason, warnings};
}

CollectiveRequest request_of(const CollectiveSpec& spec) {
  CollectiveRequest request{.collective = parse_collective(spec.kind), .root = spec.root, .in_place = spec.in_place};
  if (!spec.dtype.empty()) request.type = parse_data_type(spec.dtype);
  request.sizes = sizes_of(spec.bytes);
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
  return {cost.time.us(),
          cost.flops / cost.time.value / 1e12,
          (cost.bytes / cost.time).gb_per_s(),
          std::string(name_of(cost.limit)),
          confidence_of(cost.trust, prediction.warnings),
          cost.time.us() * cost.trust.low(),
          cost.time.us() * cost.trust.high()};
}

std::string v1::run_scenario_file(const std::string& file, const std::string& format, int jobs) {
  return with_public_errors([&] {
    const ScenarioReportOptions report{parse_format(format)};
    return scenario_report(run_in_memory(read_scenario(file), jobs), report);
  });
}

ScenarioRecords v1::run_scenario_text(const std::string& json, const std::string& folder, int jobs) {
  return with_public_errors([&] {
    const ScenarioRun run = run_in_memory(parse_scenario(json, std::filesystem::path(folder) / "scenario"), jobs);
    ScenarioRecords records{.failures = run_failures(run), .warnings = run_warnings(run)};
    for (const ResultRow& row : result_rows(run)) {
      ScenarioRecord& record = records.results.emplace_back();
      for (const Field& field : row.fields) record[field.name] = field.value;
    }
    return records;
  });
}

}  // namespace ringcast
