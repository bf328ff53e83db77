// Charts as plain values. A Page draws them. Values that an axis cannot show, such as zero on a logarithmic one, are
// left out.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ringcast {

// `size` is in bytes and `time` in microseconds; both are logarithmic, with ticks such as "4 MiB" and "10 ms".
enum class Scale { linear, size, time };

struct ChartAxis {
  std::string label;
  Scale scale = Scale::linear;
};

struct ChartPoint {
  double x = 0, y = 0;
  std::optional<double> low, high;  // the error band around y
  std::string note;                 // shown when the pointer rests on it
};

struct Series {
  enum class Style { line, dashed, points };

  std::string name;
  std::vector<ChartPoint> points;
  Style style = Style::line;
  std::optional<int> colour;  // by default its position; equal numbers tie measured points to their line
};

struct Curves {
  std::string title;
  ChartAxis x, y;
  std::vector<Series> series;
};

// Points with the measured time as x and the predicted one as y, about the line on which the two agree.
struct Scatter {
  std::string title;

  std::vector<Series> series;
  std::optional<double> tolerance;  // shades this relative error about the line
};

// Horizontal bars. Each row has a value for each part, drawn side by side or stacked.
struct Bars {
  struct Row {
    std::string name;
    std::vector<double> values;  // not negative
  };

  std::string title;
  std::string unit;
  std::vector<std::string> parts;  // the legend; may be empty with one value a row
  std::vector<Row> rows;
  bool stacked = false;  // with its total beside each row, unless the unit is %
};

// Each gives one <svg> element.
std::string draw(const Curves& curves);
std::string draw(const Scatter& scatter);
std::string draw(const Bars& bars);

}  // namespace ringcast
