// What the user's NCCL_ and RCCL_ variables ask of the library.
#pragma once

#include <map>

#include "sim/collective/library/rules.h"
#include "sim/collective/library/tuner_csv.h"
#include "sim/topology/host/transport.h"

namespace ringcast {

inline constexpr int kMostQueuePairs = 128;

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
  bool operator==(const Allowed&) const = default;
};

// Equal to Variables{} if the library runs as it does by default.
struct Variables {
  std::array<Allowed, kCollectiveNames.size()> algorithms, protocols;
  std::optional<Algorithm> override_algorithm;
  std::optional<Protocol> override_protocol;
  std::optional<int> min_channels, max_channels;
  std::optional<int> min_blocks, max_blocks, nvls_channels;  // the first two are the CTA limits, which bind NVLS too
  std::map<std::pair<Algorithm, Protocol>, double>
      thread_bytes;  // the least work for a thread, below which channels are dropped
  std::optional<int> peer_channels, net_peer_channels;
  PortFilter ports;
  int queue_pairs = 1;   // of a connection, which take its messages in turn or share each
  bool verbs = true;     // the library may use InfiniBand and RoCE
  bool sockets = false;  // it must use TCP
  bool multi_node_nvlink = true;
  Bytes buffer = mib(4);
  std::optional<Bytes> p2p_network_chunk;
  std::optional<PathType> p2p_level;
  PathType gdr_level = PathType::pxb;
  bool gdr_read = true;
  bool p2p = true;
  bool shm = true;
  std::optional<bool> pxn, msccl, mscclpp;
  std::optional<Bytes> mscclpp_threshold;
  bool force_msccl = false;
  bool force_ll128 = false;
  bool direct_all_gather = true, direct_reduce_scatter = true, hierarchical_all_gather = true;
  bool direct_kernels = true;
  std::optional<Bytes> direct_kernel_threshold;
  bool tuned_channels = true;
  bool model_matching = true;
  bool nvls = true;
  bool cross_nic = true;
  std::string graph_file;
  std::vector<TunerRule> tuner;
  bool unmodelled = false;  // one of them may change the times, in a way that is not modelled

  const Allowed& allowed_algorithms(Collective collective) const {
    return algorithms.at(static_cast<std::size_t>(collective));
  }
  const Allowed& allowed_protocols(Collective collective) const {
    return protocols.at(static_cast<std::size_t>(collective));
  }
  bool operator==(const Variables&) const = default;
};

// Each of `assignments` is NAME=VALUE.
Variables read_variables(const std::vector<std::string>& assignments, const LibraryRules& rules, Warnings& warnings);

// The settings of an rccl.conf or nccl.conf, each as NAME=VALUE.
std::vector<std::string> read_conf_file(const std::string& path, Warnings& warnings);

}  // namespace ringcast
