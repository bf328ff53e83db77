// A scenario's run: a ranked comparison as text, and every result as JSON or CSV.
#pragma once

#include "sim/report/text/table.h"
#include "sim/scenario/ranking.h"

namespace ringcast {

struct ScenarioReportOptions {
  Format format = Format::text;
  std::size_t top = 20;  // rows of each ranking, in text
  bool explain = false;  // adds each result's detail
};

std::string scenario_report(const ScenarioRun& run, const ScenarioReportOptions& options);
std::string scenario_text(const ScenarioRun& run, const ScenarioReportOptions& options);

// "+5.2%" for a ratio of 1.052.
std::string change_text(double ratio);

}  // namespace ringcast
