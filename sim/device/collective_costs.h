// What moving data costs. Each parameter has its home in the GPU's model, the host's or the network's, and a calibrated
// model may correct any of them. They are physical; the constants by which the library chooses an algorithm are in
// sim/collective/library.
#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "sim/core/json.h"
#include "sim/core/units.h"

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

// docs/internals/collective-model.md says what each one means. A limit of zero is no limit.
struct CollectiveCosts {
  Bandwidth fabric_bandwidth, socket_bandwidth, host_memory_bandwidth, port_limit;
  double fabric_efficiency = 0, pcie_efficiency = 0, nic_efficiency = 0, nvls_efficiency = 0;
  double root_efficiency = 0, host_read_efficiency = 0, socket_efficiency = 0, host_memory_efficiency = 0;
  double fabric_reverse_share = 0, pcie_reverse_share = 0;
  double p2p_reverse_share = 0, p2p_network_efficiency = 0;

  Duration fabric_latency, pcie_latency, staging_latency, network_latency, flush_latency;
  ByProtocol<Duration> protocol_latency;
  Duration nvls_latency, switch_latency, network_slot_return, network_channel_latency;
  Duration ll_message_time, simple_message_time;

  ByProtocol<Bandwidth> channel_rate;
  double tree_channel_share = 0, cut_through_share = 0;
  Bandwidth ll_network_channel_rate;
  Bandwidth p2p_channel_rate, p2p_network_channel_rate, staged_channel_rate, store_channel_rate, copy_channel_rate,
      reduce_channel_rate, nvls_channel_rate;
  Duration slice_overhead, p2p_chunk_overhead;

  ByProtocol<Duration> kernel_start;
  Duration p2p_start, network_start, network_peer_start;
  Duration launch_process, launch_graph, launch_single_process, launch_peer;
  double launch_overlap = 1;

  // Version 1 models give each hop's latency whole. Where one is above zero, it replaces the sum below.
  ByProtocol<Duration> whole_fabric_hop, whole_pcie_hop, whole_network_hop;

  // A hop takes its link's latency, and what its protocol adds.
  Duration fabric_hop(Protocol protocol) const {
    return or_whole(whole_fabric_hop[protocol], fabric_latency + protocol_latency[protocol]);
  }
  Duration pcie_hop(Protocol protocol) const {
    return or_whole(whole_pcie_hop[protocol], pcie_latency + protocol_latency[protocol]);
  }
  Duration staging(Protocol protocol) const { return or_whole(whole_pcie_hop[protocol], staging_latency); }
  Duration network_hop(Protocol protocol) const {
    const Duration flush = protocol == Protocol::simple ? flush_latency : Duration{};
    return or_whole(whole_network_hop[protocol], network_latency + protocol_latency[protocol] + flush);
  }

 private:
  static Duration or_whole(Duration whole, Duration sum) { return whole.value > 0 ? whole : sum; }
};

enum class CostHome { gpu, host, network };

// One number of CollectiveCosts, for reading, fitting and writing. Spreads and doubts are standard deviations of its
// logarithm.
struct CostParameter {
  enum class Kind {
    datasheet,  // never fitted
    of_part,    // much the same wherever the part is
    of_site,    // a site may differ widely in it
    former      // only version 1 models have it
  };
  std::string_view name;
  CostHome home = CostHome::gpu;
  Kind kind = Kind::datasheet;
  std::string_view unit;
  double least = 0, most = 0;  // in `unit`
  double site_spread = 0;      // between healthy machines that have the same part
  double kin_spread = 0;       // between a part and the one that it is like
  double& (*field)(CollectiveCosts&) = nullptr;

  double get(CollectiveCosts costs) const;
  void set(CollectiveCosts& costs, double value) const;
  bool is_fitted() const { return kind != Kind::datasheet; }
  bool is_at_a_bound(double value) const { return value <= least * 1.001 || value >= most * 0.999; }
};
std::span<const CostParameter> cost_parameters();
// Fails for an unknown name.
const CostParameter& cost_parameter(const std::string& name);

struct CostValue {
  double value = 0;  // in its parameter's unit
  double doubt = 0;  // for a machine that has the part, and that was not itself measured unless the model is its own
};
using CostValues = std::map<const CostParameter*, CostValue>;

// Replaces those that `listed` gives. It may give only parameters of `home`, if there is one.
void read_cost_values(const JsonView& listed, std::optional<CostHome> home, CostValues& values);
// Fails at `place` unless every parameter of `home` has a value.
void require_cost_values(const CostValues& values, CostHome home, const Place& place);
// What a part knows that is only like the one with these values.
CostValues borrowed(CostValues values);
void apply_costs(const CostValues& values, CollectiveCosts& costs);
// As a model stores it, to four digits.
Json cost_entry(const CostParameter& parameter, const CostValue& value, std::string_view source);
// The values of a host's or a network's file, with those that it borrows.
CostValues read_cost_fact(std::string_view kind, const std::string& name, CostHome home);

// One standard deviation of one doubt: what it adds to the logarithms of some parameters. Doubts are independent.
using CostShift = std::vector<std::pair<const CostParameter*, double>>;
// `joint`, and a doubt of its own for each of the values that those do not name.
std::vector<CostShift> doubts_in(const CostValues& values, std::vector<CostShift> joint);

}  // namespace ringcast
