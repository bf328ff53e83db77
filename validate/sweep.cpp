#include "sweep.h"

#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <optional>

#include "collective.h"
#include "gemm.h"
#include "host_copy.h"
#include "machine.h"
#include "recording.h"
#include "streaming.h"
#include "watchdog.h"

namespace ringcast::measure {
namespace {

// The first process records a timeout before the launcher sees another one end.
constexpr double kFollowersGraceSeconds = 5;

const std::map<std::string, Outcome (*)(const Point&, Bench&)> kKernels{
    {"copy", measure_copy},
    {"elementwise", measure_elementwise},
    {"reduction", measure_reduction},
    {"padtranspose", measure_padtranspose},
    {"gemm", measure_gemm},
    {"overlap", measure_overlap},
    {"p2p", [](const Point& point, Bench&) { return measure_p2p(point); }},
    {"to_host", [](const Point& point, Bench&) { return measure_host_copy(point); }},
    {"from_host", [](const Point& point, Bench&) { return measure_host_copy(point); }}};

void say(const Processes& processes, const std::string& text) {
  if (processes.leads()) std::cerr << "ringcast-measure: " + text + "\n";
}

// Runs `step` in every process. If it throws in any, all get the reason; otherwise none do.
std::optional<std::string> problem_in(const Processes& processes, const std::function<void()>& step) {
  try {
    try {
      step();
      processes.exchange("");
    } catch (const std::runtime_error& error) {
      processes.complain(error.what());
    }
  } catch (const Processes::SharedProblem& problem) {
    return problem.text;
  }
  return std::nullopt;
}

std::string progress_text(const Point& point, const Outcome& outcome) {
  std::string text = point.text("kernel") + point.text("collective");
  for (const std::string column : {"dtype", "m", "n", "k", "nodes", "gpus", "devices", "bytes"}) {
    if (!point.text(column).empty()) text += " " + column + "=" + point.text(column);
  }
  if (!outcome.is("ok")) return text + ": " + outcome.status;
  char time[32];
  std::snprintf(time, sizeof time, ": %.2f us", outcome.figures.at("time_us"));
  return text + time;
}

class Sweep {
 public:
  Sweep(const Options& options, const Processes& processes) : options_(options), processes_(processes) {}

  int run() {
    using Step = std::pair<void (Sweep::*)(), ExitStatus>;
    for (const auto& [step, status] :
         {Step{&Sweep::read_plan, kBadInput}, Step{&Sweep::open_gpu, kNoGpu}, Step{&Sweep::open_file, kBadInput}}) {
      if (const auto problem = problem_in(processes_, [this, step = step] { (this->*step)(); })) {
        say(processes_, (status == kNoGpu ? "no usable GPU: " : "") + *problem);
        return status;
      }
    }
    for (std::size_t i = 0; i < pending_.size(); ++i) {
      const Outcome outcome = measure(pending_[i]);
      say(processes_,
          std::to_string(i + 1) + "/" + std::to_string(pending_.size()) + " " + progress_text(pending_[i], outcome));
      const auto record = [&] {
        if (recording_) recording_->add(pending_[i], outcome);
      };
      if (const auto problem = problem_in(processes_, record)) stop(*problem, kBadInput);
      if (outcome.is("failed")) stop("stopped after a failure; run again to go on from the next point", kFault);
    }
    finish();
    return recording_ && recording_->faults() > 0 ? kFault : kSuccess;
  }

 private:
  void read_plan() {
    if (options_.describe) return;
    plan_ = parse_plan(processes_.exchange(processes_.leads() ? file_text(options_.plan) : "")[0], options_.plan);
  }

  void open_gpu() {
    std::string why_none;
    const int count = device_count(&why_none);
    if (count == 0) throw std::runtime_error(why_none);
    // Under srun each process may see only its own GPU.
    const int device =
        processes_.alone() ? options_.device : processes_.locations()[processes_.rank()].local_rank % count;
    if (device >= count) throw std::runtime_error("there is no device " + std::to_string(device));
    machine_ = describe_machine(device);
    bench_.emplace(device);
    communicators_.emplace(processes_, device);
    if (processes_.share_gpu()) {
      setenv("NCCL_HOSTID", ("ringcast-" + std::to_string(processes_.rank())).c_str(), 1);
      setenv("NCCL_SOCKET_IFNAME", "lo", 1);
    }
  }

  void open_file() {
    if (options_.describe && processes_.leads()) {
      machine_.emplace_back("devices", std::to_string(device_count()));
      machine_.emplace_back("mpi", Processes::have_mpi() ? "yes" : "no");
      std::cout << metadata_text(machine_) << std::flush;
    }
    std::string recorded;
    if (!options_.describe && processes_.leads()) {
      recording_.emplace(options_.output, machine_, processes_.alone() ? "single-process" : "process-per-gpu");
      for (const auto& point : plan_) recorded += recording_->has(point) ? 'y' : 'n';
    }
    recorded = processes_.exchange(recorded)[0];
    for (std::size_t i = 0; i < plan_.size(); ++i) {
      if (recorded[i] == 'n') pending_.push_back(plan_[i]);
    }
    if (pending_.size() < plan_.size()) {
      say(processes_, "resuming, with " + std::to_string(pending_.size()) + " of " + std::to_string(plan_.size()) +
                          " points to go");
    }
  }

  Outcome measure(const Point& point) {
    const Watchdog watchdog(time_limit(), [&] {
      const Outcome late{"timeout: no result in " + std::to_string(std::lround(options_.timeout_seconds)) + " s"};
      if (recording_) recording_->add(point, late);
      stop(progress_text(point, late) + "; run again to go on from the next point", kFault);
    });
    Outcome outcome;
    const auto problem = problem_in(processes_, [&] {
      if (point.is_collective()) {
        outcome = measure_collective(point, processes_, *communicators_);
      } else if (processes_.leads()) {
        CHECKED(hipSetDevice(bench_->device()));
        outcome = kKernels.at(point.text("kernel"))(point, *bench_);
      }
    });
    if (problem) return {*problem};
    return processes_.leads() ? outcome : Outcome{"measured by the first process"};
  }

  // The dump comes last, so that the plan's variables are set before the library first reads them.
  void finish() {
    const Watchdog watchdog(time_limit(), [&] { stop("the collective library did not finish in time", kFault); });
    const auto problem = problem_in(processes_, [&] {
      const bool dumped = processes_.exchange(access(options_.topology.c_str(), F_OK) == 0 ? "y" : "n")[0] == "y";
      const bool resumed = pending_.size() < plan_.size();
      if (!options_.topology.empty() && !(dumped && resumed)) communicators_->dump_topology(options_.topology);
      communicators_->close();
    });
    if (problem) say(processes_, "warning: no topology dump: " + *problem);
  }

  double time_limit() const { return options_.timeout_seconds + (processes_.leads() ? 0 : kFollowersGraceSeconds); }

  // Without clean-up, which would wait for a GPU that may never answer.
  [[noreturn]] void stop(const std::string& reason, ExitStatus status) const {
    say(processes_, reason);
    std::_Exit(status);
  }

  const Options& options_;
  const Processes& processes_;
  std::vector<Point> plan_;
  std::vector<Point> pending_;
  Metadata machine_;
  std::optional<Bench> bench_;
  std::optional<Communicators> communicators_;
  std::optional<Recording> recording_;  // in the first process only
};

}  // namespace

int run_sweep(const Options& options, const Processes& processes) { return Sweep(options, processes).run(); }

}  // namespace ringcast::measure
