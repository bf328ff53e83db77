#include "sim/collective/timing/chunks.h"

#include "sim/core/interruption.h"

namespace ringcast {

int Chunks::add(Route route, const Worker& worker) {
  workers.push_back(worker);
  routes.push_back(std::move(route));
  return static_cast<int>(routes.size()) - 1;
}

int Chunks::add(const Transfer& transfer) {
  transfers.push_back(transfer);
  return static_cast<int>(transfers.size()) - 1;
}

void Chunks::after_arrived(int transfer, int on, Duration lag) {
  const auto route = transfers[on].route;
  after_sent(transfer, on, route ? lag + routes[*route].latency : lag);
}

Chunks expand(const HopCosts& costs, const Schedule& schedule) {
  check_interruption();
  Chunks chunks;
  std::optional<int> barrier;
  for (const Phase& phase : schedule) {
    const int first = static_cast<int>(chunks.transfers.size());
    std::visit([&](const auto& shape) { expand(costs, phase, shape, chunks); }, phase.shape);
    const int end = chunks.add(Transfer{});
    for (int transfer = first; transfer < end; ++transfer) {
      if (barrier) chunks.after_sent(transfer, *barrier);
      chunks.after_arrived(end, transfer);
    }
    barrier = end;
    chunks.phase_ends.push_back(end);
  }
  return chunks;
}

double count_transfers(const HopCosts& costs, const Schedule& schedule) {
  double count = 0;
  for (const Phase& phase : schedule) {
    count += std::visit([&](const auto& shape) { return count_transfers(costs, phase, shape); }, phase.shape);
  }
  return count;
}

}  // namespace ringcast
