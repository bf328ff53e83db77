#include "sim/report/html/variants_section.h"

#include "sim/report/html/page_parts.h"
#include "sim/report/html/run_answer.h"
#include "sim/report/html/step_section.h"

namespace ringcast {
namespace {

constexpr std::size_t kRivalsInAChart = 5;

TimedSeries point_curve(const ScenarioRun& run, std::size_t point) {
  TimedSeries series{name_in_group(run.scenario, point)};
  for (const Result& result : run.points[point].results) {
    const auto size = result_number(result, "bytes"), rate = result_number(result, "busbw_GBps");
    if (size && rate && result.time)
      series.sizes.push_back({bytes(*size), *result.time, gb_per_s(*rate), result.trust});
  }
  return series;
}

// Each pair of charts has the base and a few of its rivals.
void add_point_curves(const ScenarioRun& run, std::size_t base, const std::vector<const Standing*>& standings,
                      Page& page) {
  std::vector<TimedSeries> first, rivals;
  for (const Standing* standing : standings) {
    TimedSeries series = point_curve(run, standing->point);
    if (series.sizes.size() > 1) (standing->point == base ? first : rivals).push_back(std::move(series));
  }
  if (rivals.empty() && !first.empty()) add_collective_curves(first, page);
  const std::size_t charts = (rivals.size() + kRivalsInAChart - 1) / kRivalsInAChart;
  const auto add_chart = [&](std::size_t i) {
    std::vector<TimedSeries> series = first;
    series.insert(series.end(), rivals.begin() + rivals.size() * i / charts,
                  rivals.begin() + rivals.size() * (i + 1) / charts);
    add_collective_curves(series, page);
  };
  if (charts > 0) add_chart(0);
  if (charts < 2) return;
  page.section(fmt::format("Curves of the other {} points", rivals.size() - rivals.size() / charts), charts == 2, [&] {
    for (std::size_t i = 1; i < charts; ++i) add_chart(i);
  });
}

void add_point_bars(const ScenarioRun& run, const std::vector<const Standing*>& standings, Page& page) {
  const RankRule& rule = run.scenario.rank;
  Bars shares{fmt::format("{} as a share of the base's, best first", rule.by == "time_us" ? "Time" : rule.by), "%"};
  Bars rates{"Bus bandwidth", "GB/s"};
  Bars uses = time_use_bars("Where the time goes, on the busiest rank");
  std::set<std::string> labels;
  for (const Standing* standing : standings) {
    if (!standing->rank) continue;
    const std::string name = name_in_group(run.scenario, standing->point);
    const PointOutcome& point = run.points[standing->point];
    const Result& last = point.results.back();
    const double share = *standing->ratio * 100;
    shares.rows.push_back({name, {share}, band_of(share, ranked_band(rule, point), is_rate(rule))});
    if (const auto rate = result_number(last, "busbw_GBps")) {
      rates.rows.push_back({name, {*rate}, band_of(*rate, last.trust, true)});
      labels.insert(last.label);
    }
    if (const auto* explained = std::get_if<StepExplanation>(&last.explanation))
      uses.rows.push_back(time_use_row(name, explained->step.rank_groups[explained->step.busiest_rank_group]));
  }
  if (shares.rows.size() > 1) page.chart(shares);
  if (uses.rows.size() > 1) page.chart(uses);
  if (rates.rows.size() < 2 || labels.size() > 1) return;
  rates.title += " at " + *labels.begin();
  page.chart(rates);
}

}  // namespace

void add_points_side_by_side(const ScenarioRun& run, const RankedGroup& group, const std::set<std::size_t>& drawn,
                             Page& page) {
  if (!group.base) return;
  std::vector<const Standing*> standings;
  for (const Standing& standing : group.standings) {
    if (drawn.contains(standing.point)) standings.push_back(&standing);
  }
  add_point_curves(run, *group.base, standings, page);
  add_point_bars(run, standings, page);
}

}  // namespace ringcast
