// Fits GEMM in two stages: the mechanisms' parameters first, then a correction on what they leave. A table too small
// to learn a correction from adjusts the base model's parameters and keeps its correction.
#include "sim/calibrate/kernels/boosting.h"
#include "sim/calibrate/kernels/kernel_fit.h"

namespace ringcast {
namespace {

constexpr std::size_t kRowsForCorrection = 200;
constexpr std::size_t kFamiliesForCorrection = 8;
constexpr std::size_t kMostMechanismRows = 800;
constexpr double kClearGain = 0.93;  // a narrower set of tiles must cut the error to this share
constexpr int kTileRounds = 16;

std::array<int, 4> octaves_of(const Gemm& gemm) {
  return {std::ilogb(gemm.batch), std::ilogb(gemm.m), std::ilogb(gemm.n), std::ilogb(gemm.k)};
}

// The type's own fit, or else that of another type of its size, which runs on much the same kernels.
Fit<GemmParameters> gemm_fit_to_adjust(const KernelModel& model, DataType type) {
  if (model.gemm.contains(type)) return model.gemm.at(type);
  for (const auto& [other, fit] : model.gemm) {
    if (size_of(other) == size_of(type) && !fit.correction.empty()) return fit;
  }
  return {model.datasheet_gemm};
}

class GemmFitter {
 public:
  GemmFitter(const std::vector<KernelTiming>& rows, const KernelModel& model) : gpu_(model.gpu) {
    targets.group_noun = "(n, k) families";
    std::map<std::array<int, 4>, int> rows_in_octave;
    for (const auto& row : rows) {
      const Gemm& gemm = gemms_.emplace_back(std::get<Gemm>(row.kernel));
      targets.times.push_back(row.time);
      targets.groups.push_back(fmt::format("{} {}", gemm.n, gemm.k));
      ++rows_in_octave[octaves_of(gemm)];
    }
    // Tables sweep some ranges densely. A dense octave counts for little more than a sparse one.
    for (std::size_t row = 0; row < rows.size(); ++row) {
      weights_.push_back(std::pow(rows_in_octave[octaves_of(gemms_[row])], -0.85));
    }
    const std::set families(targets.groups.begin(), targets.groups.end());
    learns_correction_ = rows.size() >= kRowsForCorrection && families.size() >= kFamiliesForCorrection;
    base_ = learns_correction_ ? Fit<GemmParameters>{model.datasheet_gemm} : gemm_fit_to_adjust(model, gemms_[0].dtype);
  }

  Fit<GemmParameters> fit(const RowIndices& rows) const {
    Fit<GemmParameters> result{.parameters = fit_with_best_tiles(representative(rows)), .correction = base_.correction};
    if (!learns_correction_) return result;
    std::vector<CorrectionSample> samples;
    for (const std::size_t row : rows) {
      const KernelCost cost = gemm_cost(gpu_, result.parameters, gemms_[row]);
      samples.push_back(
          {gemm_features(gpu_, gemms_[row], cost), std::log(targets.times[row] / cost.time), weights_[row]});
    }
    result.correction = fit_correction(samples);
    return result;
  }

  RowPredictor predictor(const Fit<GemmParameters>& fit) const {
    return [this, fit](std::size_t row) {
      const KernelCost cost = gemm_cost(gpu_, fit.parameters, gemms_[row]);
      return cost.time * correction_factor(fit.correction, gemm_features(gpu_, gemms_[row], cost));
    };
  }

  FitTargets targets;

 private:
  // Rows drawn evenly along their summed weight.
  RowIndices representative(const RowIndices& rows) const {
    if (rows.size() <= kMostMechanismRows) return rows;
    double total = 0;
    for (const std::size_t row : rows) total += weights_[row];
    RowIndices drawn;
    double passed = 0;
    for (const std::size_t row : rows) {
      passed += weights_[row];
      if (passed * kMostMechanismRows >= total * (drawn.size() + 0.5)) drawn.push_back(row);
    }
    return drawn;
  }

  // Libraries differ in the tiles that they have kernels for, so a long table is fitted with each likely set.
  GemmParameters fit_with_best_tiles(const RowIndices& rows) const {
    if (!learns_correction_) return fit_mechanisms(base_.parameters, rows);
    GemmParameters best;
    double least = INFINITY;
    for (const auto& [largest, uneven] : {std::pair(256, 1), std::pair(256, 0), std::pair(128, 1), std::pair(128, 0)}) {
      GemmParameters start = base_.parameters;
      start.largest_tile = largest;
      start.uneven_tiles = uneven;
      const GemmParameters fitted = fit_mechanisms(start, rows);
      double error = 0;
      for (const std::size_t row : rows)
        error += std::abs(std::log(gemm_cost(gpu_, fitted, gemms_[row]).time / targets.times[row]));
      if (error < kClearGain * least) std::tie(best, least) = std::pair(fitted, error);
    }
    return best;
  }

  // Searching every tile for each trial of the parameters would be slow, so we take turns: choose the tiles, then
  // improve the parameters with the tiles held.
  GemmParameters fit_mechanisms(const GemmParameters& start, const RowIndices& rows) const {
    GemmParameters parameters = start;
    std::vector<GemmTile> tiles(gemms_.size());
    std::vector<double> factors(gemms_.size(), 1);
    const auto predict = [&](const GemmParameters& trial, std::size_t row) {
      return gemm_time(gpu_, trial, gemms_[row], tiles[row]) * factors[row];
    };
    const double spread = base_.correction.empty() ? 0.5 : 0.2;
    for (int round = 0; round < kTileRounds; ++round) {
      for (const std::size_t row : rows) {
        tiles[row] = best_gemm_tile(gpu_, parameters, gemms_[row]);
        if (base_.correction.empty()) continue;
        const KernelCost cost = gemm_cost(gpu_, parameters, gemms_[row]);
        factors[row] = correction_factor(base_.correction, gemm_features(gpu_, gemms_[row], cost));
      }
      parameters = fit_parameters(start, parameters, spread, targets, rows, predict, {.iterations = 3});
    }
    return parameters;
  }

  const Gpu& gpu_;
  std::vector<Gemm> gemms_;
  std::vector<double> weights_;
  bool learns_correction_ = false;
  Fit<GemmParameters> base_;
};

}  // namespace

Assessment fit_gemm(const std::vector<KernelTiming>& rows, KernelModel& model) {
  const DataType type = std::get<Gemm>(rows[0].kernel).dtype;
  const GemmFitter fitter(rows, model);
  Fit<GemmParameters> fit = fitter.fit(fitter.targets.all());
  Assessment assessment = assess_fit(fmt::format("gemm {}", name_of(type)), fitter.targets, fitter.predictor(fit),
                                     [&](const RowIndices& kept) { return fitter.predictor(fitter.fit(kept)); });

  std::set<KernelCell> cells;
  std::vector<double> small_errors;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    cells.insert(cell_of(model, rows[row].kernel));
    const bool small = std::get<Gemm>(rows[row].kernel).m <= kFewTokens;
    if (small && !assessment.held_out.empty()) small_errors.push_back(assessment.held_out[row]);
  }
  fit.evidence = assessment.evidence(cells);
  // Small m is the hard region, and a mean over all rows can hide it.
  if (!small_errors.empty() && small_errors.size() < rows.size()) {
    const FitErrors small = summarise_errors(small_errors);
    assessment.summary.method += fmt::format("; {:.1f}% where m <= {}", 100 * small.mean, kFewTokens);
    fit.evidence.small_band = small.band;
  }
  model.gemm[type] = std::move(fit);
  return assessment;
}

}  // namespace ringcast
