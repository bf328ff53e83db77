#include "sim/scenario/ranking.h"

#include <cmath>
#include <set>

#include "sim/core/text.h"

namespace ringcast {
namespace {

// Points closer than this share a rank.
constexpr double kRankTie = 5e-4;

std::optional<double> ranked_number(const Result& result, const std::string& field) {
  if (field == "time_us") return result.time ? std::optional(result.time->us()) : std::nullopt;
  const FieldValue* value = find_field(result.fields, field);
  return value == nullptr ? std::nullopt : number_of(*value);
}

// Two lone results always compare; otherwise labels must be equal, and repeated ones pair up in order.
std::vector<const Result*> counterparts_in(const PointOutcome& base, const PointOutcome& point) {
  if (base.results.size() == 1 && point.results.size() == 1) return {base.results.data()};
  std::multimap<std::string_view, const Result*> unpaired;
  for (const Result& result : base.results) unpaired.emplace(result.label, &result);
  std::vector<const Result*> counterparts;
  for (const Result& result : point.results) {
    const auto [first, last] = unpaired.equal_range(result.label);
    counterparts.push_back(first == last ? nullptr : unpaired.extract(first).mapped());
  }
  return counterparts;
}

std::optional<double> mean_ratio(const PointOutcome& point, const Standing& standing, const std::string& field) {
  double logarithms = 0;
  int count = 0;
  for (std::size_t i = 0; i < point.results.size(); ++i) {
    if (standing.counterparts[i] == nullptr) continue;
    const double own = ranked_number(point.results[i], field).value_or(-1);
    const double base = ranked_number(*standing.counterparts[i], field).value_or(-1);
    if (own < 0 || base < 0) continue;
    logarithms += own == base ? 0 : std::log(std::max(own, 1e-12) / std::max(base, 1e-12));
    ++count;
  }
  return count == 0 ? std::nullopt : std::optional(std::exp(logarithms / count));
}

void rank_group(const ScenarioRun& run, RankedGroup& group) {
  const RankRule& rule = run.scenario.rank;
  const auto competes = [&](const Standing& standing) {
    return run.points[standing.point].error.empty() && infeasible_reason(run.points[standing.point]).empty();
  };
  const auto base = std::find_if(group.standings.begin(), group.standings.end(), competes);
  if (base != group.standings.end()) group.base = base->point;
  for (Standing& standing : group.standings) {
    const PointOutcome& point = run.points[standing.point];
    standing.counterparts.resize(point.results.size());
    if (group.base) standing.counterparts = counterparts_in(run.points[*group.base], point);
    standing.ratio = mean_ratio(point, standing, rule.by);
  }
  const auto ranked = [&](const Standing& standing) { return standing.ratio && competes(standing); };
  const auto order = [&](const Standing& standing) {
    const double score = ranked(standing) ? std::round(std::log(*standing.ratio) * 1e9) : 0;
    return std::tuple(!run.points[standing.point].error.empty(), !competes(standing), !ranked(standing),
                      rule.highest_first ? -score : score);
  };
  std::stable_sort(group.standings.begin(), group.standings.end(),
                   [&](const Standing& a, const Standing& b) { return order(a) < order(b); });
  std::size_t leader = 0;
  for (std::size_t i = 0; i < group.standings.size() && ranked(group.standings[i]); ++i) {
    if (std::abs(*group.standings[i].ratio / *group.standings[leader].ratio - 1) > kRankTie) leader = i;
    group.standings[i].rank = leader + 1;
  }
}

// Points compete where these are equal.
std::vector<std::size_t> group_steps(const Scenario& scenario, std::size_t point) {
  const Coordinates at = coordinates_of(scenario, point);
  std::vector<std::size_t> steps;
  steps.reserve(scenario.rank.within.size());
  for (const std::size_t axis : scenario.rank.within) steps.push_back(at.steps[axis]);
  return steps;
}

void require_ranked_field(const ScenarioRun& run) {
  const std::string& field = run.scenario.rank.by;
  const Result* example = nullptr;
  for (const PointOutcome& point : run.points) {
    for (const Result& result : point.results) {
      if (ranked_number(result, field)) return;
      if (result.time) example = &result;
    }
  }
  if (example == nullptr) return;
  std::vector<std::string> names{"time_us"};
  for (const Field& known : example->fields) {
    if (number_of(known.value)) names.push_back(known.name);
  }
  fail_at(run.scenario.root()["rank"].place(), "no result has a number '{}'{}", field, suggestion(field, names));
}

// A result without tokens counts as one.
Duration time_per_token(const Result& result) { return *result.time / ranked_number(result, "tokens").value_or(1); }

Fields row_fields(const ScenarioRun& run, const Standing& standing, std::size_t index) {
  const Result& result = run.points[standing.point].results[index];
  const Result* base = standing.counterparts[index];
  Fields fields = point_fields(run.scenario, standing.point);
  const auto add = [&](const Field& field) {
    if (find_field(fields, field.name) == nullptr) fields.push_back(field);
  };
  add({"label", result.label});
  add({"time_us", result.time ? FieldValue(result.time->us()) : FieldValue()});
  const bool compared = result.time && base != nullptr && base->time && base->time->value > 0 &&
                        ranked_number(result, "tokens").has_value() == ranked_number(*base, "tokens").has_value();
  add({"vs_base_percent",
       compared ? FieldValue(100 * (time_per_token(result) / time_per_token(*base) - 1)) : FieldValue()});
  add({"ranking", standing.rank ? FieldValue(std::int64_t{*standing.rank}) : FieldValue()});
  for (const Field& field : result.fields) add(field);
  add({"feasible", result.infeasible.empty()});
  if (!result.infeasible.empty()) add({"infeasible_reason", result.infeasible});
  add({"trust", result.time ? FieldValue(std::string(name_of(result.trust.basis))) : FieldValue()});
  add({"band", result.trust.band ? FieldValue(*result.trust.band) : FieldValue()});
  add({"trust_reason", result.trust.reason});
  const bool has_band = result.time && result.trust.band;
  add({"low_us", has_band ? FieldValue(result.time->us() * result.trust.low()) : FieldValue()});
  add({"high_us", has_band ? FieldValue(result.time->us() * result.trust.high()) : FieldValue()});
  return fields;
}

}  // namespace

std::string infeasible_reason(const PointOutcome& outcome) {
  for (const Result& result : outcome.results) {
    if (!result.infeasible.empty()) return result.infeasible;
  }
  return "";
}

std::vector<RankedGroup> rank_points(const ScenarioRun& run) {
  require_ranked_field(run);
  std::map<std::vector<std::size_t>, RankedGroup> by_steps;
  for (std::size_t point = 0; point < run.points.size(); ++point)
    by_steps[group_steps(run.scenario, point)].standings.push_back({point});
  std::vector<RankedGroup> groups;
  for (auto& entry : by_steps) rank_group(run, groups.emplace_back(std::move(entry.second)));
  return groups;
}

RankRule rank_rule_for(const ScenarioRun& run) {
  RankRule rule = run.scenario.rank;
  if (rule.stated) return rule;
  std::map<std::vector<std::size_t>, std::set<double>> tokens;
  for (std::size_t point = 0; point < run.points.size(); ++point) {
    for (const Result& result : run.points[point].results) {
      const auto count = ranked_number(result, "tokens");
      if (!count) continue;
      std::set<double>& among_rivals = tokens[group_steps(run.scenario, point)];
      among_rivals.insert(*count);
      if (among_rivals.size() > 1) return {"tokens_per_s", true, rule.within};
    }
  }
  return rule;
}

std::vector<ResultRow> result_rows(const ScenarioRun& run) {
  std::vector<ResultRow> rows;
  for (const RankedGroup& group : rank_points(run)) {
    for (const Standing& standing : group.standings) {
      const std::vector<Result>& results = run.points[standing.point].results;
      for (std::size_t i = 0; i < results.size(); ++i)
        rows.push_back({standing.point, &results[i], row_fields(run, standing, i)});
    }
  }
  std::stable_sort(rows.begin(), rows.end(), [](const ResultRow& a, const ResultRow& b) { return a.point < b.point; });
  return rows;
}

std::string row_name(const Scenario& scenario, const ResultRow& row) {
  return point_name(scenario, row.point) + (row.result->label.empty() ? "" : ", " + row.result->label);
}

std::vector<std::size_t> timed_points(const ScenarioRun& run) {
  std::vector<std::size_t> points;
  for (const RankedGroup& group : rank_points(run)) {
    for (const Standing& standing : group.standings) {
      const auto& results = run.points[standing.point].results;
      if (!results.empty() && results[0].time) points.push_back(standing.point);
    }
  }
  return points;
}

}  // namespace ringcast
