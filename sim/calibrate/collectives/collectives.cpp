#include "sim/calibrate/collectives/collectives.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/calibrate/collectives/next_measurement.h"
#include "sim/calibrate/collectives/site_fit.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/predict/measured_system.h"
#include "sim/predict/topology_source.h"

namespace ringcast {
namespace {

constexpr double kWidestLargeBand = 0.35, kWidestSmallBand = 0.9;

using SampledSystems = std::vector<std::unique_ptr<SampledSystem>>;

// The first has the site's own network.
SampledSystems sample_systems(const CalibrationInput& input, Warnings& warnings) {
  if (input.request.topology.empty())
    fail("collective measurements need --topology: the machine that they were made on");
  SystemOptions options = input.request.system;
  options.topology = input.request.topology;
  options.model = input.base.name;
  options.set = input.request.set;
  const Machine machine = read_topology(options.topology, options.model, warnings);
  RunGatherer runs;
  if (parse_network(options.network).routing == Routing::ecmp)
    warn(warnings,
         "under ECMP a run across leaves has its own luck with the hashes, which the fit takes for the hardware's; "
         "prefer runs within one leaf");
  for (const CollectiveRun& run : input.measurements.collectives)
    runs.add(options_for_run(run, options, machine, warnings), request_for_run(run, input.request.collective, warnings),
             run);
  SampledSystems systems = runs.sampled();
  if (!input.measurements.link_rates.empty())
    systems.emplace_back(std::make_unique<SampledSystem>(options))->add_copies(input.measurements.link_rates);
  std::erase_if(systems, [](const auto& samples) { return samples->series.empty(); });
  std::stable_partition(systems.begin(), systems.end(),
                        [](const auto& samples) { return samples->node().network.driver != NetworkDriver::sockets; });
  for (const auto& samples : systems) {
    for (const std::string& warning : samples->system.warnings) warn(warnings, "{}", warning);
  }
  return systems;
}

std::vector<double> relative_errors(SampledSystem& samples, const CollectiveCosts& costs) {
  samples.fold(costs);
  std::vector<double> errors = samples.residuals(costs);
  for (double& error : errors) error = std::expm1(error);
  return errors;
}

// The errors that the bands must hold, and the series that the model may call calibrated.
struct FitRecord {
  std::vector<double> small, large;
  Json series = Json::array();
};

void report_series(SampledSystem& samples, const CollectiveCosts& fitted, FitRecord& record, Calibration& calibration) {
  const std::vector<double> before = relative_errors(samples, samples.node().costs),
                            after = relative_errors(samples, fitted);
  for (const SampledSystem::Series& series : samples.series) {
    const auto summary = [&](const std::vector<double>& errors) {
      return summarise_errors({&errors[series.first], errors.data() + series.end});
    };
    calibration.fits.push_back({.name = series.name,
                                .rows = series.end - series.first,
                                .in_sample = summary(after),
                                .method = "nothing held out",
                                .before = summary(before)});
    if (const double median = summary(after).median; median > 0.25)
      warn(calibration.warnings,
           "{} is still {:.0f}% off at the median; check the topology, or try 'ringcast diagnose'", series.name,
           median * 100);
    if (!series.coverage) continue;
    record.series.push_back(series_json(*series.coverage));
    for (std::size_t point = series.first; point < series.end; ++point) {
      if (samples.points[point].weight > 0)
        (samples.points[point].size < kLargeMessage ? record.small : record.large).push_back(std::abs(after[point]));
    }
    for (const OutlierRange& range : series.coverage->outliers) {
      warn(calibration.warnings,
           "{}: from {} to {} it takes {} {:.1f} times what any parameter explains; those sizes are left out of the "
           "fit, and get a wider band",
           series.name, to_string(range.smallest), to_string(range.largest), range.ratio < 1 ? "as little as" : "up to",
           range.ratio);
    }
  }
}

// The bands cover four fifths of the points; isolated spikes in a log would swamp a wider share. A model with very wide
// ones would call its answers calibrated, and pass any faulty run.
double band_of(const std::vector<double>& errors, double widest, const char* sizes) {
  const double band = std::ceil(quantile(errors, 0.8) * 100) / 100;
  if (band <= widest) return band;
  fail(
      "the fit failed: a fifth of the {} sizes are still over {:.0f}% off. Check that times are in microseconds, "
      "and that the topology is the measured machine's; 'ringcast diagnose' shows where they differ",
      sizes, 100 * band);
}

void report_parameters(const SiteFit& fit, const NodeModel& base, Calibration& calibration) {
  for (const auto& [parameter, fitted] : fit.fitted) {
    const bool is_at_a_bound = parameter->is_at_a_bound(fitted.value);
    if (is_at_a_bound && parameter->name.ends_with("_efficiency")) {
      warn(calibration.warnings, "{} is at its limit: the runs are {}; check the topology", parameter->name,
           fitted.value > 0.99 ? "as fast as the topology's links, or faster" : "far slower than the topology's links");
    }
    calibration.notes.push_back(
        fmt::format("{:<26} {:>7.4g} -> {:<7.4g} {:<4} +-{:.0f}%{}", parameter->name, base.values.at(parameter).value,
                    fitted.value, parameter->unit == "ratio" ? "" : parameter->unit, std::ceil(100 * fitted.doubt),
                    is_at_a_bound ? ", at the end of its range" : ""));
  }
  std::vector<std::string> left;
  left.reserve(fit.left.size());
  for (const CostParameter* parameter : fit.left) left.emplace_back(parameter->name);
  if (!left.empty())
    calibration.notes.push_back("Left alone, as these measurements do not determine them: " + join(left, ", ") + ".");
}

void advise(const SampledSystem& samples, const SiteFit& fit, const CollectiveCosts& costs, Calibration& calibration) {
  const auto next = next_measurement(samples.system.options, costs, doubts_in(samples.node().values, fit.joint_doubts));
  if (!next) return;
  calibration.notes.push_back(
      fmt::format("To narrow the bands most, measure {} on {} of {} from 4 KiB to 4 GiB: the doubt in the parameters "
                  "would fall from +-{:.1f}% to +-{:.1f}% of a time.",
                  name_of(next->collective), counted(next->nodes, "node"), counted(next->gpus, "GPU"),
                  100 * next->before, 100 * next->after));
}

// Of the host's and the network's parameters, only corrections are kept, so that the others follow the shipped facts.
void write_costs(const SiteFit& fit, const NodeModel& base, Json& section) {
  Json parameters = Json::object();
  for (const auto& [parameter, given] : base.collectives.values) {
    const std::string name(parameter->name);
    const bool is_listed = section["parameters"].contains(name);
    parameters[name] = cost_entry(
        *parameter, given,
        is_listed ? section["parameters"][name].value("source", "") : "borrowed from " + section.value("like", ""));
  }
  for (const auto& [parameter, fitted] : fit.fitted)
    parameters[parameter->name] = cost_entry(*parameter, fitted, "fitted");
  section["transport"] = base.network.name;
  section["parameters"] = parameters;
  section["joint_doubts"] = Json::array();
  for (const CostShift& shift : fit.joint_doubts) {
    Json& doubt = section["joint_doubts"].emplace_back();
    for (const auto& [parameter, amount] : shift)
      doubt[parameter->name] = std::clamp(std::round(amount * 1e4) / 1e4, -3.0, 3.0);
  }
  for (const char* outdated : {"like", "note", "inherits_fits"}) section.erase(outdated);
}

}  // namespace

std::string model_named_by_topology(const CalibrationRequest& request, const Measurements& /*measurements*/) {
  if (request.topology.empty()) return "";
  Warnings reported_later;
  const Machine machine = read_topology(request.topology, request.model, reported_later);
  return shipped_model_for(machine, gpu_in_use(machine, request.system));
}

void calibrate_collectives(const CalibrationInput& input, Json& document, Calibration& calibration) {
  // A file from ringcast-measure has kernels too, which need no topology.
  if (input.request.topology.empty() && input.measurements.collectives.empty() && !input.measurements.kernels.empty())
    return warn(calibration.warnings, "the copies are left out, as they need --topology");
  const SampledSystems systems = sample_systems(input, calibration.warnings);
  if (systems.empty()) fail("no measured link rate is of one link alone, so there is nothing to fit");
  const NodeModel& base = systems[0]->node();
  const SiteFit fit = fit_site(systems, input.request.gpu_only);
  const auto fitted_costs = [&](const NodeModel& node) {
    CostValues own = fit.fitted;
    std::erase_if(own, [&](const auto& each) {
      return each.first->home == CostHome::network && node.network.name != base.network.name;
    });
    CollectiveCosts costs = node.costs;
    apply_costs(own, costs);
    return costs;
  };
  FitRecord record;
  for (const auto& samples : systems) report_series(*samples, fitted_costs(samples->node()), record, calibration);

  Json& section = document["collectives"];
  write_costs(fit, base, section);
  if (!record.series.empty()) {
    section["calibration"] = {{"large_band", band_of(record.large, kWidestLargeBand, "large")},
                              {"small_band", band_of(record.small, kWidestSmallBand, "small")},
                              {"series", record.series}};
  }
  report_parameters(fit, base, calibration);
  advise(*systems[0], fit, fitted_costs(base), calibration);
}

}  // namespace ringcast
