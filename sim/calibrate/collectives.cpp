// A robust fit of the physical parameters in log time, each held near its present value by a prior. A parameter that no
// measurement responds to is left exactly as it was.
#include "sim/calibrate/collectives.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/calibrate/collective_samples.h"
#include "sim/calibrate/least_squares.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/topology/host/topology_xml.h"

namespace ringcast {
namespace {

constexpr double kCostPriorSpread = 0.5;  // in log units
constexpr double kCostNoise = 0.03;
// A parameter is determined if changing it by a fifth moves the residuals by this much, in root sum of squares.
constexpr double kNudge = 1.2;
constexpr double kLeastResponse = 0.04;
// Small sizes differ far more from machine to machine, so they count for less.
constexpr double kSmallSizeWeight = 0.35;
constexpr double kPointsPerSeries = 10;
constexpr double kWidestLargeBand = 0.35, kWidestSmallBand = 0.9;
constexpr double kClearlyBetter = 0.9;  // one explanation replaces another if it leaves this share of the loss

// Every series weighs the same, however many sizes it has.
std::vector<double> point_weights(const CollectiveSamples& samples) {
  std::vector<double> weights;
  for (const auto& series : samples.series()) {
    const auto large =
        std::count_if(series.sizes.begin(), series.sizes.end(), [](Bytes size) { return size >= kLargeMessage; });
    for (const Bytes size : series.sizes) {
      const bool is_large = size >= kLargeMessage;
      const double alike = std::max<double>(is_large ? large : series.sizes.size() - large, kPointsPerSeries / 2);
      weights.push_back((is_large ? 1 : kSmallSizeWeight) * kPointsPerSeries / alike);
    }
  }
  return weights;
}

bool is_determined(const CostParameter& parameter, const CollectiveCosts& costs, const CollectiveSamples& samples,
                   const std::vector<double>& residuals) {
  for (const double factor : {1 / kNudge, kNudge}) {
    CollectiveCosts nudged = costs;
    parameter.set(nudged, std::clamp(parameter.get(costs) * factor, parameter.least, parameter.most));
    const std::vector<double> moved = samples.residuals(nudged);
    double squares = 0;
    for (std::size_t i = 0; i < moved.size(); ++i) squares += std::pow(moved[i] - residuals[i], 2);
    if (std::sqrt(squares) >= kLeastResponse) return true;
  }
  return false;
}

using CostParameters = std::vector<const CostParameter*>;

CollectiveCosts fit_costs(const CollectiveCosts& base, const CostParameters& free, const CollectiveSamples& samples,
                          const CollectiveCosts& start, double noise) {
  std::vector<FitParameter> parameters;
  FitOptions options{.noise = noise, .iterations = 15, .weights = point_weights(samples)};
  for (const CostParameter* parameter : free) {
    parameters.push_back({parameter->get(base), parameter->least, parameter->most, kCostPriorSpread});
    options.start.push_back(parameter->get(start));
  }
  const auto with = [&](const std::vector<double>& values) {
    CollectiveCosts costs = base;
    for (std::size_t i = 0; i < free.size(); ++i)
      free[i]->set(costs, std::clamp(values[i], free[i]->least, free[i]->most));
    return costs;
  };
  return free.empty() ? base
                      : with(fit_least_squares(
                            parameters, [&](const auto& values) { return samples.residuals(with(values)); }, options));
}

double loss(const CollectiveCosts& costs, const CollectiveSamples& samples) {
  const std::vector<double> weights = point_weights(samples), residuals = samples.residuals(costs);
  double sum = 0;
  for (std::size_t i = 0; i < residuals.size(); ++i) sum += weights[i] * std::abs(residuals[i]);
  return sum;
}

// A rate that limits nothing gives the fit no slope to follow, so each is first tried at a few lower values. Where
// two would explain the data alike, the earlier in the table takes it: a slow network before a slow PCIe slot.
CollectiveCosts best_start(CollectiveCosts costs, const CollectiveSamples& samples) {
  double best = loss(costs, samples);
  for (const CostParameter& parameter : cost_parameters()) {
    const double present = parameter.get(costs);
    for (const double factor : {0.85, 0.7, 0.5, 0.25}) {
      if (!parameter.name.ends_with("_efficiency")) break;
      CollectiveCosts tried = costs;
      parameter.set(tried, std::max(present * factor, parameter.least));
      if (const double value = loss(tried, samples); value < best * kClearlyBetter)
        std::tie(best, costs) = std::pair(value, tried);
    }
  }
  return costs;
}

struct CostFit {
  CollectiveCosts costs;
  CostParameters fitted;
  std::vector<std::string> left;
};

// Slow channels and slow links give the same plateau, but different explanations and what-ifs. The links keep the blame
// unless lowering the channels' rate fits clearly better.
void prefer_links(const CollectiveCosts& base, const CollectiveSamples& samples, CostFit& fit) {
  if (fit.costs.channel_rate.simple >= base.channel_rate.simple) return;
  CostFit held = fit;
  std::erase_if(held.fitted, [](const CostParameter* parameter) { return parameter->name == "channel_rate.simple"; });
  held.left.emplace_back("channel_rate.simple");
  held.costs = fit_costs(base, held.fitted, samples, fit.costs, kCostNoise);
  if (loss(fit.costs, samples) > loss(held.costs, samples) * kClearlyBetter) fit = std::move(held);
}

CostFit fit_determined(const CollectiveCosts& base, const CollectiveSamples& samples) {
  CostFit fit{best_start(base, samples)};
  // Which parameters matter changes as the others move, so they are chosen twice.
  for (const double noise : {3 * kCostNoise, kCostNoise}) {
    const std::vector<double> residuals = samples.residuals(fit.costs);
    fit.fitted.clear();
    fit.left.clear();
    for (const CostParameter& parameter : cost_parameters()) {
      if (parameter.least == parameter.most) continue;
      if (is_determined(parameter, fit.costs, samples, residuals)) {
        fit.fitted.push_back(&parameter);
      } else {
        fit.left.emplace_back(parameter.name);
      }
    }
    fit.costs = fit_costs(base, fit.fitted, samples, fit.costs, noise);
  }
  prefer_links(base, samples, fit);
  for (const CostParameter* parameter : fit.fitted) {
    parameter->set(fit.costs, *to_number(fmt::format("{:.4g}", parameter->get(fit.costs))));
  }
  return fit;
}

std::vector<double> relative_errors(const std::vector<double>& residuals, const CollectiveSamples::Series& series) {
  std::vector<double> errors;
  errors.reserve(series.measured.size());
  for (std::size_t i = 0; i < series.measured.size(); ++i) errors.push_back(std::expm1(residuals[series.first + i]));
  return errors;
}

// The bands cover four fifths of the points; isolated spikes in a log would swamp a wider share.
Json calibration_record(const CollectiveSamples& samples, const std::vector<double>& residuals,
                        const CollectiveModel& base) {
  std::vector<double> small, large;
  Json listed = Json::array();
  for (const auto& series : samples.series()) {
    if (!series.coverage) continue;
    const std::vector<double> errors = relative_errors(residuals, series);
    for (std::size_t i = 0; i < errors.size(); ++i)
      (series.sizes[i] < kLargeMessage ? small : large).push_back(std::abs(errors[i]));
    const CalibratedSeries& covered = *series.coverage;
    listed.push_back({{"collective", name_of(covered.collective)},
                      {"nodes", covered.nodes},
                      {"gpus", covered.gpus},
                      {"medium", covered.medium},
                      {"smallest_bytes", std::llround(covered.smallest.value)},
                      {"largest_bytes", std::llround(covered.largest.value)}});
  }
  const auto band = [](const std::vector<double>& errors, double inherited) {
    return errors.empty() ? inherited : std::ceil(quantile(errors, 0.8) * 100) / 100;
  };
  return {
      {"small_band", band(small, base.small_band)}, {"large_band", band(large, base.large_band)}, {"series", listed}};
}

// Such a model would call its answers calibrated, and pass any faulty run.
void refuse_failed_fit(const Json& record) {
  for (const auto& [key, widest, sizes] :
       {std::tuple("large_band", kWidestLargeBand, "large"), {"small_band", kWidestSmallBand, "small"}}) {
    if (const double band = record[key]; band > widest) {
      fail(
          "the fit failed: a fifth of the {} sizes are still over {:.0f}% off. Check that times are in microseconds, "
          "and that the topology is the measured machine's; 'ringcast diagnose' shows where they differ",
          sizes, 100 * band);
    }
  }
}

void write_costs(const CostFit& fit, const std::string& source, Json& section) {
  Json parameters = Json::object();
  for (const CostParameter& parameter : cost_parameters()) {
    const std::string name(parameter.name);
    const bool fitted = std::count(fit.fitted.begin(), fit.fitted.end(), &parameter) > 0;
    parameters[name] = !fitted && section["parameters"].contains(name)
                           ? section["parameters"][name]
                           : Json{{"value", *to_number(fmt::format("{:.6g}", parameter.get(fit.costs)))},
                                  {"unit", parameter.unit},
                                  {"source", fitted ? source : "borrowed from " + section.value("like", "")}};
  }
  section["parameters"] = parameters;
  section.erase("like");
  section.erase("note");
}

}  // namespace

std::string model_named_by_topology(const CalibrationRequest& request, const Measurements& /*measurements*/) {
  if (request.topology.empty()) return "";
  Warnings reported_later;
  return read_machine(request.topology, reported_later).gpus[0].arch;
}

void calibrate_collectives(const CalibrationInput& input, Json& document, Calibration& calibration) {
  const CollectiveModel base = read_collective_model(input.base);
  const CollectiveSamples samples(input, calibration.warnings);
  if (samples.series().empty()) fail("no measured link rate is of one link alone, so there is nothing to fit");
  const CostFit fit = fit_determined(base.costs, samples);
  const std::vector<double> before = samples.residuals(base.costs), after = samples.residuals(fit.costs);
  for (const auto& series : samples.series()) {
    const FitErrors errors = summarise_errors(relative_errors(after, series));
    calibration.fits.push_back({.name = series.name,
                                .rows = series.measured.size(),
                                .in_sample = errors,
                                .method = "nothing held out",
                                .before = summarise_errors(relative_errors(before, series))});
    if (errors.median > 0.25) {
      warn(calibration.warnings,
           "{} is still {:.0f}% off at the median; check the topology, or try 'ringcast diagnose'", series.name,
           errors.median * 100);
    }
  }
  for (const CostParameter* parameter : fit.fitted) {
    if (parameter->name.ends_with("_efficiency") && parameter->get(fit.costs) >= 0.999 * parameter->most) {
      warn(calibration.warnings,
           "{} is at its limit: the runs are as fast as the topology's links, or faster; check the topology",
           parameter->name);
    }
    calibration.notes.push_back(fmt::format("{:<26} {:>7.4g} -> {:<7.4g} {}", parameter->name,
                                            parameter->get(base.costs), parameter->get(fit.costs),
                                            parameter->unit == "ratio" ? "" : parameter->unit));
  }
  if (!fit.left.empty())
    calibration.notes.push_back("Left alone, as these measurements do not determine them: " + join(fit.left, ", ") +
                                ".");

  Json& section = document["collectives"];
  write_costs(fit, "fitted", section);
  if (input.measurements.collectives.empty()) return;
  section["calibration"] = calibration_record(samples, after, base);
  refuse_failed_fit(section["calibration"]);
}

}  // namespace ringcast
