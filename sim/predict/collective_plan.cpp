#include "sim/predict/collective_plan.h"

#include <cmath>

#include "sim/collective/algorithms/algorithms.h"

namespace ringcast {
namespace {

// Of the rank that has most; only a direct exchange and all-pairs talk to more than their neighbours.
struct Peers {
  int all = 0;
  int remote = 0;
};

Peers count_peers(const Communicator& communicator, const Call& call, const Choice& choice) {
  if (choice.algorithm != Algorithm::direct && choice.algorithm != Algorithm::all_pairs) return {};
  if (call.collective == Collective::sendrecv) return {1, communicator.nodes() > 1 ? 1 : 0};
  return {communicator.size() - 1, communicator.size() - static_cast<int>(communicator.host(call.root).ranks.size())};
}

Duration enqueue_time(const Wires& wires, const Call& call, const Choice& choice) {
  const CollectiveCosts& costs = wires.costs;
  if (call.launch == Launch::graph) return costs.launch_graph;
  const int sends = choice.algorithm == Algorithm::direct ? count_peers(wires.communicator, call, choice).all : 0;
  if (call.launch == Launch::process_per_gpu) return costs.launch_process + costs.launch_peer * sends;
  const auto gpus = static_cast<double>(wires.communicator.hosts[0].ranks.size());
  return std::max(costs.launch_process, costs.launch_single_process * gpus) + costs.launch_peer * sends * gpus;
}

}  // namespace

Duration CollectivePlan::device_time() const {
  Duration total = start;
  for (const Stream& stream : streams) total += stream.latency + stream.transfer;
  return total;
}

CollectivePlan plan_collective(const Wires& wires, const Call& call, Choice choice) {
  const Communicator& communicator = wires.communicator;
  CollectivePlan plan{.enqueue = enqueue_time(wires, call, choice), .start = wires.costs.kernel_start[choice.protocol]};
  if (choice.algorithm == Algorithm::direct && choice.protocol == Protocol::simple) plan.start = wires.costs.p2p_start;
  if (communicator.nodes() > 1) {
    plan.start +=
        wires.costs.network_start + wires.costs.network_peer_start * count_peers(communicator, call, choice).remote;
  }
  if (choice.algorithm != Algorithm::msccl) {
    for (const Phase& phase : build_schedule(communicator, call, choice)) {
      plan.phases.push_back(phase.name);
      plan.streams.push_back(fold(wires, phase));
    }
  }
  plan.choice = std::move(choice);
  return plan;
}

Duration back_to_back(const CollectiveCosts& costs, Duration enqueue, Duration device) {
  const double power = costs.launch_overlap;
  return seconds(std::pow(std::pow(enqueue.value, power) + std::pow(device.value, power), 1 / power));
}

std::vector<Interval> replay_chunks(const Wires& wires, const Chunks& chunks) {
  ActivityGraph graph;
  for (int link = 0; link < wires.communicator.cluster.link_count(); ++link)
    graph.add_resource(wires.capacity(link).value);
  graph.capacities.resize(graph.capacities.size() + wires.communicator.size(), 1);
  for (const Route& route : chunks.routes) {
    std::vector<Share> shares;
    for (const Load& load : route.loads) shares.push_back({load.link, load.bytes});
    graph.add_track(std::move(shares), route.channel_rate.value);
  }
  for (const Transfer& transfer : chunks.transfers)
    graph.add(ActivityGraph::Activity{transfer.route, transfer.size.value});
  for (const Wait& wait : chunks.waits) graph.edges.push_back({wait.on, wait.transfer, wait.lag});
  return replay(std::move(graph)).times;
}

}  // namespace ringcast
