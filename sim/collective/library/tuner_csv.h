// The CSV of the libraries' example tuner plugins: collective, smallest and largest size, algorithm, protocol,
// channels, nodes, ranks, and optionally pipelined operations and registered buffers. -1 means any.
#pragma once

#include "sim/collective/library/algorithm.h"
#include "sim/device/collective_model.h"

namespace ringcast {

inline constexpr std::array kTunedCollectives{Collective::all_reduce, Collective::all_gather,
                                              Collective::reduce_scatter, Collective::broadcast, Collective::reduce};
inline constexpr std::array kTunedAlgorithms{Algorithm::ring, Algorithm::tree, Algorithm::nvls, Algorithm::nvls_tree,
                                             Algorithm::pat};

inline constexpr std::size_t kMostTunerWarnings = 5;  // of one kind, that name their rules

struct TunerRule {
  Place place;
  Collective collective = Collective::all_reduce;
  Bytes smallest, largest;
  std::optional<Algorithm> algorithm;  // nothing for one that is not modelled
  Protocol protocol = Protocol::simple;
  std::optional<int> channels, nodes, ranks;
  std::optional<bool> registered;  // whether it is for registered buffers, or for the others
  bool leaves_channels = false;    // to the plugin, by -1; by 0 they are left to the library

  bool is_for(int node_count, int rank_count) const {
    return nodes.value_or(node_count) == node_count && ranks.value_or(rank_count) == rank_count;
  }
  bool operator==(const TunerRule&) const = default;
};

// In order. A rule that the plugins would read otherwise, or that no call can match, is a warning.
std::vector<TunerRule> read_tuner_csv(const std::string& path, Warnings& warnings);

// As the plugins read it.
std::string tuner_line(const TunerRule& rule);

}  // namespace ringcast
