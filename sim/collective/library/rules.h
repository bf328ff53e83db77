// How one version of RCCL or NCCL plans for one family of GPUs: facts/libraries/. The rules steer its choice, and are
// not physical. docs/reference/facts.md says what each one means.
#pragma once

#include "sim/collective/library/algorithm.h"
#include "sim/collective/library/rule.h"

namespace ringcast {

// When an algorithm is on offer, its channels, and the terms of the library's estimate for it.
struct AlgorithmRules {
  Rule enabled, channels, thread_bytes, chunk_bytes;
  Rule base_us, hop_us, least_hop_us, network_us, latency_factor, estimate_factor;
  Rule ratio, cap_GBps, channel_cap_GBps, head_GBps, corrected;
  ByProtocol<std::vector<double>> corrections;  // by floor(log2(size / 64)); the last holds for larger sizes
};

// A program that comes with the library, and the calls that it takes.
struct BuiltInProgram {
  Collective collective = Collective::all_reduce;
  Algorithm algorithm = Algorithm::all_pairs;
  Protocol protocol = Protocol::simple;
  Bytes smallest, largest;
  int elements = 1;  // their count must be a multiple of this
  bool in_place = true;
};

struct LibraryRules {
  std::string title;                      // RCCL or NCCL
  std::vector<std::string> other_builds;  // common ones that time differently, for a log that names no version
  std::shared_ptr<const Json> variables;  // lists of patterns: "foreign" and "harmless"

  Rule link_GBps, cpu_link_GBps;
  Rule p2p_level, obeys_p2p_level, nvb, pairs_nics_by_bus_id, pxn;
  Rule matched, searches_poorly, most_rings;
  Rule channel_GBps, channels_per_ring, least_graph_channels, channel_multiplier, most_channels, most_asked_channels,
      ignored_min_channels, keeps_min_channels, tuned_channels, channels_per_block, threads;
  Rule peer_channels, asked_peer_channel_factor, net_channel_GBps, net_peers_per_channel, sends_in_turn;
  Rule payload_share, step_bytes, ring_slices, tree_in_turn, tree_halves_chunks, tree_graph_gain, send_ll_bytes,
      send_network_chunk_bytes;
  Rule ll128, ll_most_bytes, ll128_least_bytes, ll128_most_bytes, simple_otherwise, tree_with_ll;
  Rule direct_all_gather_most_bytes, direct_all_gather_rank_multiple, direct_reduce_scatter, hierarchical_all_gather;
  Rule direct_kernel_most_bytes, one_shot_most_bytes;
  Rule msccl, msccl_fits, mscclpp, mscclpp_most_bytes;
  Rule tuner_plugin, tuner_built_in, tuner_needs_every_rule;
  std::vector<BuiltInProgram> msccl_programs;
  std::vector<std::pair<std::string, Rule>> warnings;  // of what the library does there, and is not modelled
  std::array<AlgorithmRules, kAlgorithmNames.size()> algorithms;

  const AlgorithmRules& of(Algorithm algorithm) const { return algorithms.at(static_cast<std::size_t>(algorithm)); }
};

// As in rccl-2.22, nccl-2.29.7 or rccl-2.28-rocm7.12: one version of RCCL may behave otherwise in each ROCm.
struct LibraryVersion {
  std::string library;
  int major = 0, minor = 0;
  int rocm_major = 0, rocm_minor = 0, patch = 0;

  std::string name() const;
  auto operator<=>(const LibraryVersion&) const = default;
};

// It keeps a patch or a ROCm only as far as that changes the rules. One before the oldest known or after the newest
// gets a warning.
LibraryVersion parse_library_version(const std::string& name, Warnings& warnings);
LibraryVersion newest_version(const std::string& library);
LibraryVersion oldest_version(const std::string& library);

// Those of the newest file that is not newer than `version`. `family` is a model's "tuning", and `former` its
// "former_rules".
const LibraryRules& load_rules(const LibraryVersion& version, const std::string& family,
                               const std::string& former = "");

// For a GPU without a model: the family that lists its architecture.
std::string family_of_architecture(const LibraryVersion& version, const std::string& arch);

}  // namespace ringcast
