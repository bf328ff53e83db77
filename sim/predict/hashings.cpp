#include "sim/predict/hashings.h"

#include <cmath>
#include <numeric>

#include "sim/core/interruption.h"
#include "sim/core/statistics.h"

namespace ringcast {
namespace {

constexpr double kRanksInAllHashings = 8192, kPairsInAllHashings = 1 << 20;
// With uplinks this idle, no collision shows in the time.
constexpr double kIdleUplinks = 0.002;

}  // namespace

int hashing_count(const System& system, int ranks, bool to_every_peer) {
  const double usual = std::clamp(kRanksInAllHashings / ranks, 8.0, 256.0);
  const double in_pairs = std::max(ranks > 2048 ? 1.0 : 3.0, kPairsInAllHashings / ranks / ranks / 4);
  return system.cluster.blueprint().network.hashings.value_or(to_every_peer ? std::min(usual, in_pairs) : usual);
}

std::pair<double, double> spread_about(Duration mean, const std::vector<double>& seconds) {
  return {std::max(0.0, std::log(mean.value / quantile(seconds, 0.1))),
          std::max(0.0, std::log(quantile(seconds, 0.9) / mean.value))};
}

Hashings try_hashings(const System& system, int count,
                      const std::function<HashedTime(int hashing, bool counts_only)>& fold) {
  Hashings found{1, system.only_hashing.value_or(0)};
  const bool hashes = system.hardware().hashes();
  if (hashes && !system.only_hashing && count > 1) {
    const HashedTime first = fold(0, true);
    std::vector<double> times{first.time.value};
    while (std::ssize(times) < count && first.on_uplinks > first.time * kIdleUplinks) {
      check_interruption();
      times.push_back(fold(times.size(), true).time.value);
    }
    const double mean = std::accumulate(times.begin(), times.end(), 0.0) / times.size();
    const auto typical = std::ranges::min_element(times, {}, [&](double time) { return std::abs(time - mean); });
    found = {static_cast<int>(times.size()), static_cast<int>(typical - times.begin()), seconds(mean - *typical)};
    std::tie(found.below, found.above) = spread_about(seconds(mean), times);
  }
  return fold(found.typical, false).on_uplinks > Duration{} && hashes ? found : Hashings{};
}

}  // namespace ringcast
