// The little of SimGrid that the engine uses: flows over links, and timers. A process can have only one, and run it
// once.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sim/core/units.h"

namespace ringcast {

class SimGrid {
 public:
  // A link, and how many times a route lists it.
  struct Listing {
    int link = 0;
    int times = 1;
  };

  SimGrid();
  ~SimGrid();

  // By default SimGrid looks for the flows that an event can affect, which is wasted where most share a link. Call
  // it before set_up().
  static void solve_all_flows_together();
  // `links` holds their capacities. No flow will be larger than `largest_amount`. `ended` is told the tag of each flow
  // as it ends.
  void set_up(const std::vector<double>& links, double largest_amount, Duration resolution,
              std::function<void(int)> ended);
  void start_flow(const std::vector<Listing>& route, double amount, int tag);
  void at(Duration time, std::function<void()> action);
  void set_capacity(int link, double capacity);
  Duration now() const;
  // Until nothing is left to happen.
  void run();

 private:
  struct Simulation;
  std::unique_ptr<Simulation> state_;
};

}  // namespace ringcast
