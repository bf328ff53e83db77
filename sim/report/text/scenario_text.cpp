// A run as text: the ranking first, then what is needed to believe it.
#include <set>

#include "sim/core/text.h"
#include "sim/report/text/collective_report.h"
#include "sim/report/text/result_text.h"
#include "sim/report/text/scenario_report.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostResultColumns = 4;
constexpr std::size_t kMostPointColumns = 6;
constexpr std::size_t kMostLimitLines = 16;
constexpr std::size_t kMostDoubts = 4;

using Cells = std::vector<std::pair<std::string, std::string>>;

// Columns stand in the order in which they first appear.
Table table_of_cells(const std::vector<Cells>& rows) {
  Table table(1);
  for (const Cells& row : rows) {
    table.emplace_back();
    for (const auto& [column, cell] : row) {
      const std::size_t at = std::find(table[0].begin(), table[0].end(), column) - table[0].begin();
      if (at == table[0].size()) table[0].push_back(column);
      table.back().resize(table[0].size());
      table.back()[at] = cell;
    }
  }
  return table;
}

std::string result_time_text(const Result& result) { return result.time ? to_string(*result.time) : "-"; }

std::optional<double> time_ratio(const Result& result, const Result* base) {
  if (!result.time || base == nullptr || !base->time || base->time->value <= 0) return std::nullopt;
  return *result.time / *base->time;
}

std::string time_with_change(const Result& result, const Result* base) {
  const auto ratio = base == &result ? std::nullopt : time_ratio(result, base);
  return result_time_text(result) + (ratio ? " (" + change_text(*ratio) + ")" : "");
}

void add_headlines(const Scenario& scenario, const Result& result, Cells& cells) {
  cells.emplace_back("time", result_time_text(result));
  for (const Field& field : result.fields) {
    if (field.headline || field.name == scenario.rank.by) cells.emplace_back(field.name, text_of(field.value, 4));
  }
}

void add_extremes(const PointOutcome& point, const Standing& standing, bool is_base, Cells& cells) {
  std::vector<std::pair<double, std::size_t>> ratios;
  for (std::size_t i = 0; i < point.results.size() && !is_base; ++i) {
    if (const auto ratio = time_ratio(point.results[i], standing.counterparts[i])) ratios.emplace_back(*ratio, i);
  }
  std::sort(ratios.begin(), ratios.end());
  const auto text = [&](const std::pair<double, std::size_t>& at) {
    const std::string change = change_text(at.first);
    return change == "0%" ? change : change + " at " + point.results[at.second].label;
  };
  cells.emplace_back("best", ratios.empty() ? "" : text(ratios.front()));
  cells.emplace_back("worst", ratios.empty() ? "" : text(ratios.back()));
}

Trust least_trust(const PointOutcome& point) {
  const auto doubt = [](const Result& result) { return std::pair(result.trust.basis, result.trust.band); };
  const auto found = std::max_element(point.results.begin(), point.results.end(),
                                      [&](const Result& a, const Result& b) { return doubt(a) < doubt(b); });
  return found == point.results.end() ? Trust{} : found->trust;
}

Cells standing_cells(const ScenarioRun& run, const RankedGroup& group, const Standing& standing) {
  const Scenario& scenario = run.scenario;
  const PointOutcome& point = run.points[standing.point];
  const Fields place = point_fields(scenario, standing.point);
  const auto place_cell = [&](const Field& field) {
    return std::pair(field.name, text_of(field.value).empty() ? "-" : text_of(field.value));
  };
  Cells cells;
  for (const std::size_t axis : scenario.rank.within) cells.push_back(place_cell(place[axis + 1]));
  cells.emplace_back("rank", standing.rank ? std::to_string(*standing.rank) : "-");
  for (std::size_t i = scenario.variants.size() > 1 ? 0 : 1; i < place.size(); ++i)
    cells.push_back(place_cell(place[i]));

  const bool is_base = standing.point == group.base;
  cells.emplace_back("vs base", is_base ? "-" : standing.ratio ? change_text(*standing.ratio) : "");
  if (point.results.size() == 1) {
    add_headlines(scenario, point.results[0], cells);
  } else if (point.results.size() <= kMostResultColumns) {
    for (const Result& result : point.results) cells.emplace_back(result.label, result_time_text(result));
  } else {
    add_extremes(point, standing, is_base, cells);
  }
  if (!point.results.empty() && point.results[0].time) cells.emplace_back("trust", trust_label(least_trust(point)));
  return cells;
}

std::string standing_note(const PointOutcome& point, const Standing& standing) {
  if (!point.error.empty()) return "failed: " + point.error;
  if (const std::string reason = infeasible_reason(point); !reason.empty()) return "infeasible: " + reason;
  return standing.rank ? "" : "has no result in common with the base";
}

std::string ranking_text(const ScenarioRun& run, const std::vector<RankedGroup>& groups, std::size_t top) {
  std::size_t hidden = 0;
  for (const RankedGroup& group : groups) {
    for (std::size_t i = top; i < group.standings.size(); ++i) hidden += group.standings[i].point != group.base ? 1 : 0;
  }
  return table_text(ranking_table(run, groups, top)) +
         (hidden == 0 ? "" : fmt::format("and {} more; --top all lists them\n", hidden));
}

// The times that a ranking of long curves has no room for.
std::string side_by_side_text(const ScenarioRun& run, const RankedGroup& group) {
  if (!group.base || group.standings.size() > kMostPointColumns) return "";
  const std::vector<Result>& base = run.points[*group.base].results;
  if (base.size() <= kMostResultColumns) return "";
  std::vector<Cells> rows;
  rows.reserve(base.size());
  for (const Result& result : base) rows.push_back({{"", result.label}, {point_name(run.scenario, *group.base), ""}});
  for (const Standing& standing : group.standings) {
    for (std::size_t i = 0; i < standing.counterparts.size(); ++i) {
      const Result* counterpart = standing.counterparts[i];
      if (counterpart == nullptr) continue;
      rows[counterpart - base.data()].emplace_back(
          point_name(run.scenario, standing.point),
          time_with_change(run.points[standing.point].results[i], counterpart));
    }
  }
  return "\n" + table_text(table_of_cells(rows));
}

std::string limits_text(const ScenarioRun& run, const std::vector<RankedGroup>& groups) {
  const Table table = limits_table(run, groups);
  return table.size() == 1 || run.points.size() > kMostLimitLines ? "" : "\n" + table_text(table);
}

std::string first_lines(std::vector<std::string> lines, std::string_view noun, std::string_view column) {
  if (const std::size_t count = lines.size(); count > kMostDoubts + 1) {
    lines.resize(kMostDoubts);
    lines.push_back(fmt::format("and {} more {}; see {} in --format csv", count - kMostDoubts, noun, column));
  }
  return lines.empty() ? "" : "\n" + join(lines, "\n") + "\n";
}

std::string details_text(const ScenarioRun& run, bool alone) {
  std::string text;
  for (const ResultRow& row : result_rows(run)) {
    const std::string explanation = explanation_text(*row.result);
    if (explanation.empty()) continue;
    text += alone ? "\n" : "\n" + printable(row_name(run.scenario, row)) + "\n";
    for (const std::string_view line : split_lines(explanation)) {
      text += (alone || line.empty() ? "" : "  ") + printable(line) + "\n";
    }
  }
  return text;
}

std::string ranking_heading(const ScenarioRun& run, const std::vector<RankedGroup>& groups) {
  const auto first = std::find_if(groups.begin(), groups.end(), [](const RankedGroup& group) { return group.base; });
  if (first == groups.end()) return "No point is feasible.\n";
  const PointOutcome& base = run.points[*first->base];
  const std::string name = point_name(run.scenario, *first->base);
  return printable(fmt::format("{}: {}", name.starts_with("base") ? name : "base (" + name + ")", base.description)) +
         "\n" + printable(ranked_by_text(run, *first->base)) + "\n";
}

}  // namespace

std::string ranked_by_text(const ScenarioRun& run, std::size_t base) {
  const RankRule& rule = run.scenario.rank;
  const std::size_t results = run.points[base].results.size();
  return fmt::format("ranked by {} {}{}", rule.highest_first ? "highest" : "lowest",
                     rule.by == "time_us" ? "time" : rule.by,
                     results > 1 ? fmt::format(", as the geometric mean over {} results", results) : "");
}

Table ranking_table(const ScenarioRun& run, const std::vector<RankedGroup>& groups, std::size_t top) {
  std::vector<Cells> rows;
  std::vector<std::string> notes;
  for (const RankedGroup& group : groups) {
    if (!rows.empty() && group.standings.size() > 2) {
      rows.emplace_back();
      notes.emplace_back();
    }
    for (std::size_t i = 0; i < group.standings.size(); ++i) {
      const Standing& standing = group.standings[i];
      if (i >= top && standing.point != group.base) continue;
      rows.push_back(standing_cells(run, group, standing));
      notes.push_back(standing_note(run.points[standing.point], standing));
    }
  }
  Table table = table_of_cells(rows);
  if (std::any_of(notes.begin(), notes.end(), [](const std::string& note) { return !note.empty(); })) {
    const std::size_t width = table[0].size();
    for (std::size_t i = 0; i < table.size(); ++i) {
      table[i].resize(width);
      table[i].push_back(i == 0 ? "note" : notes[i - 1]);
    }
  }
  return table;
}

Table limits_table(const ScenarioRun& run, const std::vector<RankedGroup>& groups) {
  Table table{{"", "limit"}};
  std::set<std::string> labels;
  for (const RankedGroup& group : groups) {
    for (const Standing& standing : group.standings) {
      const std::vector<Result>& results = run.points[standing.point].results;
      if (results.empty()) continue;
      for (const Field& field : results.back().fields) {
        if (field.name != "limit" || (field.headline && results.size() == 1)) continue;
        table.push_back({point_name(run.scenario, standing.point), text_of(field.value)});
        labels.insert(results.back().label);
      }
    }
  }
  if (labels.size() == 1 && !labels.begin()->empty()) table[0][1] += " at " + *labels.begin();
  return table;
}

Table results_table(const ScenarioRun& run) {
  std::vector<Cells> rows;
  for (std::size_t point = 0; point < run.points.size(); ++point) {
    for (const Result& result : run.points[point].results) {
      Cells& cells = rows.emplace_back();
      if (run.points.size() > 1) cells.emplace_back("variant", point_name(run.scenario, point));
      if (!result.label.empty()) cells.emplace_back("", result.label);
      add_headlines(run.scenario, result, cells);
      cells.emplace_back("trust", trust_label(result.trust));
      if (!result.infeasible.empty()) cells.emplace_back("note", "infeasible: " + result.infeasible);
    }
  }
  return table_of_cells(rows);
}

std::vector<std::string> doubt_lines(const ScenarioRun& run) {
  std::set<std::string> doubts;
  for (const PointOutcome& point : run.points) {
    for (const Result& result : point.results) {
      if (result.trust.basis == Basis::calibrated || result.trust.reason.empty()) continue;
      doubts.insert(printable(fmt::format("{}: {}", name_of(result.trust.basis), result.trust.reason)));
    }
  }
  return {doubts.begin(), doubts.end()};
}

std::vector<std::string> flip_lines(const ScenarioRun& run) {
  std::vector<std::string> lines;
  for (const ResultRow& row : result_rows(run)) {
    const std::string name = run.points.size() == 1 ? row.result->label : row_name(run.scenario, row);
    if (row.result->flip)
      lines.push_back(printable(fmt::format("flip: {}{}{}", name, name.empty() ? "" : ": ", flip_text(*row.result))));
  }
  return lines;
}

std::string scenario_text(const ScenarioRun& run, const ScenarioReportOptions& options) {
  std::string text = run.scenario.title.empty() ? "" : printable(run.scenario.title) + "\n";
  const bool alone = run.points.size() == 1 && run.points[0].results.size() == 1;
  if (run.points.size() == 1) {
    text += printable(run.points[0].description) + "\n\n" + table_text(results_table(run));
  } else {
    const std::vector<RankedGroup> groups = rank_points(run);
    text += ranking_heading(run, groups) + "\n" + ranking_text(run, groups, options.top);
    if (groups.size() == 1) text += side_by_side_text(run, groups[0]);
    text += limits_text(run, groups);
  }
  return text + (alone || options.explain ? details_text(run, alone) : "") +
         first_lines(flip_lines(run), "flips", "held_time_us") +
         first_lines(doubt_lines(run), "reasons", "trust_reason");
}

}  // namespace ringcast
