// Under ECMP a call's time depends on how its flows happen to fall, which is new each time a job starts. So it is
// folded for many hashings, and each is priced by the load of its busiest link.
#pragma once

#include <functional>

#include "sim/predict/system.h"

namespace ringcast {

struct HashedTime {
  Duration time;
  Duration on_uplinks;  // what the busiest link between switches needs
};

struct Hashings {
  int count = 0;                // none, unless flows are hashed between switches
  int typical = 0;              // the one nearest to the mean, which speaks for them
  Duration to_mean;             // from that one's time
  double below = 0, above = 0;  // four of five lie within these, in the logarithm of the time over the mean
};

// Fewer as a job has more ranks, or sends between all pairs of them: each then costs more, and they differ less.
int hashing_count(const System& system, int ranks, bool to_every_peer);

// Calls `fold` with `counts_only` for each hashing, and then in full for the typical one.
Hashings try_hashings(const System& system, int count,
                      const std::function<HashedTime(int hashing, bool counts_only)>& fold);

// The ends of four in five of some times, as in Hashings.
std::pair<double, double> spread_about(Duration mean, const std::vector<double>& seconds);

}  // namespace ringcast
