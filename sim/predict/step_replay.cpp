// Every resource has a capacity of 1. A kernel is one activity, measured in the seconds that it takes alone, and shares
// its GPU's compute units and memory. A collective's streams load their links and their GPUs' memory, and it reserves
// compute units. Kernels in turn reserve part of the pace of the channels beside them.
#include "sim/predict/step_replay.h"

#include <cmath>

namespace ringcast {
namespace {

bool is_kernel(const Task& task) {
  const auto* timed = std::get_if<Timed>(&task.work);
  return timed != nullptr ? timed->kind == Timed::Kind::kernel : std::holds_alternative<Compute>(task.work);
}

class StepLowering {
 public:
  StepLowering(StepReplay& replay, StepContext& context)
      : replay_(replay),
        step_(replay.step),
        context_(context),
        system_(context.system),
        graph_(graph_of_links(system_.cluster)),
        device_queues_(step_.rank_groups.size()),
        paces_(step_.rank_groups.size()) {
    graph_.capacities.resize(graph_.capacities.size() + step_.rank_groups.size(), 1);
    for (const Queue& queue : step_.queues) device_queues_[queue.rank_group] += queue.host ? 0 : 1;
    const bool can_drag = std::ranges::any_of(step_.tasks, is_kernel);
    for (int operation = 0; operation < std::ssize(step_.operations); ++operation) {
      const Operation& each = step_.operations[operation];
      if (each.first_part) parts_[*each.first_part].push_back(each.queue);
      const auto* timed = std::get_if<Timed>(&step_.tasks[each.task].work);
      const bool has_channels = timed != nullptr ? timed->compute_units > 0
                                                 : std::holds_alternative<Communication>(step_.tasks[each.task].work);
      auto& paces = paces_[step_.rank_group_of(operation)];
      if (can_drag && has_channels && step_.queues[each.queue].ordered && !paces.contains(each.queue))
        paces[each.queue] = graph_.add_resource(1);
    }
  }

  // Activity i is operation i. For a collective that is only the instant at which it arrives, and more activities
  // follow.
  void run() {
    const int count = step_.operations.size();
    std::vector<std::pair<int, int>> ends(count);  // the first and last activity of each one's work
    graph_.activities.resize(count);
    replay_.price_of.resize(count);
    for (int operation = 0; operation < count; ++operation) {
      if (step_.first_part_of(operation) != operation) continue;
      replay_.price_of[operation] = price_for(operation);
      ends[operation] = add_work(operation);
    }
    for (int operation = 0; operation < count; ++operation) {
      replay_.price_of[operation] = replay_.price_of[step_.first_part_of(operation)];
      ends[operation] = ends[step_.first_part_of(operation)];
      if (ends[operation].first != operation) graph_.edges.push_back({operation, ends[operation].first});
    }
    for (const Dependency& edge : replay_.edges)
      graph_.edges.push_back({ends[edge.before].second, edge.after, edge.lag});
    const auto [times, engine] = replay(std::move(graph_));
    replay_.engine = std::max(replay_.engine, engine);
    for (int operation = 0; operation < count; ++operation) {
      replay_.times.push_back(
          {times[operation].start, times[ends[operation].first].start, times[ends[operation].second].end});
    }
  }

 private:
  // A price in the graph: a track that the operation's own activity may take, or the activities of a collective.
  struct Lowered {
    std::optional<int> track, reservation;
    Subgraph call;
  };

  int units_of(int rank_group) const { return system_.cluster.link_count() + rank_group; }
  const Gpu& gpu_of(int rank_group) const { return system_.gpu(replay_.pacing_ranks[rank_group]); }

  int memory_of(int rank_group) const {
    const GpuId id = system_.ranks[replay_.pacing_ranks[rank_group]];
    return system_.cluster.link(id.node, system_.cluster.gpu(id).memory);
  }

  std::pair<int, int> add_work(int operation) {
    const auto& [track, reservation, call] = lowered_[replay_.price_of[operation]];
    std::pair ends(operation, operation);
    if (call.activities.empty()) {
      const Duration alone = replay_.alone(operation);
      graph_.activities[operation] = {track, track ? alone.value : 0, track ? Duration{} : alone};
    } else {
      if (step_.detail == Detail::chunk)
        refuse_long_replay(static_cast<double>(graph_.activities.size() + call.activities.size()));
      ends.first = call.add_to(graph_);
      ends.second = static_cast<int>(graph_.activities.size()) - 1;
    }
    graph_.activities[ends.first].reserves = graph_.activities[ends.second].releases = reservation;
    return ends;
  }

  std::optional<int> reserve(std::vector<Share> shares) {
    return shares.empty() ? std::nullopt : std::optional(graph_.add_reservation(std::move(shares)));
  }

  // A kernel with the GPU to itself needs no track, which makes it far cheaper to replay.
  StepReplay::Priced kernel_price(const KernelPrice& kernel, int queue, bool contends) {
    const int rank_group = step_.queues[queue].rank_group;
    if (device_queues_[rank_group] > 1) {
      if (contends)
        lowered_.back().track =
            graph_.add_track({{units_of(rank_group), kernel.units}, {memory_of(rank_group), kernel.memory}});
      std::vector<Share> drags;
      for (const auto& [other, pace] : paces_[rank_group]) {
        if (other != queue && kernel.memory > 0) drags.push_back({pace, context_.model.channel_drag * kernel.memory});
      }
      lowered_.back().reservation = reserve(std::move(drags));
    }
    return {.kind = WorkKind::compute, .work = kernel.time, .trust = kernel.trust};
  }

  // Reserves the compute units of `channels` on each queue's GPU, given its share of that GPU's memory. Returns the
  // paces of those queues.
  std::vector<int> hold_units(const std::vector<int>& queues, int channels,
                              const std::function<double(int memory)>& share_of) {
    std::vector<Share> held;
    std::vector<int> paces;
    for (const int queue : queues) {
      const int rank_group = step_.queues[queue].rank_group;
      if (device_queues_[rank_group] == 1) continue;
      held.push_back({units_of(rank_group),
                      share_taken(context_.model, gpu_of(rank_group), channels, share_of(memory_of(rank_group)))});
      if (paces_[rank_group].contains(queue)) paces.push_back(paces_[rank_group][queue]);
    }
    lowered_.back().reservation = reserve(std::move(held));
    return paces;
  }

  // The part of the call's transfer for which it keeps a link busy.
  double share_of_link(const CallPrice& call, int link) const {
    double busy = 0;
    for (const auto& phase : call.phases) {
      for (const CallPrice::RoutedStream& stream : phase) {
        for (const Share& share : context_.calls.route(stream.route)) {
          if (share.resource == link) busy += share.weight * (stream.per_channel / unit_amount(system_.cluster));
        }
      }
    }
    return busy == 0 ? 0 : busy / call.alone.transfer.value;
  }

  int route_for(const CallPrice::RoutedStream& stream, const std::vector<int>& paces) {
    const double pace_weight =
        paces.empty() ? 0 : stream.channel_time.value / (stream.per_channel / unit_amount(system_.cluster));
    const auto [entry, added] = routes_.try_emplace({stream.route, paces, pace_weight}, graph_.routes.size());
    if (added) {
      std::vector<Share> shares = context_.calls.route(stream.route);
      for (const int pace : paces) shares.push_back({pace, pace_weight});
      graph_.add_route(std::move(shares));
    }
    return entry->second;
  }

  // Kernels drag the stream of each phase whose channels have most to do.
  Subgraph streams_of(const CallPrice& call, const std::vector<int>& paces) {
    Subgraph subgraph;
    Duration delay = call.alone.launch;
    for (const auto& phase : call.phases) {
      const auto dragged = std::ranges::max_element(
          phase, {}, [](const Flow& flow) { return std::pair(flow.channel_time.value, flow.transfer.value); });
      std::vector<TrackedStream> streams;
      for (const CallPrice::RoutedStream& stream : phase) {
        const int route =
            route_for(stream, &stream == &*dragged && stream.per_channel > Bytes{} ? paces : std::vector<int>{});
        streams.push_back(track_stream(stream, route, unit_amount(system_.cluster), graph_));
      }
      append_phase(streams, std::exchange(delay, {}), subgraph);
    }
    if (call.phases.empty()) subgraph.activities.push_back({.delay = delay});
    return subgraph;
  }

  Subgraph chunks_of(const CallPrice& call) {
    Subgraph subgraph{{{.delay = call.alone.launch}}};
    for (const Chunks& chunks : call.chunks) append_chunks(system_.hardware(), chunks, graph_, subgraph);
    const int last = static_cast<int>(subgraph.activities.size());
    subgraph.activities.emplace_back();
    subgraph.edges.push_back({0, last});
    for (int transfer = 1; transfer < last; ++transfer)
      subgraph.edges.insert(subgraph.edges.end(), {{0, transfer}, {transfer, last}});
    return subgraph;
  }

  StepReplay::Priced call_price(const CallPrice& call, const std::vector<int>& queues) {
    const std::vector<int> paces =
        hold_units(queues, call.choice.channels, [&](int memory) { return share_of_link(call, memory); });
    lowered_.back().call = step_.detail == Detail::chunk ? chunks_of(call) : streams_of(call, paces);
    return {.kind = WorkKind::communication,
            .delay = call.alone.launch + call.alone.latency,
            .work = call.alone.transfer,
            .call = &call};
  }

  StepReplay::Priced timed_price(const Timed& timed, int queue) {
    const int rank_group = step_.queues[queue].rank_group;
    const KernelPrice given = context_.kernels.of(timed, replay_.pacing_ranks[rank_group]);
    if (timed.kind == Timed::Kind::kernel) return kernel_price(given, queue, timed.contends);
    if (timed.compute_units > 0) {
      const Gpu& gpu = gpu_of(rank_group);
      const double memory = timed.memory_traffic / gpu.hbm_bandwidth;
      if (memory > 1 || timed.compute_units > gpu.compute_units)
        fail("an operation holds more than the GPU's {} compute units or {}", gpu.compute_units,
             to_string(gpu.hbm_bandwidth));
      std::vector<Share> shares{{memory_of(rank_group), memory}};
      for (const int pace : hold_units({queue}, timed.compute_units, [&](int) { return memory; }))
        shares.push_back({pace, 1});
      lowered_.back().track = graph_.add_track(std::move(shares));
    }
    return {.kind = timed.kind == Timed::Kind::wait ? WorkKind::wait : WorkKind::communication,
            .work = given.time,
            .trust = given.trust};
  }

  StepReplay::Priced new_price(const Task& task, const std::vector<int>& queues) {
    lowered_.emplace_back();
    if (const auto* compute = std::get_if<Compute>(&task.work)) {
      const int rank = replay_.pacing_ranks[step_.queues[queues[0]].rank_group];
      return kernel_price(context_.kernels.of(*compute, rank, step_.sustained), queues[0], true);
    }
    if (const auto* timed = std::get_if<Timed>(&task.work)) return timed_price(*timed, queues[0]);
    if (const auto* repeat = std::get_if<Repeat>(&task.work)) {
      const StepReplay& body = replay_.bodies[repeat->body];
      replay_.engine = std::max(replay_.engine, body.engine);
      return {.kind = WorkKind::compute, .work = body.span * repeat->times, .body = &body};
    }
    const auto& communication = std::get<Communication>(task.work);
    return call_price(context_.calls.of(communication, step_.groupings[communication.grouping]), queues);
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
  const System& system_;
  ActivityGraph graph_;
  std::vector<Lowered> lowered_;           // by price
  std::vector<int> device_queues_;         // how many, by rank group
  std::vector<std::map<int, int>> paces_;  // by rank group: the resource of each queue that has channels
  std::map<int, std::vector<int>> parts_;  // the queues of each joint call
  std::map<std::pair<int, std::vector<int>>, int> known_;
  std::map<std::tuple<int, std::vector<int>, float>, int> routes_;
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
