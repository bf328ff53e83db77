#include "sim/device/collective_model.h"

#include "sim/core/facts.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

double base_units_in(std::string_view unit) { return unit == "GB/s" ? 1e9 : unit == "us" ? 1e-6 : 1; }

// Each parameter of the home `required` must be listed.
CostValues read_cost_values(const JsonView& listed, std::optional<CostHome> required) {
  CostValues values;
  for (const CostParameter& parameter : cost_parameters()) {
    const std::string name(parameter.name);
    const auto entry = parameter.home == required ? listed[name] : listed.find(name);
    if (!entry) continue;
    const double value = model_number(*entry, parameter.unit);
    const bool bounded = parameter.least < parameter.most;
    if (bounded && (value < parameter.least || value > parameter.most)) {
      fail_at(entry->place(), "must be from {} to {}", parameter.least, parameter.most);
    }
    if (parameter.unit == "GB/s" && value < 0.1) fail_at(entry->place(), "must be at least 0.1 GB/s");
    values.emplace_back(&parameter, value);
  }
  return values;
}

std::vector<std::string> cost_names(std::optional<CostHome> home) {
  std::vector<std::string> names;
  for (const CostParameter& parameter : cost_parameters()) {
    if (home.value_or(parameter.home) == parameter.home) names.emplace_back(parameter.name);
  }
  return names;
}

// A section may say that it is "like" a shipped model, and list only what differs.
void read_costs(const JsonView& section, CollectiveModel& model, bool may_borrow) {
  const auto like = section.find("like");
  if (like) {
    if (!may_borrow) fail_at(like->place(), "a model that others are like must list every parameter itself");
    const ModelFile other = parse_word(*like, load_model_file);
    read_costs(other.root()["collectives"], model, false);
  }
  if (const auto transport = section.find("transport")) model.transport = transport->text();
  if (like && !section.find("parameters")) return;
  section["parameters"].allow_only(cost_names({}));
  const CostValues own = read_cost_values(section["parameters"], like ? std::nullopt : std::optional(CostHome::gpu));
  model.values.insert(model.values.end(), own.begin(), own.end());
}

}  // namespace

double CostParameter::get(CollectiveCosts costs) const { return field(costs) / base_units_in(unit); }

void CostParameter::set(CollectiveCosts& costs, double value) const { field(costs) = value * base_units_in(unit); }

std::span<const CostParameter> cost_parameters() {
  using Costs = CollectiveCosts;
  using enum CostHome;
  static const std::vector<CostParameter> parameters{
      {"fabric_bandwidth", gpu, "GB/s", 0, 0, [](Costs& c) -> double& { return c.fabric_bandwidth.value; }},
      {"socket_bandwidth", host, "GB/s", 0, 0, [](Costs& c) -> double& { return c.socket_bandwidth.value; }},
      {"fabric_efficiency", gpu, "ratio", 0.2, 1, [](Costs& c) -> double& { return c.fabric_efficiency; }},
      {"nic_efficiency", network, "ratio", 0.1, 1, [](Costs& c) -> double& { return c.nic_efficiency; }},
      {"pcie_efficiency", host, "ratio", 0.1, 1, [](Costs& c) -> double& { return c.pcie_efficiency; }},
      {"nvls_efficiency", gpu, "ratio", 0.3, 1, [](Costs& c) -> double& { return c.nvls_efficiency; }},
      {"fabric_reverse_share", gpu, "ratio", 0, 0, [](Costs& c) -> double& { return c.fabric_reverse_share; }},
      {"pcie_reverse_share", host, "ratio", 0, 0, [](Costs& c) -> double& { return c.pcie_reverse_share; }},
      {"p2p_reverse_share", gpu, "ratio", 0.001, 0.5, [](Costs& c) -> double& { return c.p2p_reverse_share; }},
      {"p2p_network_efficiency", network, "ratio", 0.1, 1,
       [](Costs& c) -> double& { return c.p2p_network_efficiency; }},
      {"fabric_latency.ll", gpu, "us", 0.1, 30, [](Costs& c) -> double& { return c.fabric_latency.ll.value; }},
      {"fabric_latency.ll128", gpu, "us", 0.1, 30, [](Costs& c) -> double& { return c.fabric_latency.ll128.value; }},
      {"fabric_latency.simple", gpu, "us", 0.1, 30, [](Costs& c) -> double& { return c.fabric_latency.simple.value; }},
      {"pcie_latency.ll", host, "us", 0.1, 100, [](Costs& c) -> double& { return c.pcie_latency.ll.value; }},
      {"pcie_latency.ll128", host, "us", 0.1, 100, [](Costs& c) -> double& { return c.pcie_latency.ll128.value; }},
      {"pcie_latency.simple", host, "us", 0.1, 100, [](Costs& c) -> double& { return c.pcie_latency.simple.value; }},
      {"network_latency.ll", gpu, "us", 0.1, 500, [](Costs& c) -> double& { return c.network_latency.ll.value; }},
      {"network_latency.ll128", gpu, "us", 0.1, 500, [](Costs& c) -> double& { return c.network_latency.ll128.value; }},
      {"network_latency.simple", gpu, "us", 0.1, 500,
       [](Costs& c) -> double& { return c.network_latency.simple.value; }},
      {"nvls_latency", gpu, "us", 0.1, 30, [](Costs& c) -> double& { return c.nvls_latency.value; }},
      {"transport_latency", network, "us", 0, 0, [](Costs& c) -> double& { return c.transport_latency.value; }},
      {"switch_latency", network, "us", 0, 0, [](Costs& c) -> double& { return c.switch_latency.value; }},
      {"network_channel_latency", gpu, "us", 0.001, 20,
       [](Costs& c) -> double& { return c.network_channel_latency.value; }},
      {"network_slot_return", gpu, "us", 0.1, 500, [](Costs& c) -> double& { return c.network_slot_return.value; }},
      {"channel_rate.ll", gpu, "GB/s", 0.1, 200, [](Costs& c) -> double& { return c.channel_rate.ll.value; }},
      {"channel_rate.ll128", gpu, "GB/s", 0.1, 200, [](Costs& c) -> double& { return c.channel_rate.ll128.value; }},
      {"channel_rate.simple", gpu, "GB/s", 0.1, 200, [](Costs& c) -> double& { return c.channel_rate.simple.value; }},
      {"tree_channel_share", gpu, "ratio", 0.2, 1, [](Costs& c) -> double& { return c.tree_channel_share; }},
      {"p2p_channel_rate", gpu, "GB/s", 0.1, 400, [](Costs& c) -> double& { return c.p2p_channel_rate.value; }},
      {"p2p_network_channel_rate", gpu, "GB/s", 0.1, 400,
       [](Costs& c) -> double& { return c.p2p_network_channel_rate.value; }},
      {"staged_channel_rate", host, "GB/s", 0.1, 400, [](Costs& c) -> double& { return c.staged_channel_rate.value; }},
      {"store_channel_rate", gpu, "GB/s", 0.1, 400, [](Costs& c) -> double& { return c.store_channel_rate.value; }},
      {"copy_channel_rate", gpu, "GB/s", 0.1, 400, [](Costs& c) -> double& { return c.copy_channel_rate.value; }},
      {"reduce_channel_rate", gpu, "GB/s", 0.1, 400, [](Costs& c) -> double& { return c.reduce_channel_rate.value; }},
      {"p2p_chunk_overhead", gpu, "us", 0.01, 50, [](Costs& c) -> double& { return c.p2p_chunk_overhead.value; }},
      {"kernel_start.ll", gpu, "us", 1, 100, [](Costs& c) -> double& { return c.kernel_start.ll.value; }},
      {"kernel_start.ll128", gpu, "us", 1, 100, [](Costs& c) -> double& { return c.kernel_start.ll128.value; }},
      {"kernel_start.simple", gpu, "us", 1, 100, [](Costs& c) -> double& { return c.kernel_start.simple.value; }},
      {"p2p_start", gpu, "us", 1, 100, [](Costs& c) -> double& { return c.p2p_start.value; }},
      {"network_start", gpu, "us", 0.1, 500, [](Costs& c) -> double& { return c.network_start.value; }},
      {"network_peer_start", network, "us", 0.01, 100, [](Costs& c) -> double& { return c.network_peer_start.value; }},
      {"launch_process", gpu, "us", 0.01, 500, [](Costs& c) -> double& { return c.launch_process.value; }},
      {"launch_graph", gpu, "us", 0.01, 500, [](Costs& c) -> double& { return c.launch_graph.value; }},
      {"launch_single_process", gpu, "us", 0.01, 500,
       [](Costs& c) -> double& { return c.launch_single_process.value; }},
      {"launch_peer", gpu, "us", 0.01, 500, [](Costs& c) -> double& { return c.launch_peer.value; }},
      {"launch_overlap", gpu, "ratio", 1, 4, [](Costs& c) -> double& { return c.launch_overlap; }},
  };
  return parameters;
}

void apply(const CostValues& values, CollectiveCosts& costs) {
  for (const auto& [parameter, value] : values) parameter->set(costs, value);
}

bool corrects_network(const CollectiveModel& model) {
  return std::ranges::any_of(model.values, [](const auto& value) { return value.first->home == CostHome::network; });
}

CostValues read_cost_fact(const JsonView& fact, CostHome home) {
  fact.allow_only({"version", "like", "note", "match", "parameters"});
  fact["parameters"].allow_only(cost_names(home));
  return read_cost_values(fact["parameters"], home);
}

CollectiveModel read_collective_model(const ModelFile& model) {
  const JsonView section = model.root()["collectives"];
  section.allow_only({"library", "tuning", "former_tuning", "transport", "fitted_without", "inherits_fits", "like",
                      "note", "parameters", "calibration", "sources"});
  CollectiveModel result{section["library"].text(), section["tuning"].text(), default_fact("transport")};
  read_costs(section, result, true);
  for (const JsonView& algorithm : section.items_under("fitted_without"))
    result.fitted_without.push_back(algorithm.text());
  if (const auto inherits = section.find("inherits_fits")) result.inherits_fits = inherits->boolean();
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
