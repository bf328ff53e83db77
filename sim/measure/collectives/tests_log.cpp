// The text that rccl-tests and nccl-tests print, in old and new column layouts, with other lines mixed in and any
// number of runs. A row is: size, count, type, perhaps redop and root, then time, algbw, busbw and errors, once out of
// place and once in place.
#include <array>
#include <cmath>
#include <set>

#include "sim/core/text.h"
#include "sim/measure/collectives/collective_readers.h"

namespace ringcast {
namespace {

using Words = std::vector<std::string>;

struct LogRow {
  CollectivePoint point;
  double count = 0;
  DataType type = DataType::fp32;
  std::string redop;
  std::optional<int> root;
  double bus_bandwidth = 0;
};

// What the lines above a table say.
struct Preamble {
  CollectiveRun run;
  std::optional<int> threads, gpus_per_thread;
  bool graph = false;
  std::set<int> ranks;
};

// Without the tags that mpirun, srun and time stamps put in front.
Words row_words(std::string_view line) {
  Words words = split(line, " \t|");
  while (!words.empty() && (words[0].ends_with(':') || words[0].starts_with('['))) words.erase(words.begin());
  return words;
}

std::optional<DataType> row_type(const Words& words) {
  if (words.size() < 3 || !to_integer(words[0]) || !to_integer(words[1]) || to_number(words[2])) return std::nullopt;
  try {
    return parse_data_type(words[2]);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// A debug line may land in the middle of a row; the rest of the row then follows on a later line.
void cut_debug_text(Words& words) {
  const auto debug =
      std::find_if(words.begin(), words.end(), [](const auto& word) { return word == "NCCL" || word == "RCCL"; });
  if (debug == words.end()) return;
  words.erase(std::find_if(words.begin(), debug, [](const auto& word) { return contains(word, ":"); }), words.end());
}

// Nothing if the row stops short.
std::optional<LogRow> parse_row(const Words& words, const Place& place) {
  LogRow row{{bytes(*to_number(words[0])), {}, place.line}, *to_number(words[1]), *row_type(words)};
  std::size_t next = 3;
  if (next < words.size() && std::isalpha(static_cast<unsigned char>(words[next][0])) != 0)
    row.redop = lower(words[next++]);
  // A time may be a whole number too, but then the two after it have decimals and the third is an error count.
  if (next + 3 < words.size() && to_integer(words[next]) && contains(words[next + 3], "."))
    row.root = *to_integer(words[next++]);
  if (next + 3 >= words.size()) return std::nullopt;
  const auto time = to_number(words[next]);
  const auto bus = to_number(words[next + 2]);
  if (!time || !bus)
    fail_at(place, "the time '{}' and bus bandwidth '{}' must be plain numbers", words[next], words[next + 2]);
  // Old versions print the largest difference, such as 2e-07, and mark one past the threshold with an asterisk.
  for (const std::size_t column : {next + 3, next + 7}) {
    if (column < words.size() &&
        (to_integer(words[column]) > 0 || words[column].ends_with('*') || to_number(words[column]) >= 1)) {
      fail_on_wrong_results(place, "the error column reads " + words[column]);
    }
  }
  row.point.time = microseconds(*time);
  row.bus_bandwidth = *bus;
  return row;
}

std::optional<int> number_after(const Words& words, std::initializer_list<std::string_view> keys) {
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const auto number = std::count(keys.begin(), keys.end(), words[i]) > 0 ? to_integer(words[i + 1]) : std::nullopt;
    if (number && *number >= 0 && *number < INT32_MAX) return *number;
  }
  return std::nullopt;
}

void read_rank_line(const Words& words, Preamble& preamble) {
  const auto rank = number_after(words, {"Rank"});
  const auto on = std::find(words.begin(), words.end(), "on");
  if (!rank || !number_after(words, {"Pid"}) || on + 1 >= words.end() || !preamble.ranks.insert(*rank).second) return;
  Words& hosts = preamble.run.hosts;
  if (std::count(hosts.begin(), hosts.end(), on[1]) == 0) hosts.push_back(on[1]);
  if (const auto device = number_after(words, {"device"}); device && on[1] == hosts[0])
    preamble.run.devices.push_back(*device);
}

void read_preamble_line(std::string_view line, Preamble& preamble) {
  const Words words = split(line, " \t:#/");
  CollectiveRun& run = preamble.run;
  for (std::size_t i = 0; i < words.size(); ++i) {
    for (const std::string_view name : kCollectiveNames) {
      const std::string word = lower(words[i]);
      const bool names_it = word == fmt::format("{}_perf", name) || (word == name && words.size() == 1);
      if (names_it && !contains(line, "concluded")) run.collective = parse_collective(name);
    }
    const bool is_library = words[i] == "RCCL" || words[i] == "NCCL";
    if (is_library && i + 2 < words.size() && words[i + 1] == "version" && words[i + 2].starts_with("2.")) {
      const auto parts = split(words[i + 2], ".-+");
      const auto minor = parts.size() > 1 ? number_with_unit(parts[1]) : std::nullopt;
      const auto patch = parts.size() > 2 ? to_integer(parts[2]) : std::nullopt;
      // The banner goes on to name the ROCm, and every rank's debug line may then repeat the version.
      const std::string named =
          minor ? fmt::format("{}-2.{}{}", lower(words[i]), minor->number, patch ? "." + parts[2] : "") : "";
      if (!run.library.starts_with(named)) run.library = named;
    }
    if (words[i] == "ROCm" && i + 2 < words.size() && words[i + 1] == "version" && !run.library.empty() &&
        !contains(run.library, "rocm")) {
      const auto parts = split(words[i + 2], ".-+");
      if (parts.size() > 1 && to_integer(parts[0]) && to_integer(parts[1]))
        run.library += fmt::format("-rocm{}.{}", parts[0], parts[1]);
    }
    if (const auto code = words[i].find("ccl-library=") == 1 ? to_integer(words[i].substr(13)) : std::nullopt) {
      run.library = library_from_code(words[i].substr(0, 4), *code);
    }
  }
  if (const auto threads = number_after(words, {"nThread", "nThreads"})) preamble.threads = threads;
  if (const auto gpus = number_after(words, {"nGpus", "-g"})) preamble.gpus_per_thread = gpus;
  preamble.graph |= number_after(words, {"graph", "-G"}) > 0;
  read_rank_line(words, preamble);
  // With NCCL_DEBUG=INFO: "NCCL_ALGO set by environment to Ring".
  if (const auto set = line.find(" set by environment to "); set != std::string_view::npos) {
    const Words before = split(line.substr(0, set), " "), after = split(line.substr(set + 23), " .");
    const std::string variable = before.empty() || after.empty() ? "" : before.back() + "=" + after[0];
    if (!variable.empty() && std::count(run.env.begin(), run.env.end(), variable) == 0) run.env.push_back(variable);
  }
}

// The only number of ranks that explains the row's bus bandwidth, given how its figures are rounded.
std::optional<int> ranks_of_all_reduce(const LogRow& row) {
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

// Fills in what the lines above the table did not say, from the columns of its largest row.
void infer_from_row(const LogRow& row, CollectiveRun& run) {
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

void add_table(const Preamble& preamble, const std::vector<LogRow>& rows, Measurements& into) {
  CollectiveRun run = preamble.run;
  run.place.line = rows[0].point.line;
  if (!preamble.ranks.empty() && *preamble.ranks.rbegin() + 1 == static_cast<int>(preamble.ranks.size())) {
    run.ranks = preamble.ranks.size();
    run.nodes = run.hosts.size();
  }
  if (preamble.graph) run.launch = Launch::graph;
  if (!run.launch && preamble.gpus_per_thread)
    run.launch = preamble.gpus_per_thread > 1 ? Launch::single_process : Launch::process_per_gpu;
  infer_from_row(*std::max_element(rows.begin(), rows.end(),
                                   [](const auto& a, const auto& b) { return a.point.size < b.point.size; }),
                 run);
  if (!run.ranks && preamble.gpus_per_thread > 1) run.ranks = *preamble.gpus_per_thread * preamble.threads.value_or(1);
  const std::size_t first = into.collectives.size();
  for (const LogRow& row : rows) {
    run.type = row.type;
    run.root = std::max(0, row.root.value_or(0));
    add_point(run, row.point, first, into);
  }
}

bool starts_a_run(std::string_view line) {
  return contains(line, "nThread") || contains(line, "test starting") || contains(line, "-tests version") ||
         trim(line).starts_with("###") || (contains(line, "_perf ") && contains(line, " -")) ||
         contains(line, "(elements)");
}

}  // namespace

bool is_tests_log(const InputFile& file) {
  if (contains(file.text, "# nThread") || contains(file.text, "Avg bus bandwidth")) return true;
  const auto lines = split_lines(std::string_view(file.text).substr(0, 1 << 20));
  return std::any_of(lines.begin(), lines.end(), [](std::string_view line) {
    const Words words = line.size() < 400 ? row_words(line) : Words{};
    return words.size() >= 7 && row_type(words);
  });
}

void read_tests_log(const InputFile& file, Measurements& into) {
  const std::size_t runs_before = into.collectives.size();
  Preamble preamble{{{file.name()}}};
  std::vector<LogRow> rows;
  Words broken;  // the start of a row that a debug line cut short
  Place place{file.name()};
  const auto finish_table = [&] {
    if (!rows.empty()) add_table(preamble, rows, into);
    rows.clear();
  };
  for (const std::string_view line : split_lines(file.text)) {
    ++place.line;
    Words words = row_words(line);
    cut_debug_text(words);
    if (!broken.empty() && !words.empty() && to_number(words[0]) && !row_type(words))
      words.insert(words.begin(), broken.begin(), broken.end());
    if (row_type(words)) {
      if (!broken.empty() && words[0] != broken[0])
        warn(into.warnings, "{}: the row of size {} is cut short, and left out", file.name(), broken[0]);
      const auto row = parse_row(words, place);
      broken = row ? Words{} : words;
      if (!row) continue;
      // Sizes that start again, with no header between, are another run of the same kind.
      if (!rows.empty() && row->point.size < rows.back().point.size && row->type == rows.back().type) finish_table();
      rows.push_back(*row);
    } else if (contains(line, "Out of bounds values") && contains(line, "FAILED")) {
      fail_on_wrong_results(place, trim(line.substr(line.find("Out of"))));
    } else {
      if (!rows.empty() && starts_a_run(line)) {
        finish_table();
        preamble = {{{file.name()}}};
      }
      read_preamble_line(line, preamble);
    }
  }
  finish_table();
  if (!broken.empty()) warn(into.warnings, "{}: the row of size {} is cut short, and left out", file.name(), broken[0]);
  if (into.collectives.size() == runs_before) {
    fail_at({file.name()},
            "is an rccl-tests or nccl-tests log with no result rows: the run ended before it measured anything");
  }
}

}  // namespace ringcast
