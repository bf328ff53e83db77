#include "sim/core/rank_list.h"

#include <set>

#include "sim/core/error.h"
#include "sim/core/text.h"

namespace ringcast {

std::vector<int> parse_rank_list(const std::string& text, std::string_view what, int count) {
  std::vector<int> list;
  std::set<int> seen;
  for (const std::string& item : split(text, ", ")) {
    const auto dash = item.find('-', 1);
    const auto first = parse_integer(item.substr(0, dash), what, 0, count - 1);
    const auto last = dash == std::string::npos ? first : parse_integer(item.substr(dash + 1), what, 0, count - 1);
    if (last < first) fail("the range {} runs backwards; list its members one by one", item);
    for (auto rank = first; rank <= last; ++rank) {
      if (!seen.insert(rank).second) fail("'{}' lists {} twice", text, rank);
      list.push_back(static_cast<int>(rank));
    }
  }
  if (list.empty()) fail("'{}' lists no rank", text);
  return list;
}

std::string rank_list_text(const std::vector<int>& ranks) {
  constexpr std::size_t kMostRuns = 6;
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    if (runs.size() == kMostRuns) return join(runs, ",") + ",...";
    while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(ranks[first]) : fmt::format("{}-{}", ranks[first], ranks[last]));
  }
  return join(runs, ",");
}

}  // namespace ringcast
