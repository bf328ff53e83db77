#include "sim/calibrate/kernels/boosting.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>

#include "sim/core/interruption.h"

namespace ringcast {
namespace {

constexpr std::size_t kFeatureBins = 48;

// One feature, cut at quantiles. A sample's bin is the number of thresholds below its value.
struct BinnedFeature {
  std::vector<double> thresholds;
  std::vector<std::uint8_t> bins;
};

BinnedFeature bin_feature(const std::vector<CorrectionSample>& samples, std::size_t feature) {
  std::vector<std::pair<double, double>> sorted;
  sorted.reserve(samples.size());
  double total = 0;
  for (const auto& sample : samples) {
    sorted.emplace_back(sample.features[feature], sample.weight);
    total += sample.weight;
  }
  std::sort(sorted.begin(), sorted.end());
  BinnedFeature binned;
  double since_cut = 0;
  for (std::size_t i = 0; i + 1 < sorted.size(); ++i) {
    since_cut += sorted[i].second;
    const double gap = sorted[i + 1].first - sorted[i].first;
    if (gap < 2e-3 || since_cut < total / (gap > 0.2 ? 4 * kFeatureBins : kFeatureBins)) continue;
    binned.thresholds.push_back(std::round((sorted[i].first + gap / 2) * 1000) / 1000);
    since_cut = 0;
  }
  for (const auto& sample : samples) {
    const auto above = std::lower_bound(binned.thresholds.begin(), binned.thresholds.end(), sample.features[feature]);
    binned.bins.push_back(static_cast<std::uint8_t>(above - binned.thresholds.begin()));
  }
  return binned;
}

// Sums over samples of the loss's slope and curvature.
struct Pull {
  double slope = 0;
  double curvature = 0;

  void add(const Pull& other) {
    slope += other.slope;
    curvature += other.curvature;
  }
};

struct BoostingPlan {
  int trees;
  int depth;
  double step;
  double shrinkage;  // a leaf is pulled to zero as if by this many samples that need no correction
  double noise;      // residuals well above this count by their size, not by its square
  double feature_share;
};

// Chosen by cross-validation on the tables behind the shipped models.
constexpr std::size_t kManySamples = 1500;
constexpr BoostingPlan kPlanForMany{
    .trees = 400, .depth = 6, .step = 0.2, .shrinkage = 0.5, .noise = 0.05, .feature_share = 0.15};
constexpr BoostingPlan kPlanForFew{
    .trees = 300, .depth = 6, .step = 0.08, .shrinkage = 1, .noise = 0.04, .feature_share = 0.15};

class Booster {
 public:
  Booster(const std::vector<CorrectionSample>& samples, FeatureWidths widths, const BoostingPlan& plan)
      : samples_(samples), widths_(widths), plan_(plan) {
    for (std::size_t feature = 0; feature < samples[0].features.size(); ++feature) {
      features_.push_back(widths[feature] ? bin_feature(samples, feature) : BinnedFeature{});
    }
    for (const auto& sample : samples) left_.push_back(sample.residual);
  }

  // Has no level if no feature varies.
  CorrectionTree next_tree() {
    pulls_.clear();
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      const double weight =
          samples_[i].weight * plan_.noise / std::sqrt(left_[i] * left_[i] + plan_.noise * plan_.noise);
      pulls_.push_back({weight * left_[i], weight});
    }
    leaf_.assign(samples_.size(), 0);
    CorrectionTree tree;
    for (int level = 0; level < plan_.depth; ++level) add_level(tree);

    std::vector<Pull> leaves(1UL << tree.questions.size());
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      tree.reach(samples_[i].features, [&](std::size_t leaf, double share) {
        leaves[leaf].add({share * pulls_[i].slope, share * pulls_[i].curvature});
      });
    }
    for (const Pull& leaf : leaves) {
      const double value = plan_.step * leaf.slope / (leaf.curvature + plan_.shrinkage);
      tree.leaves.push_back(static_cast<int>(std::lround(value / kCorrectionUnit)));
    }
    for (std::size_t i = 0; i < samples_.size(); ++i) left_[i] -= tree.value_at(samples_[i].features) * kCorrectionUnit;
    return tree;
  }

 private:
  double gain_of(const Pull& pull) const { return pull.slope * pull.slope / (pull.curvature + plan_.shrinkage); }

  // The gain of each threshold, if every present leaf splits there.
  std::vector<double> split_gains(const BinnedFeature& feature, std::size_t leaves) const {
    const std::size_t bins = feature.thresholds.size() + 1;
    std::vector<Pull> sums(leaves * bins);
    for (std::size_t i = 0; i < pulls_.size(); ++i) sums[leaf_[i] * bins + feature.bins[i]].add(pulls_[i]);
    std::vector<double> gains(bins - 1);
    for (std::size_t leaf = 0; leaf < leaves; ++leaf) {
      Pull all, below;
      for (std::size_t bin = 0; bin < bins; ++bin) all.add(sums[leaf * bins + bin]);
      for (std::size_t bin = 0; bin + 1 < bins; ++bin) {
        below.add(sums[leaf * bins + bin]);
        gains[bin] += gain_of(below) + gain_of({all.slope - below.slope, all.curvature - below.curvature});
      }
    }
    return gains;
  }

  // Each level sees a random part of the features, so that the trees differ and their sum is smoother.
  void add_level(CorrectionTree& tree) {
    const std::size_t level = tree.questions.size();
    double best_gain = -1;
    std::size_t best_feature = 0, best_bin = 0;
    for (std::size_t feature = 0; feature < features_.size(); ++feature) {
      if (random_() % 1000 >= plan_.feature_share * 1000 || features_[feature].thresholds.empty()) continue;
      const std::vector<double> gains = split_gains(features_[feature], 1UL << level);
      const auto best = std::max_element(gains.begin(), gains.end());
      if (*best > best_gain)
        std::tie(best_gain, best_feature, best_bin) = std::tuple(*best, feature, best - gains.begin());
    }
    if (best_gain < 0) return;
    tree.questions.push_back({static_cast<int>(best_feature), features_[best_feature].thresholds[best_bin],
                              widths_[best_feature].value_or(0)});
    for (std::size_t i = 0; i < leaf_.size(); ++i)
      leaf_[i] |= (features_[best_feature].bins[i] > best_bin ? 1U : 0U) << level;
  }

  const std::vector<CorrectionSample>& samples_;
  FeatureWidths widths_;
  BoostingPlan plan_;
  std::vector<BinnedFeature> features_;
  std::vector<double> left_;  // of each residual, after the trees so far
  std::vector<Pull> pulls_;
  std::vector<unsigned> leaf_;
  std::minstd_rand random_;
};

}  // namespace

Correction fit_correction(const std::vector<CorrectionSample>& samples, FeatureWidths widths) {
  if (samples.empty()) return {};
  const BoostingPlan& plan = samples.size() >= kManySamples ? kPlanForMany : kPlanForFew;
  Booster booster(samples, widths, plan);
  Correction correction;
  for (int round = 0; round < plan.trees; ++round) {
    check_interruption();
    if (CorrectionTree tree = booster.next_tree(); !tree.questions.empty()) correction.push_back(std::move(tree));
  }
  return correction;
}

}  // namespace ringcast
