// A copy within a node, between two GPUs or between a GPU and host memory: a launch, then the rate of the path's
// slowest link.
#pragma once

#include "sim/core/trust.h"
#include "sim/measure/collectives/collective_measurements.h"
#include "sim/predict/system.h"

namespace ringcast {

// `ends` count the machine's GPUs. The path is empty if there is none, as to a NUMA domain that the dump lacks.
Leg leg_of_copy(const Machine& machine, const CopyEnds& ends);
// A measured rate has the runtime's device numbers. Fails if the machine lacks one.
CopyEnds ends_of(const LinkRate& rate, const Machine& machine);

// With every pair at work, only a link of a pair's own has one user.
bool is_predictable(const Leg& leg, LinkRate::Traffic traffic);

struct CopyRate {
  Bandwidth rate;
  int link = 0;  // the slowest
};
// On the first node. With `both_ways`, as much is copied back at the same time.
CopyRate copy_rate(const Hardware& hardware, const Leg& leg, bool both_ways);

struct CopyResult {
  Duration time;
  std::string limit;  // the slowest link
  Trust trust;
};
CopyResult predict_copy(const System& system, const CopyEnds& ends, Bytes size);

}  // namespace ringcast
