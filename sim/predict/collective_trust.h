// How far a collective's time can be trusted, and where the library is known to do worse than our plan.
#pragma once

#include "sim/core/trust.h"
#include "sim/predict/collective_plan.h"
#include "sim/predict/system.h"

namespace ringcast {

// Four measurements of five lie within this many standard deviations.
inline constexpr double kBandDeviations = 1.28;

// Its band comes from the doubt in the parameters that the call rests on, from what they leave unexplained, and from
// each way in which the call differs from the fitted runs.
Trust trust_in(const System& system, const HopCosts& costs, const Call& call, const CollectivePlan& plan);

// By what factor `other` must be faster than `plan` to be so beyond doubt. A doubt that moves both alike cancels.
double doubt_in_gain(const System& system, const HopCosts& costs, const Call& call, const CollectivePlan& plan,
                     const CollectivePlan& other);

// Standard deviations of the logarithm of a call's time.
struct ChoiceDoubt {
  std::vector<double> slopes;  // by each doubt in the model's parameters
  double shared = 0;           // with every other choice for the call
  double own = 0;
};
ChoiceDoubt doubt_in_choice(const System& system, const HopCosts& costs, const Call& call, const CollectivePlan& plan);

void warn_of_library_limits(const Communicator& communicator, const Call& call, const Choice& choice,
                            Warnings& warnings);

}  // namespace ringcast
