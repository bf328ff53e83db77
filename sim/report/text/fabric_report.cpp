#include "sim/report/text/fabric_report.h"

#include <map>
#include <nlohmann/json.hpp>

#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "sim/report/text/topology_report.h"
#include "sim/topology/fabric/fabric_faults.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostAlikeRows = 16;

int switches_in_tiers(const FabricCounts& counts, std::size_t first, std::size_t end) {
  int count = 0;
  for (std::size_t tier = first; tier < std::min(end, counts.switches.size()); ++tier) count += counts.switches[tier];
  return count;
}

int rails_of(const Cabling& cabling, const Network& network) {
  return network.file && network.file->has_cables() ? count_rails(*network.file) : cabling.rails;
}

std::string fabric_text(const FabricSurvey& survey) {
  std::string text = printable(fabric_headline(survey)) + "\n";
  for (const std::string& note : fabric_notes(survey)) text += printable(note) + "\n";
  Table table = alike_switches_table(survey);
  const std::size_t hidden = table.size() - std::min(table.size(), kMostAlikeRows + 1);
  table.resize(table.size() - hidden);
  return text + "\n" + table_text(table) +
         (hidden > 0 ? fmt::format("and {} more; --format csv lists every switch\n", hidden) : "");
}

Json fabric_json(const FabricSurvey& survey) {
  Json json{{"version", 1},
            {"network", network_json(survey.cabling, survey.blueprint)},
            {"switches", Json::array()},
            {"warnings", survey.warnings}};
  json["network"]["assumed"] = survey.assumed;
  for (const SwitchRow& row : switch_rows(survey)) {
    json["switches"].push_back({{"name", row.name},
                                {"tier", row.tier},
                                {"hosts", row.hosts},
                                {"downlinks", row.downlinks},
                                {"uplinks", row.uplinks},
                                {"down_Gbps", six_places(row.down.gb_per_s() * 8)},
                                {"up_Gbps", six_places(row.up.gb_per_s() * 8)}});
  }
  return json;
}

std::string fabric_dot(const FabricSurvey& survey) {
  std::string text =
      "graph fabric {\n  rankdir=BT;\n  node [shape=box, style=filled, fontname=sans];\n  edge [fontname=sans, "
      "fontsize=9];\n";
  const std::vector<SwitchRow> rows = switch_rows(survey);
  for (std::size_t each = 0; each < rows.size(); ++each) {
    const SwitchRow& row = rows[each];
    const std::string label = row.name + (row.hosts.empty() ? "" : ", " + counted(row.hosts.size(), "host"));
    text += fmt::format("  s{} [label={}, fillcolor={}];\n", each, dot_string(printable(label)),
                        row.tier == 0 ? "khaki" : "lightsteelblue");
  }
  for (const Trunk& trunk : survey.cabling.fabric.trunks) {
    text += fmt::format("  s{} -- s{} [label=\"{}\"{}];\n", trunk.lower, trunk.upper,
                        std::ranges::count(trunk.cables, false, &Cable::down),
                        trunk.usable() == Bandwidth{} ? ", style=dashed" : "");
  }
  return text + "}\n";
}

}  // namespace

Table switches_table(const FabricSurvey& survey) {
  Table table{
      {"switch", "tier", "hosts", "downlinks", "uplinks", "down_Gbps", "up_Gbps", "oversubscription", "host_list"}};
  for (const SwitchRow& row : switch_rows(survey)) {
    table.push_back({row.name, std::to_string(row.tier), std::to_string(row.hosts.size()),
                     std::to_string(row.downlinks), std::to_string(row.uplinks),
                     fmt::format("{:.0f}", row.down.gb_per_s() * 8), fmt::format("{:.0f}", row.up.gb_per_s() * 8),
                     row.oversubscription() ? fmt::format("{:.3f}", *row.oversubscription()) : "",
                     host_list_text(row.hosts)});
  }
  return table;
}

std::string_view tier_name(int tier) { return tier == 0 ? "leaf" : tier == 1 ? "spine" : "core"; }

std::optional<double> SwitchRow::oversubscription() const {
  return up > Bandwidth{} && down > Bandwidth{} ? std::optional(down / up) : std::nullopt;
}

std::vector<SwitchRow> switch_rows(const FabricSurvey& survey) {
  const Cabling& cabling = survey.cabling;
  const Blueprint& blueprint = survey.blueprint;
  std::vector<SwitchRow> rows;
  rows.reserve(cabling.fabric.switches.size());
  for (const FabricSwitch& each : cabling.fabric.switches)
    rows.push_back({each.name, each.tier, {}, cabling.downlinks[rows.size()], 0, cabling.downlink_rate[rows.size()]});
  const auto add_host = [&](int leaf, const std::string& host) {
    if (rows[leaf].hosts.empty() || rows[leaf].hosts.back() != host) rows[leaf].hosts.push_back(host);
  };
  auto leaf = cabling.leaf_of.begin();
  for (int node = 0; node < blueprint.nodes(); ++node) {
    const AllocatedHost& host = blueprint.hosts[node];
    if (blueprint.network.file && cabling.rails == 1) {
      for (const Adapter& adapter : blueprint.network.file->hosts[host.number].adapters)
        add_host(adapter.leaf, host.name);
    } else {
      for (std::size_t port = 0; port < blueprint.machine(node).ports.size(); ++port) add_host(*leaf++, host.name);
    }
  }
  for (const Trunk& trunk : cabling.fabric.trunks) {
    const auto working = static_cast<int>(std::ranges::count(trunk.cables, false, &Cable::down));
    SwitchRow &lower = rows[trunk.lower], &upper = rows[trunk.upper];
    lower.uplinks += working;
    lower.up += trunk.usable();
    (upper.tier > lower.tier ? upper.downlinks : upper.uplinks) += working;
    (upper.tier > lower.tier ? upper.down : upper.up) += trunk.usable();
  }
  return rows;
}

// From the top tier down, and there the narrowest first.
Table alike_switches_table(const FabricSurvey& survey) {
  std::map<std::tuple<int, float, int, int, std::size_t>, std::vector<std::string>> alike;
  for (const SwitchRow& row : switch_rows(survey)) {
    if (row.downlinks + row.uplinks > 0 || survey.blueprint.network.file)
      alike[{-row.tier, -row.oversubscription().value_or(0), row.downlinks, row.uplinks, row.hosts.size()}].push_back(
          row.name);
  }
  Table table{{"tier", "count", "hosts", "downlinks", "uplinks", "ratio", "switches"}};
  for (const auto& [key, names] : alike) {
    const auto [tier, ratio, downlinks, uplinks, hosts] = key;
    table.push_back({std::string(tier_name(-tier)), std::to_string(names.size()), std::to_string(hosts),
                     std::to_string(downlinks), std::to_string(uplinks),
                     ratio == 0 ? "" : fmt::format("{:.3g}:1", -ratio), brief_host_list(names)});
  }
  return table;
}

std::string fabric_headline(const FabricSurvey& survey) {
  const FabricCounts counts = count_parts(survey.cabling, survey.blueprint);
  const int spines = switches_in_tiers(counts, 1, 2), cores = switches_in_tiers(counts, 2, SIZE_MAX);
  const int rails = rails_of(survey.cabling, survey.blueprint.network);
  return fmt::format("{}: {} on {} {}{}{}{}", to_string(survey.blueprint.network), counted(counts.hosts, "host"),
                     counts.switches[0], counts.switches[0] == 1 ? "leaf" : "leaves",
                     rails > 1 ? fmt::format(" in {} rails", rails) : "",
                     spines > 0 ? ", under " + counted(spines, "spine") : "",
                     cores > 0 ? fmt::format(" and {} core switch{}", cores, cores == 1 ? "" : "es") : "");
}

std::vector<std::string> fabric_notes(const FabricSurvey& survey) {
  const FabricCounts counts = count_parts(survey.cabling, survey.blueprint);
  const Network& network = survey.blueprint.network;
  std::vector<std::string> notes;
  if (network.file) notes.push_back(fmt::format("Read as {}.", network.file->format));
  if (network.is_from_slurm()) {
    notes.push_back(
        network.file->kind == FabricFile::Kind::slurm_blocks
            ? "It lists blocks, which are taken as leaves under one spine; the cables follow from the settings."
            : "It lists no cables, so they follow from the settings. One of its upper switches may stand for many.");
  } else {
    notes.push_back(fmt::format("{} switch{} and {}: {} to hosts and {} between switches.", counts.all_switches(),
                                counts.all_switches() == 1 ? "" : "es",
                                counted(counts.host_cables + counts.switch_cables, "cable"), counts.host_cables,
                                counts.switch_cables));
  }
  if (!survey.assumed.empty()) notes.push_back(fmt::format("Assumed: {}.", survey.assumed));
  return notes;
}

Json network_json(const Cabling& cabling, const Blueprint& blueprint) {
  const FabricCounts counts = count_parts(cabling, blueprint);
  const Network& network = blueprint.network;
  Json json{{"description", to_string(network)},
            {"hosts", counts.hosts},
            {"switches", counts.all_switches()},
            {"leaves", counts.switches[0]},
            {"spines", switches_in_tiers(counts, 1, 2)},
            {"cores", switches_in_tiers(counts, 2, SIZE_MAX)},
            {"rails", rails_of(cabling, network)},
            {"cables", counts.host_cables + counts.switch_cables},
            {"host_cables", counts.host_cables},
            {"switch_cables", counts.switch_cables},
            {"routing", network.routing == Routing::ecmp ? "ecmp" : "adaptive"}};
  if (network.file) json.update({{"format", network.file->format}, {"unnamed_adapters", network.file->unnamed.size()}});
  return json;
}

std::string fabric_report(const FabricSurvey& survey, const std::string& format) {
  constexpr std::array<std::string_view, 4> formats{"text", "json", "csv", "dot"};
  const std::string_view chosen = formats.at(choose(format, "format of a network", formats));
  if (chosen == "text") return fabric_text(survey);
  if (chosen == "json") return json_text(fabric_json(survey));
  return chosen == "csv" ? table_csv(switches_table(survey)) : fabric_dot(survey);
}

}  // namespace ringcast
