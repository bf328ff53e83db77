// One call of a collective, and how the library chose to run it.
#pragma once

#include "sim/collective/library/algorithm.h"
#include "sim/device/collective_model.h"

namespace ringcast {

struct Call {
  Collective collective = Collective::all_reduce;
  Bytes size;  // as rccl-tests prints it
  DataType type = DataType::fp32;
  int root = 0;
  bool in_place = false;
  Launch launch = Launch::process_per_gpu;
  // For an uneven all-to-all: [from][to], in place of size / ranks each.
  std::vector<std::vector<Bytes>> uneven;
  // For a sendrecv between some ranks only: (from, to), in place of each rank to the next.
  std::vector<std::pair<int, int>> pairs;
};

// Which of the library's rules made a choice. Those after `tuner` take a call before any tuner is asked.
enum class Reason {
  estimate,
  restricted_estimate,  // among what NCCL_ALGO and NCCL_PROTO allow
  fallback,             // NCCL_ALGO and NCCL_PROTO allow nothing that it will run
  size_table,
  tree_by_size,
  named_by_variable,
  overridden,
  tuner,
  sends,
  direct_all_gather,
  direct_reduce_scatter,
  hierarchical_all_gather,
  direct_kernel,
  msccl,
  mscclpp,
  msccl_file,
  one_rank
};

struct Choice {
  Algorithm algorithm = Algorithm::ring;
  Protocol protocol = Protocol::simple;
  int channels = 1;
  Reason reason = Reason::estimate;
  std::string source;                        // the tuner's line, or the MSCCL program's file
  std::optional<Duration> library_estimate;  // its cheapest, where it makes one

  bool runs_as(const Choice& other) const {
    return algorithm == other.algorithm && protocol == other.protocol && channels == other.channels;
  }
};

}  // namespace ringcast
