// A fabric as a summary for people, as JSON, as CSV of its switches, and as a Graphviz drawing.
#pragma once

#include "sim/core/json.h"
#include "sim/predict/fabric_survey.h"
#include "sim/report/text/table.h"

namespace ringcast {

// `format` is text, json, csv or dot.
std::string fabric_report(const FabricSurvey& survey, const std::string& format);

// Its counts and its routing.
Json network_json(const Cabling& cabling, const Blueprint& blueprint);

// "topology.conf: 64 hosts on 4 leaves and 2 spines"
std::string fabric_headline(const FabricSurvey& survey);
// What is to be known besides: its source, its cables, and what was assumed.
std::vector<std::string> fabric_notes(const FabricSurvey& survey);

struct SwitchRow {
  std::string name;
  int tier = 0;
  std::vector<std::string> hosts;
  int downlinks = 0, uplinks = 0;  // cables that work
  Bandwidth down, up;

  std::optional<double> oversubscription() const;
};
// By switch.
std::vector<SwitchRow> switch_rows(const FabricSurvey& survey);
Table switches_table(const FabricSurvey& survey);
// For people, with a row for each set of switches that are alike.
Table alike_switches_table(const FabricSurvey& survey);
std::string_view tier_name(int tier);

}  // namespace ringcast
