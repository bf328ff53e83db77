#include "sim/calibrate/steps/steps.h"

#include <nlohmann/json.hpp>

#include "sim/calibrate/steps/step_fit.h"
#include "sim/core/text.h"
#include "sim/predict/transformer_trust.h"

namespace ringcast {
namespace {

constexpr std::size_t kFewestStepsToHoldOut = 3;
constexpr double kUnlikelyStepRatio = 3;  // past this, the row describes another job than the one that ran
constexpr double kSuspiciousStepError = 0.3;

StepSample sample_for(const CalibrationRequest& request, const MeasuredStep& step, Warnings& warnings) {
  SystemOptions options = request.system;
  options.topology = request.topology;
  options.model = request.model;
  options.set = request.set;
  return sample_of(step, options, std::filesystem::path(step.place.file).parent_path(), warnings);
}

FitErrors summary_of_logs(std::vector<double> errors) {
  for (double& error : errors) error = std::expm1(error);
  return summarise_errors(errors);
}

std::vector<double> errors_before(const std::vector<StepSample>& samples, Warnings& warnings) {
  std::vector<double> errors;
  for (const StepSample& sample : samples) {
    const double error = errors.emplace_back(sample.error_with(sample.model.framework.terms));
    const std::string times = fmt::format("the step took {}, and {} is predicted", to_string(sample.time),
                                          to_string(sample.time * std::exp(error)));
    if (std::abs(error) > std::log(kUnlikelyStepRatio))
      fail_at(sample.place, "{}; check the unit of the time, the framework, the batch and the nodes", times);
    if (std::abs(error) > kSuspiciousStepError) {
      warn(warnings,
           "{}: {}. The fit lays that to kernels and the host; if the network or the loading of data is slow, it will "
           "not carry over",
           sample.place.text(), times);
    }
  }
  return errors;
}

void calibrate_framework(const std::vector<StepSample>& samples, Json& section, Calibration& result) {
  const Framework& framework = samples[0].model.framework;
  std::vector<StepTerm> free;
  std::ranges::copy_if(step_terms(), std::back_inserter(free),
                       [&](const StepTerm& term) { return term.spread > 0 && framework.terms.*term.member > 0; });
  const FitErrors before = summary_of_logs(errors_before(samples, result.warnings));
  const StepFit fit = fit_step_terms(samples, free, framework.terms);
  const bool holds_out = samples.size() >= kFewestStepsToHoldOut;
  result.fits.push_back({"steps of " + framework.name, samples.size(), summary_of_logs(fit.errors),
                         holds_out ? std::optional(summary_of_logs(fit.held_out)) : std::nullopt,
                         holds_out ? "each step left out in turn" : "too few steps to leave one out", before});

  const std::string source = "fitted on " + counted(std::ssize(samples), "measured step");
  std::vector<std::string> changes;
  Json terms = section.contains("terms") ? section["terms"] : Json::object();
  for (const StepTerm& term : free) {
    const double from = framework.terms.*term.member, to = fit.terms.*term.member;
    terms[term.name] = model_entry(to, term.unit, source);
    if (std::abs(to / from - 1) > 0.005) changes.push_back(fmt::format("{} {:.3g} to {:.3g}", term.name, from, to));
  }
  result.notes.push_back(
      fmt::format("{}: {}.", framework.name, changes.empty() ? "no term moved" : join(changes, ", ")));

  // Steps of other shapes keep half of the framework's doubt, however many are measured.
  MeasuredSteps measured = evidence_in(samples);
  const double own = band_holding(holds_out ? fit.held_out : fit.errors);
  const double left = std::sqrt(0.25 + 0.75 / (measured.count + 1));
  measured.band = std::max(own, framework.measured.band * left);
  measured.expert_band = std::max(own, framework.measured.expert_band * left);
  measured.correction = before.mean;
  for (const StepSample& sample : samples) {
    if (!framework.idealised && is_paced_by_host(sample.model, predict_transformer(*sample.system, sample.model)))
      measured.seen[sample.system->gpu(0).arch].insert(kOwnHost);
  }
  section = {{"terms", terms}, {"measured", json_of(measured)}};
}

}  // namespace

std::string model_named_by_steps(const CalibrationRequest& request, const Measurements& measurements) {
  Warnings given_later;
  return measurements.steps.empty() ? "" : sample_for(request, measurements.steps[0], given_later).system->model.name;
}

void calibrate_steps(const CalibrationInput& input, Json& document, Calibration& result) {
  if (input.measurements.rows() > input.measurements.steps.size()) {
    fail(
        "steps are fitted on top of kernels and collectives; calibrate on those first, and then on the steps with "
        "--model set to that result");
  }
  std::map<std::string, std::vector<StepSample>> by_framework;
  for (const MeasuredStep& step : input.measurements.steps) {
    StepSample sample = sample_for(input.request, step, result.warnings);
    if (sample.system->model.name != input.base.name) {
      fail_at(step.place, "this step ran on {}, and the model is of {}; calibrate each kind of GPU by itself",
              sample.system->model.name, input.base.name);
    }
    if (!step.transformer->contains("framework"))
      warn(result.warnings, "{}: a step names no framework, so it corrects {}", step.place.file,
           sample.model.framework.name);
    if (!untimed_figures(*sample.system, sample.model).fits())
      warn(result.warnings,
           "{}: as described, this step does not fit the GPU's memory; check its sharding and recomputation",
           step.place.text());
    by_framework[sample.model.framework.name].push_back(std::move(sample));
  }
  for (const auto& [name, samples] : by_framework)
    calibrate_framework(samples, document["steps"]["frameworks"][name], result);
}

}  // namespace ringcast
