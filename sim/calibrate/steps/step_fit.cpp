// A replay is far dearer than a fit, so the fit runs on each step's slopes, and those are taken again a few times.
#include "sim/calibrate/steps/step_fit.h"

#include "sim/calibrate/least_squares.h"
#include "sim/core/interruption.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/predict/transformer_trust.h"

namespace ringcast {
namespace {

constexpr int kStepFitRounds = 4;
constexpr double kTermStep = 0.1;            // in the logarithm of a term
constexpr double kSettledTerms = 0.01;       // likewise
constexpr double kFarthestTerm = 8;          // as a factor from its start
constexpr double kNarrowestStepBand = 0.04;  // one job differs by about this from day to day

// Each sample's error near `at`, to first order in the logarithms of the terms.
struct StepSlopes {
  std::vector<double> at, errors;
  std::vector<std::vector<double>> slopes;  // by sample and term

  std::vector<double> errors_at(const std::vector<double>& values) const {
    std::vector<double> moved = errors;
    for (std::size_t sample = 0; sample < moved.size(); ++sample) {
      for (std::size_t term = 0; term < at.size(); ++term)
        moved[sample] += slopes[sample][term] * std::log(values[term] / at[term]);
    }
    return moved;
  }
};

StepSlopes slopes_at(const std::vector<StepSample>& samples, const std::vector<StepTerm>& free,
                     const StepTerms& terms) {
  StepSlopes result;
  for (const StepTerm& term : free) result.at.push_back(terms.*term.member);
  for (const StepSample& sample : samples) {
    const double error = result.errors.emplace_back(sample.error_with(terms));
    std::vector<double>& slopes = result.slopes.emplace_back();
    for (const StepTerm& term : free) {
      StepTerms moved = terms;
      moved.*term.member *= std::exp(kTermStep);
      slopes.push_back((sample.error_with(moved) - error) / kTermStep);
    }
  }
  return result;
}

}  // namespace

double StepSample::error_with(const StepTerms& terms) const {
  check_interruption();
  Transformer changed = model;
  changed.framework.terms = terms;
  return at_place(place, [&] { return std::log(predict_transformer(*system, changed).time / time); });
}

StepSample sample_of(const MeasuredStep& step, SystemOptions options, const std::filesystem::path& folder,
                     Warnings& warnings) {
  for (const auto& [key, option] : {std::pair("topology", &options.topology),
                                    {"nodes", &options.nodes},
                                    {"gpus", &options.gpus},
                                    {"launch", &options.launch}}) {
    if (step.system.contains(key)) *option = step.system.at(key);
  }
  std::error_code ignored;
  if (step.system.contains("topology") && std::filesystem::exists(folder / options.topology, ignored))
    options.topology = folder / options.topology;
  if (options.topology.empty()) fail_at(step.place, "a measured step needs --topology, or a column of that name");
  if (step.system.contains("set"))
    std::ranges::copy(split(step.system.at("set"), " "), std::back_inserter(options.set));
  const Transformer model = read_transformer({*step.transformer, step.place.text()}, folder, warnings);
  return at_place(step.place, [&] {
    const auto system = std::make_shared<const System>(options);
    return StepSample{step.place, step.time, system, placed_on(*system, model, warnings)};
  });
}

StepFit fit_step_terms(const std::vector<StepSample>& samples, const std::vector<StepTerm>& free,
                       const StepTerms& start) {
  std::vector<FitParameter> parameters;
  parameters.reserve(free.size());
  for (const StepTerm& term : free) {
    const double value = start.*term.member;
    parameters.push_back({value, value / kFarthestTerm, std::min(term.most, value * kFarthestTerm), term.spread});
  }
  StepFit fit{start};
  StepSlopes slopes;
  const auto solve = [&](const std::vector<double>& weights) {
    return fit_least_squares(parameters, [&](const auto& values) { return slopes.errors_at(values); },
                             {.weights = weights});
  };
  for (int round = 0; round < kStepFitRounds; ++round) {
    slopes = slopes_at(samples, free, fit.terms);
    if (free.empty()) break;
    const std::vector<double> values = solve({});
    double moved = 0;
    for (std::size_t term = 0; term < free.size(); ++term) {
      moved = std::max(moved, std::abs(std::log(values[term] / slopes.at[term])));
      fit.terms.*free[term].member = values[term];
    }
    if (moved < kSettledTerms) break;
  }
  for (std::size_t sample = 0; sample < samples.size(); ++sample) {
    std::vector<double> weights(samples.size(), 1);
    weights[sample] = 0;
    fit.errors.push_back(samples[sample].error_with(fit.terms));
    fit.held_out.push_back(free.empty() ? fit.errors.back() : slopes.errors_at(solve(weights))[sample]);
  }
  return fit;
}

MeasuredSteps evidence_in(const std::vector<StepSample>& samples) {
  MeasuredSteps measured{.count = static_cast<int>(samples.size())};
  for (const StepSample& sample : samples) {
    const Gpu& gpu = sample.system->gpu(0);
    measured.seen[gpu.arch].insert(gpu.product);
    measured.seen[gpu.arch].merge(features_of(sample.model));
    measured.ranks = std::max(measured.ranks, static_cast<int>(sample.system->ranks.size()));
  }
  return measured;
}

double band_holding(std::vector<double> errors) {
  for (double& error : errors) error = std::abs(error);
  return std::max(kNarrowestStepBand, std::expm1(quantile(errors, 0.8)));
}

}  // namespace ringcast
