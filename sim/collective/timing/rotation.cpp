// A rotation at both details. In a pass, every rank sends one chunk at each step and forwards at the next what it has
// received; it ends the pass by storing the last one.
#include <cmath>

#include "sim/collective/timing/chunks.h"
#include "sim/collective/timing/stream.h"

namespace ringcast {
namespace {

struct Passes {
  double count = 1;
  int steps = 1;  // in each
  Bytes slice;
  double slices = 1;  // that one channel sends over one hop, in all
};

Passes passes_of(const Phase& phase, const Rotation& rotation, const Rotation::Circle& circle) {
  const int ranks = static_cast<int>(circle.hops.size());
  const Bytes block = bytes(circle.data.length) / ranks / circle.lanes.total;
  const double count = piece_count(block, phase.chunk);
  const int steps = (ranks - 1) * (rotation.scatters && rotation.gathers ? 2 : 1);
  return {count, steps, block / count / rotation.slices, count * steps * rotation.slices};
}

// LL and LL128 store words as they arrive; Simple copies the last chunk out of the connection's buffer.
bool stores_apart(const Phase& phase) { return phase.protocol == Protocol::simple; }

// While one channel stores, the others keep the link busy. So the stores of all passes but the last count as time of
// the channel, and lower its rate; the last is a step of its own.
void route_step(const Wires& wires, const Phase& phase, const Rotation::Circle& circle, const Passes& passes,
                const Hop& hop, Route& route) {
  wires.route(hop, {phase.protocol, Mover::Kind::one_way, circle.lanes.total}, route);
  if (!stores_apart(phase)) return;
  const double stored = (passes.count - 1) / passes.count / passes.steps;  // for each byte sent
  route.channel_rate = route.channel_rate / (1 + stored * (route.channel_rate / wires.costs.store_channel_rate));
}

struct HopTime {
  Duration slice;
  Duration latency;
  Duration slot_return;

  Duration forward() const { return slice + latency; }
};

// The longest chain of waits in one pass that stays for a while at hop `at`. Following a slice over one hop replaces
// one step of staying, so the chain follows slices into and out of that hop as far as that takes longer.
Duration pass_through(const std::vector<HopTime>& hops, std::size_t at, const Rotation& rotation, int steps,
                      Duration store) {
  const std::size_t count = hops.size();
  const HopTime& next = hops[(at + 1) % count];
  const auto stay = [&](int for_steps) {
    return windowed(for_steps * rotation.slices, hops[at].slice, hops[at].latency + next.slice + hops[at].slot_return,
                    rotation.slots);
  };
  // best[k]: the most that at most k hops before `at` add, and how many hops that is.
  const Duration step = stay(steps) / steps;
  std::vector<std::pair<Duration, int>> best(steps);
  Duration before;
  for (int k = 1; k < steps; ++k) {
    before += hops[(at + 2 * count - k) % count].forward();
    best[k] = before - step * k > best[k - 1].first - step * best[k - 1].second ? std::pair(before, k) : best[k - 1];
  }
  Duration longest, after = hops[at].latency;
  for (int k = 0; k < steps; ++k) {
    if (k > 0) after += hops[(at + k) % count].forward();
    const auto& [lead, followed] = best[steps - 1 - k];
    // The last sender stores all its own slices after sending; its receiver only the last, after it arrives.
    const Duration last_hop = hops[(at + k) % count].latency;
    const Duration ending = std::max(store, store * rotation.slices - last_hop);
    longest = std::max(longest, lead + stay(steps - k - followed) + after + ending);
  }
  return longest;
}

Duration circle_time(const std::vector<HopTime>& hops, const Rotation& rotation, const Passes& passes, Duration store) {
  const std::size_t count = hops.size();
  const auto period = [&](std::size_t i) {
    return std::max(hops[i].slice,
                    (hops[i].forward() + hops[(i + 1) % count].slice + hops[i].slot_return) / rotation.slots);
  };
  std::size_t slowest = 0, longest = 0;
  HopTime mean;
  for (std::size_t i = 0; i < count; ++i) {
    if (period(i) > period(slowest)) slowest = i;
    if (hops[i].forward() > hops[longest].forward()) longest = i;
    mean = {mean.slice + hops[i].slice / count, mean.latency + hops[i].latency / count};
  }
  const Duration first = std::max(pass_through(hops, slowest, rotation, passes.steps, store),
                                  pass_through(hops, longest, rotation, passes.steps, store));
  // Later passes go at the pace of the slowest hop, or of a slice going round, whichever is slower.
  const Duration staying = period(slowest) * passes.steps * rotation.slices;
  const Duration going = mean.forward() * passes.steps + mean.slice * (rotation.slices - 1);
  return first + std::max(staying, going) * (passes.count - 1);
}

}  // namespace

Stream fold(const Wires& wires, const Phase& phase, const Rotation& rotation) {
  LinkLoads loads(wires);
  Route route;
  for (const Rotation::Circle& circle : rotation.circles) {
    const Passes passes = passes_of(phase, rotation, circle);
    for (const Hop& hop : circle.hops) {
      route_step(wires, phase, circle, passes, hop, route);
      loads.add(route, passes.slice * passes.slices * circle.lanes.count());
    }
  }
  Duration total, channel_time;
  std::vector<HopTime> times;
  for (const Rotation::Circle& circle : rotation.circles) {
    const Passes passes = passes_of(phase, rotation, circle);
    times.clear();
    for (const Hop& hop : circle.hops) {
      route_step(wires, phase, circle, passes, hop, route);
      Duration slice = passes.slice / route.channel_rate;
      channel_time = std::max(channel_time, slice * passes.slices);
      for (const Load& load : route.loads) slice = std::max(slice, loads.busy(load.link) / passes.slices);
      times.push_back({slice, route.latency, route.slot_return});
    }
    const Duration store = stores_apart(phase) ? passes.slice / wires.costs.store_channel_rate : Duration{};
    total = std::max(total, circle_time(times, rotation, passes, store));
  }
  return loads.stream(total, channel_time);
}

void expand(const Wires& wires, const Phase& phase, const Rotation& rotation, Chunks& chunks) {
  for (const Rotation::Circle& circle : rotation.circles) {
    const Passes passes = passes_of(phase, rotation, circle);
    const int ranks = static_cast<int>(circle.hops.size());
    const int slices = rotation.slices;
    const auto pieces = static_cast<int>(passes.count) * slices;
    for (int lane = 0; lane < circle.lanes.count(); ++lane) {
      const int first_route = static_cast<int>(chunks.routes.size());
      for (const Hop& hop : circle.hops) {
        const int route = chunks.add(Route{}, {hop.from, circle.lanes.channel(lane), hop.to});
        route_step(wires, phase, circle, passes, hop, chunks.routes[route]);
        chunks.add(Route{.channel_rate = wires.costs.store_channel_rate}, {hop.from, circle.lanes.channel(lane)});
      }
      // Transfers are numbered by pass, step, slice and rank. The step after the last send is the store.
      const int first = static_cast<int>(chunks.transfers.size());
      const auto id = [&](int pass, int step, int slice, int rank) {
        return first + ((pass * (passes.steps + 1) + step) * slices + slice) * ranks + (rank + ranks) % ranks;
      };
      const auto add = [&](int pass, int step, int slice, int rank) {
        const Hop& hop = circle.hops[rank];
        const bool sends = step < passes.steps;
        Transfer transfer{first_route + 2 * rank + (sends ? 0 : 1), passes.slice};
        if (sends) {
          const int block = circle.blocks[(rank - step - (rotation.scatters ? 1 : 0) + 2 * ranks) % ranks];
          const Span part = circle.data.piece(block, ranks)
                                .piece(circle.lanes.channel(lane), circle.lanes.total)
                                .piece(pass * slices + slice, pieces);
          transfer.source = {hop.from, Buffer::data, part.offset};
          transfer.target = {hop.to, Buffer::data, part.offset};
          transfer.length = part.length;
          transfer.reduces = rotation.scatters && step < ranks - 1;
        } else if (!stores_apart(phase) || pass + 1 < passes.count) {
          transfer.route.reset();
        }
        const int added = chunks.add(transfer);
        if (added - ranks >= first) chunks.after_sent(added, added - ranks);
        if (step > 0) chunks.after_arrived(added, id(pass, step - 1, slice, rank - 1));
        // A slot is free once the next rank has forwarded or stored what was in it.
        if (const int old = (pass * passes.steps + step) * slices + slice - rotation.slots; sends && old >= 0) {
          const int old_step = old / slices;
          chunks.after_sent(added, id(old_step / passes.steps, old_step % passes.steps + 1, old % slices, rank + 1),
                            chunks.routes[*transfer.route].slot_return);
        }
      };
      for (int turn = 0; turn < pieces * (passes.steps + 1); ++turn) {
        const int step = turn / slices;
        for (int rank = 0; rank < ranks; ++rank)
          add(step / (passes.steps + 1), step % (passes.steps + 1), turn % slices, rank);
      }
    }
  }
}

double count_transfers(const Wires& /*wires*/, const Phase& phase, const Rotation& rotation) {
  double count = 0;
  for (const Rotation::Circle& circle : rotation.circles) {
    count += passes_of(phase, rotation, circle).slices * circle.hops.size() * circle.lanes.count();
  }
  return count;
}

}  // namespace ringcast
