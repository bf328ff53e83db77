#include "sim/report/html/run_page.h"

#include "sim/report/html/page_parts.h"
#include "sim/report/html/run_answer.h"
#include "sim/report/html/step_section.h"
#include "sim/report/html/variants_section.h"
#include "sim/report/text/result_text.h"
#include "sim/report/text/scenario_report.h"

namespace ringcast {
namespace {

// Every point is in the tables. These bound the page's size, and the time that it takes to predict points again.
constexpr std::size_t kMostPointsCharted = 240, kMostPointsPredictedAgain = 24;

// Of those that have a time: each group's base and best, then each one's second, and so on.
std::set<std::size_t> leading_points(const ScenarioRun& run, const std::vector<RankedGroup>& groups, std::size_t most) {
  std::vector<std::pair<std::size_t, std::size_t>> order;
  for (const RankedGroup& group : groups) {
    for (std::size_t place = 0; place < group.standings.size(); ++place) {
      const std::size_t point = group.standings[place].point;
      const std::vector<Result>& results = run.points[point].results;
      if (!results.empty() && results[0].time) order.emplace_back(point == group.base ? 0 : place, point);
    }
  }
  std::ranges::stable_sort(order, {}, [](const auto& each) { return each.first; });
  std::set<std::size_t> points;
  for (std::size_t i = 0; i < std::min(most, order.size()); ++i) points.insert(order[i].second);
  return points;
}

// Of kernels, or of jobs with what each loses to the others.
Bars result_bars(const PointOutcome& point) {
  const bool are_jobs = find_field(point.results[0].fields, "job") != nullptr;
  Bars bars{are_jobs ? "Time of each job" : "Time of each kernel",
            Bars::kTime,
            {{are_jobs ? "alone" : ""}, {"lost to other traffic", Fill::hatched}}};
  for (const Result& result : point.results) {
    const double time = result.time->us(), alone = result_number(result, "alone_us").value_or(time);
    bars.rows.push_back({result.label, {alone, time - alone}, band_of(time, result.trust)});
  }
  return bars;
}

void add_point(const ScenarioRun& run, std::size_t number, bool predicts_again, Page& page) {
  const PointOutcome& outcome = run.points[number];
  const Result& first = outcome.results[0];
  const auto* step = std::get_if<StepExplanation>(&first.explanation);
  if (predicts_again) {
    const Point point = expand_point(run.scenario, number);
    if (const auto* predict = std::get_if<StepPredictor>(&point.workload.request))
      add_step_timeline(System(point.system), *predict, page);
    if (const auto* request = std::get_if<CollectiveRequest>(&point.workload.request)) {
      const System system(point.system);
      add_link_loads(system, loaded_result(system, *request), page);
    }
  }
  if (outcome.results.size() == 1) page.facts(explanation_facts(first));
  if (step != nullptr) add_step_totals(*step, page);
  if (step == nullptr && choice_of(first) == nullptr) page.chart(result_bars(outcome));
}

void add_rankings(const ScenarioRun& run, const std::vector<RankedGroup>& groups, const std::set<std::size_t>& charted,
                  Page& page) {
  for (const RankedGroup& group : groups) {
    page.heading(groups.size() > 1 ? "With " + group_name(run.scenario, group.standings[0].point) : "Ranking");
    if (group.base) {
      const std::string base = name_in_group(run.scenario, *group.base);
      page.paragraph(fmt::format("The base{}: {}. The points are {}.", base == "base" ? "" : " is " + base,
                                 run.points[*group.base].description, ranked_by_text(run, *group.base)));
    }
    add_points_side_by_side(run, group, charted, page);
    page.table(ranking_table(run, {group}));
    Table limits = limits_table(run, {group});
    limits[0][0] = "point";
    if (limits.size() > 1) page.section("What limits each", group.standings.size() <= 8, [&] { page.table(limits); });
  }
}

void add_each_point(const ScenarioRun& run, const std::vector<RankedGroup>& groups,
                    const std::set<std::size_t>& charted, Page& page) {
  const std::set<std::size_t> again = leading_points(run, groups, kMostPointsPredictedAgain);
  if (charted.empty()) return;
  page.heading("Each point by itself");
  if (charted.size() > again.size())
    page.paragraph(fmt::format("Links and timelines are drawn for the {} leading points.", again.size()));
  for (const RankedGroup& group : groups) {
    for (const Standing& standing : group.standings) {
      const std::size_t point = standing.point;
      if (!charted.contains(point)) continue;
      const bool leads = &group == groups.data() && (&standing == group.standings.data() || point == group.base);
      page.section(point_name(run.scenario, point), leads || run.points.size() <= 3, [&] {
        const RunAnswer answer = point_answer(run.points[point]);
        page.verdict(answer.text, answer.tone);
        add_point(run, point, again.contains(point), page);
      });
    }
  }
}

}  // namespace

std::string run_page(const ScenarioRun& run) {
  const std::vector<RankedGroup> groups = rank_points(run);
  const std::set<std::size_t> charted = leading_points(run, groups, kMostPointsCharted);
  const RunAnswer answer = run_answer(run, groups);
  Page page(run.scenario.title.empty() ? run.scenario.file : run.scenario.title, answer.text, answer.tone);
  page.list(answer.by_group);
  if (run.points.size() == 1) {
    page.paragraph(fmt::format("What is predicted: {}.", run.points[0].description));
    add_points_side_by_side(run, groups[0], charted, page);
    if (!charted.empty()) add_point(run, 0, true, page);
  } else {
    if (const std::size_t timed = timed_points(run).size(); timed > charted.size())
      page.paragraph(
          fmt::format("The charts show the {} leading points of {}, and the tables all.", charted.size(), timed));
    add_rankings(run, groups, charted, page);
    add_each_point(run, groups, charted, page);
  }
  if (std::ranges::any_of(run.points, [](const PointOutcome& point) { return point.results.size() > 1; }))
    page.section("Every result", run.points.size() == 1, [&] { page.table(results_table(run)); });
  Warnings warnings = run_warnings(run);
  for (const auto& lines : {flip_lines(run), doubt_lines(run)})
    warnings.insert(warnings.end(), lines.begin(), lines.end());
  add_warnings(warnings, page);
  add_glossary(page);
  return page.html();
}

}  // namespace ringcast
