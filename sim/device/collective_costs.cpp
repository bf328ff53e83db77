#include "sim/device/collective_costs.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/core/facts.h"
#include "sim/core/text.h"
#include "sim/device/model_file.h"

namespace ringcast {
namespace {

constexpr double kLargestDoubt = 3;

double base_units_in(std::string_view unit) { return unit == "GB/s" ? 1e9 : unit == "us" ? 1e-6 : 1; }

// A time or a share of zero costs nothing, and a limit of zero limits nothing.
bool may_be_zero(const CostParameter& parameter) {
  const std::string_view name = parameter.name;
  return parameter.unit == "us" || name.ends_with("reverse_share") || name == "cut_through_share" ||
         name == "ll_network_channel_rate" || name == "port_limit" || name == "nvls_channel_rate" ||
         (parameter.home == CostHome::host && name.ends_with("bandwidth"));
}

CostValue read_cost_value(const JsonView& entry, const CostParameter& parameter) {
  CostValue read{model_number(entry, parameter.unit), std::hypot(parameter.site_spread, parameter.kin_spread)};
  if (read.value == 0 && may_be_zero(parameter)) return {};
  if (parameter.is_fitted() && (read.value < parameter.least || read.value > parameter.most))
    fail_at(entry.place(), "must be from {} to {}", parameter.least, parameter.most);
  if (!parameter.is_fitted() && parameter.unit == "GB/s" && read.value < 0.1)
    fail_at(entry.place(), "must be at least 0.1 GB/s");
  if (const auto doubt = entry.find("doubt")) {
    read.doubt = doubt->number();
    if (read.doubt < 0 || read.doubt > kLargestDoubt) fail_at(doubt->place(), "must be from 0 to {}", kLargestDoubt);
  }
  return read;
}

std::vector<std::string> cost_names(std::optional<CostHome> home) {
  std::vector<std::string> names;
  for (const CostParameter& parameter : cost_parameters()) {
    if (home.value_or(parameter.home) == parameter.home) names.emplace_back(parameter.name);
  }
  return names;
}

}  // namespace

double CostParameter::get(CollectiveCosts costs) const { return field(costs) / base_units_in(unit); }

void CostParameter::set(CollectiveCosts& costs, double value) const { field(costs) = value * base_units_in(unit); }

// Where several parameters could explain the same runs, a calibration blames the earlier.
std::span<const CostParameter> cost_parameters() {
  using enum CostHome;
  using enum CostParameter::Kind;
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FIELD(member) [](CollectiveCosts& costs) -> double& { return costs.member; }
  static const std::vector<CostParameter> parameters{
      {"fabric_bandwidth", gpu, datasheet, "GB/s", 0, 0, 0, 0, FIELD(fabric_bandwidth.value)},
      {"socket_bandwidth", host, datasheet, "GB/s", 0, 0, 0, 0, FIELD(socket_bandwidth.value)},
      {"host_memory_bandwidth", host, datasheet, "GB/s", 0, 0, 0, 0, FIELD(host_memory_bandwidth.value)},
      {"fabric_efficiency", gpu, of_site, "ratio", 0.2, 1, 0.012, 0.04, FIELD(fabric_efficiency)},
      {"nic_efficiency", network, of_site, "ratio", 0.1, 1, 0.04, 0.04, FIELD(nic_efficiency)},
      {"port_limit", network, of_site, "GB/s", 0.1, 400, 0.35, 0.2, FIELD(port_limit.value)},
      {"pcie_efficiency", host, of_site, "ratio", 0.1, 1, 0.04, 0.03, FIELD(pcie_efficiency)},
      {"root_efficiency", host, of_site, "ratio", 0.1, 1, 0.1, 0.08, FIELD(root_efficiency)},
      {"host_read_efficiency", host, of_site, "ratio", 0.1, 1, 0.1, 0.08, FIELD(host_read_efficiency)},
      {"host_memory_efficiency", host, of_site, "ratio", 0.02, 1, 0.2, 0.1, FIELD(host_memory_efficiency)},
      {"socket_efficiency", host, of_site, "ratio", 0.01, 1, 0.25, 0.2, FIELD(socket_efficiency)},
      {"nvls_efficiency", gpu, of_site, "ratio", 0.3, 1, 0.015, 0.06, FIELD(nvls_efficiency)},
      {"p2p_network_efficiency", network, of_site, "ratio", 0.1, 1, 0.08, 0.15, FIELD(p2p_network_efficiency)},
      {"fabric_reverse_share", gpu, of_part, "ratio", 0.001, 0.5, 0.03, 0.3, FIELD(fabric_reverse_share)},
      {"pcie_reverse_share", host, datasheet, "ratio", 0, 0, 0, 0, FIELD(pcie_reverse_share)},
      {"p2p_reverse_share", gpu, of_part, "ratio", 0.001, 0.5, 0.1, 0.4, FIELD(p2p_reverse_share)},
      {"fabric_latency", gpu, of_part, "us", 0.1, 30, 0.1, 0.25, FIELD(fabric_latency.value)},
      {"pcie_latency", host, of_site, "us", 0.1, 100, 0.15, 0.2, FIELD(pcie_latency.value)},
      {"staging_latency", host, of_site, "us", 0.05, 100, 0.25, 0.25, FIELD(staging_latency.value)},
      {"network_latency", network, of_site, "us", 0.5, 500, 0.2, 0.3, FIELD(network_latency.value)},
      {"protocol_latency.ll128", gpu, of_part, "us", 0.02, 30, 0.15, 0.35, FIELD(protocol_latency.ll128.value)},
      {"protocol_latency.simple", gpu, of_part, "us", 0.02, 30, 0.15, 0.35, FIELD(protocol_latency.simple.value)},
      {"flush_latency", network, of_site, "us", 0.1, 500, 0.3, 0.3, FIELD(flush_latency.value)},
      {"nvls_latency", gpu, of_part, "us", 0.1, 30, 0.1, 0.3, FIELD(nvls_latency.value)},
      {"switch_latency", network, datasheet, "us", 0, 0, 0, 0, FIELD(switch_latency.value)},
      {"network_slot_return", network, of_part, "us", 0.1, 500, 0.15, 0.15, FIELD(network_slot_return.value)},
      {"network_channel_latency", network, of_site, "us", 0.001, 20, 0.35, 0.3, FIELD(network_channel_latency.value)},
      {"message_time.ll", network, of_site, "us", 0.01, 500, 0.35, 0.4, FIELD(ll_message_time.value)},
      {"message_time.simple", network, of_site, "us", 0.01, 500, 0.35, 0.4, FIELD(simple_message_time.value)},
      {"channel_rate.ll", gpu, of_part, "GB/s", 0.1, 200, 0.05, 0.25, FIELD(channel_rate.ll.value)},
      {"channel_rate.ll128", gpu, of_part, "GB/s", 0.1, 200, 0.05, 0.25, FIELD(channel_rate.ll128.value)},
      {"channel_rate.simple", gpu, of_part, "GB/s", 0.1, 200, 0.04, 0.25, FIELD(channel_rate.simple.value)},
      {"tree_channel_share", gpu, of_part, "ratio", 0.2, 1, 0.04, 0.12, FIELD(tree_channel_share)},
      {"cut_through_share", gpu, of_part, "ratio", 0.05, 1, 0.05, 0.15, FIELD(cut_through_share)},
      {"ll_network_channel_rate", network, of_site, "GB/s", 0.02, 50, 0.35, 0.3, FIELD(ll_network_channel_rate.value)},
      {"p2p_channel_rate", gpu, of_part, "GB/s", 0.1, 400, 0.04, 0.25, FIELD(p2p_channel_rate.value)},
      {"p2p_network_channel_rate", gpu, of_site, "GB/s", 0.1, 400, 0.1, 0.2, FIELD(p2p_network_channel_rate.value)},
      {"staged_channel_rate", host, of_site, "GB/s", 0.1, 400, 0.15, 0.2, FIELD(staged_channel_rate.value)},
      {"store_channel_rate", gpu, of_part, "GB/s", 0.1, 400, 0.05, 0.25, FIELD(store_channel_rate.value)},
      {"copy_channel_rate", gpu, of_part, "GB/s", 0.1, 400, 0.05, 0.25, FIELD(copy_channel_rate.value)},
      {"reduce_channel_rate", gpu, of_part, "GB/s", 0.1, 400, 0.05, 0.25, FIELD(reduce_channel_rate.value)},
      {"nvls_channel_rate", gpu, of_part, "GB/s", 0.1, 400, 0.04, 0.2, FIELD(nvls_channel_rate.value)},
      {"slice_overhead", gpu, of_part, "us", 0.01, 50, 0.1, 0.35, FIELD(slice_overhead.value)},
      {"p2p_chunk_overhead", gpu, of_part, "us", 0.01, 50, 0.1, 0.35, FIELD(p2p_chunk_overhead.value)},
      {"kernel_start.ll", gpu, of_site, "us", 1, 100, 0.12, 0.25, FIELD(kernel_start.ll.value)},
      {"kernel_start.ll128", gpu, of_site, "us", 1, 100, 0.12, 0.25, FIELD(kernel_start.ll128.value)},
      {"kernel_start.simple", gpu, of_site, "us", 1, 100, 0.12, 0.25, FIELD(kernel_start.simple.value)},
      {"p2p_start", gpu, of_site, "us", 1, 100, 0.12, 0.25, FIELD(p2p_start.value)},
      {"network_start", network, of_site, "us", 0.1, 500, 0.3, 0.3, FIELD(network_start.value)},
      {"network_peer_start", network, of_site, "us", 0.01, 100, 0.3, 0.5, FIELD(network_peer_start.value)},
      {"launch_process", gpu, of_site, "us", 0.01, 500, 0.2, 0.2, FIELD(launch_process.value)},
      {"launch_graph", gpu, of_site, "us", 0.01, 500, 0.2, 0.2, FIELD(launch_graph.value)},
      {"launch_single_process", gpu, of_site, "us", 0.01, 500, 0.18, 0.15, FIELD(launch_single_process.value)},
      {"launch_peer", gpu, of_site, "us", 0.01, 500, 0.25, 0.4, FIELD(launch_peer.value)},
      {"launch_overlap", gpu, of_part, "ratio", 1, 8, 0.05, 0.15, FIELD(launch_overlap)},
      {"fabric_latency.ll", gpu, former, "us", 0.1, 30, 0.15, 0.3, FIELD(whole_fabric_hop.ll.value)},
      {"fabric_latency.ll128", gpu, former, "us", 0.1, 30, 0.15, 0.3, FIELD(whole_fabric_hop.ll128.value)},
      {"fabric_latency.simple", gpu, former, "us", 0.1, 30, 0.15, 0.3, FIELD(whole_fabric_hop.simple.value)},
      {"pcie_latency.ll", host, former, "us", 0.1, 100, 0.15, 0.3, FIELD(whole_pcie_hop.ll.value)},
      {"pcie_latency.ll128", host, former, "us", 0.1, 100, 0.15, 0.3, FIELD(whole_pcie_hop.ll128.value)},
      {"pcie_latency.simple", host, former, "us", 0.1, 100, 0.15, 0.3, FIELD(whole_pcie_hop.simple.value)},
      {"network_latency.ll", network, former, "us", 0.1, 500, 0.15, 0.3, FIELD(whole_network_hop.ll.value)},
      {"network_latency.ll128", network, former, "us", 0.1, 500, 0.15, 0.3, FIELD(whole_network_hop.ll128.value)},
      {"network_latency.simple", network, former, "us", 0.1, 500, 0.15, 0.3, FIELD(whole_network_hop.simple.value)},
  };
#undef FIELD
  return parameters;
}

const CostParameter& cost_parameter(const std::string& name) {
  const auto found = std::ranges::find(cost_parameters(), name, &CostParameter::name);
  if (found == cost_parameters().end()) fail("unknown parameter '{}'{}", name, suggestion(name, cost_names({})));
  return *found;
}

void read_cost_values(const JsonView& listed, std::optional<CostHome> home, CostValues& values) {
  listed.allow_only(cost_names(home));
  for (const auto& [name, entry] : listed.members()) {
    const CostParameter& parameter = cost_parameter(name);
    values[&parameter] = read_cost_value(entry, parameter);
  }
}

void require_cost_values(const CostValues& values, CostHome home, const Place& place) {
  for (const CostParameter& parameter : cost_parameters()) {
    if (parameter.home == home && parameter.kind != CostParameter::Kind::former && !values.contains(&parameter))
      fail_at(place, "the key '{}' is missing", parameter.name);
  }
}

CostValues borrowed(CostValues values) {
  for (auto& [parameter, each] : values) each.doubt = std::hypot(each.doubt, parameter->kin_spread);
  return values;
}

void apply_costs(const CostValues& values, CollectiveCosts& costs) {
  for (const auto& [parameter, each] : values) parameter->set(costs, each.value);
}

Json cost_entry(const CostParameter& parameter, const CostValue& value, std::string_view source) {
  Json entry{{"value", Json::parse(fmt::format("{:.4g}", value.value))}, {"unit", parameter.unit}};
  if (value.doubt > 0) entry["doubt"] = std::ceil(std::min(value.doubt, kLargestDoubt) * 1e3) / 1e3;
  entry["source"] = source;
  return entry;
}

std::vector<CostShift> doubts_in(const CostValues& values, std::vector<CostShift> joint) {
  CostValues apart = values;
  for (CostShift& shift : joint) {
    for (const auto& [parameter, amount] : shift) apart.erase(parameter);
  }
  for (const auto& [parameter, each] : apart) {
    if (each.doubt > 0 && each.value > 0) joint.push_back({{parameter, each.doubt}});
  }
  return joint;
}

CostValues read_cost_fact(std::string_view kind, const std::string& name, CostHome home) {
  thread_local std::map<const Fact*, CostValues> known;
  const Fact& fact = load_fact(kind, name);
  if (known.contains(&fact)) return known[&fact];
  const JsonView own = fact.own();
  const auto like = own.find("like");
  CostValues values = like ? borrowed(read_cost_fact(kind, like->text(), home)) : CostValues{};
  if (const auto listed = own.find("parameters")) read_cost_values(*listed, home, values);
  require_cost_values(values, home, {fact.file + ": parameters"});
  return known[&fact] = values;
}

}  // namespace ringcast
