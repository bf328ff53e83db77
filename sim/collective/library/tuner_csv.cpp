// The CSV of the example tuner plugin: collective, smallest and largest size, algorithm, protocol, channels, nodes,
// ranks, and optionally pipelined operations and registered buffers. -1 means any.
#include "sim/collective/library/variables.h"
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
  constexpr std::array modelled{Algorithm::ring, Algorithm::tree, Algorithm::nvls, Algorithm::nvls_tree,
                                Algorithm::pat};
  if (cells.size() < kTunerColumns) fail("a tuner rule has at least {} cells, not {}", kTunerColumns, cells.size());
  const std::size_t algorithm = choose(cells[3], "algorithm", names);
  if (algorithm >= modelled.size())
    warn(warnings, "{}: {} is not modelled; the rule is skipped", place.text(), cells[3]);
  const auto registered = cells.size() > 9 ? to_integer(cells[9]).value_or(-1) : -1;
  return {place,
          parse_collective(cells[0]),
          size_or(cells[1], bytes(0)),
          size_or(cells[2], kLargestSize),
          algorithm < modelled.size() ? std::optional(modelled.at(algorithm)) : std::nullopt,
          static_cast<Protocol>(choose(cells[4], "protocol", kProtocolNames)),
          count_or_any(cells[5], "channels", 256),
          count_or_any(cells[6], "nodes", 1 << 24),
          count_or_any(cells[7], "ranks", 1 << 24),
          registered >= 0 ? std::optional(registered == 1) : std::nullopt};
}

// Predictions are for one operation at a time.
bool is_for_other_calls(const std::vector<std::string>& cells) { return cells.size() > 8 && to_integer(cells[8]) > 1; }

}  // namespace

std::vector<TunerRule> read_tuner_csv(const std::string& path, Warnings& warnings) {
  std::string text;
  const std::string whole = read_text(path, mib(16));
  for (const auto line : split_lines(whole)) text.append(line.substr(0, line.find('#'))).push_back('\n');
  std::vector<TunerRule> rules;
  for (const CsvRow& row : parse_csv_rows(text, path)) {
    const bool has_number = std::any_of(row.cells.begin() + 1, row.cells.end(), to_number);
    if ((rules.empty() && !has_number) || is_for_other_calls(row.cells)) continue;  // a title or a header
    const Place place{path, row.line};
    rules.push_back(at_place(place, [&] { return read_tuner_rule(row.cells, place, warnings); }));
  }
  if (rules.empty()) fail_at({path}, "holds no tuner rule");
  return rules;
}

}  // namespace ringcast
