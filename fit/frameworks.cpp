// A term is fitted if its source begins with "fitted", and always from the same start, so a refit does not drift.
#include "fit/frameworks.h"

#include <nlohmann/json.hpp>

#include "sim/calibrate/calibrate.h"
#include "sim/calibrate/steps/step_fit.h"
#include "sim/core/csv.h"
#include "sim/core/facts.h"
#include "sim/core/files.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr StepTerms kStartingTerms{
    .pace_spread = 0.03, .host_us_per_kernel = 30, .host_us_per_step = 500, .host_us_per_sequence = 20};

// Each framework was measured on few models, and other sites differ by more than those show.
constexpr double kNarrowestShippedBand = 0.08;

struct SourcedSteps {
  std::vector<StepSample> samples;
  std::vector<std::string> sources;  // of each
};

// A framework with one source has each model left out instead.
std::map<std::string, SourcedSteps> steps_by_framework(const std::vector<std::string>& tables,
                                                       const std::filesystem::path& data) {
  const CsvTable runs(read_text(data / "steps/runs.csv"), "runs.csv", {"run", "repository"});
  std::map<std::string, std::string> source_of;
  for (const CsvRow& row : runs.rows())
    source_of[std::string(runs.text(row, "run"))] = lower(runs.text(row, "repository"));
  std::map<std::string, SourcedSteps> all;
  for (const MeasuredStep& step : read_measurements(tables).steps) {
    Warnings ignored;
    const StepSample sample = sample_of(step, {}, data, ignored);
    SourcedSteps& own = all[sample.model.framework.name];
    own.samples.push_back(sample);
    own.sources.push_back(source_of[step.name]);
  }
  for (auto& [name, steps] : all) {
    if (std::ranges::count(steps.sources, steps.sources[0]) < std::ssize(steps.sources)) continue;
    for (std::size_t i = 0; i < steps.samples.size(); ++i)
      steps.sources[i] = fmt::format("a model of {:.3g}B", parameter_count(steps.samples[i].model) / 1e9);
  }
  return all;
}

double mean_percent(const std::vector<double>& errors) {
  double sum = 0;
  for (const double error : errors) sum += std::abs(std::expm1(error));
  return 100 * sum / static_cast<double>(errors.size());
}

// What the doubts that every prediction adds by itself, as of its host and its collectives, leave of the error.
double unexplained(StepSample sample, const MeasuredSteps& evidence, const StepTerms& terms) {
  sample.model.framework.measured = evidence;
  sample.model.framework.terms = terms;
  const StepResult step = predict_transformer(*sample.system, sample.model);
  const double error = std::log(sample.time / step.time);
  const double doubt = std::log(error > 0 ? step.trust.high() : step.trust.low());
  return std::sqrt(std::max(0.0, error * error - doubt * doubt));
}

void fit_framework(const std::string& name, const SourcedSteps& steps, const std::filesystem::path& root) {
  Json file = *load_fact("frameworks", name).as_written;
  StepTerms start = steps.samples[0].model.framework.terms;
  std::vector<StepTerm> free;
  for (const StepTerm& term : step_terms()) {
    if (!file["terms"].contains(term.name) ||
        !file["terms"][term.name]["source"].get<std::string>().starts_with("fitted"))
      continue;
    start.*free.emplace_back(term).member = kStartingTerms.*term.member;
  }
  const StepFit fit = fit_step_terms(steps.samples, free, start);

  MeasuredSteps measured = evidence_in(steps.samples);
  std::array<std::vector<double>, 2> held_out;  // without experts, and with
  for (const std::string& source : std::set(steps.sources.begin(), steps.sources.end())) {
    std::vector<StepSample> rest;
    for (std::size_t i = 0; i < steps.samples.size(); ++i) {
      if (steps.sources[i] != source) rest.push_back(steps.samples[i]);
    }
    const StepTerms without = free.empty() ? start : fit_step_terms(rest, free, start).terms;
    std::vector<double> inside, outside;
    for (std::size_t i = 0; i < steps.samples.size(); ++i) {
      if (steps.sources[i] != source) continue;
      inside.push_back(fit.errors[i]);
      outside.push_back(steps.samples[i].error_with(without));
      held_out.at(steps.samples[i].model.has_experts() ? 1 : 0)
          .push_back(unexplained(steps.samples[i], measured, without));
    }
    fmt::print("{:<13} {:<36} {:>2} steps  in sample {:4.1f}%  left out {:4.1f}%\n", name, source, inside.size(),
               mean_percent(inside), mean_percent(outside));
    static_cast<void>(std::fflush(stdout));
  }

  measured.band = std::max(kNarrowestShippedBand, band_holding(held_out[0]));
  measured.expert_band = std::max(measured.band, held_out[1].empty() ? 0 : band_holding(held_out[1]));
  for (const StepTerm& term : free) {
    file["terms"][term.name] = model_entry(fit.terms.*term.member, term.unit,
                                           fmt::format("fitted on {} steps; see docs/accuracy.md", measured.count));
  }
  file["measured"] = json_of(measured);
  write_file(root / "facts/frameworks" / (name + ".json"), model_text(file));
}

}  // namespace

void fit_frameworks(const std::vector<std::string>& tables, const std::filesystem::path& data,
                    const std::filesystem::path& root) {
  for (const auto& [name, steps] : steps_by_framework(tables, data)) fit_framework(name, steps, root);
}

}  // namespace ringcast
