#include "sim/report/html/bars.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "sim/report/html/legend.h"
#include "sim/report/html/ruler.h"

namespace ringcast {
namespace {

constexpr double kBarHeight = 13, kBarGap = 4, kWidestBarName = 180;
constexpr std::size_t kRowsInAFigure = 24;

double bar_length(double value) { return std::isfinite(value) ? std::max(0.0, value) : 0; }

double row_sum(const Bars::Row& row) {
  double sum = 0;
  for (const double value : row.values) sum += bar_length(value);
  return sum;
}

double row_reach(const Bars::Row& row) { return std::max(row_sum(row), row.band ? bar_length(row.band->second) : 0); }

void draw_whisker(double from, double to, double y, Svg& svg) {
  svg.line({{from, y - 4}, {from, y + 4}, {from, y}, {to, y}, {to, y - 4}, {to, y + 4}}, R"(stroke="#1c2128")");
}

class BarDrawing {
 public:
  explicit BarDrawing(const Bars& bars) : bars_(bars) {
    double longest = 0, right = 0;
    for (const Bars::Row& row : bars.rows) {
      longest = std::max(longest, row_reach(row));
      for (const std::string& line : wrapped(row.name, kWidestBarName)) left_ = std::max(left_, drawn_width(line) + 6);
      right = std::max(right, drawn_width(figure_of(row)) + 6);
    }
    scale_ = (kFigureWidth - left_ - right) / (longest > 0 ? longest : 1);
  }

  std::string element(std::span<const Bars::Row> rows) const {
    Svg svg(kFigureWidth);
    double top = 2;
    for (const Bars::Row& row : rows) top += draw_row(row, top, svg) + kBarGap;
    Legend legend(svg, top + 2);
    for (std::size_t i = 0; i < bars_.parts.size(); ++i) {
      const auto has_part = [&](const Bars::Row& row) { return i < row.values.size() && row.values[i] > 0; };
      if (!bars_.parts[i].name.empty() && std::ranges::any_of(rows, has_part))
        legend.add(bars_.parts[i].name, bars_.parts[i].fill);
    }
    if (std::ranges::any_of(rows, [](const Bars::Row& row) { return row.band.has_value(); })) {
      const Pixel key = legend.add("error band");
      draw_whisker(key.x - 8, key.x + 12, key.y, svg);
    }
    return svg.element(legend.bottom(), bars_.title);
  }

 private:
  std::string with_unit(double value) const {
    if (bars_.unit == Bars::kTime) return value_text(value, Scale::time);
    return value_text(value, Scale::linear) + (bars_.unit == "%" ? "" : " ") + bars_.unit;
  }

  std::string figure_of(const Bars::Row& row) const { return row.figure.value_or(with_unit(row_sum(row))); }

  // Gives its height.
  double draw_row(const Bars::Row& row, double top, Svg& svg) const {
    const std::vector<std::string> lines = wrapped(row.name, kWidestBarName);
    const double height = kLineHeight * std::max<std::size_t>(1, lines.size()), middle = top + height / 2;
    svg.lines({left_ - 6, top + kLineHeight / 2}, lines, Anchor::end);
    double x = left_;
    for (std::size_t i = 0; i < row.values.size(); ++i) {
      const double length = bar_length(row.values[i]) * scale_;
      if (length == 0) continue;
      const Bars::Part& part = bars_.parts.at(i);
      svg.box({x, middle - kBarHeight / 2}, length, kBarHeight, fill_look(part.fill),
              fmt::format("{}{}{}: {}", row.name, part.name.empty() ? "" : ", ", part.name, with_unit(row.values[i])));
      x += length;
    }
    if (row.band)
      draw_whisker(left_ + bar_length(row.band->first) * scale_, left_ + bar_length(row.band->second) * scale_, middle,
                   svg);
    svg.text({left_ + row_reach(row) * scale_ + 5, middle}, figure_of(row));
    return height;
  }

  const Bars& bars_;
  double left_ = 0, scale_ = 1;
};

}  // namespace

std::vector<std::string> draw(const Bars& bars) {
  const BarDrawing drawing(bars);
  const std::size_t rows = bars.rows.size(), figures = (rows + kRowsInAFigure - 1) / kRowsInAFigure;
  std::vector<std::string> elements(figures);
  for (std::size_t i = 0; i < figures; ++i)
    elements[i] =
        drawing.element({bars.rows.begin() + rows * i / figures, bars.rows.begin() + rows * (i + 1) / figures});
  return elements;
}

}  // namespace ringcast
