#include "sim/report/html/charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "sim/core/units.h"
#include "sim/report/html/svg.h"

namespace ringcast {
namespace {

constexpr double kChartWidth = 540, kPlotLeft = 66, kPlotRight = kChartWidth - 24, kPlotTop = 10, kPlotBottom = 280;
constexpr double kLegendRow = 18;
constexpr const char* kGridLook = R"(stroke="#e3e6ea")";

// Okabe and Ito's colours, which stay apart for colour-blind readers, and two more.
std::string_view series_colour(std::size_t index) {
  constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#5d3a9b", "#555555"};
  return colours[index % colours.size()];
}

std::string short_number(double value) {
  return std::abs(value) < 999.5 ? fmt::format("{:.3g}", value) : fmt::format("{:.0f}", value);
}

std::string value_text(double value, Scale scale) {
  if (scale == Scale::size) return to_string(bytes(value));
  if (scale != Scale::time) return short_number(value);
  return value < 1e3   ? short_number(value) + " us"
         : value < 1e6 ? short_number(value / 1e3) + " ms"
                       : short_number(value / 1e6) + " s";
}

// Where values fall along one side of the plot.
class Ruler {
 public:
  Ruler(Scale scale, std::vector<double> values, double first_pixel, double last_pixel)
      : scale_(scale), first_pixel_(first_pixel), last_pixel_(last_pixel) {
    std::erase_if(values, [&](double value) { return !shows(value); });
    if (values.empty()) values = {1};
    const auto [least, most] = std::minmax_element(values.begin(), values.end());
    if (scale == Scale::linear) {
      const double first = std::min(0.0, *least), span = *most > first ? *most - first : 1;
      const double decade = std::pow(10, std::floor(std::log10(span / 6))), wanted = span / 6 / decade;
      step_ = decade * (wanted <= 1 ? 1 : wanted <= 2 ? 2 : wanted <= 5 ? 5 : 10);
      low_ = std::floor(first / step_) * step_;
      high_ = std::ceil((first + span) / step_) * step_;
      return;
    }
    const double margin = std::max(0.03 * (along(*most) - along(*least)), *most < 3 * *least ? 0.6 : 0.0);
    low_ = along(*least) - margin;
    high_ = along(*most) + margin;
  }

  bool shows(double value) const { return std::isfinite(value) && (scale_ == Scale::linear || value > 0); }

  double pixel(double value) const {
    return first_pixel_ + std::clamp((along(value) - low_) / (high_ - low_), 0.0, 1.0) * (last_pixel_ - first_pixel_);
  }

  std::vector<double> ticks() const {
    std::vector<double> ticks;
    if (scale_ == Scale::linear) {
      for (auto i = std::lround(low_ / step_); i <= std::lround(high_ / step_); ++i) ticks.push_back(i * step_);
      return ticks;
    }
    const double span = high_ - low_;
    const double base = scale_ == Scale::size ? (span > 40   ? 1024
                                                 : span > 14 ? 32
                                                 : span > 7  ? 4
                                                             : 2)
                                              : std::pow(10, std::ceil(span / 30));
    const bool fine = scale_ != Scale::size && span < 9;
    for (auto i = std::lround(low_ / std::log2(base)) - 1; i * std::log2(base) <= high_; ++i) {
      for (const double multiple : fine ? std::vector<double>{1, 2, 5} : std::vector<double>{1}) {
        const double tick = multiple * std::pow(base, i);
        if (along(tick) >= low_ && along(tick) <= high_) ticks.push_back(tick);
      }
    }
    return ticks;
  }

  double least() const { return scale_ == Scale::linear ? low_ : std::exp2(low_); }
  double most() const { return scale_ == Scale::linear ? high_ : std::exp2(high_); }

 private:
  double along(double value) const { return scale_ == Scale::linear ? value : std::log2(std::max(value, 1e-300)); }

  Scale scale_;
  double first_pixel_, last_pixel_;
  double low_ = 0, high_ = 1, step_ = 1;
};

struct Plot {
  ChartAxis x_axis, y_axis;
  Ruler x, y;
  Svg svg{kChartWidth};

  Pixel at(double x_value, double y_value) const { return {x.pixel(x_value), y.pixel(y_value)}; }
};

Plot empty_plot(const ChartAxis& x, const ChartAxis& y, const std::vector<double>& xs, const std::vector<double>& ys) {
  Plot plot{x, y, {x.scale, xs, kPlotLeft, kPlotRight}, {y.scale, ys, kPlotBottom, kPlotTop}};
  for (const double tick : plot.x.ticks()) {
    plot.svg.line({{plot.x.pixel(tick), kPlotTop}, {plot.x.pixel(tick), kPlotBottom}}, kGridLook);
    plot.svg.text({plot.x.pixel(tick), kPlotBottom + 12}, value_text(tick, x.scale), Anchor::middle);
  }
  for (const double tick : plot.y.ticks()) {
    plot.svg.line({{kPlotLeft, plot.y.pixel(tick)}, {kPlotRight, plot.y.pixel(tick)}}, kGridLook);
    plot.svg.text({kPlotLeft - 6, plot.y.pixel(tick)}, value_text(tick, y.scale), Anchor::end);
  }
  plot.svg.line({{kPlotLeft, kPlotTop}, {kPlotLeft, kPlotBottom}, {kPlotRight, kPlotBottom}}, R"(stroke="#8a929c")");
  plot.svg.text({(kPlotLeft + kPlotRight) / 2, kPlotBottom + 31}, x.label, Anchor::middle);
  plot.svg.text({-(kPlotTop + kPlotBottom) / 2, 7}, y.label, Anchor::middle, "transform=\"rotate(-90)\"");
  return plot;
}

std::string line_look(const Series& series, std::string_view colour) {
  return fmt::format(R"(stroke="{}" stroke-width="2" stroke-linejoin="round"{})", colour,
                     series.style == Series::Style::dashed ? R"( stroke-dasharray="5 4")" : "");
}

std::string point_look(std::string_view colour) {
  return fmt::format(R"(fill="#fff" fill-opacity="0.6" stroke="{}" stroke-width="1.8")", colour);
}

void draw_series(const Series& series, std::string_view colour, Plot& plot) {
  std::vector<ChartPoint> points = series.points;
  std::erase_if(points, [&](const ChartPoint& point) { return !plot.x.shows(point.x) || !plot.y.shows(point.y); });
  std::stable_sort(points.begin(), points.end(), [](const auto& a, const auto& b) { return a.x < b.x; });
  std::vector<Pixel> middle, band, lower;
  bool has_band = false;
  for (const ChartPoint& point : points) {
    middle.push_back(plot.at(point.x, point.y));
    band.push_back(plot.at(point.x, point.high.value_or(point.y)));
    lower.push_back(plot.at(point.x, point.low.value_or(point.y)));
    has_band = has_band || point.low || point.high;
  }
  const bool is_line = series.style != Series::Style::points;
  band.insert(band.end(), lower.rbegin(), lower.rend());
  if (has_band && is_line) plot.svg.area(band, fmt::format(R"(class="band" fill="{}" fill-opacity="0.16")", colour));
  if (is_line) plot.svg.line(middle, line_look(series, colour));
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (has_band && !is_line) plot.svg.line({band[i], lower[i]}, line_look(series, colour));
    const std::string tip = fmt::format("{}: {}, {}\n{}", series.name, value_text(points[i].x, plot.x_axis.scale),
                                        value_text(points[i].y, plot.y_axis.scale), points[i].note);
    const double on_line = points.size() == 1 ? 3.5 : 2;
    plot.svg.dot(middle[i], is_line ? on_line : 3.5, is_line ? fmt::format(R"(fill="{}")", colour) : point_look(colour),
                 tip);
  }
}

// Lays entries out in rows that wrap.
class Legend {
 public:
  Legend(Svg& svg, double top) : svg_(svg), next_{kPlotLeft, top} {}

  // Writes the name, and gives the left end of its 20-pixel key.
  Pixel add(const std::string& name) {
    const std::string words = fitted(name, kChartWidth - kPlotLeft - 30);
    const double width = 26 + drawn_width(words);
    if (next_.x > kPlotLeft && next_.x + width > kChartWidth) next_ = {kPlotLeft, next_.y + kLegendRow};
    const Pixel key = next_;
    svg_.text({key.x + 26, key.y}, words);
    next_.x += width + 16;
    return key;
  }

  double bottom() const { return next_.y + (next_.x > kPlotLeft ? kLegendRow / 2 : -kLegendRow / 2); }

 private:
  Svg& svg_;
  Pixel next_;
};

std::string finish_plot(Plot& plot, const std::vector<Series>& all, const std::string& title) {
  Legend legend(plot.svg, kPlotBottom + 52);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::string_view colour = series_colour(all[i].colour.value_or(i));
    draw_series(all[i], colour, plot);
    if (all[i].name.empty()) continue;
    const Pixel key = legend.add(all[i].name);
    if (all[i].style == Series::Style::points) {
      plot.svg.dot({key.x + 14, key.y}, 3.5, point_look(colour));
    } else {
      plot.svg.line({key, {key.x + 20, key.y}}, line_look(all[i], colour));
    }
  }
  return plot.svg.element(legend.bottom(), title);
}

double bar_length(double value) { return std::isfinite(value) ? std::max(0.0, value) : 0; }

double row_length(const Bars& bars, const Bars::Row& row) {
  return std::accumulate(row.values.begin(), row.values.end(), 0.0, [&](double length, double value) {
    return bars.stacked ? length + bar_length(value) : std::max(length, bar_length(value));
  });
}

}  // namespace

std::string draw(const Curves& curves) {
  std::vector<double> xs, ys;
  for (const Series& series : curves.series) {
    for (const ChartPoint& point : series.points) {
      xs.push_back(point.x);
      ys.insert(ys.end(), {point.y, point.low.value_or(point.y), point.high.value_or(point.y)});
    }
  }
  Plot plot = empty_plot(curves.x, curves.y, xs, ys);
  return finish_plot(plot, curves.series, curves.title);
}

std::string draw(const Scatter& scatter) {
  std::vector<double> values;
  std::vector<Series> all = scatter.series;
  for (Series& series : all) {
    series.style = Series::Style::points;
    for (const ChartPoint& point : series.points) values.insert(values.end(), {point.x, point.y});
  }
  Plot plot = empty_plot({"measured", Scale::time}, {"predicted", Scale::time}, values, values);
  const double least = plot.x.least(), most = plot.x.most();
  if (scatter.tolerance) {
    const double above = 1 + *scatter.tolerance, below = std::max(1e-3, 1 - *scatter.tolerance);
    plot.svg.area({plot.at(least, least), plot.at(least, least * above), plot.at(most / above, most),
                   plot.at(most, most), plot.at(most, most * below), plot.at(least / below, least)},
                  R"(class="band" fill="#8a929c" fill-opacity="0.2")");
  }
  plot.svg.line({plot.at(least, least), plot.at(most, most)}, R"(stroke="#8a929c")");
  return finish_plot(plot, all, scatter.title);
}

std::string draw(const Bars& bars) {
  constexpr double kBar = 16, kGap = 7, kMostNameWidth = 230;
  double longest = 0, left = 0;
  for (const Bars::Row& row : bars.rows) {
    longest = std::max(longest, row_length(bars, row));
    left = std::max(left, std::min(kMostNameWidth, drawn_width(row.name)) + 8);
  }
  const auto with_unit = [&](double value) { return short_number(value) + " " + bars.unit; };
  const double scale = (kChartWidth - left - 24 - drawn_width(with_unit(longest))) / (longest > 0 ? longest : 1);
  Svg svg(kChartWidth);
  double y = 4;
  for (const Bars::Row& row : bars.rows) {
    const double height = kBar * (bars.stacked ? 1 : std::max<std::size_t>(1, row.values.size()));
    svg.text({left - 6, y + height / 2}, fitted(row.name, kMostNameWidth), Anchor::end);
    double x = left;
    for (std::size_t i = 0; i < row.values.size(); ++i) {
      const double length = bar_length(row.values[i]) * scale, top = y + (bars.stacked ? 0 : kBar * i);
      svg.box({x, top}, length, kBar - 1, fmt::format(R"(fill="{}")", series_colour(i)),
              fmt::format("{}{}: {}", row.name, i < bars.parts.size() ? ", " + bars.parts[i] : "",
                          with_unit(row.values[i])));
      if (bars.stacked) {
        x += length;
      } else {
        svg.text({x + length + 5, top + kBar / 2}, with_unit(row.values[i]));
      }
    }
    if (bars.stacked && bars.unit != "%") svg.text({x + 5, y + kBar / 2}, with_unit(row_length(bars, row)));
    y += height + kGap;
  }
  Legend legend(svg, y + kLegendRow / 2);
  for (std::size_t i = 0; i < bars.parts.size(); ++i) {
    const Pixel key = legend.add(bars.parts[i]);
    svg.box({key.x + 8, key.y - 6}, 12, 12, fmt::format(R"(fill="{}")", series_colour(i)));
  }
  return svg.element(legend.bottom(), bars.title);
}

}  // namespace ringcast
