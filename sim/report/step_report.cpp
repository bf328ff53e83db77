#include "sim/report/step_report.h"

#include "sim/predict/collective_timeline.h"
#include "sim/report/collective_page.h"
#include "sim/report/scenario_report.h"
#include "sim/report/variants_page.h"
#include "sim/scenario/step_workloads.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostStepsOnPage = 4;
constexpr std::size_t kMostStepBars = 24;
constexpr std::size_t kLongestBarName = 40;

// Those with a time, best first.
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

std::optional<StepResult> step_at(const ScenarioRun& run, std::size_t number) {
  const Point point = expand_point(run.scenario, number);
  const auto* predict = std::any_cast<StepPredictor>(&point.workload.request);
  if (predict == nullptr) return std::nullopt;
  return (*predict)(System(point.system));
}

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
  Bars teams = time_use_bars("Time by rank");
  for (std::size_t team = 0; team < std::min(step.teams.size(), kMostStepBars); ++team) {
    const TimeUse& use = step.teams[team];
    teams.rows.push_back(
        {ranks_text(step.step->teams[team]),
         {use.compute.value * 1e3, use.slowdown.value * 1e3, use.exposed.value * 1e3, use.idle.value * 1e3}});
  }
  page.chart(teams);
  Bars path{"Critical path", "ms", {"kernels", "collectives", "host and gaps"}, {}, true};
  for (const WorkTotal& work : step.critical_path) {
    if (path.rows.size() == kMostStepBars / 2) break;
    path.rows.push_back({work.name.substr(0, kLongestBarName), {0, 0, 0}});
    path.rows.back().values[static_cast<int>(work.kind)] = work.time.value * 1e3;
  }
  page.chart(path);
}

std::string category_of(const Task& task) {
  if (std::holds_alternative<Communication>(task.work)) return "collective";
  const auto* timed = std::get_if<Timed>(&task.work);
  if (timed == nullptr || timed->kind == Timed::Kind::kernel) return "kernel";
  return timed->kind == Timed::Kind::wait ? "wait" : "collective";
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
    const auto step = step_at(run, point);
    if (!step) continue;
    const Result& result = run.points[point].results[0];
    if (run.points.size() > 1) page.heading(point_name(run.scenario, point));
    const Tone tone = !result.infeasible.empty()                ? Tone::bad
                      : result.trust.basis == Basis::calibrated ? Tone::good
                                                                : Tone::doubtful;
    page.verdict(fmt::format("{} for {} ({}){}", to_string(step->time), run.points[point].description,
                             name_of(result.trust.basis), result.infeasible.empty() ? "" : "; it " + result.infeasible),
                 tone);
    add_step_charts(*step, page);
    page.preformatted(result.detail);
  }
  add_links_of_points(run, page);
  add_warnings(run_warnings(run), page);
  return page.html();
}

std::vector<TraceSpan> run_timeline(const ScenarioRun& run) {
  const std::vector<std::size_t> points = timed_points(run);
  if (!points.empty()) {
    if (const auto step = step_at(run, points[0])) return step_timeline(*step);
    const Point point = expand_point(run.scenario, points[0]);
    if (const auto* request = std::any_cast<CollectiveRequest>(&point.workload.request)) {
      const System system(point.system);
      return collective_timeline(system, *request, predict_collective(system, *request));
    }
  }
  fail("--timeline needs a collective, ops, transformer or trace workload that ran");
}

std::vector<TraceSpan> step_timeline(const StepResult& result) {
  const Step& step = *result.step;
  std::vector<TraceSpan> path, spans;
  for (std::size_t operation = 0; operation < result.times.size(); ++operation) {
    const OperationTime& time = result.times[operation];
    const Queue& queue = step.queues[step.operations[operation].queue];
    const Task& task = step.task_of(operation);
    const Duration start = std::max(Duration{}, time.start);  // the host may start before the step does
    if (time.end <= start) continue;
    TraceSpan span{ranks_text(step.teams[queue.team]), queue.name, task.name, category_of(task), start, time.end};
    if (time.arrival < time.start)
      spans.push_back({span.process, span.track, "waiting for other ranks", "wait", time.arrival, start});
    if (const auto* call = std::get_if<Communication>(&task.work))
      span.arguments.emplace_back("bytes", call->size.value);
    if (time.alone < (time.end - time.start) * 0.999) span.arguments.emplace_back("alone_us", time.alone.us());
    if (time.critical)
      path.push_back(
          {"critical path", "operations", task.name, span.category, start, time.end, {{"on", span.process}}});
    spans.push_back(std::move(span));
  }
  path.insert(path.end(), std::make_move_iterator(spans.begin()), std::make_move_iterator(spans.end()));
  return path;
}

}  // namespace ringcast
