#include "sim/predict/choice_flip.h"

namespace ringcast {
namespace {

constexpr double kNoticeable = 1.01;
// Sizes near a change of choice take about as long as each other, and that is no surprise.
constexpr double kNoticeableBySize = 1.05;
constexpr double kCliff = 1.3;

}  // namespace

std::unique_ptr<System> system_before_what_ifs(const System& system) {
  if (system.what_ifs.change.loses == system.what_ifs.change.gains) return nullptr;
  SystemOptions options = system.options;
  options.set.resize(system.what_ifs.kept);
  auto before = std::make_unique<System>(options);
  before->costs = system.costs;
  return before;
}

Flip flip_by_what_ifs(const System& system, Duration before, std::optional<Duration> held) {
  return {.without = system.what_ifs.kept > 0 ? system.options.set.back() : "",
          .other_time = before,
          .held_time = held,
          .rerouted = system.what_ifs.change.reroutes(),
          .unseen = !system.what_ifs.change.library_sees};
}

bool points_the_wrong_way(const System& system, Duration before, Duration after) {
  return system.what_ifs.change.loses ? after * kNoticeable < before : after > before * kNoticeable;
}

bool points_the_wrong_way(Bytes smaller, Duration before, Bytes larger, Duration after) {
  return after * kNoticeableBySize < before || after * smaller.value > before * larger.value * kCliff;
}

}  // namespace ringcast
