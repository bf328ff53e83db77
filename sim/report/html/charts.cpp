#include "sim/report/html/charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "sim/report/html/legend.h"

namespace ringcast {
namespace {

constexpr double kPlotLeft = 60, kPlotRight = kFigureWidth - 20, kPlotTop = 10, kPlotBottom = 230;
constexpr std::size_t kMarkersOnALine = 12;
constexpr const char* kGridLook = R"(stroke="#e3e6ea")";
constexpr const char* kToleranceLook = R"(fill="#8a929c" fill-opacity="0.25")";

// How one series is drawn. A line that others hide is wider than they are, and shows on both sides of them.
struct Pen {
  std::size_t number = 0;
  int hidden_by = 0;

  // After Okabe and Ito, whose colours stay apart for colour-blind readers.
  std::string_view colour() const {
    constexpr std::array colours{"#0072b2", "#222222", "#009e73", "#cc79a7", "#d98c00", "#5d3a9b", "#56b4e9"};
    return colours[number % colours.size()];
  }

  std::string line_look() const {
    constexpr std::array dashes{"none", "8 3", "2 2.5", "8 3 2 3", "4 4", "13 3"};
    return fmt::format(R"(class="series" stroke="{}" stroke-width="{:g}" stroke-dasharray="{}"{})", colour(),
                       1.6 + 1.8 * hidden_by, dashes[number % dashes.size()],
                       hidden_by > 0 ? R"( stroke-opacity="0.5")" : "");
  }

  void mark(Pixel at, Svg& svg, std::string_view tip = "") const {
    // The count of corners, and the first one's angle in eighths of a turn.
    constexpr std::array<std::pair<int, int>, 6> shapes{{{0, 0}, {4, 1}, {3, 0}, {4, 0}, {3, 4}, {3, 2}}};
    const auto [count, eighths] = shapes[number % shapes.size()];
    const std::string look = fmt::format(R"(fill="#fff" fill-opacity="0.7" stroke="{}" stroke-width="1.3")", colour());
    const double radius = std::min(2.8 + 1.8 * hidden_by, 7.0);
    if (count == 0) return svg.dot(at, radius, look, tip);
    std::vector<Pixel> corners(count);
    for (int i = 0; i < count; ++i) {
      const double angle = 2 * std::numbers::pi * (eighths / 8.0 + static_cast<double>(i) / count);
      corners[i] = {at.x + (radius + 1) * std::sin(angle), at.y - (radius + 1) * std::cos(angle)};
    }
    svg.area(corners, look, tip);
  }
};

class Plot {
 public:
  Plot(const ChartAxis& x, const ChartAxis& y, const std::vector<double>& xs, const std::vector<double>& ys)
      : x_scale_(x.scale),
        y_scale_(y.scale),
        x_(x.scale, xs, kPlotLeft, kPlotRight),
        y_(y.scale, ys, kPlotBottom, kPlotTop) {
    for (const double tick : y_.ticks()) {
      svg_.line({{kPlotLeft, y_.pixel(tick)}, {kPlotRight, y_.pixel(tick)}}, kGridLook);
      label_tick({kPlotLeft - 5, y_.pixel(tick)}, value_text(tick, y.scale), Anchor::end);
    }
    for (const double tick : x_.ticks()) {
      svg_.line({{x_.pixel(tick), kPlotTop}, {x_.pixel(tick), kPlotBottom}}, kGridLook);
      label_tick({x_.pixel(tick), kPlotBottom + 13}, value_text(tick, x.scale), Anchor::middle);
    }
    svg_.line({{kPlotLeft, kPlotTop}, {kPlotLeft, kPlotBottom}, {kPlotRight, kPlotBottom}}, R"(stroke="#8a929c")");
    svg_.text({(kPlotLeft + kPlotRight) / 2, kPlotBottom + 29}, x.label, Anchor::middle);
    svg_.upright_text({7, (kPlotTop + kPlotBottom) / 2}, y.label, Anchor::middle);
  }

  void add_diagonal(std::optional<double> tolerance) {
    const double least = x_.least(), most = x_.most();
    if (tolerance) {
      const double above = 1 + *tolerance, below = std::max(1e-3, 1 - *tolerance);
      svg_.area({at(least, least), at(least, least * above), at(most / above, most), at(most, most),
                 at(most, most * below), at(least / below, least)},
                fmt::format(R"(class="band" {})", kToleranceLook));
      add_shade_key(fmt::format("within {:g}%", *tolerance * 100));
    }
    svg_.line({at(least, least), at(most, most)}, R"(stroke="#8a929c")");
  }

  std::string finish(std::vector<Series> all, const std::string& title, const std::string& cross) {
    bool has_band = false, has_cross = false;
    for (std::size_t i = 0; i < all.size(); ++i) {
      std::erase_if(all[i].points, [&](const ChartPoint& point) { return !x_.shows(point.x) || !y_.shows(point.y); });
      std::ranges::stable_sort(all[i].points, {}, &ChartPoint::x);
      has_band |= draw_band(all[i], Pen{i}, all.size() > 4 ? 0.08 : 0.14);
      has_cross |= std::ranges::any_of(all[i].points, &ChartPoint::fails);
    }
    // Measured points lie over the lines.
    for (const Series::Style style : {Series::Style::line, Series::Style::points}) {
      for (std::size_t i = 0; i < all.size(); ++i) {
        if (all[i].style != style) continue;
        const auto hides = [&](const Series& later) { return coincide(all[i], later); };
        draw_series(all[i], {i, static_cast<int>(std::count_if(all.begin() + i + 1, all.end(), hides))});
      }
    }
    if (has_cross) svg_.cross(legend_.add(cross), 3.5);
    if (has_band) add_shade_key("error band");
    return svg_.element(legend_.bottom(), title);
  }

 private:
  Pixel at(double x, double y) const { return {x_.pixel(x), y_.pixel(y)}; }

  void label_tick(Pixel place, const std::string& words, Anchor anchor) {
    if (svg_.has_room(place, words, anchor)) svg_.text(place, words, anchor);
  }

  void add_shade_key(const std::string& name) {
    const Pixel key = legend_.add(name);
    svg_.box({key.x - 9, key.y - 5}, 20, 10, kToleranceLook);
  }

  bool coincide(const Series& a, const Series& b) const {
    if (a.style != Series::Style::line || b.style != Series::Style::line) return false;
    const auto is_covered = [&](const ChartPoint& point) {
      const auto other = std::ranges::lower_bound(b.points, point.x, {}, &ChartPoint::x);
      return other != b.points.end() && other->x == point.x && std::abs(y_.pixel(other->y) - y_.pixel(point.y)) < 2;
    };
    return 4 * std::ranges::count_if(a.points, is_covered) >= 3 * std::ssize(a.points);
  }

  bool draw_band(const Series& series, const Pen& pen, double opacity) {
    std::vector<Pixel> outline;
    for (const ChartPoint& point : series.points) {
      if (!point.low || !point.high) continue;
      outline.insert(outline.begin() + outline.size() / 2, {at(point.x, *point.high), at(point.x, *point.low)});
    }
    if (outline.empty()) return false;
    // The outline keeps the bands of several series apart, and makes that of a single point a bar.
    svg_.area(outline, fmt::format(R"(class="band" fill="{0}" fill-opacity="{1:g}" stroke="{0}" stroke-opacity="0.3" )"
                                   R"(stroke-width="{2:g}")",
                                   pen.colour(), opacity, outline.size() == 2 ? 8 : 0.5));
    return true;
  }

  void draw_series(const Series& series, const Pen& pen) {
    const bool is_line = series.style == Series::Style::line;
    std::vector<Pixel> path;
    path.reserve(series.points.size());
    for (const ChartPoint& point : series.points) path.push_back(at(point.x, point.y));
    if (is_line) svg_.line(path, pen.line_look());
    // On long lines the series take turns at their markers.
    const std::size_t every = is_line ? (path.size() + kMarkersOnALine - 1) / kMarkersOnALine : 1;
    for (std::size_t i = 0; i < path.size(); ++i) {
      const ChartPoint& point = series.points[i];
      const std::string tip = fmt::format("{}: {}, {}{}{}", series.name, value_text(point.x, x_scale_),
                                          value_text(point.y, y_scale_), point.note.empty() ? "" : "; ", point.note);
      if (point.fails) {
        svg_.cross(path[i], 3.5, tip);
      } else if ((i + pen.number) % every == 0) {
        pen.mark(path[i], svg_, tip);
      } else {
        svg_.dot(path[i], 3, R"(fill-opacity="0")", tip);
      }
    }
    if (series.name.empty()) return;
    const Pixel key = legend_.add(series.name);
    if (is_line)
      svg_.line({{key.x - Legend::kKeyWidth / 2, key.y}, {key.x + Legend::kKeyWidth / 2, key.y}}, pen.line_look());
    Pen{pen.number}.mark(key, svg_);
  }

  Scale x_scale_, y_scale_;
  Ruler x_, y_;
  Svg svg_{kFigureWidth};
  Legend legend_{svg_, kPlotBottom + 40};
};

}  // namespace

std::string draw(const Curves& curves) {
  std::vector<double> xs, ys;
  for (const Series& series : curves.series) {
    for (const ChartPoint& point : series.points) {
      xs.push_back(point.x);
      ys.insert(ys.end(), {point.y, point.low.value_or(point.y), point.high.value_or(point.y)});
    }
  }
  return Plot(curves.x, curves.y, xs, ys).finish(curves.series, curves.title, curves.cross);
}

std::string draw(const Scatter& scatter) {
  std::vector<double> values;
  std::vector<Series> all = scatter.series;
  for (Series& series : all) {
    series.style = Series::Style::points;
    for (const ChartPoint& point : series.points) values.insert(values.end(), {point.x, point.y});
  }
  Plot plot({"measured", Scale::time}, {"predicted", Scale::time}, values, values);
  plot.add_diagonal(scatter.tolerance);
  return plot.finish(all, scatter.title, "outside the tolerance");
}

}  // namespace ringcast
