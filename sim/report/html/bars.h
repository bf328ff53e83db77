// Horizontal bars as plain values. Each row stacks a value for each part.
#pragma once

#include <optional>

#include "sim/report/html/svg.h"

namespace ringcast {

struct Bars {
  // The unit "us" is written as us, ms or s.
  static constexpr const char* kTime = "us";

  struct Part {
    std::string name;  // for the legend; may be empty
    Fill fill = Fill::pale;
  };
  struct Row {
    std::string name;
    std::vector<double> values;                     // not negative
    std::optional<std::pair<double, double>> band;  // of their sum
    std::optional<std::string> figure;              // written beside it; by default that sum
  };

  std::string title;
  std::string unit;
  std::vector<Part> parts{{}};
  std::vector<Row> rows;
};

// One <svg> element, or for many rows several on one scale, each short enough for a sheet of paper.
std::vector<std::string> draw(const Bars& bars);

}  // namespace ringcast
