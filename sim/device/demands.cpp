// How the demands on separate resources add up to a kernel's time.
#include <cmath>

#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

// The best GEMMs keep the arithmetic this busy, and the sustained clock is measured on them.
constexpr double kDenseActivity = 0.9;

}  // namespace

Duration overlapped(std::span<const KernelDemand> demands, double exposure) {
  double longest = 0;
  double squares = 0;
  for (const auto& demand : demands) {
    longest = std::max(longest, demand.time.value);
    squares += demand.time.value * demand.time.value;
  }
  return seconds(longest + exposure * (std::sqrt(squares) - longest));
}

void settle(KernelCost& cost, double exposure) {
  cost.time = cost.launch + overlapped(cost.demands, exposure);
  std::erase_if(cost.demands, [](const auto& demand) { return demand.time == Duration{}; });
  std::stable_sort(cost.demands.begin(), cost.demands.end(),
                   [](const auto& a, const auto& b) { return a.time > b.time; });
  cost.limit =
      cost.demands.empty() || cost.launch > cost.demands[0].time ? KernelLimit::launch : cost.demands[0].resource;
  cost.compute_units = cost.occupancy.busy_units;
}

Duration throttled(const Gpu& gpu, double cycles, double dense_cycles, double throttling) {
  const double slowdown = (gpu.clock_hz / gpu.sustained_clock_hz - 1) * throttling;
  return seconds((cycles + slowdown * std::min(cycles, dense_cycles / kDenseActivity)) / gpu.clock_hz);
}

double groups_in_turn(const Gpu& gpu, double groups, double tail) {
  const double even = groups / gpu.compute_units;
  return std::max(1.0, even + tail * (std::ceil(even) - even));
}

std::string_view name_of(KernelLimit limit) {
  constexpr std::array<std::string_view, 11> names{"launch",       "latency",          "dispatch", "matrix units",
                                                   "vector units", "scalar unit",      "LDS",      "L1",
                                                   "L2",           "last-level cache", "memory"};
  return names.at(static_cast<std::size_t>(limit));
}

}  // namespace ringcast
