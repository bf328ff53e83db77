// The message sizes of a request: a list, or a sweep as with rccl-tests' -b, -e and -f.
#pragma once

#include <string>
#include <vector>

#include "sim/core/units.h"

namespace ringcast {

inline constexpr std::size_t kMostSizes = 10000;

// As typed. With nothing given, the sweep is from 8 bytes to 8 GiB in factors of 2.
struct SizeOptions {
  std::string list, smallest, largest, factor;
};

std::vector<Bytes> parse_sizes(const SizeOptions& options);

}  // namespace ringcast
