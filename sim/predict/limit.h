// What sets the time of a collective.
#pragma once

#include "sim/collective/timing/stream.h"

namespace ringcast {

// A result names this many of the busiest links.
inline constexpr std::size_t kLinksListed = 8;

struct LinkUse {
  int link = 0;  // of the cluster
  std::string name;
  LinkKind kind = LinkKind::pcie;
  Bytes carried;
  Bandwidth capacity;
  double load = 0;  // the share of the predicted time for which it is busy
  // Under ECMP, for a cable: its bytes over the mean of its switch's working uplinks in that direction.
  std::optional<double> over_even;
};

struct Limit {
  enum class Kind { launch, latency, channels, links };
  Kind kind = Kind::latency;
  int count = 0;  // of the channels, or of the links that are as busy as the busiest
  // The first two of those links. After launch or latency, only if they stand out.
  std::vector<std::string> links;
  // If they are all the uplinks of one PCIe switch: that switch, and in place of `links` the devices below it.
  std::string pcie_switch;
};

// The value of the field `limit`, which scenarios compare and select by.
std::string to_string(const Limit& limit);

struct TimeSplit {
  Duration launch, latency, transfer;
};

// The busiest first: kLinksListed of them, or all. `loads` is used for the work.
struct Limits {
  Limit limit;
  std::vector<LinkUse> links;
};
Limits find_limits(const Cluster& cluster, const std::vector<FoldedPhase>& phases, const TimeSplit& split, int channels,
                   bool all_links, LinkLoads& loads);

}  // namespace ringcast
