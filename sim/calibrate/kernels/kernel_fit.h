// What the fits of every kernel family share: varying a struct of parameters, and cross-validation by groups.
#pragma once

#include <cmath>
#include <functional>
#include <numeric>

#include "sim/calibrate/calibrate.h"
#include "sim/calibrate/kernels/least_squares.h"
#include "sim/device/kernel_families.h"

namespace ringcast {

using RowIndices = std::vector<std::size_t>;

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

  // The band is the cross-validated one, and absent without that.
  Evidence evidence(std::set<KernelCell> cells) const;
};

// `fitted` saw every row. `train` fits anew on the rows it is given, once for each of up to five folds.
Assessment assess_fit(const std::string& name, const FitTargets& targets, const RowPredictor& fitted,
                      const std::function<RowPredictor(const RowIndices&)>& train);

// Fits `predict(parameters, row)` to `rows`, from `start`, with a prior of `spread` about `prior`.
template <class Parameters, class Predict>
Parameters fit_parameters(const Parameters& prior, const Parameters& start, double spread, const FitTargets& targets,
                          const RowIndices& rows, const Predict& predict, FitOptions options = {}) {
  const auto specs = specs_of(prior);
  std::vector<FitParameter> free;
  for (const auto& spec : specs) {
    free.push_back({prior.*spec.member, spec.least, spec.most, spec.least > 0 ? spread : spread / 2});
    options.start.push_back(start.*spec.member);
  }
  // Rows share the model's own errors, so a long table is worth far fewer independent ones against the prior.
  constexpr double independent_rows = 400;
  options.weights.assign(rows.size(), std::min(1.0, independent_rows / rows.size()));
  const auto with_values = [&](const std::vector<double>& values) {
    Parameters parameters;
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

// Fits `parameters` to every row, starting from their present values, and cross-validates.
template <class Parameters, class Predict>
Assessment fit_and_assess(const std::string& name, const FitTargets& targets, Parameters& parameters,
                          const Predict& predict) {
  constexpr double spread = 0.5;
  constexpr std::size_t most_rows = 1000;
  const Parameters prior = parameters;
  const auto fit_on = [&](const RowIndices& rows) {
    return fit_parameters(prior, prior, spread, targets, thinned(rows, most_rows), predict);
  };
  const auto predictor = [&](const Parameters& fitted) -> RowPredictor {
    return [&predict, fitted](std::size_t row) { return predict(fitted, row); };
  };
  parameters = fit_on(targets.all());
  return assess_fit(name, targets, predictor(parameters),
                    [&](const RowIndices& rows) { return predictor(fit_on(rows)); });
}

// gemm_fit.cpp: `rows` are GEMMs of one data type.
Assessment fit_gemm(const std::vector<KernelTiming>& rows, KernelModel& model);

// profile_fit.cpp: sets the sustained clock and the efficiencies, and keeps each kernel if `keep_named`.
void fit_profiles(const std::vector<ProfiledKernel>& kernels, bool keep_named, KernelModel& model, Calibration& result);

}  // namespace ringcast
