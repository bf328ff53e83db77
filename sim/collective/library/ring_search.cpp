// Packs rings of one rate into the links' capacities, and keeps the rate that carries the most. A ring is found by a
// short depth-first walk; when none fits, a few are taken out again. The random choices have a fixed seed.
#include <random>
#include <set>

#include "sim/collective/library/node_type.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostRings = 32;
constexpr int kMostShares = 4;    // rings that may share the slowest link of a path
constexpr int kPatience = 120;    // failed walks before a rate is given up
constexpr int kStepsPerGpu = 12;  // the budget of one walk
constexpr double kSlack = 0.05;   // of one ring's rate, so that 48 GB/s counts as twice 25
constexpr double kWorthMore = 1.03;

struct Limits {
  PathType peer = PathType::fabric;
  std::optional<PathType> nic;
};

class RingPacker {
 public:
  RingPacker(const NodeType& type, const std::vector<int>& members, Limits limits)
      : links_(type.machine->links), ways_(type.transports), members_(members), limits_(limits) {}

  std::vector<LocalRing> pack(Bandwidth rate, std::size_t wanted) {
    room_.clear();
    for (const Link& link : links_) room_.push_back(static_cast<int>(std::min(link.planned / rate + kSlack, 1e6)));
    used_.assign(links_.size(), 0);
    std::vector<LocalRing> rings, best;
    for (int failures = 0; failures < kPatience && best.size() < wanted;) {
      if (walk()) {
        rings.push_back(ring_);
      } else {
        ++failures;
        for (auto removed = 1 + random_() % 3; removed > 0 && !rings.empty(); --removed) {
          const auto victim = rings.begin() + random_() % rings.size();
          take(*victim, -1);
          rings.erase(victim);
        }
      }
      if (rings.size() > best.size()) best = rings;
    }
    return best;
  }

  // Replaces rings of the last packing, one at a time, by others that share no more PCIe links.
  std::vector<LocalRing> spread(std::vector<LocalRing> rings) {
    for (int attempt = 0; attempt < kPatience; ++attempt) {
      LocalRing& old = rings[attempt % rings.size()];
      const int before = shared_links();
      take(old, -1);
      const bool found = walk();
      if (found && shared_links() <= before) {
        old = ring_;
        continue;
      }
      if (found) take(ring_, -1);
      take(old, 1);
    }
    return rings;
  }

  Bandwidth carried_by(const std::vector<LocalRing>& rings) const {
    std::vector<int> users(links_.size());
    Bandwidth each = gb_per_s(1e6);
    for (const LocalRing& ring : rings) {
      for (const Leg* leg : legs(ring)) {
        for (const int link : leg->path.links) each = std::min(each, links_[link].planned / ++users[link]);
      }
    }
    return each * rings.size();
  }

  std::vector<const Leg*> usable_legs() const {
    std::vector<const Leg*> usable;
    for (const int from : members_) {
      for (const int to : members_) {
        if (from != to && ways_.peer[from][to].path.type <= limits_.peer) usable.push_back(&ways_.peer[from][to]);
      }
      for (const Leg& leg : ways_.send[from]) {
        if (limits_.nic && nic_distance(leg) <= *limits_.nic) usable.push_back(&leg);
      }
    }
    return usable;
  }

 private:
  std::vector<const Leg*> legs(const LocalRing& ring) const {
    std::vector<const Leg*> result;
    for (std::size_t i = 1; i < ring.order.size(); ++i) result.push_back(&ways_.peer[ring.order[i - 1]][ring.order[i]]);
    if (ring.ports) result.push_back(&ways_.receive[ring.order.front()][ring.ports->in]);
    result.push_back(ring.ports ? &ways_.send[ring.order.back()][ring.ports->out]
                                : &ways_.peer[ring.order.back()][ring.order.front()]);
    return result;
  }

  void take(const Leg& leg, int count) {
    for (const int link : leg.path.links) used_[link] += count;
  }

  void take(const LocalRing& ring, int count) {
    for (const Leg* leg : legs(ring)) take(*leg, count);
  }

  int shared_links() const {
    int count = 0;
    for (std::size_t link = 0; link < links_.size(); ++link)
      count += used_[link] > 1 && !links_[link].is_fabric() ? 1 : 0;
    return count;
  }

  // A leg that fits, with its rank among the others: nearest, then least used, then by chance.
  struct Option {
    std::tuple<PathType, double, std::size_t, int, unsigned> rank;
    const Leg* leg = nullptr;
    int gpu = 0;
    int port = 0;
  };

  bool fits(const Leg& leg, PathType limit) const {
    return leg.path.type <= limit &&
           std::ranges::all_of(leg.path.links, [&](int link) { return used_[link] < room_[link]; });
  }

  void offer(std::vector<Option>& options, const Leg& leg, PathType limit, int gpu, int port) {
    if (!fits(leg, limit)) return;
    int users = 0;
    for (const int link : leg.path.links) users += used_[link];
    options.push_back(
        {{leg.path.type, -leg.path.planned.value, leg.path.links.size(), users, random_()}, &leg, gpu, port});
  }

  static void sort(std::vector<Option>& options) {
    std::sort(options.begin(), options.end(), [](const Option& a, const Option& b) { return a.rank < b.rank; });
  }

  bool walk() {
    steps_ = kStepsPerGpu * static_cast<int>(members_.size());
    if (!limits_.nic) {
      return complete({{members_[random_() % members_.size()]}});
    }
    std::vector<Option> entries;
    for (const int gpu : members_) {
      for (std::size_t port = 0; port < ways_.receive[gpu].size(); ++port) {
        offer(entries, ways_.receive[gpu][port], *limits_.nic, gpu, port);
      }
    }
    if (entries.empty()) return false;
    sort(entries);
    const Option& entry = entries[random_() % 2 == 0 ? 0 : random_() % entries.size()];
    take(*entry.leg, 1);
    if (complete({{entry.gpu}, Ports{entry.port}})) return true;
    take(*entry.leg, -1);
    return false;
  }

  // Calls `visit` with each leg that could end the ring at `last`, and its port.
  template <class Visit>
  void for_each_exit(int last, const Visit& visit) const {
    if (!ring_.ports) return visit(ways_.peer[last][ring_.order.front()], limits_.peer, 0);
    for (int port = 0; port < std::ssize(ways_.send[last]); ++port) {
      // Every second node runs a ring backwards unless it leaves where it entered, and PXN cannot receive.
      const Leg& leg = ways_.send[last][port];
      if (leg.path.type != PathType::pxn || port == ring_.ports->in) visit(leg, *limits_.nic, port);
    }
  }

  bool complete(LocalRing begun) {
    ring_ = std::move(begun);
    visited_.assign(ways_.peer.size(), 0);
    visited_[ring_.order[0]] = 1;
    exits_.clear();
    for (const int gpu : members_) {
      bool can_end = false;
      for_each_exit(gpu, [&](const Leg& leg, PathType limit, int) { can_end = can_end || fits(leg, limit); });
      if (can_end) exits_.push_back(gpu);
    }
    return extend();
  }

  bool close() {
    const int last = ring_.order.back();
    std::vector<Option> exits;
    for_each_exit(last, [&](const Leg& leg, PathType limit, int port) { offer(exits, leg, limit, last, port); });
    if (exits.empty()) return false;
    sort(exits);
    if (ring_.ports) ring_.ports->out = exits[0].port;
    take(*exits[0].leg, 1);
    return true;
  }

  bool extend() {
    const std::size_t left = members_.size() - ring_.order.size();
    if (left == 0) return close();
    // The last GPU that could end the ring is kept for the end.
    const auto is_free = [&](int gpu) { return visited_[gpu] == 0; };
    const auto exit = std::find_if(exits_.begin(), exits_.end(), is_free);
    if (exit == exits_.end()) return false;
    const bool keeps_exit = left > 1 && std::none_of(exit + 1, exits_.end(), is_free);
    std::vector<Option> options;
    options.reserve(left);
    for (const int gpu : members_) {
      if (is_free(gpu) && !(keeps_exit && gpu == *exit))
        offer(options, ways_.peer[ring_.order.back()][gpu], limits_.peer, gpu, 0);
    }
    sort(options);
    for (const Option& option : options) {
      if (--steps_ < 0) return false;
      ring_.order.push_back(option.gpu);
      visited_[option.gpu] = 1;
      take(*option.leg, 1);
      if (extend()) return true;
      take(*option.leg, -1);
      visited_[option.gpu] = 0;
      ring_.order.pop_back();
    }
    return false;
  }

  const std::vector<Link>& links_;
  const Transports& ways_;
  const std::vector<int>& members_;
  Limits limits_;
  std::minstd_rand random_;
  std::vector<int> room_, used_;  // by link: the rings that fit, and those that are on it
  std::vector<char> visited_;     // by local rank
  std::vector<int> exits_;        // the GPUs at which the ring could end
  LocalRing ring_;
  int steps_ = 0;
};

// Every ring leaves each GPU, each hive and the node, so the narrowest of those cuts bounds them all.
Bandwidth ring_ceiling(const NodeType& type, const std::vector<int>& members, const std::vector<const Leg*>& legs,
                       bool through_network) {
  const Machine& machine = *type.machine;
  std::vector<Bandwidth> capacities(machine.links.size());
  for (const Leg* leg : legs) {
    for (const int link : leg->path.links) capacities[link] = machine.links[link].planned;
  }
  std::vector<int> gpus;
  gpus.reserve(members.size());
  for (const int member : members) gpus.push_back(type.gpus[member]);
  auto groups = hives(machine, gpus);
  for (const int gpu : gpus) groups.push_back({gpu});
  groups.push_back(gpus);

  Bandwidth ceiling = gb_per_s(1e6);
  for (const auto& group : groups) {
    std::vector<int> inside, outside;
    for (const int gpu : gpus) {
      (std::count(group.begin(), group.end(), gpu) > 0 ? inside : outside).push_back(machine.gpus[gpu].device);
    }
    if (through_network) outside.push_back(*machine.find_device(DeviceKind::network));
    if (!outside.empty()) ceiling = std::min(ceiling, largest_flow(machine, capacities, inside, outside));
    if (ceiling == Bandwidth{}) break;
  }
  return ceiling;
}

RingSet best_packing(const NodeType& type, const std::vector<int>& members, Limits limits) {
  RingPacker packer(type, members, limits);
  const auto legs = packer.usable_legs();
  const Bandwidth ceiling = ring_ceiling(type, members, legs, limits.nic.has_value());
  std::set<Bandwidth, std::greater<>> rates;
  for (const Leg* leg : legs) {
    for (int share = 1; share <= kMostShares; ++share) rates.insert(leg->path.planned / share);
  }
  RingSet best;
  Bandwidth best_rate;
  for (const Bandwidth rate : rates) {
    const auto wanted = std::min(kMostRings, static_cast<std::size_t>(ceiling / rate + kSlack));
    if (rate * wanted <= best.planned * kWorthMore) continue;
    auto rings = packer.pack(rate, wanted);
    if (const Bandwidth carried = packer.carried_by(rings); carried > best.planned * kWorthMore) {
      best = {std::move(rings), carried};
      best_rate = rate;
    }
  }
  // Between hives, twice the rings spread over more GPUs, and leave only the shared links full.
  const auto on_fabric = [](const Leg* leg) { return leg->path.type == PathType::fabric; };
  if (limits.peer > PathType::nvb && best.rings.size() == 2 && std::any_of(legs.begin(), legs.end(), on_fabric)) {
    auto doubled = packer.pack(best_rate / 2, 4);
    if (doubled.size() == 4) best.rings = packer.spread(std::move(doubled));
  }
  return best;
}

}  // namespace

RingSet search_rings(const NodeType& type, const std::vector<int>& members, bool through_network) {
  using enum PathType;
  if (members.size() == 1 && !through_network) return {{LocalRing{{members.front()}}}, gb_per_s(1e6)};
  // As the libraries do, use a worse kind of path only where no ring exists without it.
  for (const PathType peer : {fabric, nvb, sys}) {
    for (const PathType nic : {p2c, pxn, phb, sys}) {
      RingSet found = best_packing(type, members, {peer, through_network ? std::optional(nic) : std::nullopt});
      if (!found.rings.empty()) return found;
      if (!through_network) break;
    }
  }
  // A walk can miss a ring on a long, tight machine. Rank order always works, and its real load is replayed.
  LocalRing ring{members};
  if (through_network) {
    ring.ports = {type.transports.nearest[members.front()].at(0), type.transports.nearest[members.back()].at(0)};
  }
  return {{ring}, RingPacker(type, members, {}).carried_by({ring})};
}

}  // namespace ringcast
