#include "sim/predict/step_calls.h"

#include "sim/collective/algorithms/algorithms.h"
#include "sim/collective/algorithms/choice.h"
#include "sim/core/interruption.h"
#include "sim/predict/collective_trust.h"
#include "sim/predict/tuner_warnings.h"

namespace ringcast {
namespace {

// A step with more different calls than this takes each further one from a known call of nearly its size, if the
// library chooses the same for both. Those differ by less than the engine rounds its weights.
constexpr std::size_t kMostExactCalls = 1024;
constexpr double kNearlyTheSize = 1.004;

CallPrice scaled(CallPrice price, double factor) {
  price.alone.transfer = price.alone.transfer * factor;
  for (auto& phase : price.phases) {
    for (Flow& flow : phase)
      flow = {flow.per_channel * factor, flow.channel_time * factor, flow.transfer * factor, flow.latency};
  }
  return price;
}

Call call_of(const Communication& work, const Communicator& communicator, Launch launch) {
  return {work.collective, moved_size(work.collective, work.size, work.type, communicator.size()),
          work.type,       work.root,
          false,           launch,
          work.uneven,     work.pairs};
}

bool are_alike_nodes(const Communicator& a, const Communicator& b) {
  return a.node_count() == 1 && b.node_count() == 1 && a.types == b.types && a.nodes[0].kind == b.nodes[0].kind &&
         a.nodes[0].ranks == b.nodes[0].ranks;
}

bool carry_equal_amounts(const FoldedPhase& phase) {
  const auto [least, most] =
      std::ranges::minmax_element(phase.streams, {}, [](const Stream& stream) { return stream.per_channel.value; });
  return most->per_channel <= least->per_channel * 1.01;
}

}  // namespace

CallPrices::AlikeGroups::AlikeGroups(Communicator own, std::optional<Communicator> held, const System& system)
    : communicator(std::move(own)),
      before(std::move(held)),
      costs(before ? held_communicator(system, *before, communicator) : communicator, system.hardware()) {}

CallPrices::PlannedGroups& CallPrices::planned(const Grouping& groups) {
  const auto [entry, added] = planned_.try_emplace(groups);
  PlannedGroups& kinds = entry->second;
  for (std::size_t i = 0; added && i < groups.size(); ++i) {
    Communicator own = system_.communicator(groups[i]);
    if (i == 0) warn_of_idle_tuner_rules(own, system_.launch, false, warnings_);
    const auto is_alike = [&](const AlikeGroups& kind) { return are_alike_nodes(kind.communicator, own); };
    const auto alike =
        detail_ == Detail::stream && own.node_count() == 1 ? std::ranges::find_if(kinds, is_alike) : kinds.end();
    if (alike == kinds.end()) {
      kinds.emplace_back(std::move(own),
                         held_ != nullptr ? std::optional(held_->communicator(groups[i])) : std::nullopt, system_);
    } else {
      alike->link_offsets.push_back(own.nodes[0].first_link - alike->communicator.nodes[0].first_link);
    }
  }
  return kinds;
}

// The groups run each phase at once, and their streams are flows of it. Under ECMP no two of those finish together, and
// SimGrid would take minutes over them; only the last matters, so they go in step.
FoldedPhase CallPrices::side_by_side(const Plans& plans, std::size_t phase) {
  const bool as_one = std::ranges::any_of(plans, [&](const auto& each) {
    return system_.hardware().hashes() && each.second.uplink_time(system_.cluster) > Duration{};
  });
  if (plans.size() == 1 && plans[0].first->link_offsets.size() == 1 && !as_one) return plans[0].second.phases[phase];
  std::vector<std::pair<const Stream*, int>> parts;
  for (const auto& [kind, plan] : plans) {
    if (phase >= plan.phases.size()) continue;
    for (const Stream& stream : plan.phases[phase].streams) {
      for (const int offset : kind->link_offsets) parts.emplace_back(&stream, offset);
    }
  }
  const auto add_part = [&](std::size_t part) {
    for (const Load& load : parts[part].first->loads) loads_.add(load.link + parts[part].second, load.bytes);
  };
  loads_.clear();
  for (std::size_t part = 0; part < parts.size(); ++part) add_part(part);
  std::vector<Flow> flows;
  for (const auto& [stream, offset] : parts) {
    Flow& flow = flows.emplace_back(static_cast<const Flow&>(*stream));
    for (const Load& load : stream->loads) flow.transfer = std::max(flow.transfer, loads_.busy(load.link + offset));
  }
  return join_flows(flows, loads_, add_part, as_one);
}

int CallPrices::route_number(std::vector<Share> shares) {
  std::vector<std::pair<int, float>> rounded;
  rounded.reserve(shares.size());
  for (const Share& share : shares) rounded.emplace_back(share.resource, share.weight);
  const auto [entry, added] = route_numbers_.try_emplace(std::move(rounded), routes_.size());
  if (added) routes_.push_back(std::move(shares));
  return entry->second;
}

// Under ECMP the groups' flows collide with each other too, so all are folded for each hashing.
std::vector<FoldedPhase> CallPrices::fold_together(const Communication& work, PlannedGroups& groups, Plans& plans,
                                                   Hashings& hashings) {
  constexpr int kMostHashings = 32;
  std::vector<Choice> choices;
  int count = kMostHashings, ranks = 0;
  for (const AlikeGroups& kind : groups) {
    const Communicator& communicator = kind.costs.communicator;
    const Call call = call_of(work, communicator, system_.launch);
    Choice& choice = choices.emplace_back(choose_as_library(kind.before ? *kind.before : communicator, call));
    if (kind.before && !can_run(communicator, call, choice.algorithm, choice.protocol))
      choice = choose_as_library(communicator, call);
    ranks += communicator.size();
    count = std::min(count, hashing_count(system_, communicator.size(), joins_all_pairs(call, choice)));
  }
  std::vector<FoldedPhase> phases;
  count = system_.cluster.blueprint().network.hashings.value_or(std::min(count, hashing_count(system_, ranks, false)));
  hashings = try_hashings(system_, count, [&](int hashing, bool counts_only) {
    plans.clear();
    phases.clear();
    std::size_t phase_count = 0;
    for (AlikeGroups& kind : groups) {
      kind.costs.hardware.hashing = hashing;
      kind.costs.counts_only = counts_only;
      const Call call = call_of(work, kind.costs.communicator, system_.launch);
      plans.emplace_back(&kind, plan_collective(kind.costs, call, choices[plans.size()], loads_));
      phase_count = std::max(phase_count, plans.back().second.phases.size());
    }
    HashedTime total;
    for (std::size_t index = 0; index < phase_count; ++index) {
      const FoldedPhase& phase = phases.emplace_back(side_by_side(plans, index));
      total = {total.time + phase.last_in_step().end(), total.on_uplinks + phase.uplink_time(system_.cluster)};
    }
    return total;
  });
  return phases;
}

// The slowest group speaks for all.
void CallPrices::describe_slowest(const Communication& work, Plans& plans, CallPrice& price) {
  const auto time_of = [](const auto& each) { return each.second.back_to_back(each.second.time_in_step()).value; };
  const auto slowest = std::ranges::max_element(plans, {}, time_of);
  auto& [kind, plan] = *slowest;
  const Communicator& communicator = kind->costs.communicator;
  const Call call = call_of(work, communicator, system_.launch);
  price.alone.launch = seconds(time_of(*slowest)) - plan.time_in_step() + plan.start;
  price.choice = plan.choice;
  // It is the compute units that count here, and RCCL's WarpSpeed puts several channels on each.
  if (const auto shared = communicator.rules().channels_per_block.find(situation_of(communicator, call)); shared > 1)
    price.choice.channels = static_cast<int>(std::ceil(plan.choice.channels / *shared));
  // A send and a receive use only the channels of their peers.
  if (work.collective == Collective::sendrecv)
    price.choice.channels = std::min(plan.choice.channels, 2 * communicator.channels.per_peer);
  plan.hashings = price.hashings;
  price.trust = trust_in(system_, kind->costs, call, plan);
}

CallPrice CallPrices::price(const Communication& work, PlannedGroups& groups) {
  CallPrice price;
  Plans plans;
  const std::vector<FoldedPhase> phases = fold_together(work, groups, plans, price.hashings);
  for (const auto& [kind, plan] : plans) {
    const Call call = call_of(work, kind->costs.communicator, system_.launch);
    warn_of_library_limits(kind->costs.communicator, call, plan.choice, warnings_);
    if (detail_ != Detail::chunk) continue;
    price.chunks.push_back(expand_call(system_, kind->costs, call, plan.choice));
    refuse_long_replay(transfers_ += static_cast<double>(price.chunks.back().transfers.size()));
  }
  describe_slowest(work, plans, price);

  const Hardware hardware = system_.hardware();
  for (const FoldedPhase& phase : phases) {
    // The step's replay shares the links. This time is for the report, and a replay of each call would cost far more.
    const Stream& last = phase.last_in_step();
    const PhaseTime time = carry_equal_amounts(phase) || price.hashings.count > 0
                               ? PhaseTime{{}, last.latency, last.transfer}
                               : replay_phase(hardware, phase);
    price.alone.latency += time.latency;
    price.alone.transfer += time.transfer;
    auto& streams = price.phases.emplace_back();
    for (const Stream& stream : phase.streams)
      streams.push_back({static_cast<const Flow&>(stream), route_number(shares_of(hardware, stream))});
  }
  price.limit = find_limits(system_.cluster, phases, price.alone, price.choice.channels, false, loads_).limit;
  if (price.hashings.to_mean == Duration{}) return price;
  // The typical hashing is stretched to the mean.
  const double stretch = std::max(0.1, 1 + price.hashings.to_mean / price.alone.transfer);
  return scaled(std::move(price), stretch);
}

// One that differs from `call` at most by its size, and in that by up to `factor`.
const CallPrices::Priced* CallPrices::find(Communication call, const PlannedGroups& groups, double factor) const {
  const auto end = known_.upper_bound(call.size.value * factor);
  for (auto known = known_.lower_bound(call.size.value / factor); known != end; ++known) {
    call.size = known->second.call.size;
    if (known->second.groups == &groups && known->second.call == call) return &known->second;
  }
  return nullptr;
}

bool CallPrices::runs_alike(const Communication& a, const Communication& b, const PlannedGroups& groups) const {
  return std::all_of(groups.begin(), groups.end(), [&](const AlikeGroups& kind) {
    const Communicator& chooser = kind.before ? *kind.before : kind.communicator;
    return choose_as_library(chooser, call_of(a, chooser, system_.launch))
        .runs_as(choose_as_library(chooser, call_of(b, chooser, system_.launch)));
  });
}

const CallPrice& CallPrices::of(const Communication& call, const Grouping& groups) {
  check_interruption();
  if (!system_.programs.empty())
    warn(warnings_, "MSCCL programs are not replayed within a step; the library's own algorithms run");
  PlannedGroups& kinds = planned(groups);
  Communication anywhere = call;
  anywhere.grouping = 0;
  if (const Priced* known = find(anywhere, kinds, 1)) return known->price;
  if (known_.size() >= kMostExactCalls && detail_ == Detail::stream && call.uneven.empty()) {
    const Priced* near = find(anywhere, kinds, kNearlyTheSize);
    if (near != nullptr && call.size > Bytes{} && runs_alike(near->call, call, kinds))
      return scaled_.emplace_back(scaled(near->price, call.size / near->call.size));
  }
  return known_.emplace(call.size.value, Priced{anywhere, &kinds, price(call, kinds)})->second.price;
}

}  // namespace ringcast
