#include "sim/compare/diagnose/diagnosis_times.h"

#include <array>
#include <cmath>

#include "sim/core/statistics.h"

namespace ringcast {
namespace {

// The share of launch and latency in the predicted time that parts the ranges.
constexpr double kBandwidthBound = 0.15, kLatencyBound = 0.75;
// Launch and latency depend on the host and on the library's build. Healthy machines differ in them by this much, and
// now and then by twice as much.
constexpr double kLatencySpread = 0.25;
// One sound run in ten lies above its band, and one in forty above one and a half times the band. A wide band already
// allows for much that is unknown, so it gains no more than 5% of the time.
constexpr double kMarginOfBand = 0.5, kWidestMargin = 0.05;
// Without a band, only these multiples of the predicted time are called slow.
constexpr double kSlowWithoutBand = 2, kSlowWithoutGdr = 3, kSlowWhenStaged = 6;
constexpr double kDoubtWithoutBand = 0.15;
// How much one timing varies when it is repeated.
constexpr double kTimingJitter = 0.03;
constexpr double kLeastSpike = 0.1;

// Well above each of its neighbours, which must be near enough in size to speak for it.
bool is_spike(const std::vector<JudgedSize>& sizes, std::size_t at) {
  const JudgedSize& size = sizes[at];
  const double height = 1 + std::max(kLeastSpike, size.band.value_or(kLatencySpread));
  std::vector<const JudgedSize*> neighbours;
  if (at > 0) neighbours.push_back(&sizes[at - 1]);
  if (at + 1 < sizes.size()) neighbours.push_back(&sizes[at + 1]);
  if (sizes.size() < 3 || size.ratio() <= height) return false;
  return std::all_of(neighbours.begin(), neighbours.end(), [&](const JudgedSize* other) {
    const bool near = std::abs(std::log2(other->predicted.size / size.predicted.size)) <= 2 &&
                      (neighbours.size() == 2 || other->range == size.range);
    return near && size.ratio() > other->ratio() * height;
  });
}

std::optional<JudgedRange> judge_range(const std::vector<JudgedSize>& sizes, SizeRange range) {
  JudgedRange judged{range};
  std::vector<double> ratios, limits, over, under;
  for (const JudgedSize& size : sizes) {
    if (size.range != range || size.mark == SizeMark::spike) continue;
    if (ratios.empty()) judged.smallest = size.predicted.size;
    judged.largest = size.predicted.size;
    ratios.push_back(size.ratio());
    limits.push_back(size.limit);
    over.push_back(size.ratio() / size.limit);
    under.push_back(1 / (size.ratio() * size.limit));
  }
  if (ratios.empty()) return std::nullopt;
  const double jitter = 1 + kTimingJitter / std::sqrt(ratios.size());
  judged.ratio = lower_median(ratios);
  judged.limit = lower_median(limits) * jitter;
  judged.slow = lower_median(over) > jitter;
  judged.fast = lower_median(under) > jitter;
  return judged;
}

// A median hides a few very slow sizes, so two neighbours that are each twice as far out as their limit fail too.
void mark_cliffs(std::vector<JudgedSize>& sizes) {
  const auto far_out = [](const JudgedSize& size) { return size.ratio() > size.limit * size.limit + kTimingJitter; };
  for (std::size_t i = 1; i < sizes.size(); ++i) {
    if (far_out(sizes[i - 1]) && far_out(sizes[i])) sizes[i - 1].mark = sizes[i].mark = SizeMark::slow;
  }
}

bool ends_in_a_spike(const std::vector<JudgedSize>& sizes) {
  return sizes.back().mark == SizeMark::spike && sizes.back().ratio() > sizes.back().limit;
}

}  // namespace

std::string_view name_of(Health health) {
  return std::array{"healthy", "faster", "undecided", "slow"}.at(static_cast<std::size_t>(health));
}

std::string_view name_of(SizeRange range) {
  return std::array{"latency", "both", "bandwidth"}.at(static_cast<std::size_t>(range));
}

std::string_view name_of(SizeMark mark) {
  return std::array{"within", "faster", "above", "spike", "slow"}.at(static_cast<std::size_t>(mark));
}

JudgedSize size_to_judge(const CollectiveResult& predicted, Duration measured, std::optional<double> tolerance,
                         const Communicator& communicator) {
  // A band that rests on no comparable measurement is too weak to pass or fail a machine by.
  JudgedSize size{predicted, measured, tolerance || predicted.trust.rough ? tolerance : predicted.trust.band};
  const double fixed = 1 - predicted.transfer / predicted.time;
  size.range = fixed <= kBandwidthBound ? SizeRange::large
               : fixed < kLatencyBound  ? SizeRange::middle
                                        : SizeRange::small;
  // From the band where bandwidth sets the time, to the wider spread where launch and latency are half of it.
  const double weight = std::clamp((fixed - kBandwidthBound) / (0.5 - kBandwidthBound), 0.0, 1.0);
  const double band = size.band.value_or((communicator.staged           ? kSlowWhenStaged
                                          : !communicator.situation.gdr ? kSlowWithoutGdr
                                                                        : kSlowWithoutBand) -
                                         1);
  const double margin = size.band && !tolerance ? std::min(kMarginOfBand * band, kWidestMargin) : 0;
  size.limit = 1 + std::lerp(band + margin, 2 * std::max(band, kLatencySpread), weight);
  const double doubt = std::max(kTimingJitter, size.band.value_or(kDoubtWithoutBand));
  size.doubt = std::lerp(doubt, std::max(doubt, kLatencySpread), weight);
  return size;
}

Judgement judge_times(std::vector<JudgedSize> sizes) {
  Judgement judgement;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    JudgedSize& size = sizes[i];
    const double edge = size.band ? 1 + *size.band : size.limit;
    size.mark = is_spike(sizes, i)        ? SizeMark::spike
                : size.ratio() > edge     ? SizeMark::above
                : size.ratio() < 1 / edge ? SizeMark::faster
                                          : SizeMark::within;
  }
  for (const SizeRange range : {SizeRange::small, SizeRange::middle, SizeRange::large}) {
    const auto judged = judge_range(sizes, range);
    if (!judged) continue;
    judgement.ranges.push_back(*judged);
    for (JudgedSize& size : sizes) {
      if (judged->slow && size.range == range && size.mark == SizeMark::above) size.mark = SizeMark::slow;
    }
    // A machine may beat the band by a little; twice the band means that it is not the machine described.
    if (range == SizeRange::large && judged->ratio * judged->limit * judged->limit < 1) {
      judgement.health = Health::faster;
    }
  }
  mark_cliffs(sizes);
  // No larger size shows that a spike at the end is one, and that is where a slow link shows first.
  if (judgement.health == Health::healthy && (!sizes.back().band || ends_in_a_spike(sizes)))
    judgement.health = Health::undecided;
  if (std::any_of(sizes.begin(), sizes.end(), [](const JudgedSize& size) { return size.mark == SizeMark::slow; })) {
    judgement.health = Health::slow;
  }
  judgement.sizes = std::move(sizes);
  return judgement;
}

}  // namespace ringcast
