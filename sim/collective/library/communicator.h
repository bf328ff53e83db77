// A group of ranks as the library sets it up: their transports, rings and channel counts. It does not depend on size.
#pragma once

#include <vector>

#include "sim/collective/library/library.h"
#include "sim/collective/library/rings.h"
#include "sim/collective/library/tuning.h"
#include "sim/topology/fabric/cluster.h"

namespace ringcast {

// One GPU of a cluster.
struct GpuId {
  int node = 0;
  int gpu = 0;

  auto operator<=>(const GpuId&) const = default;
};

struct Communicator {
  // The cluster, library and tuning must outlive it. Rank i is `gpus[i]`.
  Communicator(const Cluster& cluster, const Library& library, const Tuning& tuning, const std::vector<GpuId>& gpus);

  struct Host {
    int node = 0;
    int site = 0;
    std::vector<int> ranks;  // by position in the site's `gpus`
  };
  struct Seat {
    int host = 0;
    int position = 0;
  };

  const Cluster& cluster;
  const Library& library;
  const Tuning& tuning;
  std::vector<Site> sites;
  std::vector<RingSet> rings, chains;  // by site
  std::vector<Host> hosts;
  std::vector<Seat> seats;  // by rank

  PathType worst_path = PathType::local;  // between neighbours of a ring within a node
  bool staged = false;                    // some such neighbours go through host memory
  bool gdr = true;                        // every ring reaches its NICs directly
  bool full_mesh = true;                  // every pair of a node has a link of its own
  bool nvswitch = true;                   // every GPU is on an NVSwitch
  int ring_count = 1;                     // channel c takes ring c modulo this
  Bandwidth planned;                      // of all rings
  int channels = 1;
  int p2p_channels = 1;
  int p2p_channels_per_peer = 1;

  int size() const { return static_cast<int>(seats.size()); }
  int nodes() const { return static_cast<int>(hosts.size()); }
  const Host& host(int rank) const { return hosts[seats[rank].host]; }
  const Site& site(int rank) const { return sites[host(rank).site]; }
  const MachineGpu& gpu(int rank) const { return site(rank).machine->gpus[site(rank).gpus[seats[rank].position]]; }
  GpuId id(int rank) const { return {host(rank).node, site(rank).gpus[seats[rank].position]}; }
  // The eight-GPU xGMI mesh, for which RCCL has tables and MSCCL programs.
  bool is_matched_mesh() const;
  // What joins the GPUs of a node: fabric, pcie or staged.
  std::string_view medium() const;
};

// Sets the three channel counts by the library's rules.
void count_channels(Communicator& communicator);

}  // namespace ringcast
