// An event waits for its launch, for the event before it on its stream, and for other streams where the host asked for
// a wait or it started just as one of them ended. The host waits where it synchronised. Of all that an event waits for,
// the last to end carries the gap that nothing explains.
#include "sim/workload/trace_order.h"

#include <map>

namespace ringcast {
namespace {

constexpr Duration kLaunchLatency = microseconds(5);   // at most, from a call to its kernel on an idle GPU
constexpr Duration kWakingLatency = microseconds(30);  // at most, from an event's end to the start of its waiter
constexpr Duration kClockTolerance = microseconds(1e-2);

class OrderFinder {
 public:
  explicit OrderFinder(const PytorchTrace& trace)
      : trace_(trace), launched_by_(trace.host.size()), waits_for_(trace.events.size()), queued_(trace.streams.size()) {
    for (std::size_t event = 0; event < trace.events.size(); ++event) {
      if (const auto launch = trace.events[event].launch) launched_by_[*launch].push_back(event);
    }
  }

  TraceOrder find() {
    follow_host();
    std::vector<std::optional<int>> last(trace_.streams.size());
    for (int event = 0; event < static_cast<int>(trace_.events.size()); ++event) {
      const DeviceEvent& own = trace_.events[event];
      std::vector<int>& before = waits_for_[event];
      if (last[own.stream]) before.push_back(*last[own.stream]);
      Duration ready = own.start - seconds(1);
      for (const int node : before) ready = std::max(ready, end_of(node));
      if (own.start - ready > kLaunchLatency) {
        for (const auto other : last) {
          const bool woke_it = other && end_of(*other) > std::max(ready, own.start - kWakingLatency);
          if (woke_it && end_of(*other) <= own.start) before.push_back(*other);
        }
      }
      depend(event, own.start, before);
      last[own.stream] = event;
    }
    return std::move(order_);
  }

 private:
  struct Thread {
    int waits = 0;  // stream waits that no launch has taken yet
    std::optional<int> stream;
  };

  bool on_host(int node) const { return node >= static_cast<int>(trace_.events.size()); }
  Duration end_of(int node) const {
    return on_host(node) ? order_.host_times[node - trace_.events.size()] : trace_.events[node].end;
  }

  void depend(int node, Duration start, const std::vector<int>& before) {
    const auto by_end = [&](int a, int b) { return end_of(a) < end_of(b); };
    const auto latest = std::max_element(before.begin(), before.end(), by_end);
    for (const int each : before) {
      const Duration slack = std::max(Duration{}, start - end_of(each));
      order_.dependencies.push_back({each, node,
                                     each == *latest ? slack
                                     : on_host(each) ? std::min(slack, kLaunchLatency)
                                                     : Duration{}});
    }
  }

  // The last event queued on the stream so far that had ended by `time`.
  std::optional<int> finished_on(int stream, Duration time) const {
    const auto& events = queued_[stream];
    const auto after = std::partition_point(events.begin(), events.end(),
                                            [&](int event) { return end_of(event) <= time + kClockTolerance; });
    return after == events.begin() ? std::nullopt : std::optional(*(after - 1));
  }

  // The host's own time before a call is kept; only the wait within it can change.
  int add_instant(Duration time, Duration call_start, bool waits) {
    const int node = trace_.events.size() + order_.host_times.size();
    Duration previous = order_.host_times.empty() ? time : order_.host_times.back();
    std::vector<int> awaited;
    bool held = false;
    for (std::size_t stream = 0; waits && stream < queued_.size(); ++stream) {
      const auto event = finished_on(stream, time);
      if (!event || trace_.events[*event].start >= time) continue;
      awaited.push_back(*event);
      held |= end_of(*event) > std::max(previous, call_start);
    }
    if (!order_.host_times.empty())
      order_.dependencies.push_back({node - 1, node, (held ? std::max(previous, call_start) : time) - previous});
    if (held) depend(node, time, awaited);
    for (const int event : held ? std::vector<int>{} : awaited) order_.dependencies.push_back({event, node});
    order_.host_times.push_back(time);
    return node;
  }

  // A collective always waits for its thread's current stream, and that takes one of the thread's waits. Any other wait
  // is for the next kernel. The trace does not say on which stream, so it is on every one that had finished.
  void follow_launch(int event, int instant, Thread& thread) {
    const DeviceEvent& own = trace_.events[event];
    if (end_of(instant) < own.start) waits_for_[event].push_back(instant);
    for (int stream = 0; stream < static_cast<int>(queued_.size()); ++stream) {
      const bool awaited = own.call ? thread.stream == stream : thread.waits > 0;
      const auto other = awaited && stream != own.stream ? finished_on(stream, own.start) : std::nullopt;
      if (other && *other < event) waits_for_[event].push_back(*other);
    }
    thread = own.call ? Thread{std::max(0, thread.waits - 1), thread.stream} : Thread{0, own.stream};
    queued_[own.stream].push_back(event);
  }

  // All threads count as one, in the order of the clock: PyTorch's backward thread takes turns with the main one.
  void follow_host() {
    struct Moment {
      Duration time;
      int call;
      bool waits;
    };
    std::vector<Moment> moments;
    for (int index = 0; index < static_cast<int>(trace_.host.size()); ++index) {
      const HostCall& call = trace_.host[index];
      const std::vector<int>& events = launched_by_[index];
      if (!events.empty() || call.kind == HostCall::Kind::stream_wait) moments.push_back({call.start, index, false});
      const bool blocking_copy = !events.empty() && !trace_.events[events[0]].is_kernel &&
                                 end_of(events[0]) <= call.end &&
                                 trace_.names[trace_.events[events[0]].name].find("DtoH") != std::string::npos;
      if (call.kind == HostCall::Kind::synchronise || blocking_copy) moments.push_back({call.end, index, true});
    }
    std::stable_sort(moments.begin(), moments.end(), [](const auto& a, const auto& b) { return a.time < b.time; });
    std::map<int, Thread> threads;
    for (const Moment& moment : moments) {
      const HostCall& call = trace_.host[moment.call];
      if (call.kind == HostCall::Kind::stream_wait) {
        ++threads[call.thread].waits;
        continue;
      }
      const int instant = add_instant(moment.time, call.start, moment.waits);
      if (moment.waits) continue;
      for (const int event : launched_by_[moment.call]) follow_launch(event, instant, threads[call.thread]);
    }
  }

  const PytorchTrace& trace_;
  std::vector<std::vector<int>> launched_by_;  // by host call
  std::vector<std::vector<int>> waits_for_;    // by event
  std::vector<std::vector<int>> queued_;       // by stream, as far as the host has come
  TraceOrder order_;
};

}  // namespace

TraceOrder infer_order(const PytorchTrace& trace) { return OrderFinder(trace).find(); }

}  // namespace ringcast
