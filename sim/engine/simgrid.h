// The little of SimGrid that the engine uses: flows over links, and timers. A process can have only one.
#pragma once

#include <functional>
#include <memory>

#include "sim/engine/platform.h"

namespace ringcast {

class SimGrid {
 public:
  // `ended` is told the tag of each flow as it ends. No flow will be larger than `largest_amount`.
  SimGrid(const Platform& platform, double largest_amount, std::function<void(int)> ended);
  ~SimGrid();

  void start_flow(int route, double amount, int tag);
  void at(Duration time, std::function<void()> action);
  void set_capacity(int link, double capacity);
  Duration now() const;
  // Until nothing is left to happen.
  void run();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ringcast
