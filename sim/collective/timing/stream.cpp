#include "sim/collective/timing/stream.h"

#include <cmath>
#include <numeric>

namespace ringcast {
namespace {

// Flows finish together if their amounts and times differ by less than the engine rounds their weights.
constexpr double kAlike = 1.004;

bool are_within(double a, double b, double factor) { return a <= b * factor && b <= a * factor; }

// The flows of each stream; nothing if there would be too many streams.
std::optional<std::vector<std::vector<std::size_t>>> alike_flows(const std::vector<Flow>& flows, double factor) {
  std::vector<std::vector<std::size_t>> sets;
  for (std::size_t i = 0; i < flows.size(); ++i) {
    const auto alike = std::find_if(sets.begin(), sets.end(), [&](const auto& set) {
      return are_within(flows[set[0]].per_channel.value, flows[i].per_channel.value, factor) &&
             are_within(flows[set[0]].transfer.value, flows[i].transfer.value, factor);
    });
    (alike == sets.end() ? sets.emplace_back() : *alike).push_back(i);
    if (sets.size() > kMostStreams) return std::nullopt;
  }
  return sets;
}

Flow joined_flow(const std::vector<Flow>& flows, const std::vector<std::size_t>& members) {
  Flow joined;
  Duration end;
  for (const std::size_t member : members) {
    const Flow& flow = flows[member];
    joined = {std::max(joined.per_channel, flow.per_channel), std::max(joined.channel_time, flow.channel_time),
              std::max(joined.transfer, flow.transfer)};
    end = std::max(end, flow.end());
  }
  joined.latency = end - joined.transfer;
  return joined;
}

FoldedPhase with_link_times(const LinkLoads& loads) {
  FoldedPhase phase{.busiest = loads.busiest_of_each_kind()};
  for (const auto& [link, time] : phase.busiest) phase.link_time = std::max(phase.link_time, time);
  return phase;
}

}  // namespace

void note_hop(const Hop& hop, const Primitive& primitive, const Route& route, double count,
              std::vector<TypicalHop>& hops) {
  constexpr std::size_t kMostKinds = 6;
  const std::pair kind(route.latency, route.loads.size());
  const auto known = std::ranges::find(hops, kind, &TypicalHop::kind);
  if (known != hops.end()) {
    known->count += count;
  } else if (hops.size() < kMostKinds) {
    hops.push_back({hop, primitive, kind, count});
  }
}

const Stream& FoldedPhase::last_in_step() const {
  return *std::max_element(streams.begin(), streams.end(),
                           [](const Stream& a, const Stream& b) { return a.end() < b.end(); });
}

Duration FoldedPhase::channel_time() const {
  Duration longest;
  for (const Stream& stream : streams) longest = std::max(longest, stream.channel_time);
  return longest;
}

Duration FoldedPhase::uplink_time(const Cluster& cluster) const {
  const auto found =
      std::ranges::find(busiest, LinkKind::uplink, [&](const auto& each) { return cluster.links()[each.first].kind; });
  return found == busiest.end() ? Duration{} : found->second;
}

FoldedPhase fold(const HopCosts& costs, const Phase& phase, LinkLoads& loads) {
  loads.clear();
  FoldedPhase folded = std::visit([&](const auto& shape) { return fold(costs, phase, shape, loads); }, phase.shape);
  folded.name = phase.name;
  return folded;
}

FoldedPhase join_flows(const std::vector<Flow>& flows, LinkLoads& loads,
                       const std::function<void(std::size_t)>& add_flow, bool as_one) {
  if (flows.empty()) return one_stream({}, {}, {}, loads);
  std::vector<std::size_t> all(as_one ? flows.size() : 0);
  std::iota(all.begin(), all.end(), 0);
  auto sets = as_one ? std::optional(std::vector(1, all)) : alike_flows(flows, kAlike);
  for (double factor = kAlike; !sets;) sets = alike_flows(flows, factor *= factor);
  FoldedPhase phase = with_link_times(loads);
  for (const std::vector<std::size_t>& members : *sets) {
    if (sets->size() > 1) {
      loads.clear();
      for (const std::size_t member : members) add_flow(member);
    }
    phase.streams.push_back({joined_flow(flows, members), loads.loads()});
  }
  return phase;
}

FoldedPhase one_stream(Bytes per_channel, Duration channel_time, Duration total, const LinkLoads& loads) {
  FoldedPhase phase = with_link_times(loads);
  const Duration transfer = std::max(phase.link_time, channel_time);
  phase.streams.push_back(
      {{per_channel, channel_time, transfer, std::max(Duration{}, total - transfer)}, loads.loads()});
  return phase;
}

Duration windowed(double count, Duration each, Duration held, int slots) {
  if ((each + held) <= each * slots) return each * count;
  const double turns = std::floor((count - 1) / slots);
  return std::max(each * count, (each + held) * turns + each * (count - turns * slots));
}

double piece_count(Bytes size, Bytes most) { return std::max(1.0, std::ceil(size / most - 1e-9)); }

}  // namespace ringcast
