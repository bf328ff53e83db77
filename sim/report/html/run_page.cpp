#include "sim/report/html/run_page.h"

#include "sim/report/html/collective_page.h"
#include "sim/report/html/variants_page.h"
#include "sim/report/text/result_text.h"
#include "sim/report/text/scenario_report.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostStepsOnPage = 4;
constexpr std::size_t kMostStepBars = 24;
constexpr std::size_t kLongestBarName = 40;

Bars time_use_bars(std::string title) {
  return {std::move(title), "ms", {"compute", "overlap slowdown", "exposed communication", "idle"}, {}, true};
}

Bars bars_of_points(const ScenarioRun& run, const std::vector<std::size_t>& points) {
  Bars bars = time_use_bars("Where the time goes, on the busiest rank");
  for (const std::size_t point : points) {
    Bars::Row row{point_name(run.scenario, point)};
    for (const char* name : {"compute_us", "slowdown_us", "exposed_us", "idle_us"}) {
      if (const FieldValue* field = find_field(run.points[point].results[0].fields, name))
        row.values.push_back(*number_of(*field) / 1e3);
    }
    if (!row.values.empty() && bars.rows.size() < kMostStepBars) bars.rows.push_back(std::move(row));
  }
  return bars;
}

void add_step_charts(const StepResult& step, Page& page) {
  Bars rank_groups = time_use_bars("Time by rank");
  for (std::size_t rank_group = 0; rank_group < std::min(step.rank_groups.size(), kMostStepBars); ++rank_group) {
    const TimeUse& use = step.rank_groups[rank_group];
    rank_groups.rows.push_back(
        {ranks_text(step.step->rank_groups[rank_group]),
         {use.compute.value * 1e3, use.slowdown.value * 1e3, use.exposed.value * 1e3, use.idle.value * 1e3}});
  }
  page.chart(rank_groups);
  Bars path{"Critical path", "ms", {"kernels", "collectives", "host and gaps"}, {}, true};
  for (const WorkTotal& work : step.critical_path) {
    if (path.rows.size() == kMostStepBars / 2) break;
    path.rows.push_back({work.name.substr(0, kLongestBarName), {0, 0, 0}});
    path.rows.back().values[static_cast<int>(work.kind)] = work.time.value * 1e3;
  }
  page.chart(path);
}

}  // namespace

std::string run_page(const ScenarioRun& run) {
  Page page(run.scenario.title.empty() ? run.scenario.file : run.scenario.title);
  std::vector<std::size_t> points = timed_points(run);
  const Bars overview = bars_of_points(run, points);
  add_points_side_by_side(run, page);
  if (run.points.size() > 1 || overview.rows.empty()) page.preformatted(scenario_text(run, {}));
  if (overview.rows.size() > 1) page.chart(overview);
  points.resize(std::min(points.size(), kMostStepsOnPage));
  for (const std::size_t point : points) {
    const Point expanded = expand_point(run.scenario, point);
    const auto* predict = std::get_if<StepPredictor>(&expanded.workload.request);
    if (predict == nullptr) continue;
    const StepResult step = (*predict)(System(expanded.system));
    const Result& result = run.points[point].results[0];
    if (run.points.size() > 1) page.heading(point_name(run.scenario, point));
    const Tone tone = !result.infeasible.empty()                ? Tone::bad
                      : result.trust.basis == Basis::calibrated ? Tone::good
                                                                : Tone::doubtful;
    page.verdict(fmt::format("{} for {} ({}){}", to_string(step.time), run.points[point].description,
                             name_of(result.trust.basis), result.infeasible.empty() ? "" : "; it " + result.infeasible),
                 tone);
    add_step_charts(step, page);
    page.preformatted(explanation_text(result));
  }
  add_links_of_points(run, page);
  add_warnings(run_warnings(run), page);
  return page.html();
}

}  // namespace ringcast
