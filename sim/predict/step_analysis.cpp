// Reads a replayed step: what each GPU's time went to, the chain of operations that set its end, and the totals.
#include <cmath>

#include "sim/predict/step_replay.h"

namespace ringcast {
namespace {

constexpr double kTellingShare = 0.2;  // of the critical path: work that takes this much lowers the trust to its own
constexpr Duration kRounding = microseconds(1e-5);

// At `time`, these shares of each second start (or, negative, stop) going to each use.
struct UseChange {
  Duration time;
  double compute = 0, slowdown = 0, communication = 0;
};

// Where work runs at once, kernels count before collectives.
TimeUse sweep_changes(std::vector<UseChange>& changes, Duration span) {
  std::stable_sort(changes.begin(), changes.end(), [](const auto& a, const auto& b) { return a.time < b.time; });
  TimeUse use;
  UseChange now;
  for (const UseChange& change : changes) {
    const Duration length = change.time - now.time;
    const double compute = std::clamp(now.compute, 0.0, 1.0);
    const double busy = std::clamp(now.compute + now.slowdown, compute, 1.0);
    const double communication = std::clamp(now.communication, 0.0, 1.0);
    use.compute += length * compute;
    use.slowdown += length * (busy - compute);
    use.exposed += length * std::min(1 - busy, communication);
    use.hidden += length * std::max(0.0, busy + communication - 1);
    now = {change.time, now.compute + change.compute, now.slowdown + change.slowdown,
           now.communication + change.communication};
  }
  use.idle = span - use.compute - use.slowdown - use.exposed;
  for (Duration* part : {&use.slowdown, &use.exposed, &use.idle, &use.hidden}) {
    if (*part < std::max(kRounding, span * 1e-9)) *part = {};
  }
  return use;
}

int repeats_of(const Step& step, int operation) { return std::get<Repeat>(step.task_of(operation).work).times; }

template <class Key, class Total>
std::vector<Total> longest_first(const std::map<Key, Total>& totals) {
  std::vector<Total> sorted;
  for (const auto& entry : totals) {
    if (entry.second.time > kRounding) sorted.push_back(entry.second);
  }
  std::stable_sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) { return a.time > b.time; });
  return sorted;
}

// From the last operation back to the first, each with the gap before it.
std::vector<std::pair<int, Duration>> critical_chain(const StepReplay& replay) {
  const Step& step = replay.step;
  std::vector<const Dependency*> blocker(replay.times.size());
  for (const Dependency& edge : replay.edges) {
    const Dependency*& known = blocker[step.first_part_of(edge.after)];
    if (known == nullptr || replay.times[edge.before].end + edge.lag > replay.times[known->before].end + known->lag)
      known = &edge;
  }
  int last = 0;
  const auto distance = [&](int operation) { return std::abs((replay.times[operation].end - replay.span).value); };
  for (int operation = 0; operation < static_cast<int>(replay.times.size()); ++operation) {
    if (distance(operation) < distance(last)) last = operation;
  }
  std::vector<std::pair<int, Duration>> chain;
  while (const Dependency* edge = blocker[step.first_part_of(last)]) {
    chain.emplace_back(edge->after, edge->lag);
    last = edge->before;
  }
  chain.emplace_back(last, Duration{});
  return chain;
}

class PathTotals {
 public:
  void add(const StepReplay& replay, std::int64_t times) {
    for (const auto& [operation, gap] : critical_chain(replay)) {
      const StepReplay::Priced& price = replay.price(operation);
      const OperationTime& time = replay.times[operation];
      const Duration start = std::max(Duration{}, time.start);  // the host may start before the step does
      const bool on_host = replay.step.queues[replay.step.operations[operation].queue].host;
      add(on_host ? "host" : "gaps before kernels", WorkKind::wait, times, std::min(gap, start));
      if (price.body != nullptr) {
        repeated_[price.body] += times * repeats_of(replay.step, operation);
        continue;
      }
      const Duration took = std::max(Duration{}, time.end - start);
      add(on_host ? "host" : replay.step.task_of(operation).name, price.kind, times, took);
      const Trust& trust = price.call != nullptr ? price.call->trust : price.trust;
      if (trust.band) {
        PathDoubt& doubt = price.kind == WorkKind::communication ? calls : kernels;
        doubt = {doubt.above + (took * times).value * *trust.band,
                 doubt.below + (took * times).value * (1 - trust.low())};
      }
      if (trust.basis != Basis::calibrated)
        doubts_[{trust.basis, trust.reason}][replay.step.task_of(operation).name] += took * times;
    }
    for (const StepReplay& body : replay.bodies) {
      if (repeated_.contains(&body)) add(body, repeated_[&body]);
    }
  }

  std::vector<WorkTotal> totals() const { return longest_first(totals_); }

  // The lowest basis that covers a telling share counts, and its doubt that covers the most time speaks for all.
  Trust trust(Duration span) const {
    for (const Basis basis : {Basis::datasheet, Basis::extrapolated}) {
      Duration doubtful;
      std::tuple<Duration, std::string, std::string> chief;
      for (const auto& [doubt, works] : doubts_) {
        if (doubt.first < basis) continue;
        for (const auto& [name, time] : works) {
          doubtful += time;
          chief = std::max(chief, {time, name, doubt.second});
        }
      }
      const auto& [time, name, reason] = chief;
      if (doubtful > span * kTellingShare)
        return {
            basis,
            {},
            fmt::format("much of the critical path is not calibrated, chiefly '{}': {}", name.substr(0, 60), reason)};
    }
    return {Basis::calibrated, {}, "the critical path is mostly calibrated or recorded work"};
  }

  PathDoubt kernels, calls;  // in seconds

 private:
  void add(const std::string& name, WorkKind kind, std::int64_t times, Duration each) {
    if (each == Duration{}) return;
    WorkTotal& total = totals_.try_emplace({name, kind}, WorkTotal{name, kind}).first->second;
    total.count += times;
    total.time += each * times;
  }

  std::map<std::pair<std::string, WorkKind>, WorkTotal> totals_;
  std::map<std::pair<Basis, std::string>, std::map<std::string, Duration>> doubts_;  // by the work's name
  std::map<const StepReplay*, std::int64_t> repeated_;
};

struct RankGroupTotals {
  StepContext& context;
  std::map<std::string, WorkTotal> kernels;
  // Calls of one name and size differ where they run on other links.
  std::map<std::tuple<std::string, double, int, Collective, Duration>, CallTotal> calls;

  void add_kernel(const std::string& name, std::int64_t count, Duration time, const std::string& limit) {
    WorkTotal& total = kernels.try_emplace(name, WorkTotal{.name = name, .limit = limit}).first->second;
    total.count += count;
    total.time += time;
  }

  void add_call(const StepReplay& replay, int operation, std::int64_t times) {
    const Task& task = replay.step.task_of(operation);
    const auto& call = std::get<Communication>(task.work);
    const CallPrice& price = *replay.price(operation).call;
    const int ranks = replay.step.groupings[call.grouping][0].size();
    CallTotal& total = calls[{task.name, call.size.value, ranks, call.collective, replay.alone(operation)}];
    if (total.count == 0) total = {task.name, call.collective, call.size, ranks, price.choice, price.limit};
    total.trust = price.trust;
    total.count += times;
    total.alone += replay.alone(operation) * times;
    total.time += (replay.times[operation].end - replay.times[operation].start) * times;
    total.recorded += replay.step.operations[operation].time;
  }

  void add(const StepReplay& replay, int rank_group, std::int64_t times) {
    const Step& step = replay.step;
    std::vector<std::int64_t> runs(step.tasks.size());
    for (int operation = 0; operation < static_cast<int>(step.operations.size()); ++operation) {
      if (step.rank_group_of(operation) != rank_group) continue;
      runs[step.operations[operation].task] += times;
      const StepReplay::Priced& price = replay.price(operation);
      if (price.call != nullptr) add_call(replay, operation, times);
      if (price.kind == WorkKind::compute && std::holds_alternative<Timed>(step.task_of(operation).work))
        add_kernel(step.task_of(operation).name, times, replay.alone(operation) * times, "");
    }
    for (std::size_t task = 0; task < runs.size(); ++task) {
      if (runs[task] == 0) continue;
      if (const auto* repeat = std::get_if<Repeat>(&step.tasks[task].work))
        add(replay.bodies[repeat->body], 0, runs[task] * repeat->times);
      const auto* compute = std::get_if<Compute>(&step.tasks[task].work);
      if (compute == nullptr) continue;
      for (const Kernel& kernel : compute->kernels) {
        const KernelPrice& price = context.kernels.of(kernel, replay.pacing_ranks[rank_group], step.sustained);
        add_kernel(to_string(kernel), runs[task], price.time * runs[task], price.limit);
      }
    }
  }
};

}  // namespace

// A repeat counts as its body's shares for the whole of its length.
std::vector<TimeUse> time_uses(const StepReplay& replay) {
  const Step& step = replay.step;
  std::map<const StepReplay*, TimeUse> bodies;
  for (const StepReplay& body : replay.bodies) bodies[&body] = time_uses(body)[0];
  std::vector<std::vector<UseChange>> changes(step.rank_groups.size());
  std::vector<Duration> hidden_within(step.rank_groups.size());
  for (int operation = 0; operation < static_cast<int>(step.operations.size()); ++operation) {
    const StepReplay::Priced& price = replay.price(operation);
    const OperationTime& time = replay.times[operation];
    if (price.kind == WorkKind::wait || time.end <= time.start) continue;
    UseChange change{time.start, 0, 0, 1};
    if (price.body != nullptr) {
      const TimeUse& use = bodies[price.body];
      change = {time.start, use.compute / price.body->span, use.slowdown / price.body->span,
                use.exposed / price.body->span};
      hidden_within[step.rank_group_of(operation)] += use.hidden * repeats_of(step, operation);
    } else if (price.kind == WorkKind::compute) {
      const double pace = std::min(1.0, replay.alone(operation) / (time.end - time.start));
      change = {time.start, pace, 1 - pace, 0};
    }
    auto& own = changes[step.rank_group_of(operation)];
    own.insert(own.end(), {change, {time.end, -change.compute, -change.slowdown, -change.communication}});
  }
  std::vector<TimeUse> uses;
  for (std::size_t rank_group = 0; rank_group < changes.size(); ++rank_group) {
    uses.push_back(sweep_changes(changes[rank_group], replay.span));
    uses.back().hidden += hidden_within[rank_group];
  }
  return uses;
}

void trace_critical_path(const StepReplay& replay, StepResult& result) {
  PathTotals path;
  path.add(replay, 1);
  result.critical_path = path.totals();
  result.trust = path.trust(replay.span);
  const double span = std::max(replay.span, kRounding).value;
  result.kernel_doubt = {path.kernels.above / span, path.kernels.below / span};
  result.call_doubt = {path.calls.above / span, path.calls.below / span};
  for (const auto& link : critical_chain(replay)) result.times[link.first].critical = true;
}

void add_link_times(const StepReplay& replay, const StepContext& context, double times, std::vector<Duration>& busy) {
  std::map<const CallPrice*, double> counts;
  std::map<const StepReplay*, double> repeats;
  for (int operation = 0; operation < std::ssize(replay.step.operations); ++operation) {
    const StepReplay::Priced& price = replay.price(operation);
    if (replay.step.first_part_of(operation) != operation) continue;
    if (price.call != nullptr) counts[price.call] += times;
    if (price.body != nullptr) repeats[price.body] += times * repeats_of(replay.step, operation);
  }
  for (const auto& [body, count] : repeats) add_link_times(*body, context, count, busy);
  for (const auto& [call, count] : counts) {
    for (const auto& phase : call->phases) {
      for (const CallPrice::RoutedStream& stream : phase) {
        const double amount = count * (stream.per_channel / unit_amount(context.system.cluster));
        for (const Share& share : context.calls.route(stream.route))
          busy[share.resource] += seconds(share.weight * amount);
      }
    }
  }
}

void total_work(const StepReplay& replay, StepContext& context, StepResult& result) {
  RankGroupTotals totals{context};
  totals.add(replay, result.busiest_rank_group, 1);
  result.kernels = longest_first(totals.kernels);
  result.calls = longest_first(totals.calls);
}

}  // namespace ringcast
