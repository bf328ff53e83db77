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

Passes passes_of(const Phase& phase, const Rotation& rotation, const Rotation::Ring& ring) {
  const int ranks = static_cast<int>(ring.hops.size());
  const Bytes block = bytes(ring.data.length) / ring.block_count() / ring.channels.total;
  const double count = piece_count(block, phase.chunk);
  const int steps = (ranks - 1) * (rotation.scatters && rotation.gathers ? 2 : 1);
  return {count, steps, block / count / rotation.slices, count * steps * rotation.slices};
}

// LL and LL128 store words as they arrive; Simple copies the last chunk out of the connection's buffer.
bool stores_apart(const Phase& phase) { return phase.protocol == Protocol::simple; }

// While one channel stores, the others keep the link busy. So the stores of all passes but the last count as time of
// the channel, and lower its rate; the last is a step of its own.
Primitive step_primitive(const Phase& phase, const Rotation::Ring& ring, const Passes& passes) {
  return {phase.protocol, Primitive::Kind::one_way, ring.channels.total, passes.slice,
          stores_apart(phase) ? (passes.count - 1) / passes.count / passes.steps : 0};
}

struct HopTime {
  Duration slice;
  Duration latency;
  Duration slot_return;

  Duration forward() const { return slice + latency; }
};

// After the last slice has arrived over `hop`. Its sender stores all its own slices after sending; its receiver only
// the last.
Duration ending(const HopTime& hop, const Rotation& rotation, Duration store) {
  return std::max(store, store * rotation.slices - hop.latency);
}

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
  // Staying takes the same for every `turn` steps, in which the slots go round once. So best[k] is the lead into `at`
  // that gains most over staying there, among those of k hops, k - turn, and so on.
  struct Lead {
    Duration time;
    int hops = 0;
  };
  const int turn = rotation.slots / rotation.slices;
  const Duration step = (stay(1 + turn) - stay(1)) / turn;
  const auto gain = [&](const Lead& lead) { return lead.time - step * lead.hops; };
  std::vector<Lead> best(steps);
  Lead candidate;
  for (int k = 1; k < steps; ++k) {
    candidate = {candidate.time + hops[(at + 2 * count - k) % count].forward(), k};
    best[k] = k < turn || gain(candidate) > gain(best[k - turn]) ? candidate : best[k - turn];
  }
  Duration longest, after = hops[at].latency;
  for (int k = 0; k < steps; ++k) {
    const HopTime& last = hops[(at + k) % count];
    if (k > 0) after += last.forward();
    for (int most = std::max(0, steps - k - turn); most < steps - k; ++most) {
      const auto& [lead, followed] = best[most];
      longest = std::max(longest, lead + stay(steps - k - followed) + after + ending(last, rotation, store));
    }
  }
  return longest;
}

// A slot is freed by a send of the next rank, which may have waited for a slot itself. So a chain of waits can also go
// round against the data, which is the longest where most hops cross the network.
Duration pass_against(const HopTime& mean, const Rotation& rotation, int steps, Duration store) {
  const int after_first_step = (steps - 1) * rotation.slices - 1;
  const int waits = after_first_step / (rotation.slots - rotation.slices);
  if (waits <= 0) return {};
  const Duration first_step = std::max(mean.forward(), mean.slice * rotation.slices);
  const int other_sends = 1 + after_first_step % (rotation.slots - rotation.slices);
  return first_step + (mean.slice + mean.slot_return) * waits + mean.slice * other_sends + mean.latency +
         ending(mean, rotation, store);
}

Duration ring_time(const std::vector<HopTime>& hops, const Rotation& rotation, const Passes& passes, Duration store) {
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
    mean = {mean.slice + hops[i].slice / count, mean.latency + hops[i].latency / count,
            mean.slot_return + hops[i].slot_return / count};
  }
  const Duration first = std::max({pass_through(hops, slowest, rotation, passes.steps, store),
                                   pass_through(hops, longest, rotation, passes.steps, store),
                                   pass_against(mean, rotation, passes.steps, store)});
  // Later passes go at the pace of the slowest hop, of a slice going round, or of the slots, whichever is slowest.
  const Duration staying = period(slowest) * passes.steps * rotation.slices;
  const Duration going = mean.forward() * passes.steps + mean.slice * (rotation.slices - 1);
  const Duration freeing =
      (mean.slice + mean.slot_return) * (passes.steps - 1) * rotation.slices / (rotation.slots - rotation.slices) +
      mean.forward();
  return first + std::max({staying, going, freeing}) * (passes.count - 1);
}

}  // namespace

FoldedPhase fold(const HopCosts& costs, const Phase& phase, const Rotation& rotation, LinkLoads& loads) {
  Route route;
  const auto add_ring = [&](std::size_t index) {
    const Rotation::Ring& ring = rotation.rings[index];
    const Passes passes = passes_of(phase, rotation, ring);
    const Primitive primitive = step_primitive(phase, ring, passes);
    for (const Hop& hop : ring.hops) {
      costs.route(hop, primitive, route, ring.channels);
      loads.add(route.loads, passes.slice.value * passes.slices * ring.channels.count());
    }
  };
  for (std::size_t index = 0; index < rotation.rings.size(); ++index) add_ring(index);

  std::vector<Flow> flows;
  std::vector<HopTime> times;
  std::vector<TypicalHop> typical;
  Duration slot_wait, store_wait;
  for (const Rotation::Ring& ring : rotation.rings) {
    const Passes passes = passes_of(phase, rotation, ring);
    Flow& flow = flows.emplace_back(Flow{passes.slice * passes.slices});
    Duration store;
    times.clear();
    const Primitive primitive = step_primitive(phase, ring, passes);
    for (const Hop& hop : ring.hops) {
      costs.route(hop, primitive, route, ring.channels);
      if (flows.size() == 1) note_hop(hop, primitive, route, 1, typical);
      const Duration alone = flow.per_channel / route.channel_rate;
      const Duration shared = std::max(alone, loads.busiest(route.loads));
      flow.channel_time = std::max(flow.channel_time, alone);
      flow.transfer = std::max(flow.transfer, shared);
      times.push_back({shared / passes.slices, route.latency, route.slot_return});
      if (stores_apart(phase)) store = std::max(store, passes.slice / costs.of(hop.from).store_channel_rate);
    }
    const Duration total = ring_time(times, rotation, passes, store);
    flow.latency = std::max(Duration{}, total - flow.transfer);
    if (flows.size() > 1) continue;
    store_wait = ending(times[0], rotation, store);
    if (costs.communicator.node_count() == 1) continue;
    for (HopTime& time : times) time.slot_return = {};
    slot_wait = total - ring_time(times, rotation, passes, store);
  }
  FoldedPhase folded = join_flows(flows, loads, add_ring, costs.counts_only);
  folded.hops = std::move(typical);
  folded.slot_wait = slot_wait;
  folded.store_wait = store_wait;
  return folded;
}

void expand(const HopCosts& costs, const Phase& phase, const Rotation& rotation, Chunks& chunks) {
  for (const Rotation::Ring& ring : rotation.rings) {
    const Passes passes = passes_of(phase, rotation, ring);
    const int ranks = static_cast<int>(ring.hops.size());
    const int slices = rotation.slices;
    const auto pieces = static_cast<int>(passes.count) * slices;
    for (int index = 0; index < ring.channels.count(); ++index) {
      const int first_route = static_cast<int>(chunks.routes.size());
      for (const Hop& hop : ring.hops) {
        const int route = chunks.add(Route{}, {hop.from, ring.channels.channel(index), hop.to});
        costs.route(hop, step_primitive(phase, ring, passes), chunks.routes[route], ring.channels.only(index));
        chunks.add(Route{.channel_rate = costs.of(hop.from).store_channel_rate},
                   {hop.from, ring.channels.channel(index)});
      }
      // Transfers are numbered by pass, step, slice and rank. The step after the last send is the store.
      const int first = static_cast<int>(chunks.transfers.size());
      const auto id = [&](int pass, int step, int slice, int rank) {
        return first + ((pass * (passes.steps + 1) + step) * slices + slice) * ranks + (rank + ranks) % ranks;
      };
      const auto add = [&](int pass, int step, int slice, int rank) {
        const Hop& hop = ring.hops[rank];
        const bool sends = step < passes.steps;
        Transfer transfer{first_route + 2 * rank + (sends ? 0 : 1), passes.slice};
        if (sends) {
          const int block = ring.blocks[(rank - step - (rotation.scatters ? 1 : 0) + 2 * ranks) % ranks];
          const Span part = ring.data.piece(block, ring.block_count())
                                .piece(ring.channels.channel(index), ring.channels.total)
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

double count_transfers(const HopCosts& /*costs*/, const Phase& phase, const Rotation& rotation) {
  double count = 0;
  for (const Rotation::Ring& ring : rotation.rings) {
    count += passes_of(phase, rotation, ring).slices * ring.hops.size() * ring.channels.count();
  }
  return count;
}

}  // namespace ringcast
