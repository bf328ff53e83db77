#include "sim/predict/collectives.h"

#include "sim/collective/algorithms/algorithms.h"
#include "sim/core/text.h"
#include "sim/predict/collective_limits.h"
#include "sim/predict/collective_trust.h"

namespace ringcast {
namespace {

// All-pairs is an alternative only where a rank can keep a connection to every peer busy.
constexpr int kMostAllPairsRanks = 64;

Choice choice_for(const System& system, const Communicator& communicator, const Call& call, Warnings& warnings) {
  if (const MscclProgram* program = program_for(system, call, communicator.size())) {
    return {Algorithm::msccl, program->protocol, program->channels, "the MSCCL program " + program->file + " takes it"};
  }
  if (!system.programs.empty()) {
    warn(warnings,
         "some sizes run the library's own algorithm: no MSCCL program matches their collective, rank count, size "
         "range and element count");
  }
  return choose_as_library(communicator, call);
}

void refuse_long_replays(const Wires& wires, const std::vector<Call>& calls, const std::vector<Choice>& choices) {
  double transfers = 0;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    if (choices[i].algorithm == Algorithm::msccl) continue;
    transfers += count_transfers(wires, build_schedule(wires.communicator, calls[i], choices[i]));
    if (transfers <= kMostTransfers) continue;
    fail(
        "a chunk replay would move at least {:.1f} million chunks, past the limit of {:g} million; use --detail "
        "stream, or fewer ranks or smaller sizes",
        transfers / 1e6, kMostTransfers / 1e6);
  }
}

// An MSCCL program has no phases, so its loads make one stream, for the explanation only.
Stream stream_of(const Wires& wires, const Chunks& chunks, Duration total) {
  LinkLoads loads(wires);
  std::vector<Duration> busy(chunks.routes.size() + 1);
  for (const Transfer& transfer : chunks.transfers) {
    if (!transfer.route) continue;
    loads.add(chunks.routes[*transfer.route], transfer.size);
    busy[*transfer.route] += transfer.size / chunks.routes[*transfer.route].channel_rate;
  }
  return loads.stream(total, *std::max_element(busy.begin(), busy.end()));
}

Duration time_chunks(const System& system, const Wires& wires, const Call& call, CollectivePlan& plan) {
  const MscclProgram* program = program_for(system, call, wires.communicator.size());
  const Chunks chunks = program != nullptr ? expand(wires, *program, call.size)
                                           : expand(wires, build_schedule(wires.communicator, call, plan.choice));
  Duration end;
  for (const Interval& interval : replay_chunks(wires, chunks)) end = std::max(end, interval.end);
  if (program != nullptr) {
    plan.phases = {"program"};
    plan.streams = {stream_of(wires, chunks, end)};
  }
  return plan.start + end;
}

CollectiveResult result_of(const Wires& wires, const Call& call, const CollectivePlan& plan, Duration device) {
  CollectiveResult result{.collective = call.collective,
                          .moved = call.size,
                          .ranks = wires.communicator.size(),
                          .choice = plan.choice,
                          .time = back_to_back(wires.costs, plan.enqueue, device)};
  for (std::size_t i = 0; i < plan.streams.size(); ++i) {
    result.phases.push_back({plan.phases[i], plan.streams[i].latency, plan.streams[i].transfer});
    result.transfer += plan.streams[i].transfer;
  }
  result.launch = result.time - device + plan.start;
  result.latency = std::max(Duration{}, device - plan.start - result.transfer);
  return result;
}

std::vector<Alternative> alternatives_to(const Wires& wires, const Call& call) {
  std::vector<Alternative> alternatives;
  for (Choice& choice : possible_choices(wires.communicator, call)) {
    const bool by_pairs = choice.algorithm == Algorithm::all_pairs;
    if (wires.communicator.size() == 1 || (by_pairs && wires.communicator.size() > kMostAllPairsRanks)) continue;
    choice.library_estimate = library_estimate(wires.communicator, call, choice.algorithm, choice.protocol);
    const CollectivePlan plan = plan_collective(wires, call, choice);
    alternatives.push_back({choice, back_to_back(wires.costs, plan.enqueue, plan.device_time())});
  }
  std::stable_sort(alternatives.begin(), alternatives.end(),
                   [](const auto& a, const auto& b) { return a.time < b.time; });
  return alternatives;
}

}  // namespace

const MscclProgram* program_for(const System& system, const Call& call, int ranks) {
  const auto found = std::find_if(system.programs.begin(), system.programs.end(),
                                  [&](const MscclProgram& program) { return takes(program, call, ranks); });
  return found == system.programs.end() ? nullptr : &*found;
}

Detail parse_detail(std::string_view text) {
  constexpr std::array<std::string_view, 2> names{"stream", "chunk"};
  return static_cast<Detail>(choose(text, "detail", names));
}

CollectivePrediction predict_collective(const System& system, const CollectiveRequest& request) {
  return predict_collective(system, system.communicator(), request);
}

CollectivePrediction predict_collective(const System& system, const Communicator& communicator,
                                        const CollectiveRequest& request) {
  const int ranks = communicator.size();
  if (request.root < 0 || request.root >= ranks)
    fail("the root must be a rank from 0 to {}, not {}", ranks - 1, request.root);
  const Wires wires(communicator, system.collectives.costs);
  CollectivePrediction prediction{.warnings = system.warnings};
  warn_of_library_limits(communicator, request.collective, prediction.warnings);

  std::vector<Call> calls;
  std::vector<Choice> choices;
  for (const Bytes size : request.sizes) {
    calls.push_back({request.collective, moved_size(request.collective, size, request.type, ranks), request.type,
                     request.root, request.in_place, system.launch});
    choices.push_back(choice_for(system, communicator, calls.back(), prediction.warnings));
    if (size > communicator.gpu(0).hardware.memory) {
      warn(prediction.warnings, "some sizes do not fit the GPU's {} of memory",
           to_string(communicator.gpu(0).hardware.memory));
    }
  }
  if (request.detail == Detail::chunk) refuse_long_replays(wires, calls, choices);
  const auto cuts = request.explain ? find_cuts(wires) : std::vector<std::vector<Cut>>{};

  // Plans are replayed in batches: together to start SimGrid less often, and not all at once to bound the memory.
  const std::size_t batch = std::max(1, (1 << 18) / communicator.cluster.link_count());
  for (std::size_t first = 0; first < calls.size(); first += batch) {
    std::vector<CollectivePlan> plans;
    for (std::size_t i = first; i < std::min(first + batch, calls.size()); ++i) {
      plans.push_back(plan_collective(wires, calls[i], choices[i]));
    }
    for (std::size_t i = 0; i < plans.size(); ++i) {
      const Call& call = calls[first + i];
      const bool by_chunk = request.detail == Detail::chunk || plans[i].choice.algorithm == Algorithm::msccl;
      const Duration device = by_chunk ? time_chunks(system, wires, call, plans[i]) : plans[i].device_time();
      CollectiveResult result = result_of(wires, call, plans[i], device);
      result.size = request.sizes[first + i];
      result.trust = trust_in(system, communicator, call, plans[i]);
      find_limits(wires, plans[i].streams, request.all_links, result);
      if (request.explain) {
        const bool switch_reduces = runs(Algorithm::nvls, communicator, call.collective) ||
                                    runs(Algorithm::nvls_tree, communicator, call.collective);
        if (!cuts.empty()) result.bound = lower_bound(cuts, call, ranks, switch_reduces);
        result.alternatives = alternatives_to(wires, call);
      }
      prediction.results.push_back(std::move(result));
    }
  }
  return prediction;
}

}  // namespace ringcast
