#include "sim/core/sizes.h"

#include <cmath>

#include "sim/core/error.h"
#include "sim/core/text.h"

namespace ringcast {

std::vector<Bytes> parse_sizes(const SizeOptions& options) {
  std::vector<Bytes> sizes;
  const auto add = [&](Bytes size) {
    if (sizes.size() == kMostSizes) fail("more than the limit of {} sizes", kMostSizes);
    sizes.push_back(size);
  };
  if (!options.list.empty()) {
    if (!(options.smallest + options.largest + options.factor).empty())
      fail("give a list of sizes or a sweep, not both");
    for (const std::string& size : split(options.list, ",")) add(parse_size(size));
    if (sizes.empty()) fail("'{}' lists no size", options.list);
    return sizes;
  }
  const Bytes smallest = options.smallest.empty() ? bytes(8) : parse_size(options.smallest);
  const Bytes largest = options.largest.empty() ? std::max(smallest, gib(8)) : parse_size(options.largest);
  const double factor = options.factor.empty() ? 2 : to_number(options.factor).value_or(0);
  if (smallest.value < 1 || smallest > largest) {
    fail("a sweep must rise from at least 1 byte, not go from {} to {}", to_string(smallest), to_string(largest));
  }
  if (factor <= 1) fail("the factor of a sweep must be a number above 1, not '{}'", options.factor);
  for (Bytes size = smallest; size <= largest; size = bytes(std::ceil(size.value * factor))) add(size);
  return sizes;
}

}  // namespace ringcast
