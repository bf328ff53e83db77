// Curves and scatter plots as plain values. Values that an axis cannot show, such as zero on a logarithmic one, are
// left out.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/report/html/ruler.h"

namespace ringcast {

struct ChartAxis {
  std::string label;
  Scale scale = Scale::linear;
};

struct ChartPoint {
  double x = 0, y = 0;
  std::optional<double> low, high;  // the error band around y
  std::string note;                 // shown when the pointer rests on it
  bool fails = false;               // it is drawn as a cross
};

// Its place in the chart gives it a colour, a marker and a dash of its own.
struct Series {
  enum class Style { line, points };

  std::string name;
  std::vector<ChartPoint> points;
  Style style = Style::line;
};

struct Curves {
  std::string title;
  ChartAxis x, y;
  std::vector<Series> series;
  std::string cross;  // what one means
};

// Points with the measured time as x and the predicted one as y, about the line on which the two agree.
struct Scatter {
  std::string title;
  std::vector<Series> series;
  std::optional<double> tolerance;  // shades this relative error about the line
};

// Each gives one <svg> element.
std::string draw(const Curves& curves);
std::string draw(const Scatter& scatter);

}  // namespace ringcast
