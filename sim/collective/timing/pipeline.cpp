// A pipeline at both details. Folded, a flow takes as long as its first chunk needs to reach the slowest hop, that hop
// needs for all chunks, and the last chunk needs from there.
#include <cmath>
#include <span>
#include <utility>

#include "sim/collective/timing/chunks.h"
#include "sim/collective/timing/contention.h"
#include "sim/collective/timing/stream.h"

namespace ringcast {
namespace {

constexpr int kRefinements = 8;
constexpr std::size_t kUsualLoadsOfAHop = 6;
constexpr double kSettled = 0.002;  // a refinement that moves the time by less than this share is the last

Bytes channel_share(const Pipeline::Flow& flow) { return bytes(flow.data.length) / flow.channels.total; }

// The network carries a whole step of the buffer at a time, however finely the chunks within a node are cut.
Primitive primitive_of(const Phase& phase, const Pipeline& pipeline, const Pipeline::Flow& flow) {
  const Bytes share = channel_share(flow);
  return {.protocol = phase.protocol,
          .kind = pipeline.forks ? Primitive::Kind::two_way : Primitive::Kind::one_way,
          .channels = flow.channels.total,
          .piece = share / piece_count(share, phase.chunk * pipeline.slots / kBufferSteps),
          .flows = pipeline.flows_per_channel,
          .chunk = phase.chunk};
}

class PipelineFold {
 public:
  PipelineFold(const HopCosts& costs, const Phase& phase, const Pipeline& pipeline, LinkLoads& loads)
      : costs_(costs), phase_(phase), pipeline_(pipeline), loads_(loads) {}

  FoldedPhase fold() {
    std::size_t hops = 0;
    for (const Pipeline::Flow& flow : pipeline_.flows) hops += flow.hops.size();
    stages_.reserve(hops);
    waits_.reserve(hops);
    uses_.reserve(hops * kUsualLoadsOfAHop);
    for (const Pipeline::Flow& flow : pipeline_.flows) add_stages(flow);
    first_use_.push_back(uses_.size());

    std::vector<double> link_times(loads_.loads().size());
    for (std::size_t link = 0; link < link_times.size(); ++link) link_times[link] = loads_.busy_at(link).value;
    for (std::size_t flow = 0; flow < flows_.size(); ++flow) {
      for (const StageUse& use : uses_of(flow))
        flows_[flow].transfer = std::max(flows_[flow].transfer, seconds(link_times[use.link]));
    }
    const Duration unshared = place_stages();
    if (!costs_.counts_only) refine(unshared, link_times);

    const std::vector<Load> links = loads_.loads();
    FoldedPhase folded = join_flows(
        flows_, loads_,
        [&](std::size_t flow) {
          for (const StageUse& use : uses_of(flow)) {
            loads_.add(links[use.link].link,
                       use.time == 0 ? 0 : links[use.link].bytes * use.time / link_times[use.link]);
          }
        },
        costs_.counts_only);
    folded.hops = std::move(typical_);
    folded.fills = true;
    return folded;
  }

 private:
  // In seconds, as a Stage's times are.
  struct Waits {
    double latency = 0;
    double slot_return = 0;
    double forwarding = 0;  // how long the next hop takes to free a slot
  };

  std::span<const StageUse> uses_of(std::size_t flow) const {
    return {uses_.data() + first_use_[flow], uses_.data() + first_use_[flow + 1]};
  }

  void refine(Duration total, const std::vector<double>& link_times) {
    Contention contention(stages_, uses_, link_times);
    for (int round = 0; round < kRefinements && contention.slows_any(); ++round) {
      if (round > 0 && !contention.still_holds(stages_, total.value * kSettled))
        contention = Contention(stages_, uses_, link_times);
      contention.refine(stages_, round == 0 ? 1 : 0.5);
      const Duration before = std::exchange(total, place_stages());
      if (round > 0 && std::abs(total / before - 1) <= kSettled) break;
    }
  }

  void add_stages(const Pipeline::Flow& flow) {
    const Bytes share = channel_share(flow), payload = share * flow.channels.count();
    const double chunks = piece_count(share, phase_.chunk);
    const Primitive primitive = primitive_of(phase_, pipeline_, flow);
    first_use_.push_back(uses_.size());
    Duration channel_time;
    Route route;
    // Every node has its hops, but the critical path crosses the network only once for each level of a tree.
    const double levels = std::log2(costs_.communicator.node_count());
    for (const Hop& hop : flow.hops) {
      costs_.route(hop, primitive, route, flow.channels);
      if (flows_.empty()) note_hop(hop, primitive, route, costs_.crosses_network(hop) ? levels : 1, typical_);
      channel_time = std::max(channel_time, share / route.channel_rate);
      Stage stage{chunks, (share / route.channel_rate).value};
      for (const Load& load : route.loads) {
        const int link = loads_.add(load.link, load.bytes * payload.value);
        uses_.push_back(
            {static_cast<int>(stages_.size()), link, (payload * load.bytes / loads_.capacity_at(link)).value});
        stage.alone = std::max(stage.alone, uses_.back().time);
      }
      stage.busy = stage.by_itself();
      stages_.push_back(stage);
      waits_.push_back({route.latency.value, route.slot_return.value});
    }
    flows_.push_back({share, channel_time, channel_time});
  }

  // Gives every stage its span and every flow its latency from the present estimates. Returns when the last chunk
  // arrives.
  Duration place_stages() {
    struct Arrivals {
      double first = 0, last = 0;  // when those chunks have arrived at a rank
      double forwarding = 0;
    };
    std::vector<Arrivals> ranks;
    Duration total;
    std::size_t first = 0;
    for (std::size_t flow = 0; flow < flows_.size(); ++flow) {
      const std::vector<Hop>& hops = pipeline_.flows[flow].hops;
      ranks.assign(costs_.communicator.size() + costs_.communicator.node_count(), {});
      for (std::size_t i = hops.size(); i-- > 0;) {
        waits_[first + i].forwarding = ranks[hops[i].to].forwarding;
        ranks[hops[i].from].forwarding = stages_[first + i].busy.all / stages_[first + i].chunks;
      }
      double end = 0;
      for (const Hop& hop : hops) {
        const auto [latency, slot_return, forwarding] = waits_[first];
        Stage& stage = stages_[first++];
        const Duration all = windowed(stage.chunks, seconds(stage.busy.all / stage.chunks),
                                      seconds(latency + forwarding + slot_return), pipeline_.slots);
        const Arrivals& from = ranks[hop.from];
        Arrivals& to = ranks[hop.to];
        stage.start = from.first;
        stage.end = std::max(stage.start + all.value, from.last + stage.busy.last);
        to.first = std::max(to.first, stage.start + stage.busy.first + latency);
        to.last = std::max(to.last, stage.end + latency);
        end = std::max(end, to.last);
      }
      flows_[flow].latency = std::max(Duration{}, seconds(end) - flows_[flow].transfer);
      total = std::max(total, seconds(end));
    }
    return total;
  }

  const HopCosts& costs_;
  const Phase& phase_;
  const Pipeline& pipeline_;
  LinkLoads& loads_;
  std::vector<Flow> flows_;
  std::vector<TypicalHop> typical_;
  std::vector<Stage> stages_;           // flow after flow
  std::vector<Waits> waits_;            // by stage
  std::vector<StageUse> uses_;          // with links by their places in `loads_`
  std::vector<std::size_t> first_use_;  // by flow
};

}  // namespace

FoldedPhase fold(const HopCosts& costs, const Phase& phase, const Pipeline& pipeline, LinkLoads& loads) {
  return PipelineFold(costs, phase, pipeline, loads).fold();
}

void expand(const HopCosts& costs, const Phase& phase, const Pipeline& pipeline, Chunks& chunks) {
  for (const Pipeline::Flow& flow : pipeline.flows) {
    const auto count = static_cast<int>(piece_count(channel_share(flow), phase.chunk));
    for (int index = 0; index < flow.channels.count(); ++index) {
      const Span data = flow.data.piece(flow.channels.channel(index), flow.channels.total);
      // For each rank: the first transfer of each hop into it, and whether a later hop has taken its chunks.
      std::vector<std::vector<int>> inputs(costs.communicator.size() + costs.communicator.node_count());
      std::vector<bool> forwarded(inputs.size());
      for (const Hop& hop : flow.hops) {
        const int route = chunks.add(Route{}, {hop.from, flow.channels.channel(index), hop.to});
        costs.route(hop, primitive_of(phase, pipeline, flow), chunks.routes[route], flow.channels.only(index));
        const int first = static_cast<int>(chunks.transfers.size());
        for (int chunk = 0; chunk < count; ++chunk) {
          const Span part = data.piece(chunk, count);
          const int added = chunks.add({route,
                                        channel_share(flow) / count,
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

double count_transfers(const HopCosts& /*costs*/, const Phase& phase, const Pipeline& pipeline) {
  double count = 0;
  for (const Pipeline::Flow& flow : pipeline.flows) {
    count += piece_count(channel_share(flow), phase.chunk) * flow.hops.size() * flow.channels.count();
  }
  return count;
}

}  // namespace ringcast
