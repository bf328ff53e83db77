#include "sim/predict/collective_replay.h"

namespace ringcast {

ActivityGraph graph_of_links(const Cluster& cluster) { return {std::vector<double>(cluster.link_count(), 1)}; }

Bytes unit_amount(const Cluster& cluster) {
  const Gpu& gpu = cluster.blueprint().machines[0].gpus[0].hardware;
  return gpu.hbm_bandwidth * seconds(1) / gpu.compute_units;
}

int Subgraph::add_to(ActivityGraph& graph) const {
  const int first = static_cast<int>(graph.activities.size());
  graph.activities.insert(graph.activities.end(), activities.begin(), activities.end());
  for (const auto& [before, after, lag] : edges) graph.edges.push_back({first + before, first + after, lag});
  return first;
}

std::vector<Share> shares_of(const Hardware& hardware, const Stream& stream) {
  const double amount = stream.per_channel / unit_amount(hardware.cluster);
  std::vector<Share> shares;
  shares.reserve(stream.loads.size());
  for (const Load& load : stream.loads) {
    if (amount > 0) shares.push_back({load.link, (bytes(load.bytes) / hardware.capacity(load.link)).value / amount});
  }
  return shares;
}

TrackedStream track_stream(const Flow& stream, int route, Bytes unit, ActivityGraph& graph) {
  const double amount = stream.per_channel / unit;
  if (amount == 0) return {{}, 0, stream.end()};
  return {graph.add(ActivityGraph::Track{route, amount / stream.channel_time.value}), amount, stream.latency};
}

void append_phase(const std::vector<TrackedStream>& streams, Duration delay, Subgraph& subgraph) {
  auto& [activities, edges] = subgraph;
  const int first = static_cast<int>(activities.size());
  if (first > 0) edges.push_back({first - 1, first});
  const Duration common =
      std::ranges::min(streams, {}, [](const TrackedStream& stream) { return stream.latency.value; }).latency;
  if (streams.size() == 1) {
    activities.push_back({streams[0].track, streams[0].amount, delay + common});
    return;
  }
  activities.push_back({.delay = delay + common});
  const int last = first + static_cast<int>(streams.size()) + 1;
  for (const TrackedStream& stream : streams) {
    const int own = static_cast<int>(activities.size());
    activities.push_back({stream.track, stream.amount});
    edges.insert(edges.end(), {{first, own}, {own, last, stream.latency - common}});
  }
  activities.emplace_back();
}

void append_chunks(const Hardware& hardware, const Chunks& chunks, ActivityGraph& graph, Subgraph& subgraph) {
  const Bytes unit = unit_amount(hardware.cluster);
  const int links = hardware.cluster.link_count(), first_track = static_cast<int>(graph.tracks.size());
  std::map<int, int> thread_blocks;  // a resource for each rank whose blocks take turns
  for (const Route& route : chunks.routes) {
    std::vector<Share> shares;
    for (const auto [link, load] : route.loads) {
      if (link >= links && !thread_blocks.contains(link)) thread_blocks[link] = graph.add_resource(1);
      shares.push_back(link < links ? Share{link, (unit * load / hardware.capacity(link)).value}
                                    : Share{thread_blocks[link], unit.value * load});
    }
    graph.add_track(std::move(shares), route.channel_rate.value / unit.value);
  }
  const int first = static_cast<int>(subgraph.activities.size());
  for (const Transfer& transfer : chunks.transfers) {
    subgraph.activities.push_back(
        {transfer.route ? std::optional(first_track + *transfer.route) : std::nullopt, transfer.size / unit});
  }
  for (const Wait& wait : chunks.waits) subgraph.edges.push_back({first + wait.on, first + wait.transfer, wait.lag});
}

PhaseTime replay_phase(const Hardware& hardware, const FoldedPhase& phase, Engine least) {
  if (phase.streams.size() == 1 && least == Engine::sum)
    return {phase.name, phase.streams[0].latency, phase.streams[0].transfer};
  ActivityGraph graph = graph_of_links(hardware.cluster);
  for (const Stream& stream : phase.streams) {
    const TrackedStream tracked =
        track_stream(stream, graph.add_route(shares_of(hardware, stream)), unit_amount(hardware.cluster), graph);
    graph.add(ActivityGraph::Activity{tracked.track, tracked.amount});
  }
  const Replay replayed = replay(std::move(graph), least);
  // The engine rounds weights down, which must not let the last transfer end before the busiest link can.
  const Duration last_transfer = replayed.end();
  PhaseTime last{.name = phase.name, .engine = replayed.engine};
  for (std::size_t i = 0; i < phase.streams.size(); ++i) {
    const Duration latency = phase.streams[i].latency, end = replayed.times[i].end;
    const Duration transfer = end == last_transfer ? std::max(end, phase.link_time) : end;
    if (latency + transfer > last.latency + last.transfer)
      std::tie(last.latency, last.transfer) = std::tie(latency, transfer);
  }
  return last;
}

Replay replay_chunks(const Hardware& hardware, const Chunks& chunks) {
  ActivityGraph graph = graph_of_links(hardware.cluster);
  Subgraph transfers;
  append_chunks(hardware, chunks, graph, transfers);
  graph.activities = std::move(transfers.activities);
  graph.edges = std::move(transfers.edges);
  return replay(std::move(graph));
}

}  // namespace ringcast
