#include "sim/collective/timing/link_loads.h"

namespace ringcast {

LinkLoads::LinkLoads(const Hardware& hardware)
    : links_(hardware.cluster.links()), place_of_(hardware.cluster.link_count(), -1) {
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

std::vector<std::pair<int, Duration>> LinkLoads::busiest_of_each_kind() const {
  std::vector<std::pair<int, Duration>> busiest(kLinkKinds);
  for (int place = 0; place < std::ssize(loads_); ++place) {
    auto& of_kind = busiest[static_cast<std::size_t>(links_[loads_[place].link].kind)];
    if (busy_at(place) > of_kind.second) of_kind = {loads_[place].link, busy_at(place)};
  }
  std::erase_if(busiest, [](const auto& each) { return each.second == Duration{}; });
  return busiest;
}

}  // namespace ringcast
