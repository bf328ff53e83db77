// Fits GEMM in three stages: the hardware's terms on the rows of every kind, then each kind's own terms, then a
// correction on what they leave. A table too small to learn a correction from adjusts the nearest fit that has one.
#include "sim/calibrate/kernels/boosting.h"
#include "sim/calibrate/kernels/kernel_fit.h"

namespace ringcast {
namespace {

constexpr std::size_t kRowsForCorrection = 100;
constexpr std::size_t kRowsForTiles = 30;
constexpr std::size_t kFamiliesForCorrection = 8;
constexpr std::size_t kMostMechanismRows = 800;
constexpr std::size_t kRowsForABand = 20;
constexpr int kTileRounds = 16;
constexpr int kSharingRounds = 8;

std::array<int, 4> octaves_of(const Gemm& gemm) {
  return {std::ilogb(gemm.batch), std::ilogb(gemm.m), std::ilogb(gemm.n), std::ilogb(gemm.k)};
}

GemmParameters with_hardware_of(const GemmParameters& hardware, GemmParameters parameters) {
  for (const auto& spec : specs_of(hardware)) {
    if (spec.of_hardware) parameters.*spec.member = hardware.*spec.member;
  }
  return parameters;
}

// Libraries differ in the tiles that they have kernels for.
std::vector<GemmParameters> with_likely_tiles(const GemmParameters& base) {
  struct Tiles {
    double smallest, largest, uneven, splits;
  };
  constexpr Tiles sets[] = {{16, 256, 1, 16}, {16, 256, 0, 16}, {16, 128, 1, 16}, {16, 128, 0, 16}, {16, 256, 1, 1},
                            {32, 256, 1, 1},  {64, 128, 0, 16}, {64, 256, 0, 1},  {128, 256, 0, 1}, {128, 128, 0, 1}};
  std::vector<GemmParameters> priors;
  for (const Tiles& tiles : sets) {
    GemmParameters& prior = priors.emplace_back(base);
    std::tie(prior.smallest_tile, prior.largest_tile, prior.uneven_tiles, prior.most_splits) =
        std::tie(tiles.smallest, tiles.largest, tiles.uneven, tiles.splits);
  }
  return priors;
}

class GemmFitter {
 public:
  // With `shared`, the hardware's terms are held at those of `hardware`; otherwise those are their prior.
  GemmFitter(const KernelTable& table, const KernelModel& model, const GemmParameters& hardware, bool shared)
      : gpu_(model.gpu), terms_(shared ? FreeTerms::of_library : FreeTerms::all) {
    const KernelTimings& rows = table.rows;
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
    // A family or two of slow shapes may have any cause.
    std::set<std::string> misaligned;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!is_aligned(gemms_[row])) misaligned.insert(targets.groups[row]);
    }
    shows_misalignment_ = table.kind.form == KernelForm::misaligned || misaligned.size() >= kFamiliesForCorrection;
    base_.parameters = model.datasheet_gemm;
    const auto* nearest = nearest_fit(gpu_, model.gemm, table.kind);
    if (!learns_correction_ && nearest && nearest->first.form == table.kind.form &&
        size_of(nearest->first.dtype) == size_of(table.kind.dtype) &&
        (nearest->first == table.kind || !nearest->second.correction.empty())) {
      base_ = nearest->second;
    }
    if (shared || base_.evidence.rows == 0) base_.parameters = with_hardware_of(hardware, base_.parameters);
    tries_tiles_ = base_.correction.empty() && rows.size() >= kRowsForTiles;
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
    result.correction = fit_correction(samples, gemm_feature_widths());
    return result;
  }

  RowPredictor predictor(const Fit<GemmParameters>& fit) const {
    return [this, fit](std::size_t row) {
      const KernelCost cost = gemm_cost(gpu_, fit.parameters, gemms_[row]);
      return cost.time * gemm_correction(gpu_, fit.parameters, fit.correction, gemms_[row], cost);
    };
  }

  FitTargets targets;

  const Gemm& gemm(std::size_t row) const { return gemms_[row]; }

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

  GemmParameters fit_with_best_tiles(const RowIndices& rows) const {
    return best_fit(
        tries_tiles_ ? with_likely_tiles(base_.parameters) : std::vector{base_.parameters}, targets, rows,
        [&](const GemmParameters& prior) { return fit_mechanisms(prior, rows); },
        [&](const GemmParameters& fitted, std::size_t row) { return gemm_cost(gpu_, fitted, gemms_[row]).time; });
  }

 private:
  // Searching every tile for each trial of the parameters would be slow, so we take turns: choose the tiles, then
  // improve the parameters with the tiles held.
  GemmParameters fit_mechanisms(const GemmParameters& start, const RowIndices& rows) const {
    GemmParameters parameters = start;
    std::vector<GemmTile> tiles(gemms_.size());
    std::vector<double> factors(gemms_.size(), 1);
    const auto predict = [&](GemmParameters trial, std::size_t row) {
      if (!shows_misalignment_) trial.narrow_cycles = start.narrow_cycles;
      return gemm_time(gpu_, trial, gemms_[row], tiles[row]) * factors[row];
    };
    const double spread = base_.correction.empty() ? 0.5 : 0.2;
    for (int round = 0; round < kTileRounds; ++round) {
      for (const std::size_t row : rows) {
        tiles[row] = best_gemm_tile(gpu_, parameters, gemms_[row]);
        if (base_.correction.empty()) continue;
        const KernelCost cost = gemm_cost(gpu_, parameters, gemms_[row]);
        factors[row] = gemm_correction(gpu_, parameters, base_.correction, gemms_[row], cost);
      }
      parameters = fit_parameters(start, parameters, spread, targets, rows, predict, {.iterations = 3}, terms_);
    }
    return parameters;
  }

  const Gpu& gpu_;
  std::vector<Gemm> gemms_;
  std::vector<double> weights_;
  FreeTerms terms_;
  bool learns_correction_ = false, tries_tiles_ = false, shows_misalignment_ = false;
  Fit<GemmParameters> base_;
};

// Takes turns: the hardware's terms on the rows of all kinds, then each kind's own terms.
GemmParameters shared_hardware(const std::vector<KernelTable>& tables, const KernelModel& model,
                               const GemmParameters& prior) {
  struct Row {
    std::size_t table;
    Gemm gemm;
    GemmTile tile;
  };
  std::vector<Row> rows;
  FitTargets targets;
  std::vector<RowIndices> rows_of(tables.size());
  std::vector<GemmParameters> own;
  const KernelModel unfitted{.gpu = model.gpu, .datasheet_gemm = model.datasheet_gemm};
  for (std::size_t table = 0; table < tables.size(); ++table) {
    const GemmFitter fitter(tables[table], unfitted, prior, true);
    const RowIndices drawn = thinned(fitter.representative(fitter.targets.all()), kMostMechanismRows / 2);
    own.push_back(fitter.fit_with_best_tiles(drawn));
    for (const std::size_t row : drawn) {
      rows_of[table].push_back(rows.size());
      rows.push_back({table, fitter.gemm(row)});
      targets.times.push_back(fitter.targets.times[row]);
    }
  }
  GemmParameters hardware = prior;
  for (int round = 0; round < kSharingRounds; ++round) {
    for (Row& row : rows) row.tile = best_gemm_tile(model.gpu, own[row.table], row.gemm);
    const auto time = [&](const GemmParameters& trial, std::size_t row) {
      return gemm_time(model.gpu, trial, rows[row].gemm, rows[row].tile);
    };
    const auto time_on = [&](const GemmParameters& trial, std::size_t row) {
      return time(with_hardware_of(trial, own[rows[row].table]), row);
    };
    hardware =
        fit_parameters(prior, hardware, 0, targets, targets.all(), time_on, {.iterations = 3}, FreeTerms::of_hardware);
    for (std::size_t table = 0; table < tables.size(); ++table) {
      const GemmParameters start = with_hardware_of(hardware, own[table]);
      own[table] =
          fit_parameters(start, start, 0.5, targets, rows_of[table], time, {.iterations = 3}, FreeTerms::of_library);
    }
  }
  return hardware;
}

Assessment fit_gemm_kind(const KernelTable& table, const GemmParameters& hardware, bool shared, KernelModel& model) {
  const KernelTimings& rows = table.rows;
  const GemmFitter fitter(table, model, hardware, shared);
  Fit<GemmParameters> fit = fitter.fit(fitter.targets.all());
  Assessment assessment = assess_fit("gemm " + to_string(table.kind), fitter.targets, fitter.predictor(fit),
                                     [&](const RowIndices& kept) { return fitter.predictor(fitter.fit(kept)); });

  std::set<KernelCell> cells;
  for (const auto& row : rows) cells.insert(cell_of(model, row.kernel));
  fit.evidence = assessment.evidence(cells);

  // Small m is the hard region, and a mean over all rows can hide it. Nor may a dense sweep narrow the band.
  RowIndices small, large;
  for (std::size_t row = 0; row < assessment.held_out.size(); ++row)
    (fitter.gemm(row).m <= kFewTokens ? small : large).push_back(row);
  const auto errors_of = [&](const RowIndices& part) {
    std::vector<double> errors(part.size());
    std::ranges::transform(part, errors.begin(), [&](std::size_t row) { return assessment.held_out[row]; });
    return summarise_errors(errors);
  };
  if (!small.empty() && !large.empty())
    assessment.summary.method += fmt::format("; {:.1f}% where m <= {}", 100 * errors_of(small).mean, kFewTokens);
  if (std::min(small.size(), large.size()) >= kRowsForABand) {
    fit.evidence.small_band = std::max(errors_of(fitter.representative(small)).band, kNarrowestBand);
    fit.evidence.band = std::max(errors_of(fitter.representative(large)).band, kNarrowestBand);
  }
  model.gemm[table.kind] = std::move(fit);
  return assessment;
}

}  // namespace

std::vector<Assessment> fit_gemm(const std::vector<KernelTable>& tables, KernelModel& model) {
  const auto* nearest = nearest_fit(model.gpu, model.gemm, tables.at(0).kind);
  GemmParameters hardware = nearest ? nearest->second.parameters : model.datasheet_gemm;
  const bool shared = tables.size() > 1;
  if (shared) hardware = shared_hardware(tables, model, hardware);
  std::vector<Assessment> assessments;
  assessments.reserve(tables.size());
  for (const KernelTable& table : tables) assessments.push_back(fit_gemm_kind(table, hardware, shared, model));
  drop_other_clocks(tables, model.gemm);
  return assessments;
}

}  // namespace ringcast
