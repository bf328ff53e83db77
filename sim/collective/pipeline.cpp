// A pipeline at both details. Folded, it takes as long as its first chunk needs to reach the slowest hop, that hop
// needs for all chunks, and the last chunk needs from there. Hops that share a link slow each other only while both
// are at work, so those spans of time are estimated, and refined a few times.

#include "sim/collective/chunks.h"
#include "sim/collective/stream.h"

namespace ringcast {
namespace {

constexpr int kRefinements = 6;

Bytes lane_size(const Pipeline::Flow& flow) { return bytes(flow.data.length) / flow.lanes.total; }

Mover mover_of(const Phase& phase, const Pipeline& pipeline, const Pipeline::Flow& flow) {
  return {phase.protocol, pipeline.forks ? Mover::Kind::two_way : Mover::Kind::one_way, flow.lanes.total};
}

// One hop of one flow. Times are in seconds.
struct Stage {
  double latency = 0;
  double slot_return = 0;
  double alone = 0;  // for all its chunks, with its links to itself
  double busy = 0;   // the same, beside the others
  double start = 0;
  double end = 0;
};

// A stage's use of a link that may slow it.
struct Sharer {
  int link = 0;
  int stage = 0;
  int lanes = 0;
  double time = 0;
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
      stages_.push_back({route.latency.value, route.slot_return.value, alone.value, alone.value});
    });
    find_sharers();
    double total = place_stages();
    for (int round = 0; round < kRefinements && !sharers_.empty(); ++round) {
      share_links(round == 0 ? 1 : 0.5);
      total = place_stages();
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
        const int lanes = flow.lanes.count();
        sharers_[counts[load.link]++] = {load.link, stage, lanes, loads_.time_for(load, lane_size(flow) * lanes).value};
      }
      ++stage;
    });
  }

  // Gives every stage its span from the present estimates, and returns when the last chunk arrives.
  double place_stages() {
    const std::size_t ranks = wires_.communicator.size() + wires_.communicator.nodes();
    std::vector<double> first(ranks), last(ranks);  // when those chunks have arrived at a rank
    double total = 0;
    Stage* stage = stages_.data();
    for (const Pipeline::Flow& flow : pipeline_.flows) {
      const double chunks = piece_count(lane_size(flow), phase_.chunk);
      std::fill(first.begin(), first.end(), 0);
      std::fill(last.begin(), last.end(), 0);
      for (const Hop& hop : flow.hops) {
        const double each = stage->busy / chunks;
        const double all =
            windowed(chunks, seconds(each), seconds(stage->latency + each + stage->slot_return), pipeline_.slots).value;
        stage->start = first[hop.from];
        stage->end = std::max(stage->start + all, last[hop.from] + each);
        first[hop.to] = std::max(first[hop.to], stage->start + each + stage->latency);
        last[hop.to] = std::max(last[hop.to], stage->end + stage->latency);
        total = std::max(total, last[hop.to]);
        ++stage;
      }
    }
    return total;
  }

  // A link serves a stage's own bytes and those of the others that fall within its span, up to their fair share.
  void share_links(double step) {
    std::vector<double> busy(stages_.size());
    for (std::size_t begin = 0, end = 0; begin < sharers_.size(); begin = end) {
      double whole = 0;
      while (end < sharers_.size() && sharers_[end].link == sharers_[begin].link) whole += sharers_[end++].time;
      for (std::size_t i = begin; i < end; ++i) {
        const Stage& own = stages_[sharers_[i].stage];
        if (whole <= std::max(own.alone, busy[sharers_[i].stage])) continue;
        double served = 0;
        for (std::size_t j = begin; j < end; ++j) {
          const Stage& other = stages_[sharers_[j].stage];
          const double common = std::min(own.end, other.end) - std::max(own.start, other.start);
          if (common > 0) served += sharers_[j].time * common / (other.end - other.start);
        }
        busy[sharers_[i].stage] = std::max(busy[sharers_[i].stage], served);
      }
    }
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      stages_[i].busy += step * (std::max(stages_[i].alone, busy[i]) - stages_[i].busy);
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
                                        {hop.from, Buffer::data, part.offset},
                                        {hop.to, Buffer::data, part.offset},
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
