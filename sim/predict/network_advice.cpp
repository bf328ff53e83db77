#include "sim/predict/network_advice.h"

#include <numeric>

namespace ringcast {
namespace {

constexpr int kQueuePairFactor = 4;

std::vector<int> ranks_by_leaf(const System& system) {
  std::vector<int> ranks(system.ranks.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  std::ranges::stable_sort(ranks, {},
                           [&](int rank) { return system.cluster.blueprint().hosts[system.ranks[rank].node].number; });
  return ranks;
}

}  // namespace

void advise_on_network(const System& system, const CollectiveRequest& request, std::vector<CollectiveResult>& results) {
  if (system.cluster.first_uplink() == system.cluster.link_count()) return;
  CollectiveRequest plain = request;
  plain.explain = false;
  plain.detail = Detail::stream;
  const auto add = [&](NetworkAdvice advice, const System& changed, const Communicator& communicator) {
    const CollectivePrediction prediction = predict_collective(changed, communicator, plain);
    for (std::size_t i = 0; i < results.size(); ++i) {
      advice.time = prediction.results[i].time;
      results[i].advice.push_back(advice);
    }
  };
  using enum NetworkAdvice::Change;
  if (const std::vector<int> ordered = ranks_by_leaf(system); !std::ranges::is_sorted(ordered))
    add({order_by_leaf}, system, system.communicator(ordered));
  if (std::ranges::none_of(results, [](const CollectiveResult& result) { return result.hashings.count > 0; })) return;
  const auto add_with = [&](const NetworkAdvice& advice, const SystemOptions& options) {
    System changed(options);
    changed.costs = system.costs;
    add(advice, changed, changed.communicator());
  };
  if (const int more = system.library.variables.queue_pairs * kQueuePairFactor; more <= kMostQueuePairs) {
    SystemOptions options = system.options;
    options.env.push_back(fmt::format("NCCL_IB_QPS_PER_CONNECTION={}", more));
    add_with({more_queue_pairs, {}, more}, options);
  }
  SystemOptions options = system.options;
  options.network += ",routing=adaptive";
  add_with({adaptive_routing}, options);
}

std::vector<std::string> hosts_by_leaf(const System& system) {
  std::vector<std::string> hosts;
  for (const int rank : ranks_by_leaf(system)) {
    const std::string& name = system.cluster.node_name(system.ranks[rank].node);
    if (hosts.empty() || hosts.back() != name) hosts.push_back(name);
  }
  return hosts;
}

}  // namespace ringcast
