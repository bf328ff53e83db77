// One call of a collective, from the library's choice to the streams that the engine replays.
#pragma once

#include "sim/collective/algorithms/call.h"
#include "sim/collective/timing/stream.h"
#include "sim/predict/hashings.h"

namespace ringcast {

struct LaunchCost {
  Duration enqueue;  // on the host; the call before it hides some of this
  Duration start;    // on the GPU, before any data moves
  double launch_overlap = 1;

  // The time for each of many calls queued back to back, as rccl-tests measures it: the host enqueues one while the GPU
  // runs another for `device`, so the slower side sets the pace, with a rounded corner.
  Duration back_to_back(Duration device) const;
};

LaunchCost launch_cost(const HopCosts& costs, const Call& call, const Choice& choice, const Communicator::Node& node);

struct CollectivePlan : LaunchCost {
  Choice choice;
  std::vector<FoldedPhase> phases;
  Hashings hashings;  // the phases are those of the typical one

  // On the GPU, if each phase's streams kept in step. It needs no replay, and is smooth in the costs, as a fit needs.
  Duration time_in_step() const;
  Duration uplink_time(const Cluster& cluster) const;
};

// `loads` is used for the work.
CollectivePlan plan_collective(const HopCosts& costs, const Call& call, Choice choice, LinkLoads& loads);
// Under ECMP, with the spread of its hashings. `costs` is left at the typical one.
CollectivePlan plan_over_hashings(const System& system, HopCosts& costs, const Call& call, const Choice& choice,
                                  LinkLoads& loads);
// Whether every rank sends to every other.
bool joins_all_pairs(const Call& call, const Choice& choice);
// As plan_collective, for a choice whose schedule is known.
CollectivePlan plan_collective(const HopCosts& costs, const Call& call, Choice choice, const Schedule& schedule,
                               LinkLoads& loads);

}  // namespace ringcast
