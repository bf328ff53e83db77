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

// "ranked by lowest time"
std::string ranked_by_text(const ScenarioRun& run, std::size_t base);
// The first `top` points of each group, and its base.
Table ranking_table(const ScenarioRun& run, const std::vector<RankedGroup>& groups, std::size_t top = kMostPoints);
// What limits the last result of each point, which is its largest size.
Table limits_table(const ScenarioRun& run, const std::vector<RankedGroup>& groups);
// A row for each result of each point.
Table results_table(const ScenarioRun& run);
// Why results are not calibrated, each reason once.
std::vector<std::string> doubt_lines(const ScenarioRun& run);
std::vector<std::string> flip_lines(const ScenarioRun& run);

// "+5.2%" for a ratio of 1.052.
std::string change_text(double ratio);

}  // namespace ringcast
