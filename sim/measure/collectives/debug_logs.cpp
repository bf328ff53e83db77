// Which run a file of debug lines belongs to.
#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "sim/measure/collectives/collective_readers.h"

namespace ringcast {
namespace {

// logs/node1 of logs/node1.debug.txt. A part with a digit belongs to the name, as a job's number or an address does.
std::filesystem::path without_extensions(std::filesystem::path file) {
  while (file.has_extension() && file.extension().string().find_first_of("0123456789") == std::string::npos)
    file.replace_extension();
  return file;
}

// Of the runs that have its processes, or its name, or its host: those that agree with it in most. Containers on
// different hosts may have equal names and process ids, so the nearer file decides between them.
std::vector<CollectiveRun*> runs_of(const DebugLog& log, const std::vector<CollectiveRun*>& candidates) {
  const auto agreement = [&](const CollectiveRun* run) {
    const auto is_its_process = [&](const auto& process) { return log.evidence.processes.contains(process); };
    const std::filesystem::path own = run->place.file, other = log.file;
    return std::tuple(std::ranges::any_of(run->evidence.processes, is_its_process),
                      without_extensions(own) == without_extensions(other), own.parent_path() == other.parent_path());
  };
  std::vector<CollectiveRun*> best;
  for (CollectiveRun* run : candidates) {
    if (!best.empty() && agreement(run) > agreement(best[0])) best.clear();
    if (best.empty() || agreement(run) == agreement(best[0])) best.push_back(run);
  }
  const auto is_of_first_file = [&](const CollectiveRun* run) { return run->place.file == best[0]->place.file; };
  if (!std::ranges::all_of(best, is_of_first_file)) best.clear();
  return best;
}

// A job's standard error, saved apart, says why the run in the file of the same name stopped.
void merge_error_files(std::vector<CollectiveRun>& failed) {
  std::map<std::filesystem::path, std::map<std::string, CollectiveRun*>> by_name;  // then by file
  for (CollectiveRun& run : failed) {
    if (!run.hosts.empty()) by_name[without_extensions(run.place.file)][run.place.file] = &run;
  }
  for (CollectiveRun& errors : failed) {
    const auto& files = by_name[without_extensions(errors.place.file)];
    if (!errors.hosts.empty() || files.size() != 1 || files.contains(errors.place.file)) continue;
    CollectiveRun& run = *files.begin()->second;
    run.take(errors.evidence);
    RunFailure& failure = *run.failure;
    if (failure.kind == RunFailure::Kind::stopped)
      failure = {errors.failure->kind, errors.failure->quote, failure.detail};
    errors.failure.reset();
  }
  std::erase_if(failed, [](const CollectiveRun& run) { return !run.failure; });
}

}  // namespace

void attach_debug_logs(Measurements& measurements) {
  merge_error_files(measurements.failed_runs);
  std::map<std::string, std::vector<CollectiveRun*>> by_host;
  std::vector<CollectiveRun*> unnamed;
  for (auto* runs : {&measurements.collectives, &measurements.failed_runs}) {
    for (CollectiveRun& run : *runs) {
      if (run.hosts.empty()) unnamed.push_back(&run);
      for (const std::string& host : run.hosts) by_host[host_key(host)].push_back(&run);
    }
  }
  for (const DebugLog& log : measurements.debug_logs) {
    std::vector<CollectiveRun*> candidates;
    for (const auto& [host, pid] : log.evidence.processes) {
      const auto& of_host = by_host[host_key(host)];
      candidates.insert(candidates.end(), of_host.begin(), of_host.end());
    }
    std::ranges::sort(candidates);
    candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());
    const std::vector<CollectiveRun*> runs = runs_of(log, candidates.empty() ? unnamed : candidates);
    for (CollectiveRun* run : runs) run->take(log.evidence);
    if (runs.empty())
      warn(measurements.warnings, "{}: is debug output of no run that was given, and is not used", log.file);
  }
}

}  // namespace ringcast
