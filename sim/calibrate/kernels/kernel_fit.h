// What the fits of every kernel family share: varying a struct of parameters, and cross-validation by groups.
#pragma once

#include <cmath>
#include <functional>
#include <numeric>

#include "sim/calibrate/calibrate.h"
#include "sim/calibrate/least_squares.h"
#include "sim/device/kernel_families.h"

namespace ringcast {

using RowIndices = std::vector<std::size_t>;

// A kernel timed a second time moves by nearly this much, however well a few rows agree.
inline constexpr double kNarrowestBand = 0.05;

// The measured time of each row, and the group that is held out with it.
struct FitTargets {
  std::vector<Duration> times;
  std::vector<std::string> groups;
  std::string group_noun;  // "(n, k) families"

  RowIndices all() const {
    RowIndices rows(times.size());
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
  }
};

// Predicts any row's time.
using RowPredictor = std::function<Duration(std::size_t row)>;

struct Assessment {
  FitSummary summary;
  std::vector<double> held_out;  // each row's relative error; empty with too few groups

  // The band is the cross-validated one, and never narrower than the fit's own errors.
  Evidence evidence(std::set<KernelCell> cells) const;
};

// `fitted` saw every row. `train` fits anew on the rows it is given, once for each of up to ten folds.
Assessment assess_fit(const std::string& name, const FitTargets& targets, const RowPredictor& fitted,
                      const std::function<RowPredictor(const RowIndices&)>& train);

enum class FreeTerms { all, of_hardware, of_library };

// Fits `predict(parameters, row)` to `rows`, from `start`, with a prior of `spread` about `prior`. Terms that are not
// free keep their start.
template <class Parameters, class Predict>
Parameters fit_parameters(const Parameters& prior, const Parameters& start, double spread, const FitTargets& targets,
                          const RowIndices& rows, const Predict& predict, FitOptions options = {},
                          FreeTerms terms = FreeTerms::all) {
  // What-ifs act through the hardware's terms, so those must not drift to stand in for something else. Shared ones are
  // held tightest, as they face the rows of every table.
  const double hardware_spread = terms == FreeTerms::of_hardware ? 0.15 : std::min(spread, 0.4);
  std::vector<ParameterSpec<Parameters>> specs;
  std::vector<FitParameter> free;
  for (const auto& spec : specs_of(prior)) {
    if (terms != FreeTerms::all && spec.of_hardware != (terms == FreeTerms::of_hardware)) continue;
    specs.push_back(spec);
    free.push_back({prior.*spec.member, spec.least, spec.most,
                    spec.of_hardware ? hardware_spread
                    : spec.least > 0 ? spread
                                     : spread / 2});
    options.start.push_back(start.*spec.member);
  }
  // Rows share the model's own errors, so a long table is worth far fewer independent ones against the prior.
  constexpr double independent_rows = 400;
  options.weights.assign(rows.size(), std::min(1.0, independent_rows / rows.size()));
  const auto with_values = [&](const std::vector<double>& values) {
    Parameters parameters = start;
    for (std::size_t i = 0; i < specs.size(); ++i) parameters.*specs[i].member = values[i];
    return parameters;
  };
  const auto residuals = [&](const std::vector<double>& values) {
    const Parameters parameters = with_values(values);
    std::vector<double> result;
    result.reserve(rows.size());
    for (const std::size_t row : rows) result.push_back(std::log(predict(parameters, row) / targets.times[row]));
    return result;
  };
  return with_values(fit_least_squares(free, residuals, options));
}

// At most `most` of `rows`, evenly spread.
RowIndices thinned(const RowIndices& rows, std::size_t most);

// The best fit from any of `priors`, which differ in choices that no slope leads to, such as a tile. A later one must
// be clearly better.
template <class Parameters, class FitFrom, class Predict>
Parameters best_fit(const std::vector<Parameters>& priors, const FitTargets& targets, const RowIndices& rows,
                    const FitFrom& fit_from, const Predict& predict) {
  constexpr double clear_gain = 0.93;
  if (priors.size() == 1) return fit_from(priors[0]);
  Parameters best = priors[0];
  double least = INFINITY;
  for (const Parameters& prior : priors) {
    const Parameters fitted = fit_from(prior);
    double error = 0;
    for (const std::size_t row : rows) error += std::abs(std::log(predict(fitted, row) / targets.times[row]));
    if (error < clear_gain * least) std::tie(best, least) = std::pair(fitted, error);
  }
  return best;
}

// Fits `parameters` to every row, from the best of `priors`, and cross-validates.
template <class Parameters, class Predict>
Assessment fit_and_assess(const std::string& name, const FitTargets& targets, const std::vector<Parameters>& priors,
                          Parameters& parameters, const Predict& predict, double spread = 0.5) {
  constexpr std::size_t most_rows = 1000;
  const auto fit_on = [&](const RowIndices& all) {
    const RowIndices rows = thinned(all, most_rows);
    const auto fit_from = [&](const Parameters& prior) {
      return fit_parameters(prior, prior, spread, targets, rows, predict);
    };
    return best_fit(priors, targets, rows, fit_from, predict);
  };
  const auto predictor = [&](const Parameters& fitted) -> RowPredictor {
    return [&predict, fitted](std::size_t row) { return predict(fitted, row); };
  };
  parameters = fit_on(targets.all());
  return assess_fit(name, targets, predictor(parameters),
                    [&](const RowIndices& rows) { return predictor(fit_on(rows)); });
}

using KernelTimings = std::vector<KernelTiming>;

// The rows that share one fit.
struct KernelTable {
  KernelKind kind;
  KernelTimings rows;
};

// Each of these fits every table of one family, in order, and gives an assessment for each.
// gemm_fit.cpp
std::vector<Assessment> fit_gemm(const std::vector<KernelTable>& tables, KernelModel& model);
// family_fits.cpp
std::vector<Assessment> fit_streaming(const std::vector<KernelTable>& tables, KernelModel& model);
std::vector<Assessment> fit_rows(const std::vector<KernelTable>& tables, KernelModel& model);
std::vector<Assessment> fit_attention(const std::vector<KernelTable>& tables, KernelModel& model);
std::vector<Assessment> fit_experts(const std::vector<KernelTable>& tables, KernelModel& model);
std::vector<Assessment> fit_clblast(const std::vector<KernelTable>& tables, KernelModel& model);

// A new fit outdates the base model's fits of its kind at any other clock, which would otherwise answer in its place.
template <class Parameters>
void drop_other_clocks(const std::vector<KernelTable>& tables, Fits<Parameters>& fits) {
  std::erase_if(fits, [&](const auto& entry) {
    const auto differs_in_clock = [&](const KernelTable& table) {
      KernelKind kind = table.kind;
      kind.clock = entry.first.clock;
      return kind == entry.first;
    };
    return std::ranges::any_of(tables, differs_in_clock) &&
           std::ranges::count(tables, entry.first, &KernelTable::kind) == 0;
  });
}

// profile_fit.cpp: sets the sustained clock and the efficiencies, and keeps each kernel if `keep_named`.
void fit_profiles(const std::vector<ProfiledKernel>& kernels, bool keep_named, KernelModel& model, Calibration& result);

}  // namespace ringcast
