#include "sim/predict/collectives.h"

#include "sim/collective/algorithms/algorithms.h"
#include "sim/collective/algorithms/choice.h"
#include "sim/predict/call_timer.h"
#include "sim/predict/network_advice.h"
#include "sim/predict/tuner_warnings.h"

namespace ringcast {
namespace {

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

CollectivePrediction predict_collective(const System& system, const CollectiveRequest& request) {
  const Communicator communicator = system.communicator();
  CollectivePrediction prediction = predict_collective(system, communicator, request);
  warn_of_idle_tuner_rules(communicator, system.launch, true, prediction.warnings);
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
    for (const MscclProgram& program : system.programs) {
      if (program.output == Buffer::data && !call.in_place && takes(program, call, communicator.size()))
        warn(prediction.warnings, "{}: the library runs this program only for calls in place; see --in-place",
             program.file);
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
