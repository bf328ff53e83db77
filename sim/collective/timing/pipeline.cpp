// A pipeline at both details. Folded, it takes as long as its first chunk needs to reach the slowest hop, that hop
// needs for all chunks, and the last chunk needs from there. Hops that share a link slow each other only while both
// are at work, so those spans of time are estimated, and refined a few times.

#include <cmath>
#include <span>
#include <utility>

#include "sim/collective/timing/chunks.h"
#include "sim/collective/timing/stream.h"

namespace ringcast {
namespace {

constexpr int kRefinements = 8;
constexpr double kSettled = 0.002;  // a refinement that moves the time by less than this share is the last

Bytes lane_size(const Pipeline::Flow& flow) { return bytes(flow.data.length) / flow.lanes.total; }

Mover mover_of(const Phase& phase, const Pipeline& pipeline, const Pipeline::Flow& flow) {
  return {phase.protocol, pipeline.forks ? Mover::Kind::two_way : Mover::Kind::one_way, flow.lanes.total};
}

// How long a hop takes for its first chunk, for all of them, and for its last. Times are in seconds.
struct Service {
  double first = 0;
  double all = 0;
  double last = 0;

  bool operator==(const Service&) const = default;
};

// One hop of one flow.
struct Stage {
  double chunks = 1;
  double latency = 0;
  double slot_return = 0;
  double alone = 0;  // for all its chunks, with its links to itself
  Service busy;      // beside the others
  double held = 0;   // how long the next hop takes to free a slot
  double start = 0;
  double end = 0;

  bool operator==(const Stage&) const = default;
  Service by_itself() const { return {alone / chunks, alone, alone / chunks}; }

  // The share of its bytes that it has moved by then: the first and last chunks in their own spans, the rest evenly.
  double done_by(double time) const {
    const auto part = [&](double from, double to) {
      return time <= from ? 0 : time >= to ? 1 : (time - from) / (to - from);
    };
    if (chunks == 1) return part(start, end);
    const double second = start + busy.first;
    const double final = end - busy.last;
    return (part(start, second) + (chunks - 2) * part(second, final) + part(final, end)) / chunks;
  }
};

// A stage's use of a link that may slow it.
struct Sharer {
  int link = 0;
  int stage = 0;
  double time = 0;
};

// Users of one link that are at work alike, as the flows of symmetric ranks are.
struct Crowd {
  const Sharer* first = nullptr;
  double end = 0;  // of its stages, which tells most crowds apart
  int count = 0;
  std::optional<Service> served;
};

class PipelineFold {
 public:
  PipelineFold(const Wires& wires, const Phase& phase, const Pipeline& pipeline)
      : wires_(wires), phase_(phase), pipeline_(pipeline), loads_(wires) {}

  Stream fold() {
    for_each_hop([&](const Route& route, const Pipeline::Flow& flow) {
      const Bytes payload = lane_size(flow) * flow.lanes.count();
      loads_.add(route, payload);
      Duration alone = lane_size(flow) / route.channel_rate;
      channel_time_ = std::max(channel_time_, alone);
      for (const Load& load : route.loads) alone = std::max(alone, loads_.time_for(load, payload));
      stages_.push_back(
          {piece_count(lane_size(flow), phase_.chunk), route.latency.value, route.slot_return.value, alone.value});
      stages_.back().busy = stages_.back().by_itself();
    });
    find_sharers();
    double total = place_stages();
    for (int round = 0; round < kRefinements && !sharers_.empty(); ++round) {
      share_links(round == 0 ? 1 : 0.5);
      const double before = std::exchange(total, place_stages());
      if (round > 0 && std::abs(total - before) <= kSettled * total) break;
    }
    return loads_.stream(seconds(total), channel_time_);
  }

 private:
  template <class Visit>
  void for_each_hop(const Visit& visit) const {
    Route route;
    for (const Pipeline::Flow& flow : pipeline_.flows) {
      for (const Hop& hop : flow.hops) {
        wires_.route(hop, mover_of(phase_, pipeline_, flow), route);
        visit(route, flow);
      }
    }
  }

  // Lists, link by link, the users of each link that could make one of them slower than it is alone.
  void find_sharers() {
    std::vector<int> counts(wires_.communicator.cluster.link_count() + 1);
    std::vector<bool> matters(counts.size());
    int stage = 0;
    for_each_hop([&](const Route& route, const Pipeline::Flow& /*flow*/) {
      for (const Load& load : route.loads) {
        ++counts[load.link + 1];
        if (loads_.busy(load.link).value > stages_[stage].alone * 1.001) matters[load.link] = true;
      }
      ++stage;
    });
    for (std::size_t link = 0; link + 1 < counts.size(); ++link) {
      counts[link + 1] = counts[link] + (matters[link] ? counts[link + 1] : 0);
    }
    sharers_.resize(counts.back());
    stage = 0;
    for_each_hop([&](const Route& route, const Pipeline::Flow& flow) {
      for (const Load& load : route.loads) {
        if (!matters[load.link]) continue;
        sharers_[counts[load.link]++] = {load.link, stage,
                                         loads_.time_for(load, lane_size(flow) * flow.lanes.count()).value};
      }
      ++stage;
    });
  }

  // Gives every stage its span from the present estimates, and returns when the last chunk arrives.
  double place_stages() {
    const std::size_t ranks = wires_.communicator.size() + wires_.communicator.nodes();
    double total = 0;
    Stage* stages = stages_.data();
    for (const Pipeline::Flow& flow : pipeline_.flows) {
      std::vector<double> forwarding(ranks);
      for (std::size_t i = flow.hops.size(); i-- > 0;) {
        stages[i].held = forwarding[flow.hops[i].to];
        forwarding[flow.hops[i].from] = stages[i].busy.all / stages[i].chunks;
      }
      std::vector<double> first(ranks), last(ranks);  // when those chunks have arrived at a rank
      for (const Hop& hop : flow.hops) {
        Stage& stage = *stages++;
        const Duration held = seconds(stage.latency + stage.held + stage.slot_return);
        const double all = windowed(stage.chunks, seconds(stage.busy.all / stage.chunks), held, pipeline_.slots).value;
        stage.start = first[hop.from];
        stage.end = std::max(stage.start + all, last[hop.from] + stage.busy.last);
        first[hop.to] = std::max(first[hop.to], stage.start + stage.busy.first + stage.latency);
        last[hop.to] = std::max(last[hop.to], stage.end + stage.latency);
        total = std::max(total, last[hop.to]);
      }
    }
    return total;
  }

  // Within any span, a link serves a stage's own bytes and that part of the others' which falls within the span.
  Service serve(const Sharer& sharer, const std::vector<Crowd>& crowds) const {
    const Stage& own = stages_[sharer.stage];
    Service served{0, sharer.time, 0};
    for (const Crowd& crowd : crowds) {
      const Stage& other = stages_[crowd.first->stage];
      const double time = crowd.first->time * (crowd.count - (crowd.first == &sharer ? 1 : 0));
      if (time == 0 || other.end <= own.start || other.start >= own.end) continue;
      const auto within = [&](double from, double to) { return time * (other.done_by(to) - other.done_by(from)); };
      served.first += within(own.start, own.start + own.busy.first);
      served.all += within(own.start, own.end);
      served.last += within(own.end - own.busy.last, own.end);
    }
    // A chunk gets what the others leave of the link, and at least its equal share.
    const auto chunk_time = [&](double others, double span) {
      const double equal_share = loads_.busy(sharer.link).value / own.chunks;
      return others < span ? std::min(equal_share, sharer.time / own.chunks / (1 - others / span)) : equal_share;
    };
    return {chunk_time(served.first, own.busy.first), served.all, chunk_time(served.last, own.busy.last)};
  }

  std::size_t join(const Sharer& user, std::vector<Crowd>& crowds) const {
    const Stage& own = stages_[user.stage];
    auto alike = std::find_if(crowds.begin(), crowds.end(), [&](const Crowd& crowd) {
      return crowd.end == own.end && crowd.first->time == user.time && stages_[crowd.first->stage] == own;
    });
    if (alike == crowds.end()) alike = crowds.insert(alike, {&user, own.end});
    ++alike->count;
    return alike - crowds.begin();
  }

  void share_links(double step) {
    std::vector<Crowd> crowds;
    std::vector<std::size_t> crowd_of;
    std::vector<Service> busy;
    busy.reserve(stages_.size());
    for (const Stage& stage : stages_) busy.push_back(stage.by_itself());
    for (std::size_t begin = 0, end = 0; begin < sharers_.size(); begin = end) {
      while (end < sharers_.size() && sharers_[end].link == sharers_[begin].link) ++end;
      const std::span users(sharers_.data() + begin, end - begin);
      crowds.clear();
      crowd_of.clear();
      for (const Sharer& sharer : users) {
        if (loads_.busy(sharer.link).value <= stages_[sharer.stage].alone) continue;
        for (std::size_t i = crowd_of.size(); i < users.size(); ++i) crowd_of.push_back(join(users[i], crowds));
        Crowd& crowd = crowds[crowd_of[&sharer - users.data()]];
        if (!crowd.served) crowd.served = serve(*crowd.first, crowds);
        const Service served = *crowd.served;
        Service& most = busy[sharer.stage];
        most = {std::max(most.first, served.first), std::max(most.all, served.all), std::max(most.last, served.last)};
      }
    }
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      Service& present = stages_[i].busy;
      present = {std::lerp(present.first, busy[i].first, step), std::lerp(present.all, busy[i].all, step),
                 std::lerp(present.last, busy[i].last, step)};
    }
  }

  const Wires& wires_;
  const Phase& phase_;
  const Pipeline& pipeline_;
  LinkLoads loads_;
  Duration channel_time_;
  std::vector<Stage> stages_;
  std::vector<Sharer> sharers_;
};

}  // namespace

Stream fold(const Wires& wires, const Phase& phase, const Pipeline& pipeline) {
  return PipelineFold(wires, phase, pipeline).fold();
}

void expand(const Wires& wires, const Phase& phase, const Pipeline& pipeline, Chunks& chunks) {
  for (const Pipeline::Flow& flow : pipeline.flows) {
    const auto count = static_cast<int>(piece_count(lane_size(flow), phase.chunk));
    for (int lane = 0; lane < flow.lanes.count(); ++lane) {
      const Span data = flow.data.piece(flow.lanes.channel(lane), flow.lanes.total);
      // For each rank: the first transfer of each hop into it, and whether a later hop has taken its chunks.
      std::vector<std::vector<int>> inputs(wires.communicator.size() + wires.communicator.nodes());
      std::vector<bool> forwarded(inputs.size());
      for (const Hop& hop : flow.hops) {
        const int route = chunks.add(Route{}, {hop.from, flow.lanes.channel(lane), hop.to});
        wires.route(hop, mover_of(phase, pipeline, flow), chunks.routes[route]);
        const int first = static_cast<int>(chunks.transfers.size());
        for (int chunk = 0; chunk < count; ++chunk) {
          const Span part = data.piece(chunk, count);
          const int added = chunks.add({route,
                                        lane_size(flow) / count,
                                        {hop.from, hop.read, part.offset},
                                        {hop.to, hop.written, part.offset},
                                        part.length,
                                        hop.reduces});
          if (chunk > 0) chunks.after_sent(added, added - 1);
          if (chunk >= pipeline.slots)
            chunks.after_arrived(added, added - pipeline.slots, chunks.routes[route].slot_return);
          for (const int input : inputs[hop.from]) {
            chunks.after_arrived(added, input + chunk);
            const Duration slot_return = chunks.routes[*chunks.transfers[input].route].slot_return;
            if (chunk + pipeline.slots < count) chunks.after_sent(input + chunk + pipeline.slots, added, slot_return);
          }
        }
        forwarded[hop.from] = true;
        if (forwarded[hop.to]) inputs[hop.to].clear();
        forwarded[hop.to] = false;
        inputs[hop.to].push_back(first);
      }
    }
  }
}

double count_transfers(const Wires& /*wires*/, const Phase& phase, const Pipeline& pipeline) {
  double count = 0;
  for (const Pipeline::Flow& flow : pipeline.flows) {
    count += piece_count(lane_size(flow), phase.chunk) * flow.hops.size() * flow.lanes.count();
  }
  return count;
}

}  // namespace ringcast
