// The matrices that TransferBench prints for its a2a and p2p presets, in GB/s.
#include "sim/core/text.h"
#include "sim/measure/collectives/collective_readers.h"

namespace ringcast {
namespace {

// "GPU 03" or "CPU 00", starting at words[at].
struct Endpoint {
  std::optional<int> gpu;
};

std::optional<Endpoint> endpoint_at(const std::vector<std::string>& words, std::size_t at) {
  const auto number = at + 1 < words.size() ? to_integer(words[at + 1]) : std::nullopt;
  if (!number || *number < 0 || *number > 1024 || (upper(words[at]) != "GPU" && upper(words[at]) != "CPU"))
    return std::nullopt;
  return Endpoint{upper(words[at]) == "GPU" ? std::optional<int>(*number) : std::nullopt};
}

}  // namespace

bool is_transferbench(const InputFile& file) { return contains(file.text, "\\DST") && contains(file.text, "SRC"); }

void read_transferbench(const InputFile& file, Measurements& into) {
  using Traffic = LinkRate::Traffic;
  std::vector<Endpoint> columns;
  Traffic titled = Traffic::one_way;
  Place place{file.name()};
  for (const std::string_view line : split_lines(file.text)) {
    ++place.line;
    const auto words = split(line, " \t,;|");
    if (contains(line, "directional")) titled = contains(line, "Bidirectional") ? Traffic::both_ways : Traffic::one_way;
    if (contains(line, "\\DST")) {
      columns.clear();
      for (std::size_t at = 1; const auto column = endpoint_at(words, at); at += 2) columns.push_back(*column);
    }
    const auto row = endpoint_at(words, 0);
    if (!row || columns.empty() || words.size() < 3 || words[2] == "<->") continue;
    const bool has_arrow = words[2] == "->" || words[2] == "<-";
    const std::size_t first = has_arrow ? 3 : 2;
    if (words.size() < first + columns.size())
      fail_at(place, "this row has fewer rates than the {} columns above it", columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::string& cell = words[first + i];
      if (upper(cell) == "N/A" || row->gpu == columns[i].gpu) continue;
      const auto rate = to_number(cell);
      if (!rate || *rate < 0) fail_at(place, "'{}' is not a rate in GB/s", cell);
      LinkRate& added = into.link_rates.emplace_back(
          LinkRate{place, row->gpu, columns[i].gpu, has_arrow ? titled : Traffic::all_pairs, gb_per_s(*rate)});
      if (words[2] == "<-") std::swap(added.from, added.to);
    }
  }
}

}  // namespace ringcast
