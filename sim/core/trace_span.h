// One stretch of a timeline, as any prediction gives it and a trace viewer shows it.
#pragma once

#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "sim/core/units.h"

namespace ringcast {

struct TraceSpan {
  std::string process;  // a group of tracks, such as "rank 3"
  std::string track;    // such as "channel 0" or "stream 7"
  std::string name;
  std::string category;
  Duration start, end;
  std::vector<std::pair<std::string, std::variant<double, std::string>>> arguments;
};

}  // namespace ringcast
