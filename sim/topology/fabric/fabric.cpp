#include "sim/topology/fabric/fabric.h"

#include <boost/pending/disjoint_sets.hpp>
#include <boost/property_map/vector_property_map.hpp>

#include "sim/core/error.h"

namespace ringcast {

Bandwidth Trunk::usable() const {
  Bandwidth all;
  for (const Cable& cable : cables) all += cable.usable();
  return all;
}

int Fabric::add_switch(FabricSwitch added) {
  if (switches.size() == kMostSwitches) fail("the network has more than the limit of {} switches", kMostSwitches);
  switches.push_back(std::move(added));
  return static_cast<int>(switches.size()) - 1;
}

std::vector<int> connected_parts(const Fabric& fabric) {
  using Numbers = boost::vector_property_map<int>;
  boost::disjoint_sets<Numbers, Numbers> sets(Numbers(fabric.switches.size()), Numbers(fabric.switches.size()));
  for (int each = 0; each < std::ssize(fabric.switches); ++each) sets.make_set(each);
  for (const Trunk& trunk : fabric.trunks) {
    if (trunk.usable() > Bandwidth{}) sets.union_set(trunk.lower, trunk.upper);
  }
  std::vector<int> parts(fabric.switches.size());
  for (int each = 0; each < std::ssize(parts); ++each) parts[each] = sets.find_set(each);
  return parts;
}

std::vector<std::vector<int>> chains_from_the_top(const Fabric& fabric) {
  constexpr std::size_t kMostTiersTold = 8;
  std::vector<std::optional<int>> above(fabric.switches.size());
  for (const Trunk& trunk : fabric.trunks) {
    if (fabric.switches[trunk.upper].tier > fabric.switches[trunk.lower].tier)
      above[trunk.lower] = std::min(trunk.upper, above[trunk.lower].value_or(trunk.upper));
  }
  std::vector<std::vector<int>> chains(above.size());
  for (int each = 0; each < std::ssize(chains); ++each) {
    for (std::optional<int> at = each; at && chains[each].size() < kMostTiersTold; at = above[*at])
      chains[each].insert(chains[each].begin(), *at);
  }
  return chains;
}

std::string in_gigabits(Bandwidth rate) { return fmt::format("{:.4g} Gb/s", rate.gb_per_s() * 8); }

}  // namespace ringcast
