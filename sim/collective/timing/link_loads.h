// Adds up the bytes on each link. It is as large as the cluster, but clearing it costs only what was used, so one
// serves many folds.
#pragma once

#include "sim/collective/timing/hop_costs.h"

namespace ringcast {

class LinkLoads {
 public:
  explicit LinkLoads(const Hardware& hardware);

  // Returns the link's place in loads().
  int add(int link, double bytes) {
    if (!is_listed(link)) {
      place_of_[link] = static_cast<int>(loads_.size());
      loads_.push_back({link, 0});
    }
    loads_[place_of_[link]].bytes += bytes;
    return place_of_[link];
  }
  void add(std::span<const Load> loads, double times) {
    for (const Load& load : loads) add(load.link, load.bytes * times);
  }
  void clear();

  // In the order first used.
  const std::vector<Load>& loads() const { return loads_; }
  Bandwidth capacity_at(int place) const { return capacities_[loads_[place].link]; }
  // How long a link needs for all that was added.
  Duration busy_at(int place) const { return bytes(loads_[place].bytes) / capacity_at(place); }
  Duration busy(int link) const { return is_listed(link) ? busy_at(place_of_[link]) : Duration{}; }
  // Of the busiest among some links, or among all.
  Duration busiest(std::span<const Load> among) const;
  Duration busiest() const { return busiest(loads_); }
  // For each kind of link in use, the busiest and how long it needs.
  std::vector<std::pair<int, Duration>> busiest_of_each_kind() const;

 private:
  bool is_listed(int link) const { return place_of_[link] >= 0; }

  std::vector<Bandwidth> capacities_;  // by link
  std::span<const ClusterLink> links_;
  std::vector<int> place_of_;  // by link; negative unless it is listed
  std::vector<Load> loads_;
};

}  // namespace ringcast
