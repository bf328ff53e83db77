#include "sim/cli/progress.h"

#include <unistd.h>

#include <chrono>

#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostErrorLines = 10;

class ProgressLine {
 public:
  ProgressLine(const std::string& name, std::string things)
      : prefix_("ringcast: " + printable(name)), things_(std::move(things)) {}

  void operator()(std::size_t done, std::size_t resumed, std::size_t total) {
    if (done == resumed) {
      if (resumed > 0) fmt::print(stderr, "{}: resuming with {} of {} points done\n", prefix_, done, total);
      return;
    }
    const double elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    const bool last = done == total;
    if (last ? !shown_ : elapsed < next_) return;
    shown_ = true;
    next_ = elapsed + (terminal_ ? 0.2 : 5);
    const std::string time = last ? fmt::format("in {:.1f} s", elapsed)
                                  : fmt::format("about {:.0f} s left", elapsed / (done - resumed) * (total - done));
    fmt::print(stderr, "{}{}: {} of {} {}, {}{}", terminal_ ? "\r\033[K" : "", prefix_, done, total, things_, time,
               terminal_ && !last ? "" : "\n");
  }

 private:
  std::string prefix_, things_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  double next_ = 1;  // seconds from the start
};

}  // namespace

RunOptions run_options_with_progress(const std::string& jobs, const std::string& name, bool quiet) {
  RunOptions options;
  if (!jobs.empty()) options.jobs = static_cast<int>(parse_integer(jobs, "--jobs", 1, kMostJobs));
  if (!quiet) options.progress = ProgressLine(name, "points");
  return options;
}

CountProgress progress_in(const std::string& name, const std::string& things) {
  return [name, things, line = std::optional<ProgressLine>()](std::size_t done, std::size_t total) mutable {
    if (!line) line.emplace(name, things);
    (*line)(done, 0, total);
  };
}

void print_errors(const std::vector<std::string>& errors) {
  for (std::size_t i = 0; i < std::min(errors.size(), kMostErrorLines); ++i) {
    fmt::print(stderr, "ringcast: error: {}\n", printable(errors[i]));
  }
  if (errors.size() > kMostErrorLines)
    fmt::print(stderr, "ringcast: error: and {} more\n", errors.size() - kMostErrorLines);
}

}  // namespace ringcast
