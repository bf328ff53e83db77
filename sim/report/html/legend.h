// The entries of a drawing's legend, in rows that wrap.
#pragma once

#include "sim/report/html/svg.h"

namespace ringcast {

class Legend {
 public:
  static constexpr double kKeyWidth = 26;

  Legend(Svg& svg, double top) : svg_(svg), next_{0, top + kLineHeight / 2}, bottom_(top) {}

  // Writes the name, and gives the middle of its key.
  Pixel add(std::string_view name);
  void add(std::string_view name, Fill fill);

  double bottom() const { return bottom_; }

 private:
  Svg& svg_;
  Pixel next_;
  double bottom_;
};

}  // namespace ringcast
