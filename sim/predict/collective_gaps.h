// What sets a call apart from the runs that its model was fitted on, and how much doubt each difference adds.
#pragma once

#include "sim/predict/collective_plan.h"

namespace ringcast {

struct Gap {
  Gap(std::string_view reason, double below, double above, bool rough = false);

  std::string reason;
  double below, above;  // in the logarithm of the time, at the ends of the band
  bool rough;           // nothing comparable was measured
};

inline constexpr double kUnmeasuredAlgorithm = 0.25;

// The gravest first.
std::vector<Gap> gaps_to_the_fit(const System& system, const NodeModel& node, const Communicator& communicator,
                                 const Call& call, const Choice& choice);

// The library's own search is known to find fewer rings than the links allow.
bool is_searched_poorly(const Communicator& communicator, Collective collective);

// What is assumed of the uplinks that the call uses, and how far its hashings differ.
std::vector<Gap> gaps_in_the_network(const System& system, const CollectivePlan& plan);

}  // namespace ringcast
