#include "sim/predict/call_sketch.h"

#include <cmath>

namespace ringcast {
namespace {

double growth(double from, double to) { return from > 0 ? to / from : 1; }

}  // namespace

CallSketch::CallSketch(const HopCosts& costs, Call call, const CollectivePlan& plan)
    : call_(std::move(call)),
      choice_(plan.choice),
      launch_(plan),
      first_nodes_launch_(launch_cost(costs, call_, choice_, costs.communicator.nodes[0])) {
  for (const FoldedPhase& folded : plan.phases) {
    const Duration transfer = std::max(folded.link_time, folded.channel_time());
    const Duration waits = std::max(Duration{}, folded.last_in_step().end() - transfer);
    const Duration store_wait = std::min(folded.store_wait, waits);
    const Duration slot_wait = std::clamp(folded.slot_wait, Duration{}, waits - store_wait);
    SketchedPhase phase{folded.hops, folded.fills, waits - slot_wait - store_wait,
                        slot_wait,   store_wait,   folded.channel_time()};
    for (const auto& [link, time] : folded.busiest) phase.links.push_back({link, time, costs.hardware.capacity(link)});
    phase.terms = terms_of(costs, phase);
    phases_.push_back(std::move(phase));
  }
}

CallSketch::HopTerms CallSketch::terms_of(const HopCosts& costs, const SketchedPhase& phase) {
  thread_local Route route;
  HopTerms terms;
  for (const TypicalHop& each : phase.hops) {
    costs.route(each.hop, each.primitive, route);
    const bool fills = phase.fills && each.primitive.protocol == Protocol::simple;
    terms.latency +=
        each.count * (route.latency + (fills ? each.primitive.piece / route.channel_rate : Duration{})).value;
    terms.slot_return += each.count * route.slot_return.value;
    terms.channel = std::max(terms.channel, 1 / route.channel_rate.value);
    terms.store = 1 / costs.of(0).store_channel_rate.value;
    for (const Load& load : route.loads) {
      double& most = terms.loads.at(static_cast<std::size_t>(costs.hardware.cluster.links()[load.link].kind));
      most = std::max(most, load.bytes);
    }
  }
  return terms;
}

Duration CallSketch::time_of(const HopCosts& costs, const SketchedPhase& phase) {
  const HopTerms &was = phase.terms, is = terms_of(costs, phase);
  Duration transfer = phase.channel_time * growth(was.channel, is.channel);
  for (const auto& [link, time, capacity] : phase.links) {
    const auto kind = static_cast<std::size_t>(costs.hardware.cluster.links()[link].kind);
    transfer = std::max(
        transfer, time * growth(was.loads.at(kind), is.loads.at(kind)) * (capacity / costs.hardware.capacity(link)));
  }
  return transfer + phase.latency * growth(was.latency, is.latency) +
         phase.slot_wait * growth(was.slot_return, is.slot_return) + phase.store_wait * growth(was.store, is.store);
}

Duration CallSketch::time(const HopCosts& costs) const {
  LaunchCost launch = launch_cost(costs, call_, choice_, costs.communicator.nodes[0]);
  launch.enqueue += launch_.enqueue - first_nodes_launch_.enqueue;
  Duration device = launch.start + launch_.start - first_nodes_launch_.start;
  for (const SketchedPhase& phase : phases_) device += time_of(costs, phase);
  return launch.back_to_back(device);
}

std::vector<Response> responses_to(std::span<const CostShift> doubts, double deviations, const HopCosts& costs,
                                   const Call& call, const CollectivePlan& plan) {
  const CallSketch sketch(costs, call, plan);
  const Duration usual = sketch.time(costs);
  const std::span<const CollectiveCosts> given = costs.hardware.costs_by_type;
  std::vector<CollectiveCosts> shifted(given.begin(), given.end());
  const HopCosts trial(costs.communicator, costs.hardware.with(shifted));
  const auto response = [&](const CostShift& shift, double times) {
    for (std::size_t type = 0; type < given.size(); ++type) {
      shifted[type] = given[type];
      for (const auto& [parameter, amount] : shift) {
        double& value = parameter->field(shifted[type]);
        value *= std::exp(amount * times);
        if (parameter->name.ends_with("efficiency")) value = std::min(value, 1.0);
      }
    }
    const Duration time = sketch.time(trial);
    return time == usual ? 0 : std::log(time / usual);
  };
  std::vector<Response> responses;
  responses.reserve(doubts.size());
  const auto is_unused = [&](const auto& part) {
    return part.first->home == CostHome::network && !costs.communicator.staged && costs.communicator.node_count() == 1;
  };
  for (const CostShift& shift : doubts)
    responses.push_back(std::ranges::all_of(shift, is_unused)
                            ? Response{}
                            : Response{response(shift, deviations), response(shift, -deviations)});
  return responses;
}

}  // namespace ringcast
