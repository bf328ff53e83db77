// The libraries' estimate: time = latency + size / (bandwidth x correction).
#include <bit>
#include <cmath>

#include "sim/collective/algorithms/choice.h"

namespace ringcast {
namespace {

// NCCL's figures for NVLS: microseconds within a node and for a network hop, and GB/s for a head across nodes.
constexpr double kNvlsBaseUs = 25;
constexpr double kNvlsNetworkUs = 14;
constexpr double kNvlsTreePerHead = 45.5;

constexpr double kLl128RatioAlone = 0.7;  // for a ring with one GPU in each node

double size_correction(const AlgorithmTuning& tuning, Protocol protocol, Bytes size) {
  const std::vector<double>* factors = tuning.correction[protocol];
  if (factors == nullptr) return 1;
  const auto index = static_cast<std::size_t>(std::log2(std::max(1.0, size.value / 64)));
  return (*factors)[std::min(index, factors->size() - 1)];
}

int tree_levels(int nodes) { return std::bit_width(static_cast<unsigned>(nodes)) - 1; }

// In GB/s: the fabric's planning rate out of one GPU.
double fabric_per_gpu(const Communicator& communicator) {
  double total = 0;
  for (const Link& link : communicator.sites[0].machine->links) {
    if (link.is_fabric() && !link.down && link.from == communicator.gpu(0).device) total += link.planned.gb_per_s();
  }
  return total;
}

double bus_bandwidth(const Communicator& communicator, bool is_tree, Protocol protocol) {
  const AlgorithmTuning& tuning = is_tree ? communicator.tuning.tree : communicator.tuning.ring;
  const std::size_t scale = std::min(communicator.nodes(), 3) - 1;
  double graph = communicator.planned.gb_per_s();
  if (communicator.is_matched_mesh()) graph = fabric_per_gpu(communicator);
  // Between two nodes, a tree sends half as much over the network as within a node.
  if (is_tree && communicator.nodes() == 2 && !communicator.library.rccl) {
    const bool alone = communicator.size() == 2;
    graph = alone ? 2 * graph : std::clamp(fabric_per_gpu(communicator), graph, 2 * graph);
  }
  double bus = graph * tuning.ratio.at(scale)[protocol];
  if (!communicator.library.rccl && !is_tree && protocol == Protocol::ll128 &&
      communicator.size() == communicator.nodes()) {
    bus = graph * kLl128RatioAlone;
  }
  for (const double cap : {tuning.cap.at(scale)[protocol],
                           tuning.cap_per_channel.at(scale)[protocol] * std::max(1, communicator.channels / 2)}) {
    if (cap > 0) bus = std::min(bus, cap);
  }
  return bus;
}

Duration estimate_of(double latency_us, Bytes size, double algorithm_bandwidth) {
  return microseconds(latency_us) + size / gb_per_s(algorithm_bandwidth);
}

Duration nvls_estimate(const Communicator& communicator, Bytes size) {
  const double heads = static_cast<double>(communicator.hosts[0].ranks.size());
  const double within = fabric_per_gpu(communicator) * communicator.tuning.nvls_efficiency * heads / (heads + 1);
  const int nodes = communicator.nodes();
  if (nodes == 1) return estimate_of(kNvlsBaseUs, size, within);
  const double across = nodes == 2 ? communicator.planned.gb_per_s()
                                   : std::min(communicator.planned.gb_per_s(), kNvlsTreePerHead * heads) / 2;
  return estimate_of(kNvlsBaseUs + 2 * tree_levels(nodes) * kNvlsNetworkUs, size, std::min(within, across));
}

}  // namespace

std::optional<Duration> library_estimate(const Communicator& communicator, const Call& call, Algorithm algorithm,
                                         Protocol protocol) {
  if (algorithm == Algorithm::nvls || algorithm == Algorithm::nvls_tree) return nvls_estimate(communicator, call.size);
  const bool is_tree = algorithm == Algorithm::tree;
  const double bus = bus_bandwidth(communicator, is_tree, protocol);
  if ((!is_tree && algorithm != Algorithm::ring) || bus == 0) return std::nullopt;

  const AlgorithmTuning& tuning = is_tree ? communicator.tuning.tree : communicator.tuning.ring;
  const double ranks = communicator.size();
  const int nodes = communicator.nodes();
  double within = communicator.worst_path <= PathType::nvb ? tuning.fabric_us[protocol] : tuning.pcie_us[protocol];
  const double across = tuning.network_us[protocol];
  const double correction = is_tree || nodes > 1 ? size_correction(tuning, protocol, call.size) : 1;
  double latency = tuning.base_us[protocol];
  if (is_tree) {
    latency += 2 * ((ranks / nodes - 1) * within + tree_levels(nodes) * across);
    return estimate_of(latency, call.size, bus / 2 * correction);
  }
  if (has_root(call.collective))
    return estimate_of(latency + (nodes > 1 ? across : within), call.size, bus * correction);

  if (nodes > 1) {
    const double proxy = communicator.sites[0].machine->cpu_vendor == "amd" ? 2 : 1;
    within = std::max(within, proxy * (protocol == Protocol::simple ? 3 : 1));
  }
  const int halves = call.collective == Collective::all_reduce ? 2 : 1;
  latency += halves * ((ranks - nodes) * within + (nodes - 1) * across);
  if (!communicator.library.rccl && nodes > 1 && halves == 2 && protocol == Protocol::simple) latency *= 1.4;
  return estimate_of(latency, call.size, bus * ranks / (halves * (ranks - 1)) * correction);
}

}  // namespace ringcast
