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

// A rate that limits nothing gives the fit no slope to follow, so it is first tried at a few lower values. Returns
// whether one of them is clearly better.
bool lower_if_better(const CostParameter& parameter, CollectiveCosts& costs, const CollectiveSamples& samples) {
  const double present = parameter.get(costs);
  double best = loss(costs, samples);
  for (const double factor : {0.85, 0.7, 0.5, 0.25}) {
    CollectiveCosts tried = costs;
    parameter.set(tried, std::max(present * factor, parameter.least));
    if (const double value = loss(tried, samples); value < best * kClearlyBetter)
      std::tie(best, costs) = std::pair(value, tried);
  }
  return parameter.get(costs) != present;
}

// A slow plateau may be blamed on several kinds of link, and a fit stays with the one that it starts from. So there is
// a start for each kind that could take the blame.
std::vector<CollectiveCosts> starts_from(const CollectiveCosts& base, CostParameters free,
                                         const CollectiveSamples& samples) {
  std::erase_if(free, [](const CostParameter* parameter) { return !parameter->name.ends_with("_efficiency"); });
  std::vector<CollectiveCosts> starts;
  for (const CostParameter* first : free) {
    CollectiveCosts costs = base;
    if (!lower_if_better(*first, costs, samples)) continue;
    for (const CostParameter* other : free) {
      if (other != first) lower_if_better(*other, costs, samples);
    }
    starts.push_back(costs);
  }
  return starts.empty() ? std::vector{base} : starts;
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

CostParameters free_parameters(bool gpu_only) {
  CostParameters free;
  for (const CostParameter& parameter : cost_parameters()) {
    if (parameter.least < parameter.most && (!gpu_only || parameter.home == CostHome::gpu)) free.push_back(&parameter);
  }
  return free;
}

CostFit fit_from(const CollectiveCosts& start, const CollectiveCosts& base, const CostParameters& free,
                 const CollectiveSamples& samples) {
  CostFit fit{start};
  // Which parameters matter changes as the others move, so they are chosen twice.
  for (const double noise : {3 * kCostNoise, kCostNoise}) {
    const std::vector<double> residuals = samples.residuals(fit.costs);
    fit.fitted.clear();
    fit.left.clear();
    for (const CostParameter* parameter : free) {
      if (is_determined(*parameter, fit.costs, samples, residuals)) {
        fit.fitted.push_back(parameter);
      } else {
        fit.left.emplace_back(parameter->name);
      }
    }
    fit.costs = fit_costs(base, fit.fitted, samples, fit.costs, noise);
  }
  return fit;
}

// Where two starts explain the data alike, the earlier in the table wins: a slow network before a slow PCIe slot.
CostFit fit_determined(const CollectiveCosts& base, const CostParameters& free, const CollectiveSamples& samples) {
  CostFit fit;
  double best = INFINITY;
  for (const CollectiveCosts& start : starts_from(base, free, samples)) {
    CostFit tried = fit_from(start, base, free, samples);
    if (const double value = loss(tried.costs, samples); value < best * kClearlyBetter)
      std::tie(best, fit) = std::pair(value, std::move(tried));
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

// Of the host's and the network's parameters, only corrections are kept, so that the others follow the shipped facts.
void write_costs(const CostFit& fit, const NodeModel& base, Json& section) {
  Json parameters = Json::object();
  for (const CostParameter& parameter : cost_parameters()) {
    const std::string name(parameter.name);
    const bool fitted = std::count(fit.fitted.begin(), fit.fitted.end(), &parameter) > 0;
    const auto is_this = [&](const auto& value) { return value.first == &parameter; };
    if (!fitted && std::ranges::none_of(base.collectives.values, is_this)) continue;
    parameters[name] = !fitted && section["parameters"].contains(name)
                           ? section["parameters"][name]
                           : Json{{"value", *to_number(fmt::format("{:.6g}", parameter.get(fit.costs)))},
                                  {"unit", parameter.unit},
                                  {"source", fitted ? "fitted" : "borrowed from " + section.value("like", "")}};
  }
  section["transport"] = base.transport;
  section["parameters"] = parameters;
  for (const char* outdated : {"like", "note", "inherits_fits"}) section.erase(outdated);
}

}  // namespace

std::string model_named_by_topology(const CalibrationRequest& request, const Measurements& /*measurements*/) {
  if (request.topology.empty()) return "";
  Warnings reported_later;
  return model_name_for(read_machine(request.topology, reported_later).gpus[0].ids);
}

void calibrate_collectives(const CalibrationInput& input, Json& document, Calibration& calibration) {
  const CollectiveSamples samples(input, calibration.warnings);
  if (samples.series().empty()) fail("no measured link rate is of one link alone, so there is nothing to fit");
  const NodeModel& base = samples.node();
  const CostFit fit = fit_determined(base.costs, free_parameters(input.request.gpu_only), samples);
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
  write_costs(fit, base, section);
  if (input.measurements.collectives.empty()) return;
  section["calibration"] = calibration_record(samples, after, base.collectives);
  refuse_failed_fit(section["calibration"]);
}

}  // namespace ringcast
