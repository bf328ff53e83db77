#include "sim/predict/choice_flip.h"

namespace ringcast {
namespace {

constexpr double kNoticeable = 1.01;
// Sizes near a change of choice take about as long as each other, and that is no surprise.
constexpr double kNoticeableBySize = 1.05;
constexpr double kCliff = 1.3;

}  // namespace

std::unique_ptr<System> system_before_what_ifs(const System& system) {
  if (!system.what_ifs.library_sees || system.what_ifs.loses == system.what_ifs.gains) return nullptr;
  SystemOptions options = system.options;
  options.set.clear();
  auto before = std::make_unique<System>(options);
  before->costs = system.costs;
  return before;
}

bool points_the_wrong_way(const System& system, Duration before, Duration after) {
  return system.what_ifs.loses ? after * kNoticeable < before : after > before * kNoticeable;
}

bool points_the_wrong_way(Bytes smaller, Duration before, Bytes larger, Duration after) {
  return after * kNoticeableBySize < before || after * smaller.value > before * larger.value * kCliff;
}

}  // namespace ringcast
