// Fits a framework's terms to measured steps.
#pragma once

#include "sim/measure/steps/step_csv.h"
#include "sim/predict/transformer.h"

namespace ringcast {

struct StepSample {
  Place place;
  Duration time;
  std::shared_ptr<const System> system;
  Transformer model;  // placed

  // log(predicted / measured)
  double error_with(const StepTerms& terms) const;
};

// `options` is the system as far as the row does not say. The row's files are looked for from `folder`.
StepSample sample_of(const MeasuredStep& step, SystemOptions options, const std::filesystem::path& folder,
                     Warnings& warnings);

struct StepFit {
  StepTerms terms;
  std::vector<double> errors;    // of each sample
  std::vector<double> held_out;  // of each, by the slopes at the fit, when it alone is left out
};

// Moves the `free` terms from `start`, each as far as the samples outweigh its spread between sites.
StepFit fit_step_terms(const std::vector<StepSample>& samples, const std::vector<StepTerm>& free,
                       const StepTerms& start);

// Without its bands.
MeasuredSteps evidence_in(const std::vector<StepSample>& samples);

// Holds four of five such errors, which are logarithms.
double band_holding(std::vector<double> errors);

}  // namespace ringcast
