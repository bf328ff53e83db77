#include "sim/measure/collectives/fleet_logs.h"

#include <set>

#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "sim/measure/collectives/collective_readers.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostFleetFiles = 200'000;

struct FleetFile {
  std::string path;
  bool must_be_read = true;  // otherwise it may be anything that lies in a folder
};

void add_folder(const std::string& folder, std::vector<FleetFile>& files) {
  std::vector<std::string> found;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (std::error_code ignored; entry->is_regular_file(ignored)) {
      found.push_back(entry->path().string());
    }
    if (found.size() > kMostFleetFiles) fail_at({folder}, "holds more than the limit of {} files", kMostFleetFiles);
  }
  if (error) fail_at({folder}, "cannot read: {}", error.message());
  std::ranges::sort(found, host_comes_before);
  for (const std::string& path : found) {
    const std::string name = lower(path.ends_with(".gz") ? path.substr(0, path.size() - 3) : path);
    files.push_back({path, name.ends_with(".log") || name.ends_with(".out")});
  }
}

template <class Part>
void move_to_end(std::vector<Part>& from, std::vector<Part>& to) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

// An earlier report may lie among the logs, and quotes them.
bool is_own_report(std::string_view text) {
  const std::string_view start = text.substr(0, 4096), last_line = trim(text).substr(trim(text).rfind('\n') + 1);
  return start.starts_with("<!DOCTYPE html>") || contains(start, "<testsuites") || contains(start, "\"passed\": ") ||
         start.starts_with("file,run,collective") || last_line.starts_with("FAIL: ") ||
         last_line.starts_with("PASS, with");
}

// Whether it is of any use. What a broken file held before its error is dropped.
bool read_fleet_file(const FleetFile& file, bool is_alone, FleetLogs& logs) {
  const InputFile input = read_input_file(file.path);
  if (!file.must_be_read && is_own_report(input.text)) return false;
  if (contains(input.text.substr(0, 4096), "<system")) {
    logs.dumps.push_back(file.path);
    return true;
  }
  Measurements read;
  if (!read_known_format(input, read)) {
    if (!file.must_be_read) return false;
    if (trim(input.text).empty()) fail_at({file.path}, "is empty");
    if (is_alone) fail_on_unknown_format(input);
    fail_at({file.path}, "is no log of the tests; it starts '{}'", split_lines(trim(input.text).substr(0, 100))[0]);
  }
  if (std::ranges::count(read.sources, "kernels", &MeasurementSource::section) > 0) {
    if (!file.must_be_read) return false;
    fail_at({file.path}, "holds kernel measurements; diagnose reads collectives and TransferBench's tables");
  }
  Measurements& all = logs.measurements;
  move_to_end(read.collectives, all.collectives);
  move_to_end(read.failed_runs, all.failed_runs);
  move_to_end(read.debug_logs, all.debug_logs);
  move_to_end(read.link_rates, all.link_rates);
  move_to_end(read.warnings, all.warnings);
  return true;
}

}  // namespace

FleetLogs read_fleet_logs(const std::vector<std::string>& paths, const CountProgress& progress) {
  FleetLogs logs;
  std::vector<FleetFile> files;
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (!std::filesystem::exists(path, ignored)) fail_at({path}, "cannot read: No such file or directory");
    const bool is_folder = std::filesystem::is_directory(path, ignored);
    logs.has_folder |= is_folder;
    if (is_folder) add_folder(path, files);
    if (!is_folder) files.push_back({path});
  }
  std::vector<std::string> passed_over;
  for (const FleetFile& file : files) {
    const std::size_t passed_before = passed_over.size();
    try {
      if (!read_fleet_file(file, files.size() == 1, logs)) passed_over.push_back(file.path);
    } catch (const InputError& error) {
      const bool is_binary = contains(error.what(), "is binary") && !file.must_be_read;
      if (is_binary) passed_over.push_back(file.path);
      if (!is_binary) logs.unread.push_back({file.path, error.what()});
    }
    if (passed_over.size() == passed_before) logs.files.push_back(file.path);
    if (progress) progress(logs.files.size() + passed_over.size(), files.size());
  }
  if (!paths.empty() && passed_over.size() + logs.unread.size() == files.size()) {
    if (!logs.unread.empty()) throw InputError(logs.unread[0].error);
    fail_at({paths[0]}, "holds no log of rccl-tests, nccl-tests or TransferBench");
  }
  if (!passed_over.empty()) {
    warn(logs.measurements.warnings, "passed over {} of no known format, such as {}",
         counted(passed_over.size(), "file"), passed_over[0]);
  }
  attach_debug_logs(logs.measurements);
  return logs;
}

}  // namespace ringcast
