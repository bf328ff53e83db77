// The library that runs the collectives: its version, and the variables that the user set for it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "sim/device/collective_model.h"
#include "sim/topology/host/transport.h"

namespace ringcast {

// `direct` sends each block straight to its destination. No library runs `hierarchical`: it is a what-if.
enum class Algorithm { ring, tree, direct, all_pairs, nvls, nvls_tree, hierarchical, msccl };
inline constexpr std::array<std::string_view, 8> kAlgorithmNames{"ring", "tree",      "direct",       "all_pairs",
                                                                 "nvls", "nvls_tree", "hierarchical", "msccl"};

constexpr std::string_view name_of(Algorithm algorithm) {
  return kAlgorithmNames.at(static_cast<std::size_t>(algorithm));
}

// What NCCL_ALGO or NCCL_PROTO allows for one collective.
struct Allowed {
  bool restricted = false;
  unsigned excluded = 0;  // a bit for each enumerator
  unsigned named = 0;     // those asked for by name

  template <class Enum>
  bool has(Enum value) const {
    return (excluded >> static_cast<unsigned>(value) & 1U) == 0;
  }
  template <class Enum>
  bool names(Enum value) const {
    return (named >> static_cast<unsigned>(value) & 1U) != 0;
  }
};

struct TunerRule {
  Place place;
  Collective collective = Collective::all_reduce;
  Bytes smallest, largest;
  std::optional<Algorithm> algorithm;  // nothing for one that is not modelled
  Protocol protocol = Protocol::simple;
  std::optional<int> channels, nodes, ranks;
};

struct Library {
  bool rccl = true;
  int version = 0;  // 222 for 2.22

  std::array<Allowed, kCollectiveNames.size()> algorithms, protocols;
  std::optional<Algorithm> override_algorithm;
  std::optional<Protocol> override_protocol;
  std::optional<int> min_channels, max_channels;
  Bytes buffer = mib(4);
  std::optional<Bytes> p2p_network_chunk;
  TransportRules transport;
  std::optional<bool> pxn, msccl, mscclpp;
  std::optional<Bytes> mscclpp_threshold;
  bool force_msccl = false;
  bool direct_all_gather = true;
  bool model_matching = true;
  bool nvls = true;
  bool cross_nic = true;
  std::string graph_file;
  std::vector<TunerRule> tuner;

  std::string name() const;
};

// `name` is such as rccl-2.22 or nccl-2.29.2, and each of `variables` is NAME=VALUE.
Library configure_library(const std::string& name, const std::vector<std::string>& variables, Warnings& warnings);

// The rules of a tuner plugin's CSV file, in order.
std::vector<TunerRule> read_tuner_csv(const std::string& path, Warnings& warnings);

}  // namespace ringcast
