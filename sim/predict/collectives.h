// Predicts a collective at several sizes, with the reason for every number.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/collective/timing/bound.h"
#include "sim/core/sizes.h"
#include "sim/core/trust.h"
#include "sim/predict/system.h"

namespace ringcast {

enum class Detail { stream, chunk };
Detail parse_detail(std::string_view text);

// A chunk replay of more transfers than this, over all sizes, is refused.
inline constexpr double kMostTransfers = 4e6;

// A result names this many of the busiest links.
inline constexpr std::size_t kLinksListed = 8;

struct CollectiveRequest {
  Collective collective = Collective::all_reduce;
  std::vector<Bytes> sizes;
  DataType type = DataType::fp32;
  int root = 0;
  bool in_place = false;
  Detail detail = Detail::stream;
  bool explain = false;    // adds the bound and the alternatives
  bool all_links = false;  // lists every link used, and not only the busiest
};

struct LinkUse {
  int link = 0;  // of the cluster
  std::string name;
  LinkKind kind = LinkKind::pcie;
  Bytes carried;
  Bandwidth capacity;
  double load = 0;  // the share of the predicted time for which it is busy
};

struct PhaseTime {
  std::string name;
  Duration latency, transfer;
};

struct Alternative {
  Choice choice;
  Duration time;
};

struct CollectiveResult {
  Collective collective = Collective::all_reduce;
  Bytes size;   // as asked
  Bytes moved;  // in whole elements and blocks, as rccl-tests prints it
  int ranks = 0;
  Choice choice;
  Duration time;  // launch + latency + transfer
  Duration launch, latency, transfer;
  std::vector<PhaseTime> phases;
  std::string limit;           // what sets the time, in words
  std::vector<LinkUse> links;  // busiest first
  int busiest_links = 0;       // how many are as busy as the first
  Trust trust;
  std::optional<Bound> bound;
  std::vector<Alternative> alternatives;  // fastest first

  Bandwidth algorithm_bandwidth() const { return moved / time; }
  Bandwidth bus_bandwidth() const { return algorithm_bandwidth() * bus_factor(collective, ranks); }
};

struct CollectivePrediction {
  std::vector<CollectiveResult> results;  // in the order asked
  Warnings warnings;                      // the system's too
};

// The first of the system's MSCCL programs that takes the call, if any.
const MscclProgram* program_for(const System& system, const Call& call, int ranks);

CollectivePrediction predict_collective(const System& system, const CollectiveRequest& request);
// For many requests on one group of ranks, which is then set up only once.
CollectivePrediction predict_collective(const System& system, const Communicator& communicator,
                                        const CollectiveRequest& request);

}  // namespace ringcast
