#include "sim/calibrate/kernels/kernel_fit.h"

namespace ringcast {
namespace {

// With more folds each fit sees more nearly what the final one does. Long tables lose little to few, and are slow.
constexpr std::size_t kFoldsOfShortTables = 10, kFoldsOfLongTables = 5, kLongTable = 1500;
constexpr std::size_t kFewestGroups = 3;

}  // namespace

Evidence Assessment::evidence(std::set<KernelCell> cells) const {
  const double band = std::max(summary.in_sample.band,
                               summary.held_out ? std::max(summary.held_out->band, kNarrowestBand) : kUncheckedBand);
  return {.rows = static_cast<std::int64_t>(summary.rows), .band = band, .cells = std::move(cells)};
}

Assessment assess_fit(const std::string& name, const FitTargets& targets, const RowPredictor& fitted,
                      const std::function<RowPredictor(const RowIndices&)>& train) {
  const auto error_of = [&](const RowPredictor& predict, std::size_t row) {
    return predict(row) / targets.times[row] - 1;
  };
  std::vector<double> errors;
  for (const std::size_t row : targets.all()) errors.push_back(error_of(fitted, row));
  Assessment result{.summary = {.name = name, .rows = errors.size(), .in_sample = summarise_errors(errors)}};

  // Groups are dealt to the folds in the order of their names, so the order of the rows does not matter.
  std::map<std::string, std::size_t> fold_of;
  for (const auto& group : targets.groups) fold_of[group] = 0;
  if (fold_of.size() < kFewestGroups) {
    result.summary.method = fmt::format("too few {} to hold any out", targets.group_noun);
    return result;
  }
  const std::size_t folds =
      std::min(errors.size() < kLongTable ? kFoldsOfShortTables : kFoldsOfLongTables, fold_of.size());
  std::size_t dealt = 0;
  for (auto& entry : fold_of) entry.second = dealt++ % folds;

  for (std::size_t fold = 0; fold < folds; ++fold) {
    RowIndices kept, held;
    for (const std::size_t row : targets.all()) (fold_of[targets.groups[row]] == fold ? held : kept).push_back(row);
    const RowPredictor predict = train(kept);
    for (const std::size_t row : held) errors[row] = error_of(predict, row);
  }
  result.summary.held_out = summarise_errors(errors);
  result.summary.method = fmt::format("{} {} held out in {} folds", fold_of.size(), targets.group_noun, folds);
  result.held_out = std::move(errors);
  return result;
}

RowIndices thinned(const RowIndices& rows, std::size_t most) {
  if (rows.size() <= most) return rows;
  RowIndices kept(most);
  for (std::size_t i = 0; i < most; ++i) kept[i] = rows[i * rows.size() / most];
  return kept;
}

}  // namespace ringcast
