#include "sim/predict/collective_plan.h"

#include <cmath>

#include "sim/collective/algorithms/algorithms.h"

namespace ringcast {
namespace {

// Of the rank that has most, beyond its neighbours.
struct Peers {
  int all = 0;
  int remote = 0;
};

Peers count_peers(const Communicator& communicator, const Call& call, const Choice& choice) {
  if (!spec_of(choice.algorithm).to_every_peer) return {};
  if (call.collective == Collective::sendrecv) return {1, communicator.node_count() > 1 ? 1 : 0};
  return {communicator.size() - 1,
          communicator.size() - static_cast<int>(communicator.node_of(call.root).ranks.size())};
}

// `gpus` is how many one process would drive.
Duration enqueue_time(const CollectiveCosts& costs, Launch launch, int sends, int gpus) {
  if (launch == Launch::graph) return costs.launch_graph;
  if (launch == Launch::process_per_gpu) return costs.launch_process + costs.launch_peer * sends;
  return std::max(costs.launch_process, costs.launch_single_process * gpus) + costs.launch_peer * sends * gpus;
}

}  // namespace

Duration CollectivePlan::time_in_step() const {
  Duration total = start;
  for (const FoldedPhase& phase : phases) total += phase.last_in_step().end();
  return total;
}

Duration CollectivePlan::uplink_time(const Cluster& cluster) const {
  Duration total;
  for (const FoldedPhase& phase : phases) total += phase.uplink_time(cluster);
  return total;
}

Duration LaunchCost::back_to_back(Duration device) const {
  return seconds(
      std::pow(std::pow(enqueue.value, launch_overlap) + std::pow(device.value, launch_overlap), 1 / launch_overlap));
}

LaunchCost launch_cost(const HopCosts& costs, const Call& call, const Choice& choice, const Communicator::Node& node) {
  const Communicator& communicator = costs.communicator;
  const Peers peers = count_peers(communicator, call, choice);
  const bool sends = choice.algorithm == Algorithm::direct && choice.reason != Reason::direct_kernel;
  const CollectiveCosts& own = costs.of(node.ranks[0]);
  const auto on_first_host = [&](int rank) {
    return communicator.ranks[rank].id.node == communicator.ranks[node.ranks[0]].id.node;
  };
  const auto gpus = static_cast<int>(std::count_if(node.ranks.begin(), node.ranks.end(), on_first_host));
  Duration start = sends && choice.protocol == Protocol::simple ? own.p2p_start : own.kernel_start[choice.protocol];
  if (communicator.node_count() > 1) start += own.network_start + own.network_peer_start * peers.remote;
  return {enqueue_time(own, call.launch, sends ? peers.all : 0, gpus), start, own.launch_overlap};
}

CollectivePlan plan_collective(const HopCosts& costs, const Call& call, Choice choice, LinkLoads& loads) {
  const Schedule schedule =
      choice.algorithm == Algorithm::msccl ? Schedule{} : build_schedule(costs.communicator, call, choice);
  return plan_collective(costs, call, std::move(choice), schedule, loads);
}

bool joins_all_pairs(const Call& call, const Choice& choice) {
  return spec_of(choice.algorithm).to_every_peer && call.collective != Collective::sendrecv &&
         !has_root(call.collective);
}

CollectivePlan plan_over_hashings(const System& system, HopCosts& costs, const Call& call, const Choice& choice,
                                  LinkLoads& loads) {
  if (!costs.hardware.hashes() || choice.algorithm == Algorithm::msccl)
    return plan_collective(costs, call, choice, loads);
  const Schedule schedule = build_schedule(costs.communicator, call, choice);
  CollectivePlan plan;
  const Hashings hashings =
      try_hashings(system, hashing_count(system, costs.communicator.size(), joins_all_pairs(call, choice)),
                   [&](int hashing, bool counts_only) {
                     costs.hardware.hashing = hashing;
                     costs.counts_only = counts_only;
                     plan = plan_collective(costs, call, choice, schedule, loads);
                     return HashedTime{plan.time_in_step(), plan.uplink_time(system.cluster)};
                   });
  plan.hashings = hashings;
  return plan;
}

CollectivePlan plan_collective(const HopCosts& costs, const Call& call, Choice choice, const Schedule& schedule,
                               LinkLoads& loads) {
  CollectivePlan plan{{.launch_overlap = costs.of(0).launch_overlap}};
  // The slowest node starts the call.
  for (const Communicator::Node& node : costs.communicator.nodes) {
    const LaunchCost own = launch_cost(costs, call, choice, node);
    plan.start = std::max(plan.start, own.start);
    plan.enqueue = std::max(plan.enqueue, own.enqueue);
  }
  for (const Phase& phase : schedule) plan.phases.push_back(fold(costs, phase, loads));
  plan.choice = std::move(choice);
  return plan;
}

}  // namespace ringcast
