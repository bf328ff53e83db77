// A planned call, reduced to the few terms that set its time: its launch, and for each phase its latency, its channels
// and the busiest link of each kind. Under other costs each term scales as a typical hop of the phase does. That costs
// about a microsecond however large the job, where folding it again may take a second.
#pragma once

#include "sim/predict/collective_plan.h"

namespace ringcast {

class CallSketch {
 public:
  // `costs` are those that the plan was folded with.
  CallSketch(const HopCosts& costs, Call call, const CollectivePlan& plan);

  // With the costs that it was made from, this is the plan's own time in step.
  Duration time(const HopCosts& costs) const;

 private:
  // What the typical hops of a phase cost.
  struct HopTerms {
    double latency = 0, slot_return = 0, store = 0, channel = 0;
    std::array<double, kLinkKinds> loads{};  // the largest on each kind of link
  };
  struct BusyLink {
    int link = 0;
    Duration time;
    Bandwidth capacity;
  };
  struct SketchedPhase {
    std::vector<TypicalHop> hops;
    bool fills = false;
    Duration latency, slot_wait, store_wait, channel_time;
    std::vector<BusyLink> links;
    HopTerms terms;
  };

  static HopTerms terms_of(const HopCosts& costs, const SketchedPhase& phase);
  static Duration time_of(const HopCosts& costs, const SketchedPhase& phase);

  Call call_;
  Choice choice_;
  LaunchCost launch_, first_nodes_launch_;
  std::vector<SketchedPhase> phases_;
};

// How the logarithm of a call's time moves when one doubt goes `deviations` standard deviations each way.
struct Response {
  double plus = 0, minus = 0;

  double slope() const { return (plus - minus) / 2; }
};
std::vector<Response> responses_to(std::span<const CostShift> doubts, double deviations, const HopCosts& costs,
                                   const Call& call, const CollectivePlan& plan);

}  // namespace ringcast
