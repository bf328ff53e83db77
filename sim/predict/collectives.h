// Predicts a collective at several sizes, with the reason for every number.
#pragma once

#include "sim/collective/timing/bound.h"
#include "sim/core/sizes.h"
#include "sim/core/trust.h"
#include "sim/predict/choice_flip.h"
#include "sim/predict/collective_replay.h"
#include "sim/predict/hashings.h"
#include "sim/predict/limit.h"

namespace ringcast {

// A chunk replay of more transfers than this, over all sizes, is refused.
inline constexpr double kMostTransfers = 4e6;
void refuse_long_replay(double transfers);

struct CollectiveRequest {
  Collective collective = Collective::all_reduce;
  std::vector<Bytes> sizes;
  DataType type = DataType::fp32;
  int root = 0;
  bool in_place = false;
  Detail detail = Detail::stream;
  bool explain = false;    // adds the bound, the alternatives and the advice
  bool all_links = false;  // lists every link used, and not only the busiest
};

struct Alternative {
  Choice choice;
  Duration time;
  bool is_clearly_faster = false;  // than the library's choice, by more than the doubt in their difference
};

// A change that needs no new hardware, and the call's time with it.
struct NetworkAdvice {
  enum class Change { order_by_leaf, more_queue_pairs, adaptive_routing };
  Change change = Change::order_by_leaf;
  Duration time;
  int queue_pairs = 0;
};

struct CollectiveResult {
  Collective collective = Collective::all_reduce;
  Bytes size;   // as asked
  Bytes moved;  // in whole elements and blocks, as rccl-tests prints it
  int ranks = 0;
  Choice choice;
  Duration time;  // launch + latency + transfer
  Duration launch, latency, transfer;
  Engine engine = Engine::sum;
  std::vector<PhaseTime> phases;
  Limit limit;
  std::vector<LinkUse> links;  // busiest first
  Trust trust;
  std::optional<Flip> flip;
  std::optional<Bound> bound;
  std::vector<Alternative> alternatives;  // fastest first
  Hashings hashings;
  std::vector<NetworkAdvice> advice;

  Bandwidth algorithm_bandwidth() const { return moved / time; }
  Bandwidth bus_bandwidth() const { return algorithm_bandwidth() * bus_factor(collective, ranks); }
};

struct CollectivePrediction {
  std::vector<CollectiveResult> results;  // in the order asked
  Warnings warnings;                      // the system's too
};

// Every transfer of the call: by the MSCCL program that takes it, or else by the choice.
Chunks expand_call(const System& system, const HopCosts& costs, const Call& call, const Choice& choice);

CollectivePrediction predict_collective(const System& system, const CollectiveRequest& request);
// For many requests on one group of ranks, which is then set up only once. It looks for no flips.
CollectivePrediction predict_collective(const System& system, const Communicator& communicator,
                                        const CollectiveRequest& request);

}  // namespace ringcast
