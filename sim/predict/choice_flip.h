// The library chooses by its own estimate, so better hardware or a smaller message can get a worse choice. Where that
// turns an answer the wrong way, the answer says so, and gives the time with the choice held.
#pragma once

#include "sim/predict/system.h"

namespace ringcast {

struct Flip {
  // The size that the answer is held against; without one, it is held against the system before its what-ifs.
  std::optional<Bytes> smaller;
  std::string without;                 // the what-if that is left out, unless all are
  Duration other_time;                 // there
  std::optional<Choice> other_choice;  // there, of a single call
  std::optional<Duration> held_time;   // here, as the library chose there; nothing if that cannot run here
  bool rerouted = false;               // links are down or new, so the routes could not be held
  bool unseen = false;                 // by the library: the plan is the same, and only the hops' timing differs
};

// The system without the what-ifs that are not kept, if they are all losses or all gains.
std::unique_ptr<System> system_before_what_ifs(const System& system);
Flip flip_by_what_ifs(const System& system, Duration before, std::optional<Duration> held);
bool points_the_wrong_way(const System& system, Duration before, Duration after);
// Whether a larger size is faster, or slower by far more than it is larger.
bool points_the_wrong_way(Bytes smaller, Duration before, Bytes larger, Duration after);

// The communicator of `before`, unless links are down or new in `after`.
inline const Communicator& held_communicator(const System& system, const Communicator& before,
                                             const Communicator& after) {
  return system.what_ifs.change.reroutes() ? after : before;
}

}  // namespace ringcast
