// A small fitted factor on a physical time, for what a library's kernels do that no mechanism here describes. It is a
// sum of shallow decision trees over the shape, so past the measured shapes it stays flat and the mechanisms lead.
#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "sim/core/json.h"

namespace ringcast {

// Every node of a level asks the same question, so the answers are the bits of the leaf's index, first level lowest.
// Near its threshold a question gets a part of each answer, so that the factor has no steps.
struct CorrectionTree {
  struct Question {
    int feature = 0;
    double threshold = 0;  // the bit is set above it
    double width = 0;      // of the range about the threshold in which it is partly set
  };
  std::vector<Question> questions;
  std::vector<int> leaves;  // in kCorrectionUnit of log time

  // Calls `take(leaf, share)` for each leaf that `values` reach. The shares add up to `share`.
  template <class Take>
  void reach(std::span<const double> values, const Take& take, std::size_t level = 0, std::size_t leaf = 0,
             double share = 1) const {
    for (; level < questions.size(); ++level) {
      const auto& [feature, threshold, width] = questions[level];
      const double above = values[feature] - threshold;
      if (2 * std::abs(above) < width) {
        const double yes = 0.5 + above / width;
        reach(values, take, level + 1, leaf | std::size_t{1} << level, share * yes);
        share *= 1 - yes;
      } else {
        leaf |= static_cast<std::size_t>(above > 0) << level;
      }
    }
    take(leaf, share);
  }

  double value_at(std::span<const double> values) const {
    double sum = 0;
    reach(values, [&](std::size_t leaf, double share) { sum += share * leaves[leaf]; });
    return sum;
  }
};

inline constexpr double kCorrectionUnit = 1e-4;
inline constexpr double kLargestCorrection = 2;

using Correction = std::vector<CorrectionTree>;

// From 1 / kLargestCorrection to kLargestCorrection.
double correction_factor(const Correction& correction, std::span<const double> features);

// `features` names the values that the trees index; a file that lists others is refused.
Correction read_correction(const JsonView& stored, const std::vector<std::string>& features);
Json correction_json(const Correction& correction, const std::vector<std::string>& features);

}  // namespace ringcast
