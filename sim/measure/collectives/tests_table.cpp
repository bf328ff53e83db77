#include "sim/measure/collectives/tests_table.h"

#include <cmath>

#include "sim/core/text.h"

namespace ringcast {
namespace {

// Bandwidths are printed with two decimals, so from here on they give a time to within 2%.
constexpr double kLeastTellingBandwidth = 0.25;

std::optional<DataType> type_named(std::string_view word) {
  if (word.size() > 12 || std::isalpha(static_cast<unsigned char>(word[0])) == 0) return std::nullopt;
  try {
    return parse_data_type(word);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// Where in the text a size, a count and a type follow each other.
std::optional<std::size_t> row_start(std::string_view text) {
  const auto words = words_of(text);
  for (std::size_t i = 0; i + 2 < words.size() && words[i] != "#"; ++i) {
    if (to_integer(words[i]) >= 0 && to_integer(words[i + 1]) >= 0 && type_named(words[i + 2]))
      return words[i].data() - text.data();
  }
  return std::nullopt;
}

bool is_figure(std::string_view word) {
  if (word.ends_with('*')) word.remove_suffix(1);
  return to_number(word) || upper(word) == "N/A";
}

// A label such as "0:" or a time stamp may come between the pieces of a row.
bool is_prefix_word(std::string_view word) {
  return contains(word, ":") || word.starts_with('[') || word.ends_with(']');
}

// Old versions print the largest difference, such as 2e-07, and mark one past the threshold with an asterisk.
bool shows_wrong_values(const std::string& cell) { return cell.ends_with('*') || to_number(cell) >= 1; }

// The only number of ranks that explains the row's bus bandwidth, given how its figures are rounded.
std::optional<int> ranks_of_all_reduce(const TestsRow& row) {
  const double algorithm = (row.point.size / row.point.time).gb_per_s();
  const double slack =
      0.006 / algorithm + 2 * std::max(0.5 / row.point.time.us() * (row.point.time.us() < 1e4 ? 0.1 : 1), 1e-6);
  std::optional<int> found;
  for (int ranks = 2; ranks <= kMostRanks; ++ranks) {
    if (std::abs(bus_factor(Collective::all_reduce, ranks) - row.bus_bandwidth / algorithm) > slack) continue;
    if (found) return std::nullopt;
    found = ranks;
  }
  return found;
}

}  // namespace

bool is_tests_row(std::string_view text) {
  const auto start = text.size() < 1000 ? row_start(text) : std::nullopt;
  return start && words_of(text.substr(*start)).size() >= 7;
}

std::optional<Duration> time_from_bandwidth(Bytes size, double algorithm_gb_per_s) {
  if (algorithm_gb_per_s < kLeastTellingBandwidth) return std::nullopt;
  return size / gb_per_s(algorithm_gb_per_s);
}

void TestsTable::read_header(const std::vector<std::string_view>& words) {
  columns_.clear();
  for (const std::string_view word : words) {
    const std::string name = lower(word);
    is_host_time |= name == "cputime";
    if (name == "time" || name == "cputime") {
      columns_.emplace_back("time");
    } else if (!columns_.empty() && !is_prefix_word(name)) {
      columns_.push_back(name == "error" || name == "wrong" ? "#wrong" : name);
    }
  }
}

std::optional<TestsRow> TestsTable::parse_row() const {
  TestsRow row{{bytes(*to_number(cells_[0])), {}, place_.line}, *to_number(cells_[1]), *type_named(cells_[2])};
  std::size_t first = 3;
  if (first < cells_.size() && std::isalpha(static_cast<unsigned char>(cells_[first][0])) != 0)
    row.redop = lower(cells_[first++]);
  // A time may be a whole number too, but then the two after it have decimals and the third is an error count.
  const bool has_root = first + 3 < cells_.size() && to_integer(cells_[first]) && contains(cells_[first + 3], ".") &&
                        (contains(cells_[first + 2], ".") || !contains(cells_[first + 1], "."));
  if (has_root || (first < cells_.size() && cells_[first] == "-1")) row.root = to_integer(cells_[first++]);
  if (first + 3 >= cells_.size()) return std::nullopt;

  // Without a header, only a row of the usual width is known to have a second error column.
  const std::vector<std::string> usual{"time", "algbw", "busbw", "#wrong", "time", "algbw", "busbw", "#wrong"};
  const std::vector<std::string>& names = columns_.empty() ? usual : columns_;
  const std::size_t known = columns_.empty() && cells_.size() > first + usual.size() + 1 ? 4 : names.size();
  std::map<std::string, double> figures;
  for (std::size_t i = 0; i < known && first + i < cells_.size(); ++i) {
    const std::string& cell = cells_[first + i];
    if (names[i] == "#wrong" && shows_wrong_values(cell)) row.wrong = cell;
    if (figures.contains(names[i]) || (names[i] != "time" && !names[i].ends_with("bw"))) continue;
    if (!to_number(cell)) fail_at(place_, "the {} '{}' must be a plain number", names[i], cell);
    figures[names[i]] = *to_number(cell);
  }
  const auto by_bandwidth = time_from_bandwidth(row.point.size, figures["algbw"]);
  row.point.time = is_host_time ? by_bandwidth.value_or(Duration{}) : microseconds(figures["time"]);
  row.bus_bandwidth = figures["busbw"];
  // Pieces of different rows do not agree with each other.
  if (is_pieced_ && by_bandwidth && std::abs(row.point.time / *by_bandwidth - 1) > 0.05) return std::nullopt;
  return row;
}

bool TestsTable::read(const LogLine& line, const std::string& file) {
  const std::string lowered = lower(line.text);
  if (contains(lowered, "algbw") && contains(lowered, "time")) {
    finish();
    read_header(words_of(line.text));
    return true;
  }
  const auto start = row_start(line.text);
  if (start) {
    finish();
    prefix_ = line.text.substr(0, *start);
    place_ = {file, line.number};
  } else if (cells_.empty() || cells_.size() >= 5 + std::max<std::size_t>(columns_.size(), 8)) {
    return false;
  }
  const std::string text = start ? std::string(line.text.substr(*start)) : std::string(line.text);
  const std::string bare = without_prefix(text, start && to_number(prefix_) ? "" : prefix_);
  std::vector<std::string_view> words = words_of(bare);
  std::erase_if(words, is_prefix_word);
  if (!start && (words.empty() || !std::ranges::all_of(words, is_figure))) return false;
  is_pieced_ = !start;
  cells_.insert(cells_.end(), words.begin(), words.end());
  if (cells_.size() < 3 || !type_named(cells_[2]) || !to_number(cells_[0]) || !to_number(cells_[1])) cells_.clear();
  return true;
}

void TestsTable::finish() {
  if (cells_.empty()) return;
  if (const auto row = parse_row()) {
    rows.push_back(*row);
  } else {
    cut.push_back(bytes(*to_number(cells_[0])));
  }
  cells_.clear();
}

void infer_from_row(const TestsRow& row, CollectiveRun& run) {
  const double blocks = row.count > 0 ? row.point.size / size_of(row.type) / row.count : 0;
  const bool sums = !row.redop.empty() && row.redop != "none";
  const bool rooted = row.root >= 0;
  if (!run.ranks && blocks > 1 && blocks <= kMostRanks) run.ranks = std::lround(blocks);
  if (!run.collective && blocks > 1 && sums && row.root) run.collective = Collective::reduce_scatter;
  if (!run.collective && blocks == 1 && rooted) run.collective = sums ? Collective::reduce : Collective::broadcast;
  if (!run.collective && blocks == 1 && sums) {
    // Sendrecv prints the same columns, with a bus bandwidth equal to the algorithm's, as all-reduce has on two ranks.
    const bool equal = ranks_of_all_reduce(row) == 2;
    run.collective = equal && run.ranks > 2 ? Collective::sendrecv : Collective::all_reduce;
    run.collective_is_guessed = equal && run.ranks.value_or(2) == 2;
  }
  if (!run.ranks && run.collective == Collective::all_reduce) run.ranks = ranks_of_all_reduce(row);
}

}  // namespace ringcast
