// The names of the algorithms. Each is described in sim/collective/algorithms.
#pragma once

#include <array>
#include <string_view>

namespace ringcast {

enum class Algorithm { ring, tree, direct, all_pairs, nvls, nvls_tree, hierarchical, pat, one_shot, msccl };
inline constexpr std::array<std::string_view, 10> kAlgorithmNames{
    "ring", "tree", "direct", "all_pairs", "nvls", "nvls_tree", "hierarchical", "pat", "one_shot", "msccl"};

constexpr std::string_view name_of(Algorithm algorithm) {
  return kAlgorithmNames.at(static_cast<std::size_t>(algorithm));
}

inline bool is_nvls(Algorithm algorithm) { return algorithm == Algorithm::nvls || algorithm == Algorithm::nvls_tree; }

}  // namespace ringcast
