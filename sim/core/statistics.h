// The middle, and other places, of a set of measurements.
#pragma once

#include <algorithm>
#include <map>
#include <vector>

namespace ringcast {

// The value that `share` of `values` lie at or below, interpolated; 0.5 gives the median. Zero if there are none.
double quantile(std::vector<double> values, double share);

// Of an even count, the lower of the middle two: one slow value of two proves nothing.
double lower_median(std::vector<double> values);

// The commonest of some values, and of several as common the largest. There must be one.
template <class Value>
Value commonest(const std::vector<Value>& values) {
  std::map<Value, int> counts;
  for (const Value& value : values) ++counts[value];
  return std::max_element(counts.rbegin(), counts.rend(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

}  // namespace ringcast
