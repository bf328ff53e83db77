// One call of a collective, from the library's choice to the streams that the engine replays.
#pragma once

#include "sim/collective/algorithms/choice.h"
#include "sim/collective/timing/chunks.h"
#include "sim/collective/timing/stream.h"
#include "sim/engine/replay.h"

namespace ringcast {

struct CollectivePlan {
  Choice choice;
  Duration enqueue;  // on the host; the call before it hides some of this
  Duration start;    // on the GPU, before any data moves
  std::vector<std::string> phases;
  std::vector<Stream> streams;  // one for each phase, in order

  // On the GPU, with nothing else running: what replaying the streams gives.
  Duration device_time() const;
};

CollectivePlan plan_collective(const Wires& wires, const Call& call, Choice choice);

// The time for each of many calls queued back to back, as rccl-tests measures it: the host enqueues one while the GPU
// runs another, so the slower side sets the pace, with a rounded corner.
Duration back_to_back(const CollectiveCosts& costs, Duration enqueue, Duration device);

// When each transfer left.
std::vector<Interval> replay_chunks(const Wires& wires, const Chunks& chunks);

}  // namespace ringcast
