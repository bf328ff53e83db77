#include "sim/collective/timing/link_loads.h"

namespace ringcast {

LinkLoads::LinkLoads(const Hardware& hardware) : place_of_(hardware.cluster.link_count(), -1) {
  capacities_.reserve(place_of_.size());
  for (int link = 0; link < hardware.cluster.link_count(); ++link) capacities_.push_back(hardware.capacity(link));
}

void LinkLoads::clear() {
  for (const Load& load : loads_) place_of_[load.link] = -1;
  loads_.clear();
}

Duration LinkLoads::busiest(std::span<const Load> among) const {
  Duration longest;
  for (const Load& load : among) longest = std::max(longest, busy(load.link));
  return longest;
}

}  // namespace ringcast
