// Runs a scenario's points. The outcome is the same to the bit with any number of jobs, shards and restarts.
#pragma once

#include "sim/scenario/parts.h"

namespace ringcast {

inline constexpr int kMostJobs = 512;

struct RunOptions {
  int jobs = 0;  // 0: one for each core
  Shard shard;
  // Keeps finished points. If empty, shards use NAME.parts in the working folder, and a whole run uses a folder in the
  // user's cache, which it removes at its end.
  std::string parts;
  bool merge = false;  // run nothing: every point must be in `parts`
  bool uses_cache = true;
  bool keep_cache = false;  // until drop_cache, so that failing to deliver the results loses nothing either
  // Called at the start and after each point. `resumed` of those done were found on disk.
  std::function<void(std::size_t done, std::size_t resumed, std::size_t total)> progress;
};

struct ScenarioRun {
  Scenario scenario;
  std::vector<PointOutcome> points;  // by point number; empty for those of other shards
  std::string parts;                 // the folder that keeps them, if any
  std::filesystem::path cache;       // otherwise the file that does, if any
};

// A failing point is an outcome with an error, and the others still run.
ScenarioRun run_scenario(const Scenario& scenario, const RunOptions& options = {});

// For a library's callers, whose threads may run one scenario at once: it keeps nothing on disk. If every point fails,
// it throws.
ScenarioRun run_in_memory(const Scenario& scenario, int jobs);

void drop_cache(const ScenarioRun& run);

// The scenario's and its points', each once.
Warnings run_warnings(const ScenarioRun& run);
// One line for each point that failed.
std::vector<std::string> run_failures(const ScenarioRun& run);
bool has_crashed(const ScenarioRun& run);
// If every point failed, throws the first one's error.
void require_some_result(const ScenarioRun& run);

}  // namespace ringcast
