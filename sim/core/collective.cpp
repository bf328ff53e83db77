#include "sim/core/collective.h"

#include <cmath>

#include "sim/core/text.h"

namespace ringcast {

Collective parse_collective(std::string_view text) {
  if (text.ends_with("_perf")) text.remove_suffix(5);
  return static_cast<Collective>(choose(text, "collective", kCollectiveNames));
}

Launch parse_launch(std::string_view text) { return static_cast<Launch>(choose(text, "launch mode", kLaunchNames)); }

Detail parse_detail(std::string_view text) {
  constexpr std::array<std::string_view, 2> names{"stream", "chunk"};
  return static_cast<Detail>(choose(text, "detail", names));
}

std::string_view name_of(Collective collective) { return kCollectiveNames.at(static_cast<std::size_t>(collective)); }

std::string_view name_of(Launch launch) { return kLaunchNames.at(static_cast<std::size_t>(launch)); }

bool has_root(Collective collective) {
  using enum Collective;
  return collective == broadcast || collective == reduce || collective == gather || collective == scatter;
}

bool is_in_blocks(Collective collective) {
  using enum Collective;
  return collective != all_reduce && collective != broadcast && collective != reduce && collective != sendrecv;
}

double bus_factor(Collective collective, int ranks) {
  const double others = (ranks - 1.0) / ranks;
  return collective == Collective::all_reduce ? 2 * others : is_in_blocks(collective) ? others : 1;
}

Bytes moved_size(Collective collective, Bytes size, DataType type, int ranks) {
  const bool in_fours = collective == Collective::all_gather || collective == Collective::reduce_scatter;
  const Bytes unit = size_of(type) * (is_in_blocks(collective) ? ranks : 1) * (in_fours ? 4 : 1);
  return unit * std::floor(size / unit);
}

}  // namespace ringcast
