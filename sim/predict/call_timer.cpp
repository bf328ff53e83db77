#include "sim/predict/call_timer.h"

#include "sim/collective/algorithms/algorithms.h"
#include "sim/collective/algorithms/choice.h"
#include "sim/core/interruption.h"

namespace ringcast {
namespace {

// All-pairs is an alternative only where a rank can keep a connection to every peer busy.
constexpr int kMostAllPairsRanks = 64;

const MscclProgram* program_for(const System& system, const Call& call, int ranks) {
  const auto found =
      std::ranges::find_if(system.programs, [&](const MscclProgram& program) { return takes(program, call, ranks); });
  return found == system.programs.end() ? nullptr : &*found;
}

}  // namespace

Chunks expand_call(const System& system, const HopCosts& costs, const Call& call, const Choice& choice) {
  if (choice.algorithm == Algorithm::msccl)
    return expand(costs, *program_for(system, call, costs.communicator.size()), call.size);
  const Schedule schedule = build_schedule(costs.communicator, call, choice);
  refuse_long_replay(count_transfers(costs, schedule));
  return expand(costs, schedule);
}

Call CallTimer::call_of(Bytes size) const {
  return {request_.collective, moved_size(request_.collective, size, request_.type, costs.communicator.size()),
          request_.type,       request_.root,
          request_.in_place,   system_.launch};
}

Choice CallTimer::choose(const Call& call) const {
  const MscclProgram* program = program_for(system_, call, costs.communicator.size());
  if (program == nullptr) return choose_as_library(costs.communicator, call);
  return {Algorithm::msccl, program->protocol, program->channels, Reason::msccl_file, program->file};
}

CollectiveResult CallTimer::predict(Bytes size, const Choice& choice) {
  const Call call = call_of(size);
  CollectivePlan plan = plan_over_hashings(system_, costs, call, choice, loads_);
  CollectiveResult result = timed(call, plan, request_.detail);
  result.size = size;
  result.trust = trust_in(system_, costs, call, plan);
  Limits limits = find_limits(system_.cluster, plan.phases,
                              {result.launch, result.latency, result.transfer - plan.hashings.to_mean}, choice.channels,
                              request_.all_links, loads_);
  result.limit = std::move(limits.limit);
  result.links = std::move(limits.links);
  return result;
}

std::optional<Duration> CallTimer::time_with(const Call& call, const Choice& choice, Detail detail) {
  const bool can = choice.algorithm == Algorithm::msccl
                       ? program_for(system_, call, costs.communicator.size()) != nullptr
                       : can_run(costs.communicator, call, choice.algorithm, choice.protocol);
  if (!can) return std::nullopt;
  CollectivePlan plan = plan_over_hashings(system_, costs, call, choice, loads_);
  return timed(call, plan, detail).time;
}

std::vector<Alternative> CallTimer::alternatives_to(const Call& call, const CollectiveResult& chosen) {
  const int ranks = costs.communicator.size();
  std::vector<Alternative> alternatives;
  CollectivePlan usual = plan_over_hashings(system_, costs, call, chosen.choice, loads_);
  const Duration usual_time = timed(call, usual, Detail::stream).time;
  for (const Choice& choice : possible_choices(costs.communicator, call)) {
    if (ranks == 1 || (choice.algorithm == Algorithm::all_pairs && ranks > kMostAllPairsRanks)) continue;
    try {
      CollectivePlan plan = plan_over_hashings(system_, costs, call, choice, loads_);
      const Duration time = timed(call, plan, Detail::stream).time;
      alternatives.push_back(
          {choice, time, time < usual_time && time * doubt_in_gain(system_, costs, call, usual, plan) < usual_time});
    } catch (const NoPath&) {  // NOLINT(bugprone-empty-catch)
      // It crosses between rails that no switch joins.
    }
  }
  std::stable_sort(alternatives.begin(), alternatives.end(),
                   [](const auto& a, const auto& b) { return a.time < b.time; });
  return alternatives;
}

// An MSCCL program has no phases, so its loads make one stream, for the explanation only.
FoldedPhase CallTimer::phase_of_program(const Chunks& chunks, Duration total) {
  loads_.clear();
  std::vector<Duration> busy(chunks.routes.size() + 1);
  for (const Transfer& transfer : chunks.transfers) {
    if (!transfer.route) continue;
    loads_.add(chunks.routes[*transfer.route].loads, transfer.size.value);
    busy[*transfer.route] += transfer.size / chunks.routes[*transfer.route].channel_rate;
  }
  FoldedPhase phase = one_stream({}, *std::max_element(busy.begin(), busy.end()), total, loads_);
  phase.name = "program";
  return phase;
}

CollectiveResult CallTimer::timed(const Call& call, CollectivePlan& plan, Detail detail) {
  check_interruption();
  CollectiveResult result{
      .collective = call.collective, .moved = call.size, .ranks = costs.communicator.size(), .choice = plan.choice};
  const bool is_program = plan.choice.algorithm == Algorithm::msccl;
  std::optional<Replay> by_chunk;
  if (detail == Detail::chunk || is_program) {
    const Chunks chunks = expand_call(system_, costs, call, plan.choice);
    by_chunk = replay_chunks(costs.hardware, chunks);
    if (is_program) plan.phases = {phase_of_program(chunks, by_chunk->end())};
  }
  for (const FoldedPhase& phase : plan.phases) {
    const Stream& last = phase.last_in_step();
    const PhaseTime& time =
        result.phases.emplace_back(plan.hashings.count > 0 ? PhaseTime{phase.name, last.latency, last.transfer}
                                                           : replay_phase(costs.hardware, phase));
    result.latency += time.latency;
    result.transfer += time.transfer;
    result.engine = std::max(result.engine, time.engine);
  }
  if (by_chunk) {
    result.transfer = std::min(result.transfer, by_chunk->end());
    result.latency = by_chunk->end() - result.transfer;
    result.engine = by_chunk->engine;
  }
  if (plan.hashings.count > 1) {
    std::ranges::max_element(result.phases, {}, [](const PhaseTime& each) { return each.transfer.value; })->transfer +=
        plan.hashings.to_mean;
    result.transfer += plan.hashings.to_mean;
  }
  result.hashings = plan.hashings;
  result.time = plan.back_to_back(plan.start + result.latency + result.transfer);
  result.launch = result.time - result.latency - result.transfer;
  return result;
}

std::pair<Duration, ChoiceDoubt> CallTimer::estimate(const Call& call, const Choice& choice) {
  CollectivePlan plan = plan_over_hashings(system_, costs, call, choice, loads_);
  const Duration time = timed(call, plan, Detail::stream).time;
  return {time, doubt_in_choice(system_, costs, call, plan)};
}

}  // namespace ringcast
