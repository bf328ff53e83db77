// The sentences that answer a scenario: how long it takes, or which point wins.
#pragma once

#include "sim/report/text/tone.h"
#include "sim/scenario/ranking.h"

namespace ringcast {

struct RunAnswer {
  std::string text;
  Tone tone = Tone::plain;
  std::vector<std::string> by_group;  // if there are several
};

// A point wins only if it leads every other by more than their two error bands, added in quadrature.
RunAnswer run_answer(const ScenarioRun& run, const std::vector<RankedGroup>& groups);

// Its time and what limits it, or why it has none.
RunAnswer point_answer(const PointOutcome& point);

// The band of the point's ranked figure: the geometric mean over its results. None if that figure is no prediction of
// time or speed, or if a result has none.
Trust ranked_band(const RankRule& rule, const PointOutcome& point);
// Whether a shorter time makes that figure larger.
bool is_rate(const RankRule& rule);

// "nodes=2": the axes that the points of its group share. Empty if there is one group.
std::string group_name(const Scenario& scenario, std::size_t point);
// The point's name without those.
std::string name_in_group(const Scenario& scenario, std::size_t point);

std::optional<double> result_number(const Result& result, std::string_view field);

}  // namespace ringcast
