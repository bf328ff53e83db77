#include "sim/collective/timing/link_loads.h"

namespace ringcast {

void LinkLoads::list(int link) {
  place_of_[link] = static_cast<int>(loads_.size());
  loads_.push_back({link, 0});
  capacities_.push_back(hardware_.capacity(link));
}

void LinkLoads::clear() {
  loads_.clear();
  capacities_.clear();
}

Duration LinkLoads::busiest(std::span<const Load> among) const {
  Duration longest;
  for (const Load& load : among) longest = std::max(longest, busy(load.link));
  return longest;
}

}  // namespace ringcast
