#include "sim/report/html/variants_page.h"

#include <set>

#include "sim/core/text.h"
#include "sim/report/html/collective_page.h"
#include "sim/scenario/ranking.h"

namespace ringcast {
namespace {

constexpr std::size_t kRankingsDrawn = 4, kPointsAsCurves = 8, kPointsAsBars = 24;

// The best that have a rank, and the base.
std::vector<const Standing*> leading_points(const RankedGroup& group, std::size_t most) {
  std::vector<const Standing*> leading;
  for (const Standing& standing : group.standings) {
    if (standing.rank && (leading.size() + 1 < most || standing.point == group.base)) leading.push_back(&standing);
  }
  return leading;
}

std::optional<double> result_number(const Result& result, std::string_view name) {
  const FieldValue* field = find_field(result.fields, name);
  return field == nullptr ? std::nullopt : number_of(*field);
}

void add_point_curves(const ScenarioRun& run, const RankedGroup& group, Page& page) {
  Curves bandwidth{"Bus bandwidth", {"size", Scale::size}, {"GB/s"}};
  Curves time{"Time", {"size", Scale::size}, {"", Scale::time}};
  for (const Standing* standing : leading_points(group, kPointsAsCurves)) {
    const bool is_base = standing->point == group.base;
    Series rates{point_name(run.scenario, standing->point), {}, is_base ? Series::Style::dashed : Series::Style::line};
    Series times = rates;
    for (const Result& result : run.points[standing->point].results) {
      const auto size = result_number(result, "bytes"), rate = result_number(result, "busbw_GBps");
      if (!size || !rate || !result.time) continue;
      rates.points.push_back({*size, *rate});
      times.points.push_back({*size, result.time->us()});
    }
    if (rates.points.size() < 2) continue;
    bandwidth.series.push_back(std::move(rates));
    time.series.push_back(std::move(times));
  }
  if (time.series.empty()) return;
  page.chart(bandwidth);
  page.chart(time);
}

void add_point_bars(const ScenarioRun& run, const RankedGroup& group, Page& page) {
  const std::string& by = run.scenario.rank.by;
  Bars shares{fmt::format("{} as a share of the base's, best first", by == "time_us" ? "Time" : by), "%"};
  Bars rates{"Bus bandwidth", "GB/s"};
  std::set<std::string> labels;
  for (const Standing* standing : leading_points(group, kPointsAsBars)) {
    const std::string name = point_name(run.scenario, standing->point);
    const Result& last = run.points[standing->point].results.back();
    shares.rows.push_back({name, {*standing->ratio * 100}});
    if (const auto rate = result_number(last, "busbw_GBps")) rates.rows.push_back({name, {*rate}});
    labels.insert(last.label);
  }
  if (shares.rows.size() > 1) page.chart(shares);
  if (rates.rows.size() < 2 || labels.size() > 1) return;
  rates.title += " at " + *labels.begin();
  page.chart(rates);
}

}  // namespace

void add_points_side_by_side(const ScenarioRun& run, Page& page) {
  const std::vector<RankedGroup> groups = rank_points(run);
  for (std::size_t i = 0; i < std::min(groups.size(), kRankingsDrawn); ++i) {
    if (!groups[i].base) continue;
    if (groups.size() > 1) page.heading("Against " + point_name(run.scenario, *groups[i].base));
    add_point_curves(run, groups[i], page);
    add_point_bars(run, groups[i], page);
  }
}

void add_links_of_points(const ScenarioRun& run, Page& page) {
  const RankedGroup group = rank_points(run).at(0);
  if (!group.base) return;
  for (const std::size_t number : std::set{*group.base, group.standings[0].point}) {
    const Point point = expand_point(run.scenario, number);
    const auto* request = std::get_if<CollectiveRequest>(&point.workload.request);
    if (request != nullptr) add_link_loads(System(point.system), *request, page, point_name(run.scenario, number));
  }
}

}  // namespace ringcast
