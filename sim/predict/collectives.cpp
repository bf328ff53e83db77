#include "sim/predict/collectives.h"

#include "sim/collective/algorithms/algorithms.h"
#include "sim/collective/algorithms/choice.h"
#include "sim/predict/collective_trust.h"
#include "sim/predict/network_advice.h"

namespace ringcast {
namespace {

// All-pairs is an alternative only where a rank can keep a connection to every peer busy.
constexpr int kMostAllPairsRanks = 64;

const MscclProgram* program_for(const System& system, const Call& call, int ranks) {
  const auto found =
      std::ranges::find_if(system.programs, [&](const MscclProgram& program) { return takes(program, call, ranks); });
  return found == system.programs.end() ? nullptr : &*found;
}

// Times one request's calls on one communicator.
class CallTimer {
 public:
  CallTimer(const System& system, const Communicator& communicator, const CollectiveRequest& request)
      : costs(communicator, system.hardware()), system_(system), request_(request), loads_(costs.hardware) {}

  Call call_of(Bytes size) const {
    return {request_.collective, moved_size(request_.collective, size, request_.type, costs.communicator.size()),
            request_.type,       request_.root,
            request_.in_place,   system_.launch};
  }

  Choice choose(const Call& call) const {
    const MscclProgram* program = program_for(system_, call, costs.communicator.size());
    if (program == nullptr) return choose_as_library(costs.communicator, call);
    return {Algorithm::msccl, program->protocol, program->channels, Reason::msccl_file, program->file};
  }

  CollectiveResult predict(Bytes size, const Choice& choice) {
    const Call call = call_of(size);
    CollectivePlan plan = plan_over_hashings(system_, costs, call, choice, loads_);
    CollectiveResult result = timed(call, plan, request_.detail);
    result.size = size;
    result.trust = trust_in(system_, costs, call, plan);
    Limits limits = find_limits(system_.cluster, plan.phases,
                                {result.launch, result.latency, result.transfer - plan.hashings.to_mean},
                                choice.channels, request_.all_links, loads_);
    result.limit = std::move(limits.limit);
    result.links = std::move(limits.links);
    return result;
  }

  // Nothing if the choice cannot run here.
  std::optional<Duration> time_with(const Call& call, const Choice& choice, Detail detail) {
    const bool can = choice.algorithm == Algorithm::msccl
                         ? program_for(system_, call, costs.communicator.size()) != nullptr
                         : can_run(costs.communicator, call, choice.algorithm, choice.protocol);
    if (!can) return std::nullopt;
    CollectivePlan plan = plan_over_hashings(system_, costs, call, choice, loads_);
    return timed(call, plan, detail).time;
  }

  std::vector<Alternative> alternatives_to(const Call& call, const CollectiveResult& chosen) {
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

  HopCosts costs;

 private:
  // An MSCCL program has no phases, so its loads make one stream, for the explanation only.
  FoldedPhase phase_of_program(const Chunks& chunks, Duration total) {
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

  CollectiveResult timed(const Call& call, CollectivePlan& plan, Detail detail) {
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
      std::ranges::max_element(result.phases, {}, [](const PhaseTime& each) {
        return each.transfer.value;
      })->transfer += plan.hashings.to_mean;
      result.transfer += plan.hashings.to_mean;
    }
    result.hashings = plan.hashings;
    result.time = plan.back_to_back(plan.start + result.latency + result.transfer);
    result.launch = result.time - result.latency - result.transfer;
    return result;
  }

  const System& system_;
  const CollectiveRequest& request_;
  LinkLoads loads_;
};

void explain(CallTimer& timer, std::vector<CollectiveResult>& results) {
  const Communicator& communicator = timer.costs.communicator;
  const auto cuts = find_cuts(timer.costs);
  for (CollectiveResult& result : results) {
    const Call call = timer.call_of(result.size);
    const bool switch_reduces = runs(Algorithm::nvls, communicator, call.collective) ||
                                runs(Algorithm::nvls_tree, communicator, call.collective);
    if (!cuts.empty()) result.bound = lower_bound(cuts, call, communicator.size(), switch_reduces);
    result.alternatives = timer.alternatives_to(call, result);
  }
}

// Each size is held against the next smaller one that was asked for, with that one's algorithm and protocol.
void find_size_flips(const System& system, const Communicator& communicator, const CollectiveRequest& request,
                     std::vector<CollectiveResult>& results) {
  std::map<Bytes, const CollectiveResult*> by_size;
  for (const CollectiveResult& result : results) by_size[result.moved] = &result;
  for (CollectiveResult& result : results) {
    const auto own = by_size.find(result.moved);
    if (own == by_size.begin() || std::prev(own)->first == Bytes{}) continue;
    const CollectiveResult& smaller = *std::prev(own)->second;
    if (smaller.choice.runs_as(result.choice) ||
        !points_the_wrong_way(smaller.moved, smaller.time, result.moved, result.time))
      continue;
    CallTimer timer(system, communicator, request);
    result.flip = {smaller.moved, "", smaller.time, smaller.choice,
                   timer.time_with(timer.call_of(result.size), smaller.choice, Detail::stream)};
  }
}

void find_what_if_flips(const System& system, const Communicator& communicator, const CollectiveRequest& request,
                        std::vector<CollectiveResult>& results) {
  // A slower hop may also keep out of another's way. That is rare, and on a large job not worth twice the work.
  constexpr int kMostRanksForUnseen = 256;
  if (!system.what_ifs.change.library_sees && communicator.size() > kMostRanksForUnseen) return;
  const auto before = system_before_what_ifs(system);
  if (!before) return;
  const Communicator planned_before = before->communicator();
  CallTimer then(*before, planned_before, request),
      held(system, held_communicator(system, planned_before, communicator), request);
  for (CollectiveResult& result : results) {
    const Call call = then.call_of(result.size);
    const Choice choice = then.choose(call);
    const auto time = then.time_with(call, choice, request.detail);
    if (!time || !points_the_wrong_way(system, *time, result.time)) continue;
    // With the same choice, the difference is in the routes.
    const bool can_hold = !system.what_ifs.change.reroutes() || !choice.runs_as(result.choice);
    result.flip =
        flip_by_what_ifs(system, *time, can_hold ? held.time_with(call, choice, request.detail) : std::nullopt);
    result.flip->other_choice = choice;
  }
}

}  // namespace

void refuse_long_replay(double transfers) {
  if (transfers <= kMostTransfers) return;
  fail(
      "a chunk replay would move at least {:.1f} million chunks, past the limit of {:g} million; use the detail "
      "'stream', "
      "or fewer ranks or smaller sizes",
      transfers / 1e6, kMostTransfers / 1e6);
}

Chunks expand_call(const System& system, const HopCosts& costs, const Call& call, const Choice& choice) {
  if (choice.algorithm == Algorithm::msccl)
    return expand(costs, *program_for(system, call, costs.communicator.size()), call.size);
  const Schedule schedule = build_schedule(costs.communicator, call, choice);
  refuse_long_replay(count_transfers(costs, schedule));
  return expand(costs, schedule);
}

CollectivePrediction predict_collective(const System& system, const CollectiveRequest& request) {
  const Communicator communicator = system.communicator();
  CollectivePrediction prediction = predict_collective(system, communicator, request);
  find_size_flips(system, communicator, request, prediction.results);
  if (request.explain) advise_on_network(system, request, prediction.results);
  try {
    find_what_if_flips(system, communicator, request, prediction.results);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
    // The call runs only with the what-ifs, so there is nothing to hold it against.
  }
  return prediction;
}

CollectivePrediction predict_collective(const System& system, const Communicator& communicator,
                                        const CollectiveRequest& request) {
  const int ranks = communicator.size();
  if (request.root < 0 || request.root >= ranks)
    fail("the root must be a rank from 0 to {}, not {}", ranks - 1, request.root);
  CallTimer timer(system, communicator, request);
  CollectivePrediction prediction{.warnings = system.warnings};

  std::vector<Choice> choices;
  double transfers = 0;
  const Bytes memory = system.cluster.gpu(communicator.ranks[0].id).hardware.memory;
  for (const Bytes size : request.sizes) {
    const Call call = timer.call_of(size);
    const bool by_program = choices.emplace_back(timer.choose(call)).algorithm == Algorithm::msccl;
    warn_of_library_limits(communicator, call, choices.back(), prediction.warnings);
    if (!system.programs.empty() && !by_program) {
      warn(prediction.warnings,
           "some sizes run the library's own algorithm: no MSCCL program matches their collective, rank count, size "
           "range and element count");
    }
    if (size > memory) warn(prediction.warnings, "some sizes do not fit the GPU's {} of memory", to_string(memory));
    if (request.detail == Detail::chunk && !by_program) {
      refuse_long_replay(transfers += count_transfers(timer.costs, build_schedule(communicator, call, choices.back())));
    }
  }
  for (std::size_t i = 0; i < choices.size(); ++i)
    prediction.results.push_back(timer.predict(request.sizes[i], choices[i]));
  if (request.explain) explain(timer, prediction.results);
  return prediction;
}

}  // namespace ringcast
