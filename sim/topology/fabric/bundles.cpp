#include "sim/topology/fabric/bundles.h"

#include <bit>
#include <map>
#include <unordered_map>

#include "sim/core/hashing.h"

namespace ringcast {
namespace {

// Drops, again and again, each switch that has no port of the job and at most one neighbour.
std::vector<bool> switches_on_the_way(const Fabric& fabric, const std::vector<bool>& has_ports) {
  // With one neighbour left, the exclusive or of all its neighbours is that one.
  std::vector<unsigned> degree(has_ports.size()), others(has_ports.size());
  for (const Trunk& trunk : fabric.trunks) {
    for (const auto& [one, other] : {std::pair(trunk.lower, trunk.upper), {trunk.upper, trunk.lower}}) {
      ++degree[one];
      others[one] ^= static_cast<unsigned>(other);
    }
  }
  std::vector<bool> kept(has_ports.size(), true);
  for (unsigned first = 0; first < kept.size(); ++first) {
    for (unsigned at = first; kept[at] && !has_ports[at] && degree[at] <= 1; at = others[at]) {
      kept[at] = false;
      if (degree[at] == 0) break;
      --degree[others[at]];
      others[others[at]] ^= at;
    }
  }
  return kept;
}

// Numbers the distinct values in the order of their first places. Returns how many there are.
std::size_t renumber(std::vector<std::uint64_t>& colours) {
  std::unordered_map<std::uint64_t, std::uint64_t> numbers;
  for (std::uint64_t& colour : colours) colour = numbers.try_emplace(colour, numbers.size()).first->second;
  return numbers.size();
}

// Colour refinement: switches keep one colour while they have the same capacities to switches of the same colours.
void refine_colours(const std::vector<const Trunk*>& trunks, std::vector<std::uint64_t>& colours) {
  std::vector<std::uint64_t> rates;
  rates.reserve(trunks.size());
  for (const Trunk* trunk : trunks)
    rates.push_back(std::bit_cast<std::uint32_t>(static_cast<float>(trunk->usable().value)));
  for (std::size_t before = 0, count = renumber(colours); count != before;
       before = std::exchange(count, renumber(colours))) {
    std::vector<std::uint64_t> next(colours.size());
    for (std::size_t i = 0; i < trunks.size(); ++i) {
      next[trunks[i]->lower] += hash_with(hash_with(0, rates[i]), colours[trunks[i]->upper]);
      next[trunks[i]->upper] += hash_with(hash_with(0, rates[i]), colours[trunks[i]->lower]);
    }
    for (std::size_t each = 0; each < next.size(); ++each) colours[each] = hash_with(next[each], colours[each]);
  }
}

}  // namespace

Bundles bundle_cables(const Cabling& cabling, Routing routing) {
  const Fabric& fabric = cabling.fabric;
  const int count = static_cast<int>(fabric.switches.size());
  std::vector<bool> has_ports(count);
  for (const int leaf : cabling.leaf_of) has_ports[leaf] = true;
  const std::vector<bool> kept = switches_on_the_way(fabric, has_ports);
  // ECMP keeps the cables that are down, so that hashes onto the others stay as they were.
  std::vector<const Trunk*> trunks;
  for (const Trunk& trunk : fabric.trunks) {
    if (kept[trunk.lower] && kept[trunk.upper] && (routing == Routing::ecmp || trunk.usable() > Bandwidth{}))
      trunks.push_back(&trunk);
  }
  std::vector<std::uint64_t> colours(count);
  for (int each = 0; each < count; ++each)
    colours[each] = has_ports[each] || routing == Routing::ecmp ? count + each : fabric.switches[each].tier;
  if (routing == Routing::adaptive) refine_colours(trunks, colours);

  Bundles found{.vertex_of = std::vector<int>(count)};
  std::unordered_map<std::uint64_t, int> vertices;
  for (int each = 0; each < count; ++each) {
    if (!kept[each]) continue;
    const auto [vertex, added] = vertices.try_emplace(colours[each], vertices.size());
    (added ? found.members.emplace_back() : found.members[vertex->second]).push_back(each);
    found.vertex_of[each] = vertex->second;
  }
  std::map<std::pair<int, int>, std::size_t> known;
  for (const Trunk* trunk : trunks) {
    const int lower = found.vertex_of[trunk->lower], upper = found.vertex_of[trunk->upper];
    if (routing == Routing::ecmp) {
      for (const Cable& cable : trunk->cables)
        found.bundles.push_back({lower, upper, cable.usable(), 1, cable.lower_port});
    } else if (lower != upper) {
      const auto [bundle, added] = known.try_emplace(std::minmax(lower, upper), found.bundles.size());
      Bundle& own = added ? found.bundles.emplace_back(Bundle{lower, upper, {}, 0}) : found.bundles[bundle->second];
      own.rate += trunk->usable();
      ++own.trunks;
    }
  }
  return found;
}

}  // namespace ringcast
