#include "sim/collective/library/tuner_csv.h"

#include "sim/core/csv.h"
#include "sim/core/files.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::size_t kTunerColumns = 8;

std::optional<int> count_or_any(const std::string& cell, std::string_view what, int most) {
  const auto count = parse_integer(cell, what, -1, most);
  return count > 0 ? std::optional<int>(count) : std::nullopt;
}

Bytes size_or(const std::string& cell, Bytes any) {
  const auto number = to_number(cell);
  return number == -1 ? any : number > kLargestSize.value ? kLargestSize : parse_size(cell);
}

TunerRule read_tuner_rule(const std::vector<std::string>& cells, const Place& place, Warnings& warnings) {
  constexpr std::array<std::string_view, 7> names{"ring", "tree",           "nvls",         "nvls_tree",
                                                  "pat",  "collnet_direct", "collnet_chain"};
  if (cells.size() < kTunerColumns) fail("a tuner rule has at least {} cells, not {}", kTunerColumns, cells.size());
  const std::size_t algorithm = choose(cells[3], "algorithm", names);
  if (algorithm >= kTunedAlgorithms.size())
    warn(warnings, "{}: {} is not modelled; the rule is skipped", place.text(), cells[3]);
  const auto registered = cells.size() > 9 ? to_integer(cells[9]).value_or(-1) : -1;
  return {place,
          parse_collective(cells[0]),
          size_or(cells[1], bytes(0)),
          size_or(cells[2], kLargestSize),
          algorithm < kTunedAlgorithms.size() ? std::optional(kTunedAlgorithms.at(algorithm)) : std::nullopt,
          static_cast<Protocol>(choose(cells[4], "protocol", kProtocolNames)),
          count_or_any(cells[5], "channels", 256),
          count_or_any(cells[6], "nodes", 1 << 24),
          count_or_any(cells[7], "ranks", 1 << 24),
          registered >= 0 ? std::optional(registered == 1) : std::nullopt,
          to_integer(cells[5]) == -1};
}

// Why no plugin will ever use the rule as it is meant; empty if nothing shows that.
std::string flaw_in(const TunerRule& rule, const std::vector<std::string>& cells) {
  if (std::ranges::count(kTunedCollectives, rule.collective) == 0)
    return fmt::format("can never apply to {}, which asks no tuner; the example plugins take it for allreduce",
                       cells[0]);
  if (rule.smallest > rule.largest) return "can never apply: its smallest size is above its largest";
  if (to_integer(cells[1]) == -1)
    return "can never apply: the plugins read a smallest size of -1 as the largest of all; write 0";
  if (to_integer(cells[6]) == 0 || to_integer(cells[7]) == 0)
    return "can never apply to 0 nodes or ranks; -1 means any";
  if (rule.ranks < rule.nodes && rule.ranks)
    return "can never apply: it has fewer ranks than nodes, and ranks count the whole group";
  const std::vector<std::string> plain = split(tuner_line(rule), ",");
  for (const std::size_t cell : {0, 1, 2, 3, 4}) {
    const bool is_size = cell == 1 || cell == 2;
    if (is_size ? cells[cell].find_first_not_of("-0123456789") == std::string::npos
                : cells[cell] == plain[cell] || !rule.algorithm)
      continue;
    return fmt::format("cannot apply as meant: the plugins do not understand '{}'; write {}", printable(cells[cell]),
                       plain[cell]);
  }
  return "";
}

// Predictions are for one operation at a time.
bool is_for_other_calls(const std::vector<std::string>& cells) { return cells.size() > 8 && to_integer(cells[8]) > 1; }

}  // namespace

std::vector<TunerRule> read_tuner_csv(const std::string& path, Warnings& warnings) {
  std::string text;
  std::string whole = read_bytes(path, mib(16));
  if (whole.starts_with("\xEF\xBB\xBF"))
    warn(warnings, "{}: its first line cannot apply as meant: the plugins take a byte-order mark for part of it", path);
  require_text(whole, path);
  for (const auto line : split_lines(whole)) text.append(line.substr(0, line.find('#'))).push_back('\n');
  if (contains(text, ";"))
    warn(warnings, "{}: its rules cannot apply as meant: the plugins split a line only at commas", path);
  if (contains(text, "\""))
    warn(warnings, "{}: its rules cannot apply as meant: the plugins take quotes for part of a cell", path);
  std::vector<TunerRule> rules;

  std::size_t flaws = 0;
  for (const CsvRow& row : parse_csv_rows(text, path)) {
    const bool looks_like_rule = std::any_of(row.cells.begin() + 1, row.cells.end(), to_number) ||
                                 std::ranges::count(kCollectiveNames, folded(row.cells[0]), folded) > 0;
    if ((rules.empty() && !looks_like_rule) || is_for_other_calls(row.cells)) continue;  // a title or a header
    const Place place{path, row.line};
    rules.push_back(at_place(place, [&] { return read_tuner_rule(row.cells, place, warnings); }));
    const std::string flaw = flaw_in(rules.back(), row.cells);
    if (!flaw.empty() && ++flaws <= kMostTunerWarnings) warn(warnings, "{}: this rule {}", place.text(), flaw);
  }
  if (flaws > kMostTunerWarnings)
    warn(warnings, "{}: {} cannot apply as meant", path, counted(flaws - kMostTunerWarnings, "more rule"));
  // A file of comments leaves the library as it is.
  if (rules.empty() && !(trim(text).empty() && contains(whole, "#")))
    fail_at({path}, "holds no tuner rule{}",
            text.find_first_of("0123456789") == std::string::npos ? "" : " for one call at a time");
  return rules;
}

std::string tuner_line(const TunerRule& rule) {
  return fmt::format("{},{:.0f},{:.0f},{},{},{},{},{},-1,-1", folded(name_of(rule.collective)), rule.smallest.value,
                     rule.largest.value, name_of(rule.algorithm.value_or(Algorithm::ring)), name_of(rule.protocol),
                     rule.channels.value_or(rule.leaves_channels ? -1 : 0), rule.nodes.value_or(-1),
                     rule.ranks.value_or(-1));
}

}  // namespace ringcast
