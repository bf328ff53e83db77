#include "sim/device/collective_model.h"

#include "sim/core/text.h"

namespace ringcast {
namespace {

double base_units_in(std::string_view unit) { return unit == "GB/s" ? 1e9 : unit == "us" ? 1e-6 : 1; }

// A section may say that it is "like" a shipped model, and list only what differs.
void read_costs(const JsonView& section, CollectiveCosts& costs, bool may_borrow) {
  const auto like = section.find("like");
  if (like) {
    if (!may_borrow) fail_at(like->place(), "a model that others are like must list every parameter itself");
    const ModelFile other = parse_word(*like, load_model_file);
    read_costs(other.root()["collectives"], costs, false);
  }
  const JsonView listed = section["parameters"];
  std::vector<std::string> names;
  for (const CostParameter& parameter : cost_parameters()) names.emplace_back(parameter.name);
  listed.allow_only(names);
  for (const CostParameter& parameter : cost_parameters()) {
    const std::string name(parameter.name);
    if (like && !listed.find(name)) continue;
    const double value = model_number(listed[name], parameter.unit);
    const bool bounded = parameter.least < parameter.most;
    if (bounded && (value < parameter.least || value > parameter.most)) {
      fail_at(listed[name].place(), "must be from {} to {}", parameter.least, parameter.most);
    }
    parameter.set(costs, value);
  }
  if (costs.fabric_bandwidth < gb_per_s(0.1)) fail_at(listed.place(), "fabric_bandwidth must be at least 0.1 GB/s");
}

}  // namespace

double CostParameter::get(CollectiveCosts costs) const { return field(costs) / base_units_in(unit); }

void CostParameter::set(CollectiveCosts& costs, double value) const { field(costs) = value * base_units_in(unit); }

std::span<const CostParameter> cost_parameters() {
  using Costs = CollectiveCosts;
  static const std::vector<CostParameter> parameters{
      {"fabric_bandwidth", "GB/s", 0, 0, [](Costs& c) -> double& { return c.fabric_bandwidth.value; }},
      {"fabric_efficiency", "ratio", 0.2, 1, [](Costs& c) -> double& { return c.fabric_efficiency; }},
      {"nic_efficiency", "ratio", 0.1, 1, [](Costs& c) -> double& { return c.nic_efficiency; }},
      {"pcie_efficiency", "ratio", 0.1, 1, [](Costs& c) -> double& { return c.pcie_efficiency; }},
      {"nvls_efficiency", "ratio", 0.3, 1, [](Costs& c) -> double& { return c.nvls_efficiency; }},
      {"fabric_reverse_share", "ratio", 0, 0, [](Costs& c) -> double& { return c.fabric_reverse_share; }},
      {"pcie_reverse_share", "ratio", 0, 0, [](Costs& c) -> double& { return c.pcie_reverse_share; }},
      {"p2p_reverse_share", "ratio", 0.001, 0.5, [](Costs& c) -> double& { return c.p2p_reverse_share; }},
      {"p2p_network_efficiency", "ratio", 0.1, 1, [](Costs& c) -> double& { return c.p2p_network_efficiency; }},
      {"fabric_latency.ll", "us", 0.1, 30, [](Costs& c) -> double& { return c.fabric_latency.ll.value; }},
      {"fabric_latency.ll128", "us", 0.1, 30, [](Costs& c) -> double& { return c.fabric_latency.ll128.value; }},
      {"fabric_latency.simple", "us", 0.1, 30, [](Costs& c) -> double& { return c.fabric_latency.simple.value; }},
      {"pcie_latency.ll", "us", 0.1, 100, [](Costs& c) -> double& { return c.pcie_latency.ll.value; }},
      {"pcie_latency.ll128", "us", 0.1, 100, [](Costs& c) -> double& { return c.pcie_latency.ll128.value; }},
      {"pcie_latency.simple", "us", 0.1, 100, [](Costs& c) -> double& { return c.pcie_latency.simple.value; }},
      {"network_latency.ll", "us", 0.1, 500, [](Costs& c) -> double& { return c.network_latency.ll.value; }},
      {"network_latency.ll128", "us", 0.1, 500, [](Costs& c) -> double& { return c.network_latency.ll128.value; }},
      {"network_latency.simple", "us", 0.1, 500, [](Costs& c) -> double& { return c.network_latency.simple.value; }},
      {"nvls_latency", "us", 0.1, 30, [](Costs& c) -> double& { return c.nvls_latency.value; }},
      {"switch_latency", "us", 0, 0, [](Costs& c) -> double& { return c.switch_latency.value; }},
      {"network_channel_latency", "us", 0.001, 20, [](Costs& c) -> double& { return c.network_channel_latency.value; }},
      {"network_slot_return", "us", 0.1, 500, [](Costs& c) -> double& { return c.network_slot_return.value; }},
      {"channel_rate.ll", "GB/s", 0.1, 200, [](Costs& c) -> double& { return c.channel_rate.ll.value; }},
      {"channel_rate.ll128", "GB/s", 0.1, 200, [](Costs& c) -> double& { return c.channel_rate.ll128.value; }},
      {"channel_rate.simple", "GB/s", 0.1, 200, [](Costs& c) -> double& { return c.channel_rate.simple.value; }},
      {"tree_channel_share", "ratio", 0.2, 1, [](Costs& c) -> double& { return c.tree_channel_share; }},
      {"p2p_channel_rate", "GB/s", 0.1, 400, [](Costs& c) -> double& { return c.p2p_channel_rate.value; }},
      {"p2p_network_channel_rate", "GB/s", 0.1, 400,
       [](Costs& c) -> double& { return c.p2p_network_channel_rate.value; }},
      {"staged_channel_rate", "GB/s", 0.1, 400, [](Costs& c) -> double& { return c.staged_channel_rate.value; }},
      {"store_channel_rate", "GB/s", 0.1, 400, [](Costs& c) -> double& { return c.store_channel_rate.value; }},
      {"copy_channel_rate", "GB/s", 0.1, 400, [](Costs& c) -> double& { return c.copy_channel_rate.value; }},
      {"reduce_channel_rate", "GB/s", 0.1, 400, [](Costs& c) -> double& { return c.reduce_channel_rate.value; }},
      {"p2p_chunk_overhead", "us", 0.01, 50, [](Costs& c) -> double& { return c.p2p_chunk_overhead.value; }},
      {"kernel_start.ll", "us", 1, 100, [](Costs& c) -> double& { return c.kernel_start.ll.value; }},
      {"kernel_start.ll128", "us", 1, 100, [](Costs& c) -> double& { return c.kernel_start.ll128.value; }},
      {"kernel_start.simple", "us", 1, 100, [](Costs& c) -> double& { return c.kernel_start.simple.value; }},
      {"p2p_start", "us", 1, 100, [](Costs& c) -> double& { return c.p2p_start.value; }},
      {"network_start", "us", 0.1, 500, [](Costs& c) -> double& { return c.network_start.value; }},
      {"network_peer_start", "us", 0.01, 100, [](Costs& c) -> double& { return c.network_peer_start.value; }},
      {"launch_process", "us", 0.01, 500, [](Costs& c) -> double& { return c.launch_process.value; }},
      {"launch_graph", "us", 0.01, 500, [](Costs& c) -> double& { return c.launch_graph.value; }},
      {"launch_single_process", "us", 0.01, 500, [](Costs& c) -> double& { return c.launch_single_process.value; }},
      {"launch_peer", "us", 0.01, 500, [](Costs& c) -> double& { return c.launch_peer.value; }},
      {"launch_overlap", "ratio", 1, 4, [](Costs& c) -> double& { return c.launch_overlap; }},
  };
  return parameters;
}

CollectiveModel read_collective_model(const ModelFile& model) {
  const JsonView section = model.root()["collectives"];
  section.allow_only({"library", "tuning", "like", "note", "parameters", "calibration", "sources"});
  CollectiveModel result{section["library"].text(), section["tuning"].text()};
  read_costs(section, result.costs, true);
  if (const auto calibration = section.find("calibration")) {
    result.small_band = (*calibration)["small_band"].number();
    result.large_band = (*calibration)["large_band"].number();
    for (const JsonView& series : (*calibration)["series"].items()) {
      result.series.push_back({parse_word(series["collective"], parse_collective),
                               static_cast<int>(series["nodes"].integer(1, kMostRanks)),
                               static_cast<int>(series["gpus"].integer(1, kMostRanks)), series["medium"].text(),
                               bytes(series["smallest_bytes"].number()), bytes(series["largest_bytes"].number())});
    }
  }
  return result;
}

}  // namespace ringcast
