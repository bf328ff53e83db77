// What moving data costs. Each parameter has its home in the GPU's model, the host's or the network's, and the
// "collectives" section of a calibrated model may correct any of them. They are physical; the constants by which the
// library chooses an algorithm are in sim/collective/library.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "sim/core/collective.h"
#include "sim/device/model_file.h"

namespace ringcast {

enum class Protocol { ll, ll128, simple };
inline constexpr std::array<std::string_view, 3> kProtocolNames{"ll", "ll128", "simple"};
inline constexpr std::array kProtocols{Protocol::ll, Protocol::ll128, Protocol::simple};

constexpr std::string_view name_of(Protocol protocol) { return kProtocolNames.at(static_cast<std::size_t>(protocol)); }

template <class Value>
struct ByProtocol {
  Value ll{}, ll128{}, simple{};

  constexpr const Value& operator[](Protocol protocol) const {
    return protocol == Protocol::ll ? ll : protocol == Protocol::ll128 ? ll128 : simple;
  }
};

// docs/collective-model.md says what each one means.
struct CollectiveCosts {
  Bandwidth fabric_bandwidth, socket_bandwidth;
  double fabric_efficiency = 0, pcie_efficiency = 0, nic_efficiency = 0, nvls_efficiency = 0;
  double fabric_reverse_share = 0, pcie_reverse_share = 0;
  double p2p_reverse_share = 0, p2p_network_efficiency = 0;

  ByProtocol<Duration> fabric_latency, pcie_latency, network_latency;
  Duration nvls_latency, transport_latency, switch_latency, network_channel_latency, network_slot_return;

  ByProtocol<Bandwidth> channel_rate;
  double tree_channel_share = 0;
  Bandwidth p2p_channel_rate, p2p_network_channel_rate, staged_channel_rate, store_channel_rate, copy_channel_rate,
      reduce_channel_rate;
  Duration p2p_chunk_overhead;

  ByProtocol<Duration> kernel_start;
  Duration p2p_start, network_start, network_peer_start;
  Duration launch_process, launch_graph, launch_single_process, launch_peer;
  double launch_overlap = 1;
};

enum class CostHome { gpu, host, network };

// One number of CollectiveCosts, for reading, fitting and writing. Bounds are in `unit`; equal bounds mean never
// fitted.
struct CostParameter {
  std::string_view name;
  CostHome home = CostHome::gpu;
  std::string_view unit;
  double least = 0;
  double most = 0;
  double& (*field)(CollectiveCosts&) = nullptr;

  double get(CollectiveCosts costs) const;
  void set(CollectiveCosts& costs, double value) const;
};
std::span<const CostParameter> cost_parameters();

// In each parameter's unit.
using CostValues = std::vector<std::pair<const CostParameter*, double>>;
void apply(const CostValues& values, CollectiveCosts& costs);
// The "parameters" of a host's or a network's file.
CostValues read_cost_fact(const JsonView& fact, CostHome home);

// A series that the model was fitted on, and how well it fits.
struct CalibratedSeries {
  Collective collective = Collective::all_reduce;
  int nodes = 1;
  int gpus = 1;
  std::string medium;  // what joined the GPUs of a node: fabric, pcie, staged or scale-up links
  Bytes smallest, largest;
};

// Sizes below this are bound by latency, and have an error band of their own.
inline constexpr Bytes kLargeMessage = mib(4);

struct CollectiveModel {
  std::string library;                      // the default, such as rccl-2.27
  std::string tuning;                       // the family of planning constants that the library uses for this GPU
  std::string transport;                    // assumed where the dump does not say
  CostValues values;                        // all of the GPU's, and any corrections to the host's and the network's
  std::vector<CalibratedSeries> series;     // empty in a datasheet model
  std::vector<std::string> fitted_without;  // algorithms that its fit did not know, and that it therefore never runs
  double small_band = 0, large_band = 0;
  bool inherits_fits = false;  // from another product of its architecture
};

// Whether it holds figures of its own site's network.
bool corrects_network(const CollectiveModel& model);

CollectiveModel read_collective_model(const ModelFile& model);

}  // namespace ringcast
