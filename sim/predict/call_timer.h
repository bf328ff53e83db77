// Times one request's calls on one communicator, by the library's choice or by any other.
#pragma once

#include "sim/predict/collective_trust.h"
#include "sim/predict/collectives.h"

namespace ringcast {

// The system, the communicator and the request must outlive it.
class CallTimer {
 public:
  CallTimer(const System& system, const Communicator& communicator, const CollectiveRequest& request)
      : costs(communicator, system.hardware()), system_(system), request_(request), loads_(costs.hardware) {}

  Call call_of(Bytes size) const;
  Choice choose(const Call& call) const;
  CollectiveResult predict(Bytes size, const Choice& choice);
  // Nothing if the choice cannot run here.
  std::optional<Duration> time_with(const Call& call, const Choice& choice, Detail detail);
  std::pair<Duration, ChoiceDoubt> estimate(const Call& call, const Choice& choice);
  std::vector<Alternative> alternatives_to(const Call& call, const CollectiveResult& chosen);

  HopCosts costs;

 private:
  FoldedPhase phase_of_program(const Chunks& chunks, Duration total);
  CollectiveResult timed(const Call& call, CollectivePlan& plan, Detail detail);

  const System& system_;
  const CollectiveRequest& request_;
  LinkLoads loads_;
};

}  // namespace ringcast
