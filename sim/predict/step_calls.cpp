#include "sim/predict/step_calls.h"

#include "sim/collective/algorithms/algorithms.h"
#include "sim/collective/algorithms/choice.h"
#include "sim/predict/collective_trust.h"

namespace ringcast {
namespace {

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

const CallPrices::PlannedGroups& CallPrices::planned(const Grouping& groups) {
  const auto [entry, added] = planned_.try_emplace(groups);
  PlannedGroups& kinds = entry->second;
  for (std::size_t i = 0; added && i < groups.size(); ++i) {
    Communicator own = system_.communicator(groups[i]);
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

// The groups run each phase at once, and their streams are flows of it.
FoldedPhase CallPrices::side_by_side(Plans& plans, std::size_t phase) {
  if (plans.size() == 1 && plans[0].first->link_offsets.size() == 1) return std::move(plans[0].second.phases[phase]);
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
  return join_flows(flows, loads_, add_part);
}

int CallPrices::route_number(std::vector<Share> shares) {
  std::vector<std::pair<int, float>> rounded;
  rounded.reserve(shares.size());
  for (const Share& share : shares) rounded.emplace_back(share.resource, share.weight);
  const auto [entry, added] = route_numbers_.try_emplace(std::move(rounded), routes_.size());
  if (added) routes_.push_back(std::move(shares));
  return entry->second;
}

CallPrice CallPrices::price(const Communication& work, const PlannedGroups& groups) {
  CallPrice price;
  Plans plans;
  Duration slowest;
  std::size_t phase_count = 0;
  for (const AlikeGroups& kind : groups) {
    const Communicator& communicator = kind.costs.communicator;
    const Call call{work.collective, moved_size(work.collective, work.size, work.type, communicator.size()),
                    work.type,       work.root,
                    false,           system_.launch,
                    work.uneven,     work.pairs};
    Choice choice = choose_as_library(kind.before ? *kind.before : communicator, call);
    if (kind.before && !can_run(communicator, call, choice.algorithm, choice.protocol))
      choice = choose_as_library(communicator, call);
    const CollectivePlan& plan = plans.emplace_back(&kind, plan_collective(kind.costs, call, choice, loads_)).second;
    warn_of_library_limits(communicator, work.collective, warnings_);
    if (detail_ == Detail::chunk) {
      price.chunks.push_back(expand_call(system_, kind.costs, call, choice));
      refuse_long_replay(transfers_ += static_cast<double>(price.chunks.back().transfers.size()));
    }
    phase_count = std::max(phase_count, plan.phases.size());
    const Duration time = plan.back_to_back(plan.time_in_step());
    if (time <= slowest) continue;
    slowest = time;
    price.alone.launch = time - plan.time_in_step() + plan.start;
    price.choice = choice;
    // A send and a receive use only the channels of their peers.
    if (work.collective == Collective::sendrecv)
      price.choice.channels = std::min(choice.channels, 2 * communicator.channels.per_peer);
    price.trust = trust_in(system_, communicator, call, plan);
  }

  const Hardware hardware = system_.hardware();
  std::vector<FoldedPhase> phases;
  for (std::size_t index = 0; index < phase_count; ++index) {
    const FoldedPhase& phase = phases.emplace_back(side_by_side(plans, index));
    // The step's replay shares the links. This time is for the report, and a replay of each call would cost far more.
    const Stream& last = phase.last_in_step();
    const PhaseTime time =
        carry_equal_amounts(phase) ? PhaseTime{{}, last.latency, last.transfer} : replay_phase(hardware, phase);
    price.alone.latency += time.latency;
    price.alone.transfer += time.transfer;
    auto& streams = price.phases.emplace_back();
    for (const Stream& stream : phase.streams)
      streams.push_back({static_cast<const Flow&>(stream), route_number(shares_of(hardware, stream))});
  }
  price.limit = find_limits(system_.cluster, phases, price.alone, price.choice.channels, false, loads_).limit;
  return price;
}

const CallPrice& CallPrices::of(const Communication& call, const Grouping& groups) {
  if (!system_.programs.empty())
    warn(warnings_, "MSCCL programs are not replayed within a step; the library's own algorithms run");
  const PlannedGroups& kinds = planned(groups);
  Communication anywhere = call;
  anywhere.grouping = 0;
  for (auto [known, end] = known_.equal_range(call.size.value); known != end; ++known) {
    if (known->second.groups == &kinds && known->second.call == anywhere) return known->second.price;
  }
  return known_.emplace(call.size.value, Priced{anywhere, &kinds, price(call, kinds)})->second.price;
}

}  // namespace ringcast
