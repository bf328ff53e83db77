// Judges a run's times against their predictions. The errors of neighbouring sizes go together and single sizes
// jitter, so the verdict rests on the median of each range of sizes, and never on one size among many.
#pragma once

#include <optional>
#include <vector>

#include "sim/predict/collectives.h"

namespace ringcast {

// From best to worst. `undecided` is a run without an error band, or one whose largest size alone is slow.
enum class Health { healthy, faster, undecided, slow };

// What sets the predicted time: launch and latency, both, or bandwidth.
enum class SizeRange { small, middle, large };

// `above` is outside the band, and yet no part of a finding.
enum class SizeMark { within, faster, above, spike, slow };

std::string_view name_of(Health health);
std::string_view name_of(SizeRange range);
std::string_view name_of(SizeMark mark);

struct JudgedSize {
  CollectiveResult predicted;
  Duration measured;
  std::optional<double> band;
  SizeRange range = SizeRange::large;
  double limit = 1;  // the ratio past which this size counts as slow
  double doubt = 0;  // the model's relative error here, which weighs this size when causes are fitted
  SizeMark mark = SizeMark::within;

  double ratio() const { return measured / predicted.time; }
  Bandwidth measured_bus_bandwidth() const { return predicted.bus_bandwidth() / ratio(); }
};

struct JudgedRange {
  SizeRange range = SizeRange::large;
  Bytes smallest, largest;
  double ratio = 1, limit = 1;  // medians, without the spikes
  bool slow = false;
  bool fast = false;
};

struct Judgement {
  Health health = Health::healthy;
  std::vector<JudgedSize> sizes;    // smallest first
  std::vector<JudgedRange> ranges;  // those that the run has, smallest first
};

// `tolerance` replaces the model's band.
JudgedSize size_to_judge(const CollectiveResult& predicted, Duration measured, std::optional<double> tolerance,
                         const Communicator& communicator);

// The sizes must be distinct and in order.
Judgement judge_times(std::vector<JudgedSize> sizes);

}  // namespace ringcast
