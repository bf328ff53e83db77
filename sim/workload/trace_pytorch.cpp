// Turns each rank's events into operations: kernels with their recorded times, and collectives to be simulated.
#include <cmath>

#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/measure/traces/kernel_names.h"
#include "sim/workload/call_matcher.h"
#include "sim/workload/trace_formats.h"
#include "sim/workload/trace_order.h"

namespace ringcast {
namespace {

std::optional<Collective> torch_collective(const std::string& name) {
  using enum Collective;
  std::string word = lower(name);
  std::erase(word, '_');
  for (const auto& [mark, collective] : {std::pair("allreduce", all_reduce),
                                         {"barrier", all_reduce},
                                         {"allgather", all_gather},
                                         {"reducescatter", reduce_scatter},
                                         {"alltoall", alltoall},
                                         {"broadcast", broadcast},
                                         {"reduce", reduce},
                                         {"gather", gather},
                                         {"scatter", scatter},
                                         {"send", sendrecv},
                                         {"recv", sendrecv}}) {
    if (contains(word, mark)) return collective;
  }
  return std::nullopt;
}

// Which events ran beside another stream's. Their times already include what that cost.
std::vector<bool> overlapped_events(const PytorchTrace& trace) {
  std::vector<bool> overlapped(trace.events.size());
  std::size_t longest = 0;
  for (std::size_t i = 1; i < trace.events.size(); ++i) {
    const DeviceEvent& running = trace.events[longest];
    if (trace.events[i].start < running.end && trace.events[i].stream != running.stream)
      overlapped[i] = overlapped[longest] = true;
    if (trace.events[i].end > running.end) longest = i;
  }
  return overlapped;
}

class PytorchLowering {
 public:
  PytorchLowering(const TraceRequest& request, TracedStep& result, Warnings& warnings)
      : request_(request), result_(result), step_(result.step), warnings_(warnings), matcher_(step_) {}

  // The rank's times count from `offset` on the step's clock.
  void add_rank(const PytorchTrace& trace, int rank_group, Duration offset) {
    const TraceOrder order = infer_order(trace);
    const std::vector<bool> overlapped = overlapped_events(trace);
    const std::size_t skipped = events_before_profile(trace);
    const int host = step_.queue({rank_group, "host", true, false});
    const int host_task = step_.add(Task{"host", Timed{.kind = Timed::Kind::wait}});
    const int origin = step_.add(Operation{host_task, host});

    std::vector<int> operation_of(skipped), queues;
    queues.reserve(trace.streams.size());
    for (const std::string& stream : trace.streams) queues.push_back(step_.queue({rank_group, "stream " + stream}));
    for (std::size_t i = skipped; i < trace.events.size(); ++i) {
      const DeviceEvent& event = trace.events[i];
      operation_of.push_back(event.call ? add_call(trace, event, queues[event.stream])
                                        : add_kernel(trace, event, queues[event.stream], !overlapped[i]));
      first_ = std::min(first_, event.start + offset);
      last_ = std::max(last_, event.end + offset);
    }
    for (std::size_t i = 0; i < order.host_times.size(); ++i)
      operation_of.push_back(step_.add(Operation{host_task, host}));

    std::vector<bool> waits(operation_of.size());
    for (const Dependency& edge : order.dependencies) {
      waits[edge.after] = true;
      if (std::min<std::size_t>(edge.before, edge.after) >= skipped)
        step_.dependencies.push_back({operation_of[edge.before], operation_of[edge.after], edge.lag});
    }
    // What waits for nothing starts when it did. So does the host, whatever its first call waited for.
    for (std::size_t node = skipped; node < waits.size(); ++node) {
      const std::size_t events = trace.events.size();
      if (waits[node] && node != events) continue;
      step_.dependencies.push_back(
          {origin, operation_of[node],
           offset + (node < events ? trace.events[node].start : order.host_times[node - events])});
    }
  }

  void finish() {
    matcher_.close();
    result_.recorded_span = last_ - first_;
    for (const auto& [lack, kept] : kept_) {
      warn(warnings_, "{} kept as recorded ({} in all): {}", counted(kept.first, "collective kernel"),
           to_string(kept.second), lack);
    }
  }

 private:
  // A host that runs ahead leaves work from before the profile at its start. Nothing is known of that work's
  // collectives.
  std::size_t events_before_profile(const PytorchTrace& trace) {
    const auto& events = trace.events;
    const auto first =
        std::find_if(events.begin(), events.end(), [](const auto& event) { return event.launch.has_value(); });
    const auto unsized = std::count_if(
        events.begin(), first, [&](const auto& event) { return event.call && !trace.calls[*event.call].input; });
    if (request_.recorded_collectives || first == events.end() || unsized == 0) return 0;
    warn(warnings_,
         "{}: left out the first {} GPU events ({}), which were launched before the profile began and hold {} of "
         "unknown size",
         trace.file, first - events.begin(), to_string(first->start - events[0].start), counted(unsized, "collective"));
    return first - events.begin();
  }

  int add_kernel(const PytorchTrace& trace, const DeviceEvent& event, int queue, bool alone) {
    const std::string& name = trace.names[event.name];
    const std::string shape = event.gemm ? to_string(trace.gemms[*event.gemm]) : "";
    const int task = step_.task_for(tasks_, fmt::format("{:d}{}{}", alone, shape, name), [&] {
      // A copy to or from the host runs on a DMA engine, at a pace that the GPU does not set.
      const bool by_dma = !event.is_kernel && (contains(name, "HtoD") || contains(name, "DtoH"));
      if (by_dma) return Task{name, Timed{.contends = false}};
      return Task{name, Timed{.like = event.gemm ? trace.gemms[*event.gemm] : kernel_like(name), .contends = alone}};
    });
    return step_.add(Operation{task, queue, event.end - event.start});
  }

  // What keeps the call from being simulated, if anything.
  std::string lack_of(const TracedCall& call, const std::string& kernel) const {
    if (call.by_other_library)
      return fmt::format("the trace gives no size for '{}', so it does not follow the links or the network",
                         printable(kernel));
    const auto collective = torch_collective(call.name);
    if (call.name.empty()) return "the trace does not say which collective they ran; record with record_shapes=True";
    if (!collective) return fmt::format("'{}' is not a collective that can be simulated", printable(call.name));
    if (!call.input || *call.input > kLargestSize) return "the trace gives no size; record with record_shapes=True";
    if (collective == Collective::sendrecv && (!call.peer || step_.rank_groups.size() == 1))
      return "a send or receive needs its peer's number, and a trace of every rank";
    return "";
  }

  int add_call(const PytorchTrace& trace, const DeviceEvent& event, int queue) {
    const TracedCall& call = trace.calls[*event.call];
    const Duration time = event.end - event.start;
    if (const std::string lack = lack_of(call, short_kernel_name(trace.names[event.name]));
        request_.recorded_collectives || !lack.empty()) {
      if (!request_.recorded_collectives) kept_[lack] = {kept_[lack].first + 1, kept_[lack].second + time};
      const std::string known = call.by_other_library ? short_kernel_name(trace.names[event.name]) : call.name;
      const std::string name = (known.empty() ? "collective" : known) + " (as recorded)";
      const auto kept = [&] { return Task{name, Timed{.kind = Timed::Kind::communication, .contends = false}}; };
      return step_.add(Operation{step_.task_for(tasks_, name, kept), queue, time});
    }
    const int rank_group = step_.queues[queue].rank_group;
    const Collective collective = *torch_collective(call.name);
    const int world = trace.world_size.value_or(step_.rank_groups.back().back() + 1);
    const Grouping groups = traced_groups(step_, rank_group, call.members, world, {trace.file});
    if (collective == Collective::sendrecv) return add_transfer(trace, call, groups[0], queue);
    if (call.members.empty())
      warn(warnings_, "the trace does not name the group of some collectives; they run on all ranks");

    Communication work =
        traced_call(collective, *call.input, call.type, call.members.empty() ? world : call.members.size());
    work.grouping = step_.grouping(groups);
    const std::string key =
        fmt::format("{} {} {} {}", name_of(collective), work.size.value, name_of(work.type), work.grouping);
    const int task = step_.task_for(tasks_, key, [&] { return Task{std::string(name_of(collective)), work}; });
    const int operation = step_.add(Operation{task, queue, time});
    matcher_.join(operation, call.group);
    if (collective == Collective::alltoall) add_row(operation, call, groups[0].size());
    return operation;
  }

  void add_row(int operation, const TracedCall& call, std::size_t members) {
    const bool known = call.splits.size() == members && step_.rank_groups.size() > 1;
    if (!known && (call.members.empty() || !call.splits.empty()))
      warn(warnings_, "the traces do not give every rank's all-to-all splits; a rank's input is divided evenly");
    matcher_.set_row(operation, known ? call.splits : std::vector(members, *call.input / members));
  }

  int add_transfer(const PytorchTrace& trace, const TracedCall& call, const std::vector<int>& members, int queue) {
    const int rank = step_.queues[queue].rank_group;
    if (*call.peer >= static_cast<int>(members.size()) || members[*call.peer] == rank)
      fail_at({trace.file}, "'{}' names {} as its peer in a group of {}", printable(call.name), *call.peer,
              members.size());
    return contains(call.name, "send") ? matcher_.send("send", queue, rank, members[*call.peer], 0, *call.input)
                                       : matcher_.receive("receive", queue, members[*call.peer], rank, 0);
  }

  const TraceRequest& request_;
  TracedStep& result_;
  Step& step_;
  Warnings& warnings_;
  CallMatcher matcher_;
  std::map<std::string, int> tasks_;
  std::map<std::string, std::pair<int, Duration>> kept_;
  Duration first_ = seconds(INFINITY), last_ = seconds(-INFINITY);
};

std::vector<PytorchTrace> traces_by_rank(const TraceRequest& request, int ranks, Warnings& warnings) {
  std::vector<PytorchTrace> traces(request.files.size());
  for (std::size_t i = 0; i < traces.size(); ++i) {
    const std::string& file = request.files[i];
    PytorchTrace trace = parse_pytorch_trace(read_text(file, kLargestTrace), file, warnings);
    const int world = trace.world_size.value_or(ranks);
    if (world != ranks && traces.size() > 1)
      fail_at({file}, "is of a job of {}, and the system has {}", counted(world, "rank"), ranks);
    if (world != ranks) {
      warn(warnings,
           "{}: recorded on {} and replayed on another number; each does the same work, and collectives keep their "
           "sizes",
           file, counted(world, "rank"));
    }
    const std::size_t rank = traces.size() == 1 ? 0 : trace.rank.value_or(i);
    if (rank >= traces.size()) fail_at({file}, "is of rank {}, and the system has {}", rank, counted(ranks, "rank"));
    if (!traces[rank].file.empty()) fail_at({file}, "is of rank {}, and so is {}", rank, traces[rank].file);
    traces[rank] = std::move(trace);
  }
  return traces;
}

}  // namespace

TracedStep lower_pytorch_traces(const TraceRequest& request, int ranks, Warnings& warnings) {
  TracedStep result{.step = {.rank_groups = trace_rank_groups(request.files.size(), ranks)}};
  const std::vector<PytorchTrace> traces = traces_by_rank(request, ranks, warnings);
  result.arch = traces[0].arch;
  result.product = traces[0].product;
  result.recorded_ranks = traces[0].world_size;

  // Ranks share a clock if their recordings overlap on it.
  std::vector<Duration> firsts;
  Duration latest_start = seconds(-INFINITY), earliest_end = seconds(INFINITY), earliest = seconds(INFINITY);
  for (const PytorchTrace& trace : traces) {
    firsts.push_back(trace.events[0].start);
    for (const HostCall& call : trace.host) firsts.back() = std::min(firsts.back(), call.start);
    const Duration origin = trace.origin - traces[0].origin;
    earliest = std::min(earliest, origin + firsts.back());
    latest_start = std::max(latest_start, origin + firsts.back());
    earliest_end = std::min(earliest_end, origin + trace.events.back().end);
  }
  const bool one_clock = latest_start <= earliest_end;
  if (!one_clock) warn(warnings, "the traces do not overlap in time, so their clocks differ; all ranks start together");

  PytorchLowering lowering(request, result, warnings);
  for (std::size_t rank_group = 0; rank_group < traces.size(); ++rank_group)
    lowering.add_rank(traces[rank_group], rank_group,
                      one_clock ? traces[rank_group].origin - traces[0].origin - earliest : firsts[rank_group] * -1);
  lowering.finish();
  return result;
}

}  // namespace ringcast
