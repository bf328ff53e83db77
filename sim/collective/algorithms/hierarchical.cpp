// An all-reduce that crosses the slow links less: a reduce-scatter within each hive, an all-reduce of each block among
// its owners in all hives, and an all-gather within each hive. With two hives it crosses once, where a ring does twice.
#include <numeric>

#include "sim/collective/algorithms/algorithms.h"

namespace ringcast {
namespace {

// As positions in the site's GPUs. Without a fabric, the node counts as one hive.
std::vector<std::vector<int>> site_hives(const Site& site) {
  auto groups = hives(*site.machine, site.gpus);
  if (groups.size() == site.gpus.size()) groups = {site.gpus};
  for (auto& group : groups) {
    for (int& gpu : group) gpu = std::find(site.gpus.begin(), site.gpus.end(), gpu) - site.gpus.begin();
  }
  return groups;
}

std::vector<Hop> closed_loop(const std::vector<int>& ranks) {
  std::vector<Hop> hops;
  hops.reserve(ranks.size());
  for (std::size_t i = 0; i < ranks.size(); ++i) hops.push_back({ranks[i], ranks[(i + 1) % ranks.size()]});
  return hops;
}

}  // namespace

bool has_equal_hives(const Communicator& communicator) {
  const auto first = site_hives(communicator.sites[0]);
  for (const Site& site : communicator.sites) {
    for (const auto& hive : site_hives(site)) {
      if (hive.size() != first[0].size()) return false;
    }
  }
  return first[0].size() > 1 && first.size() * communicator.nodes() > 1;
}

// What one hive would get by itself: eight channels for each of a full mesh's rings.
int hierarchical_channels(const Communicator& communicator) {
  const int rings = static_cast<int>(site_hives(communicator.sites[0])[0].size()) - 1;
  const int channels = communicator.tuning.mi300_rules ? 8 * rings : std::max(communicator.channels, 2 * rings);
  return std::min(channels, communicator.library.max_channels.value_or(channels));
}

Schedule hierarchical_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  std::vector<std::vector<std::pair<std::vector<int>, RingSet>>> planned;  // by site and hive
  for (const Site& site : communicator.sites) {
    planned.emplace_back();
    for (const auto& hive : site_hives(site)) planned.back().emplace_back(hive, search_rings(site, hive, false));
  }

  const int blocks = static_cast<int>(planned[0][0].first.size());
  std::vector<Rotation::Circle> within;
  std::vector<std::vector<int>> owners(blocks);
  for (const Communicator::Host& host : communicator.hosts) {
    for (const auto& [hive, set] : planned[host.site]) {
      for (int block = 0; block < blocks; ++block) owners[block].push_back(host.ranks[hive[block]]);
      const int rings = std::min(static_cast<int>(set.rings.size()), choice.channels);
      for (int index = 0; index < rings; ++index) {
        std::vector<int> ranks, owned;
        for (const int position : set.rings[index].order) {
          ranks.push_back(host.ranks[position]);
          owned.push_back(std::find(hive.begin(), hive.end(), position) - hive.begin());
        }
        within.push_back({closed_loop(ranks), owned, whole(call), {index, rings, choice.channels}});
      }
    }
  }
  std::vector<Rotation::Circle> across;
  for (int block = 0; block < blocks; ++block) {
    std::vector<int> owned(owners[block].size());
    std::iota(owned.begin(), owned.end(), 0);
    across.push_back({closed_loop(owners[block]), owned, whole(call).piece(block, blocks), {0, 1, choice.channels}});
  }

  const auto phase = [&](const char* name, const std::vector<Rotation::Circle>& circles, bool scatters, bool gathers) {
    const Bytes step = bytes(circles[0].data.length) / choice.channels / circles[0].hops.size();
    Phase result = rotation_phase(communicator, choice.protocol, step, scatters, gathers);
    result.name = name;
    std::get<Rotation>(result.shape).circles = circles;
    return result;
  };
  return {phase("reduce-scatter in hives", within, true, false), phase("all-reduce across hives", across, true, true),
          phase("all-gather in hives", within, false, true)};
}

}  // namespace ringcast
