#include "sim/compare/validate/validation_run.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <set>

#include "sim/core/data_folder.h"
#include "sim/core/files.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// A failure or a timeout ends a run, and the next goes on past it. This many mean that something is broken.
constexpr int kMostFailedRuns = 3;
constexpr const char* kMeasureProgram = "ringcast-measure";
constexpr const char* kMeasureApart = "to measure on another machine, write a plan with --plan FILE";

enum MeasureStatus { kMeasureDone = 0, kMeasureFault = 1, kMeasureBadInput = 2, kMeasureNoGpu = 3 };

std::string program_on_path(const std::string& name, const std::filesystem::path& first = {}) {
  const char* path = std::getenv("PATH");
  std::vector<std::string> folders = split(path == nullptr ? "" : path, ":");
  if (!first.empty()) folders.insert(folders.begin(), first);
  for (const auto& folder : folders) {
    std::string program = std::filesystem::path(folder) / name;
    if (access(program.c_str(), X_OK) == 0) return program;
  }
  return "";
}

std::string find_measure_program(const std::string& given, bool local) {
  if (!given.empty()) {
    if (access(given.c_str(), X_OK) != 0) fail_at({given}, "is not a program that can be run");
    return std::filesystem::absolute(given);
  }
  std::string found = program_on_path(kMeasureProgram, program_path().parent_path());
  if (!found.empty()) return found;
  if (local && access("/dev/kfd", F_OK) != 0 && access("/dev/nvidiactl", F_OK) != 0) {
    throw NoGpu(fmt::format("no GPU: this machine has no AMD or NVIDIA driver loaded; {}", kMeasureApart));
  }
  throw NoGpu(
      fmt::format("no usable GPU: {} is neither beside ringcast nor on the PATH; build it with ROCm or CUDA "
                  "from the folder validate/, and name it with --program",
                  kMeasureProgram));
}

// A signal reads as in the shell.
int shell_status(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

// How far the measurement file has got with the plan.
struct MeasureProgress {
  std::size_t missing = 0;
  std::size_t settled = 0;
  std::size_t awaiting_variables = 0;  // each run has one set of the library's variables
};

MeasureProgress progress_of(const std::string& output, const std::vector<ValidationPoint>& points) {
  MeasureProgress progress{.missing = points.size()};
  if (!std::filesystem::exists(output)) return progress;
  std::set<std::string> recorded;
  for (const auto& row : read_validation_file(output).rows) {
    recorded.insert(plan_row(row.point));
    progress.settled += row.status.starts_with("skipped") ? 0 : 1;
    progress.awaiting_variables += row.status.starts_with("skipped: needs other variables") ? 1 : 0;
  }
  for (const auto& point : points) progress.missing -= recorded.count(plan_row(point));
  return progress;
}

// The program mends a row that a kill left half written, and refuses a file that is not its own.
bool is_finished(const std::string& output, const std::vector<ValidationPoint>& points) {
  try {
    return progress_of(output, points).missing == 0;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::string file_beside(const std::string& measurements, const std::string& ending) {
  return measurements.substr(0, measurements.size() - (measurements.ends_with(".csv") ? 4 : 0)) + ending;
}

Measurer::Measurer(const std::string& program, std::string launcher, std::string output)
    : program_(find_measure_program(program, launcher.empty())),
      launcher_(std::move(launcher)),
      output_(std::move(output)) {
  const std::string command = fmt::format("{} {} --describe --topology={}", launcher_, shell_quoted(program_),
                                          shell_quoted(file_beside(output_, ".topology.xml")));
  std::FILE* pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) throw NoGpu(fmt::format("no usable GPU: {} could not be started", kMeasureProgram));
  std::string said;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) said += static_cast<char>(c);
  const int status = shell_status(pclose(pipe));
  if (status == kMeasureNoGpu) throw NoGpu(fmt::format("no usable GPU; {}", kMeasureApart));
  if (status != kMeasureDone)
    throw NoGpu(fmt::format("no usable GPU: '{}' ended with status {}", trim(command), status));
  machine_ = parse_machine_notes(said, "the output of " + program_);
}

void Measurer::measure(const std::vector<ValidationPoint>& points, Warnings& warnings) const {
  write_file(file_beside(output_, ".plan.csv"), plan_text(points));
  if (is_finished(output_, points)) {
    const std::string earlier = file_beside(output_, ".earlier.csv");
    write_file(earlier, read_bytes(output_));
    std::filesystem::remove(output_);
    warn(warnings, "{} held a finished run, which is now {}", output_, earlier);
  }
  run_until_done(launcher_, points, warnings);
  if (!launcher_.empty() || !is_finished(output_, points)) return;
  if (const std::string mpirun = local_launcher(points, warnings); !mpirun.empty()) {
    run_until_done(mpirun, points, warnings);
  }
}

void Measurer::run_until_done(const std::string& launcher, const std::vector<ValidationPoint>& points,
                              Warnings& warnings) const {
  // The libraries log to standard output, which is for results.
  const std::string command =
      fmt::format("{} {} {} -o {} >&2", launcher, shell_quoted(program_),
                  shell_quoted(std::filesystem::absolute(file_beside(output_, ".plan.csv")).string()),
                  shell_quoted(std::filesystem::absolute(output_).string()));
  std::optional<std::size_t> settled;
  for (int failed_runs = 0; failed_runs < kMostFailedRuns;) {
    const int status = shell_status(std::system(command.c_str()));
    if (status == kMeasureNoGpu) throw NoGpu("no usable GPU");
    if (status == kMeasureBadInput) fail("{} refused its input", kMeasureProgram);
    const MeasureProgress progress = progress_of(output_, points);
    if (status <= kMeasureFault && progress.missing + progress.awaiting_variables == 0) return;
    if (status > kMeasureFault || settled == progress.settled) {
      return warn(warnings, "'{}' ended with status {}; run the same command again to go on", trim(command), status);
    }
    settled = progress.settled;
    failed_runs += progress.missing > 0 ? 1 : 0;
  }
  warn(warnings, "stopped after {} failures; run the same command again to go on", kMostFailedRuns);
}

// Empty if no point of this node needs a process for each GPU, or if there is no way to start them.
std::string Measurer::local_launcher(const std::vector<ValidationPoint>& points, Warnings& warnings) const {
  const auto devices = to_integer(machine_["devices"]).value_or(1);
  const auto needs_processes = [&](const ValidationPoint& point) {
    const auto* call = std::get_if<CallPoint>(&point);
    return call && call->launch == Launch::process_per_gpu && call->nodes == 1 && call->gpus > 1 &&
           call->gpus <= devices;
  };
  if (std::none_of(points.begin(), points.end(), needs_processes)) return "";
  if (machine_["mpi"] == "yes" && !program_on_path("mpirun").empty()) {
    return fmt::format("mpirun -np {} --bind-to none", devices);  // the library's proxy thread needs a core of its own
  }
  warn(warnings, "{}, so collectives with a process for each GPU are skipped",
       machine_["mpi"] == "yes" ? "there is no mpirun and no --launcher" : program_ + " was built without MPI");
  return "";
}

}  // namespace ringcast
