#include "sim/device/correction.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::size_t kDeepestCorrectionTree = 10;

// A tree is stored as one line, "FEATURE>THRESHOLD~WIDTH ... : LEAF ...", which keeps model files small and quick to
// load.
CorrectionTree read_correction_tree(const JsonView& stored, std::size_t feature_count) {
  const auto require = [&](bool holds) {
    if (!holds) fail_at(stored.place(), "is not a correction tree");
  };
  const auto halves = split(stored.text(), ":");
  require(halves.size() == 2);
  CorrectionTree tree;
  for (const auto& question : split(halves[0], " ")) {
    const auto parts = split(question, ">~");
    require(parts.size() == 2 || parts.size() == 3);
    const auto feature = to_integer(parts[0]);
    const auto threshold = to_number(parts[1]);
    const auto width = parts.size() == 3 ? to_number(parts[2]) : 0;
    require(feature && threshold && width && static_cast<std::size_t>(*feature) < feature_count);
    tree.questions.push_back({static_cast<int>(*feature), *threshold, *width});
  }
  for (const auto& word : split(halves[1], " ")) {
    const auto leaf = to_integer(word);
    require(leaf && std::abs(static_cast<double>(*leaf) * kCorrectionUnit) < 100);
    tree.leaves.push_back(static_cast<int>(*leaf));
  }
  require(tree.questions.size() <= kDeepestCorrectionTree && tree.leaves.size() == 1UL << tree.questions.size());
  return tree;
}

}  // namespace

double correction_factor(const Correction& correction, std::span<const double> features) {
  double sum = 0;
  for (const auto& tree : correction) sum += tree.value_at(features);
  return std::clamp(std::exp(sum * kCorrectionUnit), 1 / kLargestCorrection, kLargestCorrection);
}

Correction read_correction(const JsonView& stored, const std::vector<std::string>& features) {
  if (stored["features"].json() != Json(features)) {
    fail_at(stored.place(), "uses other features than this ringcast computes; calibrate again");
  }
  Correction correction;
  for (const auto& tree : stored["trees"].items()) correction.push_back(read_correction_tree(tree, features.size()));
  return correction;
}

Json correction_json(const Correction& correction, const std::vector<std::string>& features) {
  Json trees = Json::array();
  for (const auto& tree : correction) {
    std::string line;
    for (const auto& [feature, threshold, width] : tree.questions)
      line += fmt::format("{}>{}~{} ", feature, threshold, width);
    line += ":";
    for (const int leaf : tree.leaves) line += fmt::format(" {}", leaf);
    trees.push_back(line);
  }
  return {{"features", features}, {"trees", trees}};
}

}  // namespace ringcast
