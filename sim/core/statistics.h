// The middle, and other places, of a set of measurements.
#pragma once

#include <vector>

namespace ringcast {

// The value that `share` of `values` lie at or below, interpolated; 0.5 gives the median. Zero if there are none.
double quantile(std::vector<double> values, double share);

// Of an even count, the lower of the middle two: one slow value of two proves nothing.
double lower_median(std::vector<double> values);

}  // namespace ringcast
