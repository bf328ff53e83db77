// What each collective of a step costs with nothing beside it, and which links it loads meanwhile.
#pragma once

#include <list>

#include "sim/predict/collective_plan.h"
#include "sim/predict/collectives.h"
#include "sim/workload/step.h"

namespace ringcast {

// One call in all groups of a grouping at once, which may share links.
struct CallPrice {
  struct RoutedStream : Flow {
    int route = 0;  // in CallPrices::route()
  };

  TimeSplit alone;
  std::vector<std::vector<RoutedStream>> phases;
  std::vector<Chunks> chunks;  // at chunk detail: of each group
  Choice choice;               // with the channels that are at work
  Limit limit;
  Trust trust;
  Hashings hashings;
};

class CallPrices {
 public:
  // With `held`, calls run as the library chose for that system.
  CallPrices(const System& system, Detail detail, const System* held, Warnings& warnings)
      : system_(system), detail_(detail), held_(held), warnings_(warnings), loads_(system.hardware()) {}

  const CallPrice& of(const Communication& call, const Grouping& groups);

  // Calls of many sizes load the links in the same proportions, so they share their routes.
  const std::vector<Share>& route(int number) const { return routes_[number]; }

 private:
  // Groups that are each within one node, and the same there, are planned once.
  struct AlikeGroups {
    AlikeGroups(Communicator own, std::optional<Communicator> before, const System& system);

    Communicator communicator;
    std::optional<Communicator> before;  // in the held system
    HopCosts costs;
    std::vector<int> link_offsets{0};  // from the first group's links to each one's
  };
  using PlannedGroups = std::list<AlikeGroups>;
  using Plans = std::vector<std::pair<const AlikeGroups*, CollectivePlan>>;

  struct Priced {
    Communication call;
    const PlannedGroups* groups = nullptr;
    CallPrice price;
  };

  PlannedGroups& planned(const Grouping& groups);
  const Priced* find(Communication call, const PlannedGroups& groups, double factor) const;
  bool runs_alike(const Communication& a, const Communication& b, const PlannedGroups& groups) const;
  CallPrice price(const Communication& work, PlannedGroups& groups);
  std::vector<FoldedPhase> fold_together(const Communication& work, PlannedGroups& groups, Plans& plans,
                                         Hashings& hashings);
  void describe_slowest(const Communication& work, Plans& plans, CallPrice& price);
  FoldedPhase side_by_side(const Plans& plans, std::size_t phase);
  int route_number(std::vector<Share> shares);

  const System& system_;
  Detail detail_;
  const System* held_;
  Warnings& warnings_;
  LinkLoads loads_;
  double transfers_ = 0;
  std::map<Grouping, PlannedGroups> planned_;
  std::multimap<double, Priced> known_;  // by size
  std::list<CallPrice> scaled_;
  std::map<std::vector<std::pair<int, float>>, int> route_numbers_;
  std::vector<std::vector<Share>> routes_;
};

}  // namespace ringcast
