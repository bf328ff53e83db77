// Every operation is one activity, measured in the seconds that it takes alone, and every resource has capacity 1.
// Kernels share their GPU's compute units and memory. A collective loads its links and its GPUs' memory, and reserves
// compute units. Kernels in turn reserve part of the pace of the channels beside them.
#include "sim/predict/step_replay.h"

#include <cmath>

namespace ringcast {
namespace {

class StepLowering {
 public:
  StepLowering(StepReplay& replay, StepContext& context)
      : replay_(replay),
        step_(replay.step),
        context_(context),
        device_queues_(step_.rank_groups.size()),
        paces_(step_.rank_groups.size()) {
    graph_.capacities.assign(context.system.cluster.link_count() + step_.rank_groups.size(), 1);
    for (const Queue& queue : step_.queues) device_queues_[queue.rank_group] += queue.host ? 0 : 1;
    for (int operation = 0; operation < static_cast<int>(step_.operations.size()); ++operation) {
      const Operation& each = step_.operations[operation];
      if (each.first_part) parts_[*each.first_part].push_back(each.queue);
      const auto* timed = std::get_if<Timed>(&step_.tasks[each.task].work);
      const bool has_channels = timed != nullptr ? timed->compute_units > 0
                                                 : std::holds_alternative<Communication>(step_.tasks[each.task].work);
      auto& paces = paces_[step_.rank_group_of(operation)];
      if (has_channels && step_.queues[each.queue].ordered && !paces.contains(each.queue))
        paces[each.queue] = graph_.add_resource(1);
    }
  }

  // The parts of a joint call are instants, and one more activity follows them all.
  void run() {
    const int count = step_.operations.size();
    std::vector<int> activity_of(count);
    graph_.activities.resize(count);
    for (int operation = 0; operation < count; ++operation) {
      const auto first_part = step_.operations[operation].first_part;
      if (first_part && *first_part != operation) {
        replay_.price_of.push_back(0);
        continue;
      }
      replay_.price_of.push_back(price_for(operation));
      const StepReplay::Priced& price = replay_.price(operation);
      const Duration alone = replay_.alone(operation);
      const Duration delay = price.track ? price.delay : alone;
      activity_of[operation] = first_part ? graph_.add(ActivityGraph::Activity{}) : operation;
      graph_.activities[activity_of[operation]] = {price.track, (alone - delay).value, delay, price.reservation,
                                                   price.reservation};
    }
    for (int operation = 0; operation < count; ++operation) {
      const auto first_part = step_.operations[operation].first_part;
      if (!first_part) continue;
      replay_.price_of[operation] = replay_.price_of[*first_part];
      activity_of[operation] = activity_of[*first_part];
      graph_.edges.push_back({operation, activity_of[operation]});
    }
    for (const Dependency& edge : replay_.edges)
      graph_.edges.push_back({activity_of[edge.before], edge.after, edge.lag});

    const std::vector<Interval> times = replay(std::move(graph_)).times;
    for (int operation = 0; operation < count; ++operation)
      replay_.times.push_back(
          {times[operation].start, times[activity_of[operation]].start, times[activity_of[operation]].end});
  }

 private:
  int units_of(int rank_group) const { return context_.system.cluster.link_count() + rank_group; }
  int memory_of(int rank_group) const {
    const auto [node, gpu] = context_.system.ranks[replay_.pacing_ranks[rank_group]];
    return context_.system.cluster.link(node, context_.system.cluster.machine(node).gpus[gpu].memory);
  }
  const Gpu& gpu_of(int rank_group) const { return context_.system.gpu(replay_.pacing_ranks[rank_group]); }

  std::optional<int> reserve(std::vector<Share> shares) {
    if (shares.empty()) return std::nullopt;
    graph_.reservations.push_back(std::move(shares));
    return static_cast<int>(graph_.reservations.size()) - 1;
  }

  // A kernel with the GPU to itself needs no track, which makes it far cheaper to replay.
  StepReplay::Priced kernel_price(const KernelPrice& kernel, int queue, bool contends) {
    StepReplay::Priced price{.kind = WorkKind::compute, .work = kernel.time, .trust = kernel.trust};
    const int rank_group = step_.queues[queue].rank_group;
    if (device_queues_[rank_group] == 1) return price;
    if (contends)
      price.track = graph_.add_track({{units_of(rank_group), kernel.units}, {memory_of(rank_group), kernel.memory}});
    std::vector<Share> drags;
    for (const auto& [other, pace] : paces_[rank_group]) {
      if (other != queue && kernel.memory > 0) drags.push_back({pace, context_.model.channel_drag * kernel.memory});
    }
    price.reservation = reserve(std::move(drags));
    return price;
  }

  StepReplay::Priced call_price(const CallPrice& call, const std::vector<int>& queues) {
    std::vector<Share> shares = call.links;
    std::vector<Share> held;
    for (const int queue : queues) {
      const int rank_group = step_.queues[queue].rank_group;
      if (device_queues_[rank_group] == 1) continue;
      const auto is_memory = [memory = memory_of(rank_group)](const Share& share) { return share.resource == memory; };
      const auto memory = std::find_if(call.links.begin(), call.links.end(), is_memory);
      held.push_back({units_of(rank_group), share_taken(context_.model, gpu_of(rank_group), call.channels,
                                                        memory == call.links.end() ? 0 : memory->weight)});
      if (paces_[rank_group].contains(queue)) shares.push_back({paces_[rank_group][queue], call.channel_share});
    }
    return {.kind = WorkKind::communication,
            .delay = call.delay,
            .work = call.transfer,
            .track = graph_.add_track(std::move(shares)),
            .reservation = reserve(std::move(held)),
            .trust = call.trust};
  }

  StepReplay::Priced timed_price(const Timed& timed, int queue) {
    const int rank_group = step_.queues[queue].rank_group;
    const KernelPrice given = context_.kernels.of(timed, replay_.pacing_ranks[rank_group]);
    if (timed.kind == Timed::Kind::kernel) return kernel_price(given, queue, timed.contends);
    if (timed.compute_units == 0)
      return {.kind = timed.kind == Timed::Kind::wait ? WorkKind::wait : WorkKind::communication,
              .work = given.time,
              .trust = given.trust};
    const double memory = timed.memory_traffic / gpu_of(rank_group).hbm_bandwidth;
    if (memory > 1 || timed.compute_units > gpu_of(rank_group).compute_units)
      fail("an operation holds more than the GPU's {} compute units or {}", gpu_of(rank_group).compute_units,
           to_string(gpu_of(rank_group).hbm_bandwidth));
    return call_price({.transfer = given.time,
                       .links = {{memory_of(rank_group), memory}},
                       .channel_share = 1,
                       .channels = timed.compute_units,
                       .trust = given.trust},
                      {queue});
  }

  StepReplay::Priced new_price(const Task& task, const std::vector<int>& queues) {
    if (const auto* compute = std::get_if<Compute>(&task.work)) {
      const int rank = replay_.pacing_ranks[step_.queues[queues[0]].rank_group];
      return kernel_price(context_.kernels.of(*compute, rank, step_.sustained), queues[0], true);
    }
    if (const auto* timed = std::get_if<Timed>(&task.work)) return timed_price(*timed, queues[0]);
    if (const auto* repeat = std::get_if<Repeat>(&task.work)) {
      const StepReplay& body = replay_.bodies[repeat->body];
      return {.kind = WorkKind::compute, .work = body.span * repeat->times, .body = &body};
    }
    const auto& communication = std::get<Communication>(task.work);
    const CallPrice& call = context_.calls.of(communication, step_.groupings[communication.grouping]);
    StepReplay::Priced price = call_price(call, queues);
    price.call = &call;
    return price;
  }

  int price_for(int operation) {
    const Operation& each = step_.operations[operation];
    const std::vector<int> queues = each.first_part ? parts_[operation] : std::vector{each.queue};
    const auto [entry, added] = known_.try_emplace({each.task, queues}, replay_.prices.size());
    if (!added) return entry->second;
    try {
      replay_.prices.push_back(new_price(step_.tasks[each.task], queues));
    } catch (const InputError& error) {
      fail("{}: {}", step_.describe(operation), error.what());
    }
    return entry->second;
  }

  StepReplay& replay_;
  const Step& step_;
  StepContext& context_;
  ActivityGraph graph_;
  std::vector<int> device_queues_;         // how many, by rank group
  std::vector<std::map<int, int>> paces_;  // by rank group: the resource of each queue that has channels
  std::map<int, std::vector<int>> parts_;  // the queues of each joint call
  std::map<std::pair<int, std::vector<int>>, int> known_;
};

// The step starts with the first work on a GPU, and ends with the last. Without any, the host's counts.
void set_span(StepReplay& replay) {
  const Step& step = replay.step;
  const bool any_device =
      std::any_of(step.queues.begin(), step.queues.end(), [](const Queue& queue) { return !queue.host; });
  Duration first = seconds(INFINITY), last;
  for (std::size_t operation = 0; operation < replay.times.size(); ++operation) {
    if (any_device && step.queues[step.operations[operation].queue].host) continue;
    first = std::min(first, replay.times[operation].arrival);
    last = std::max(last, replay.times[operation].end);
  }
  replay.span = last - first;
  for (OperationTime& time : replay.times) time = {time.arrival - first, time.start - first, time.end - first};
}

}  // namespace

Duration StepReplay::alone(int operation) const {
  const bool timed = std::holds_alternative<Timed>(step.task_of(operation).work);
  return price(operation).delay + price(operation).work * (timed ? step.operations[operation].time.value : 1);
}

StepReplay replay_step(const Step& step, StepContext& context) {
  StepReplay replay{.step = step, .edges = ordering_of(step)};
  for (const Step& body : step.bodies) replay.bodies.push_back(replay_step(body, context));
  for (const auto& rank_group : step.rank_groups)
    replay.pacing_ranks.push_back(context.kernels.slowest_rank(rank_group, step));
  StepLowering(replay, context).run();
  set_span(replay);
  return replay;
}

}  // namespace ringcast
