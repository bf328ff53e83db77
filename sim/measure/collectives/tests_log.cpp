// The text that rccl-tests and nccl-tests print, with other lines mixed in and any number of runs: one after another,
// or side by side under a launcher's labels.
#include <deque>

#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "sim/measure/collectives/collective_readers.h"
#include "sim/measure/collectives/tests_header.h"
#include "sim/measure/collectives/tests_table.h"

namespace ringcast {
namespace {

// What one start of the program printed.
struct Printout {
  Place place;
  std::string sender;
  TestsHeader header;
  TestsTable table;
  LogEvidence evidence;
  std::set<std::string_view> openings;
  bool has_started = false;  // its line of settings was seen
  int endings = 0;
  std::optional<Quote> error, wrong;

  bool has_rows() const { return !table.rows.empty() || !table.cut.empty(); }
  // How often its most repeated size was timed.
  int repeats() const {
    std::map<std::tuple<Bytes, DataType, std::string>, int> counts;
    int most = 0;
    for (const TestsRow& row : table.rows) {
      if (row.point.size > Bytes{}) most = std::max(most, ++counts[{row.point.size, row.type, row.redop}]);
    }
    return most;
  }
};

bool is_command(std::string_view line) { return contains(line, "_perf ") && contains(line, " -"); }

// Which of the lines that come before a run's table it is, if any.
std::optional<std::string_view> opening_in(std::string_view lowered) {
  for (const std::string_view opening : {"nthread", "test starting", "-tests version"}) {
    if (contains(lowered, opening)) return opening;
  }
  return lowered.starts_with("###") || is_command(lowered) ? std::optional<std::string_view>("") : std::nullopt;
}

class PrintoutReader {
 public:
  explicit PrintoutReader(std::string file) : file_(std::move(file)) {}

  void read(const LogLine& line) {
    if (contains(line.text, "ssh exited with")) return add_pdsh_error(line);
    const std::string lowered = lower(trim(line.text));
    Printout& printout = printout_for(line, lowered);
    printout.evidence.read(line, file_);
    if (lowered.empty() || printout.table.read(line, file_)) return;
    read_shell_line(line);
    if (contains(lowered, "avg bus bandwidth")) ++printout.endings;
    if (contains(lowered, "out of bounds values") && contains(lowered, "failed"))
      printout.wrong = {{file_, line.number}, "", std::string(trim(line.text.substr(line.text.find('#') + 1)))};
    // Slurm cancels the step before it says which node failed.
    const bool says_more = !printout.error || contains(line.text, "srun: error: Node failure on ");
    if (says_more && printout.endings == 0) printout.error = error_in(line, file_);
    read_header_line(line.text, printout);
    if (!contains(lowered, "nthread")) return;
    printout.has_started = true;
    for (const auto& entry : exported_) {
      const auto replaces = [&](const auto& own) { return own.first.starts_with(entry.first + "="); };
      if (std::ranges::none_of(of_command_, replaces)) printout.evidence.env.insert(entry.second);
    }
    printout.evidence.env.merge(of_command_);
    of_command_.clear();
  }

  std::deque<Printout> printouts;

 private:
  // Only the first rank of a job prints the table, so a line of any other sender belongs to the latest run.
  Printout& printout_for(const LogLine& line, const std::string& lowered) {
    const auto own = by_sender_.find(line.sender);
    Printout* printout = own != by_sender_.end() ? own->second : printouts.empty() ? nullptr : &printouts.back();
    const auto opening = opening_in(lowered);
    const bool is_table_header = contains(lowered, "algbw");
    if (printout != nullptr && (opening || is_table_header)) printout->table.finish();
    const auto is_another_run = [&] {
      // A launcher may complain and go on, but not of a host's own process.
      const bool has_crashed = printout->error && !printout->error->host.empty();
      if (is_table_header) return printout->has_rows() && (printout->endings > 0 || !printout->has_started);
      return opening &&
             (printout->has_started || printout->has_rows() || printout->openings.contains(*opening) || has_crashed);
    };
    if (printout == nullptr || is_another_run()) {
      printout = &printouts.emplace_back(Printout{{file_, line.number}});
      printout->header.program = std::exchange(next_program_, {});
    }
    if (opening && !opening->empty()) {
      printout->openings.insert(*opening);
      printout->sender = line.sender;
    }
    if (opening || is_table_header) by_sender_[std::string(line.sender)] = by_sender_[""] = printout;
    return *printout;
  }

  // Once a run with a name has ended, another program's name is the title of the next run.
  void read_header_line(std::string_view text, Printout& printout) {
    const std::string named = printout.endings > 0 ? printout.header.program : "";
    printout.header.read(text);
    if (!named.empty() && printout.header.program != named)
      next_program_ = std::exchange(printout.header.program, named);
  }

  // "pdsh@login: node3: ssh exited with exit code 127"
  void add_pdsh_error(const LogLine& line) {
    const auto error = error_in(line, file_);
    Printout*& own = by_sender_[error->host];
    if (own == nullptr) own = &printouts.emplace_back(Printout{error->place, error->host});
    if (!own->error) own->error = error;
  }

  // "export NCCL_X=1" holds for the runs that follow; "mpirun -x NCCL_X=1" for the next.
  void read_shell_line(const LogLine& line) {
    if (!contains(line.text, "CCL_")) return;
    const auto words = split(line.text, " \t';");
    const auto has = [&](const char* word) { return std::ranges::count(words, word) > 0; };
    if (words[0] == "#" && (has("export") || has("unset"))) return;
    const Quote quote{{file_, line.number}, "", std::string(trim(line.text).substr(0, 200))};
    for (const std::string& word : words) {
      if (has("unset")) exported_.erase(word);
      if (!is_library_setting(word)) continue;
      if (has("export")) {
        exported_[word.substr(0, word.find('='))] = {word, quote};
      } else if (has("-x") || is_command(line.text)) {
        of_command_.try_emplace(word, Quote{quote.place, "", word});
      }
    }
  }

  std::string file_, next_program_;
  std::map<std::string, Printout*, std::less<>> by_sender_;
  std::map<std::string, std::pair<std::string, Quote>> exported_;
  std::map<std::string, Quote> of_command_;
};

std::optional<RunFailure> failure_of(const Printout& printout) {
  using enum RunFailure::Kind;
  const std::vector<TestsRow>& rows = printout.table.rows;
  for (const TestsRow& row : rows) {
    if (row.wrong.empty()) continue;
    return RunFailure{wrong_results,
                      {{printout.place.file, row.point.line}},
                      fmt::format("the error column reads {} at {}", row.wrong, to_string(row.point.size))};
  }
  if (printout.wrong) return RunFailure{wrong_results, *printout.wrong};
  if (rows.empty())
    return RunFailure{printout.error ? crashed : stopped, printout.error.value_or(Quote{printout.place}),
                      "no size was measured"};
  const Bytes last = rows.back().point.size;
  const bool is_short = printout.header.size_after(last).has_value();
  // The launcher also complains of what goes wrong after the last row.
  const bool has_crashed = printout.error && (is_short || printout.error->text.starts_with("Test "));
  if (printout.endings > 0 || !(is_short || has_crashed || (printout.error && !printout.header.largest)))
    return std::nullopt;
  return RunFailure{
      printout.error ? crashed : stopped, printout.error.value_or(Quote{{printout.place.file, rows.back().point.line}}),
      is_short ? fmt::format("it got to {} of {}", to_string(last), to_string(bytes(*printout.header.largest)))
               : "it got to " + to_string(last)};
}

CollectiveRun run_of(const Printout& printout) {
  const std::vector<TestsRow>& rows = printout.table.rows;
  CollectiveRun run{rows.empty() ? printout.place : Place{printout.place.file, rows[0].point.line}};
  run.take(printout.evidence);
  printout.header.describe(run);
  if (!rows.empty() && run.unmodelled_test.empty())
    infer_from_row(*std::ranges::max_element(rows, {}, [](const TestsRow& row) { return row.point.size; }), run);
  if (!run.ranks && printout.header.gpus_per_thread > 1)
    run.ranks = std::min<std::int64_t>(kMostRanks,
                                       1LL * *printout.header.gpus_per_thread * printout.header.threads.value_or(1));
  // pdsh labels each line with its host.
  if (run.hosts.empty() && is_host_name(printout.sender)) run.hosts = {printout.sender};
  run.failure = failure_of(printout);
  return run;
}

// Sizes that start again, with no header between, are another run of the same kind.
void add_sweeps(CollectiveRun run, const Printout& printout, Measurements& into) {
  const std::vector<TestsRow>& rows = printout.table.rows;
  std::size_t first = into.collectives.size(), untimed = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i > 0 && rows[i].point.size < rows[i - 1].point.size && rows[i].type == rows[i - 1].type) {
      first = into.collectives.size();
      run.place.line = rows[i].point.line;
    }
    run.type = rows[i].type;
    run.root = std::max(0, rows[i].root.value_or(0));
    if (printout.table.is_host_time && rows[i].point.time == Duration{}) {
      ++untimed;
    } else {
      add_point(run, rows[i].point, first, into);
    }
  }
  for (const Bytes size : printout.table.cut)
    warn(into.warnings, "{}: the row of size {:.0f} is cut short, and left out", run.place.file, size.value);
  if (untimed > 0) warn_of_host_times(run.place.file, untimed, into.warnings);
}

// Tests built without MPI run as one job on each host. Unlabelled, their lines mix: headers without an end, and then a
// table that has every size once for each.
void merge_mixed_jobs(std::deque<Printout>& printouts, std::vector<CollectiveRun>& runs) {
  for (std::size_t last = printouts.size(); last-- > 1;) {
    const int jobs = std::max(printouts[last].endings, printouts[last].repeats());
    std::size_t first = last;
    while (first > 0 && std::cmp_less(last - first + 1, jobs) && printouts[first - 1].endings == 0 &&
           printouts[first - 1].has_started && runs[first - 1].failure && !printouts[first - 1].error &&
           printouts[first - 1].sender == printouts[last].sender) {
      --first;
    }
    if (first == last) continue;
    for (std::size_t other = first + 1; other <= last; ++other) {
      for (const std::string& host : runs[other].hosts) {
        if (std::ranges::count(runs[first].hosts, host) == 0) runs[first].hosts.push_back(host);
      }
    }
    runs[first].failure = {RunFailure::Kind::not_joined,
                           {printouts[last].place},
                           fmt::format("the tables of {} separate jobs are mixed", last - first + 1)};
    runs.erase(runs.begin() + first + 1, runs.begin() + last + 1);
    printouts.erase(printouts.begin() + first + 1, printouts.begin() + last + 1);
    last = first;
  }
}

}  // namespace

bool is_tests_log(const InputFile& file) {
  for (const char* mark : {"# nThread", "Avg bus bandwidth", "Collective test starting", "Test NCCL failure",
                           "Test HIP failure", "Test CUDA failure"}) {
    if (contains(file.text, mark)) return true;
  }
  if (contains(text_after(file.text, "srun: error: "), ": task")) return true;
  bool has_row = false;
  for_each_log_line(std::string_view(file.text).substr(0, 1 << 20),
                    [&](const LogLine& line) { has_row = has_row || is_tests_row(line.text); });
  return has_row;
}

void read_tests_log(const InputFile& file, Measurements& into) {
  PrintoutReader reader(file.name());
  for_each_log_line(file.text, [&](const LogLine& line) { reader.read(line); });
  std::deque<Printout>& printouts = reader.printouts;
  for (Printout& printout : printouts) printout.table.finish();
  // A command or a title that nothing follows is no run, unless it is all there is.
  const auto is_run = [](const Printout& each) { return each.has_started || each.has_rows() || each.error; };
  if (std::ranges::any_of(printouts, is_run)) std::erase_if(printouts, std::not_fn(is_run));
  std::vector<CollectiveRun> runs;
  runs.reserve(printouts.size());
  for (const Printout& printout : printouts) runs.push_back(run_of(printout));
  merge_mixed_jobs(printouts, runs);
  std::set<std::string> senders;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!printouts[i].sender.empty() && printouts[i].has_started) senders.insert(printouts[i].sender);
    if (runs[i].failure) {
      into.failed_runs.push_back(std::move(runs[i]));
    } else {
      add_sweeps(std::move(runs[i]), printouts[i], into);
    }
  }
  if (senders.size() > 1) {
    warn(into.warnings, "{}: holds {} separate jobs; if one job was meant, build the tests with MPI=1", file.name(),
         senders.size());
  }
}

bool is_debug_log(const InputFile& file) {
  return contains(file.text, " NCCL INFO ") || contains(file.text, " NCCL WARN ");
}

void read_debug_log(const InputFile& file, Measurements& into) {
  DebugLog& log = into.debug_logs.emplace_back(DebugLog{file.name()});
  for_each_log_line(file.text, [&](const LogLine& line) { log.evidence.read(line, log.file); });
}

}  // namespace ringcast
