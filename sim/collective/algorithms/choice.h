// Which algorithm, protocol and channel count the library picks for one call. The pick is sometimes not the fastest.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/collective/library/communicator.h"

namespace ringcast {

// One call of a collective.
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

struct Choice {
  Algorithm algorithm = Algorithm::ring;
  Protocol protocol = Protocol::simple;
  int channels = 1;
  std::string reason;
  std::optional<Duration> library_estimate;  // its cheapest, where it makes one
};

// "ring, simple, 56 channels"
std::string to_string(const Choice& choice);

Choice choose_as_library(const Communicator& communicator, const Call& call);

// Every pair of algorithm and protocol that could run this call, with the channels that it would get.
std::vector<Choice> possible_choices(const Communicator& communicator, const Call& call);

// The library's own estimate for a ring, tree or NVLS; nothing where it rules the pair out.
std::optional<Duration> library_estimate(const Communicator& communicator, const Call& call, Algorithm algorithm,
                                         Protocol protocol);

}  // namespace ringcast
