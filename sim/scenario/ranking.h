// Each point against its base, and the order of the points that compete.
#pragma once

#include "sim/scenario/run.h"

namespace ringcast {

struct Standing {
  std::size_t point = 0;
  std::optional<int> rank;      // from 1, shared by ties; absent if it failed, is infeasible or cannot be compared
  std::optional<double> ratio;  // of the ranked field to the base's: the geometric mean over the results
  // For each of its results, the base's result that it is compared with.
  std::vector<const Result*> counterparts;
};

// Points that compete. Their base is the first of them that ran and is feasible.
struct RankedGroup {
  std::optional<std::size_t> base;
  std::vector<Standing> standings;  // best first
};

// The scenario's rule. Unless that names a field, steps that differ in their tokens are ranked by their rate.
RankRule rank_rule_for(const ScenarioRun& run);

// These point into `run`.
std::vector<RankedGroup> rank_points(const ScenarioRun& run);

// The points that have a time, best first within each group.
std::vector<std::size_t> timed_points(const ScenarioRun& run);

// Why some result of the point is infeasible; empty if none is.
std::string infeasible_reason(const PointOutcome& outcome);

// One result with every field that output shows and `expect` can address.
struct ResultRow {
  std::size_t point = 0;
  const Result* result = nullptr;
  Fields fields;
};

// In the order asked.
std::vector<ResultRow> result_rows(const ScenarioRun& run);

// "slow-nic, nodes=4, 1 GiB"
std::string row_name(const Scenario& scenario, const ResultRow& row);

}  // namespace ringcast
