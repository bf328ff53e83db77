#include "sim/predict/collective_timeline.h"

#include <cmath>

#include "sim/collective/timing/chunks.h"

namespace ringcast {
namespace {

constexpr const char* kWholeGroup = "all ranks";

TraceSpan call_span(const CollectiveResult& result, Duration start) {
  return {kWholeGroup,
          "calls",
          fmt::format("{} {}", name_of(result.collective), to_string(result.size)),
          "collective",
          start,
          start + result.time,
          {{"bytes", result.size.value},
           {"busbw_GBps", result.bus_bandwidth().gb_per_s()},
           {"algorithm", std::string(name_of(result.choice.algorithm))},
           {"protocol", std::string(name_of(result.choice.protocol))},
           {"channels", static_cast<double>(result.choice.channels)},
           {"limit", to_string(result.limit)}}};
}

// A folded phase waits for the latency of its critical path, and then transfers.
void add_stream_spans(const CollectiveResult& result, Duration now, std::vector<TraceSpan>& spans) {
  for (const PhaseTime& phase : result.phases) {
    const Duration moving = now + phase.latency, end = moving + phase.transfer;
    spans.push_back({kWholeGroup, "phases", phase.name, "phase", now, end});
    spans.push_back({kWholeGroup, "phase parts", "latency", "latency", now, moving});
    spans.push_back({kWholeGroup, "phase parts", "transfer", "transfer", moving, end});
    now = end;
  }
}

TraceSpan transfer_span(const Transfer& transfer, const Worker& worker, int ranks) {
  const auto who = [&](int rank) {
    return rank < ranks ? fmt::format("rank {}", rank) : fmt::format("NVSwitch {}", rank - ranks);
  };
  TraceSpan span{who(worker.rank), fmt::format("channel {}", worker.channel), "local copy", "local"};
  span.arguments = {{"bytes", std::round(transfer.size.value)}};
  if (worker.peer) {
    span.track += " to " + who(*worker.peer);
    span.name = transfer.reduces ? "send to reduce" : "send";
    span.category = "transfer";
  }
  return span;
}

// A transfer's span lasts until its last byte has left; it arrives its route's latency later.
void add_chunk_spans(const System& system, const HopCosts& costs, const Call& call, const CollectiveResult& result,
                     Duration start, std::vector<TraceSpan>& spans) {
  const Chunks chunks = expand_call(system, costs, call, result.choice);
  if (spans.size() + chunks.transfers.size() > kMostSpans) {
    fail("the timeline would hold more than {} transfers; ask for fewer or smaller sizes, or for --detail stream",
         kMostSpans);
  }
  const std::vector<Interval> times = replay_chunks(costs.hardware, chunks).times;
  Duration begun = start;
  for (std::size_t phase = 0; phase < chunks.phase_ends.size(); ++phase) {
    const Duration end = start + times[chunks.phase_ends[phase]].end;
    spans.push_back({kWholeGroup, "phases", result.phases[phase].name, "phase", std::exchange(begun, end), end});
  }
  std::vector<int> order;
  for (std::size_t i = 0; i < chunks.transfers.size(); ++i) {
    if (chunks.transfers[i].route) order.push_back(i);
  }
  const auto worker_of = [&](int transfer) { return chunks.workers[*chunks.transfers[transfer].route]; };
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return worker_of(a) < worker_of(b); });
  for (const int i : order) {
    TraceSpan& span = spans.emplace_back(transfer_span(chunks.transfers[i], worker_of(i), result.ranks));
    span.start = start + times[i].start;
    span.end = start + times[i].end;
  }
}

}  // namespace

std::vector<TraceSpan> collective_timeline(const System& system, const CollectiveRequest& request,
                                           const CollectivePrediction& prediction) {
  const Communicator communicator = system.communicator();
  HopCosts costs(communicator, system.hardware());
  std::vector<TraceSpan> spans;
  Duration now;
  for (const CollectiveResult& result : prediction.results) {
    spans.push_back(call_span(result, now));
    spans.push_back({kWholeGroup, "phases", "launch", "launch", now, now + result.launch});
    if (request.detail == Detail::chunk || result.choice.algorithm == Algorithm::msccl) {
      const Call call{request.collective, result.moved, request.type, request.root, request.in_place, system.launch};
      costs.hardware.hashing = result.hashings.typical;
      add_chunk_spans(system, costs, call, result, now + result.launch, spans);
    } else {
      add_stream_spans(result, now + result.launch, spans);
    }
    now += result.time;
  }
  return spans;
}

}  // namespace ringcast
