// A schedule expanded into every transfer, with what each waits for and what it does to the data.
#pragma once

#include <utility>

#include "sim/collective/timing/hop_costs.h"

namespace ringcast {

struct Location {
  int rank = 0;
  Buffer buffer = Buffer::data;
  std::int64_t offset = 0;
};

struct Transfer {
  std::optional<int> route;  // without one it takes no time
  Bytes size;                // on the route
  Location source, target;
  std::int64_t length = 0;  // of the data moved, which is whole bytes
  bool reduces = false;
};

struct Wait {
  int transfer = 0;
  int on = 0;
  Duration lag;  // after that one has left
};

// Who moves the data on a route. Work in a rank's own memory has no peer.
struct Worker {
  int rank = 0;
  int channel = 0;
  std::optional<int> peer;

  auto operator<=>(const Worker&) const = default;
};

struct Chunks {
  std::vector<Route> routes;    // one for each channel and hop; it carries one transfer at a time
  std::vector<Worker> workers;  // by route
  std::vector<Transfer> transfers;
  std::vector<Wait> waits;
  std::vector<int> phase_ends;  // for each phase of a schedule, the transfer that waits for all of it

  std::int64_t inbox_used = 0;

  // A part of the rank's inbox that nothing else uses.
  Location fresh_inbox(int rank, std::int64_t length) {
    return {rank, Buffer::inbox, std::exchange(inbox_used, inbox_used + length)};
  }
  int add(Route route, const Worker& worker);
  int add(const Transfer& transfer);
  void after_sent(int transfer, int on, Duration lag = {}) { waits.push_back({transfer, on, lag}); }
  void after_arrived(int transfer, int on, Duration lag = {});
};

// Routes may load links past the cluster's: rank r's thread blocks are link `link_count() + r`, of capacity 1.
Chunks expand(const HopCosts& costs, const Schedule& schedule);

// How many transfers that would make, without making them.
double count_transfers(const HopCosts& costs, const Schedule& schedule);

void expand(const HopCosts& costs, const Phase& phase, const Rotation& rotation, Chunks& chunks);
void expand(const HopCosts& costs, const Phase& phase, const Pipeline& pipeline, Chunks& chunks);
void expand(const HopCosts& costs, const Phase& phase, const Exchange& exchange, Chunks& chunks);
void expand(const HopCosts& costs, const Phase& phase, const Rounds& rounds, Chunks& chunks);
void expand(const HopCosts& costs, const Phase& phase, const LocalWork& work, Chunks& chunks);

double count_transfers(const HopCosts& costs, const Phase& phase, const Rotation& rotation);
double count_transfers(const HopCosts& costs, const Phase& phase, const Pipeline& pipeline);
double count_transfers(const HopCosts& costs, const Phase& phase, const Exchange& exchange);
double count_transfers(const HopCosts& costs, const Phase& phase, const Rounds& rounds);
double count_transfers(const HopCosts& costs, const Phase& phase, const LocalWork& work);

}  // namespace ringcast
