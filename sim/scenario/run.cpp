#include "sim/scenario/run.h"

#include <set>

#include "sim/core/text.h"
#include "sim/scenario/ranking.h"
#include "sim/scenario/stored_outcome.h"
#include "sim/scenario/workers.h"

namespace ringcast {
namespace {

// Several jobs give their own slowdowns.
void add_background_slowdown(Point point, bool in_sweep, PointOutcome& outcome) {
  if (std::holds_alternative<std::monostate>(point.workload.request) || !contains(point.system.network, "background"))
    return;
  point.system.network += ",background=0";
  const PointOutcome alone = point.workload.run(point.system, in_sweep);
  for (std::size_t i = 0; i < outcome.results.size(); ++i) {
    if (outcome.results[i].time) add_slowdown(*alone.results.at(i).time, outcome.results[i]);
  }
}

PointOutcome run_point(const Scenario& scenario, std::size_t number) {
  try {
    const Point point = expand_point(scenario, number);
    PointOutcome outcome = point.workload.run(point.system, !scenario.axes.empty());
    add_background_slowdown(point, !scenario.axes.empty(), outcome);
    return outcome;
  } catch (const InputError& error) {
    return {.error = error.what()};
  } catch (const std::filesystem::filesystem_error& error) {
    return {.error = error.path1().string() + ": " + error.code().message()};
  } catch (const std::exception& error) {
    return {.error = failure_text(error), .crashed = true};
  }
}

// Empty if the user has no cache.
std::filesystem::path resume_folder(const std::string& fingerprint) {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (cache != nullptr && *cache != '\0') return std::filesystem::path(cache) / "ringcast" / fingerprint;
  return home == nullptr ? "" : std::filesystem::path(home) / ".cache/ringcast" / fingerprint;
}

[[noreturn]] void refuse_merge(const ScenarioRun& run, const std::vector<std::size_t>& missing, int stale_files) {
  fail_at({run.parts}, "lacks {} of {}, the first being point {} ({}); run the shards again to finish them{}",
          missing.size(), counted(run.points.size(), "point"), missing[0], point_name(run.scenario, missing[0]),
          stale_files == 0 ? ""
                           : fmt::format(" ({} came from another scenario, other input files or another build)",
                                         counted(stale_files, "part")));
}

ScenarioRun run_points(const Scenario& scenario, const RunOptions& options) {
  ScenarioRun run{scenario, std::vector<PointOutcome>(scenario.point_count()), options.parts};
  if (run.parts.empty() && (options.shard.count > 1 || options.merge)) {
    run.parts = std::filesystem::path(scenario.file).stem().string() + ".parts";
  }
  const bool stores = !run.parts.empty() || (options.uses_cache && run.points.size() > 1);
  const std::string fingerprint = stores ? fingerprint_of(scenario) : "";
  const std::filesystem::path folder = stores && run.parts.empty() ? resume_folder(fingerprint).string() : run.parts;
  StoredPoints stored = read_parts(folder, fingerprint, run.points.size());

  // A crash may have been the machine's fault, so that point is tried again.
  WorkerTasks tasks;
  std::size_t resumed = 0;
  for (std::size_t point = options.shard.index; point < run.points.size(); point += options.shard.count) {
    const auto found = stored.outcomes.find(point);
    if (found == stored.outcomes.end() || (found->second.crashed && !options.merge)) {
      tasks.numbers.push_back(point);
    } else {
      run.points[point] = std::move(found->second);
      ++resumed;
    }
  }
  if (options.merge && !tasks.numbers.empty()) refuse_merge(run, tasks.numbers, stored.stale_files);
  if (options.merge) return run;

  // Only parts that were asked for must be written: a run does without its cache.
  std::optional<PartWriter> part;
  const auto storing = [&](const auto& action) {
    try {
      action();
    } catch (const InputError&) {
      if (!run.parts.empty()) throw;
    }
  };
  if (!folder.empty()) storing([&] { part.emplace(folder, fingerprint, options.shard); });

  std::size_t done = resumed;
  const auto report_progress = [&] {
    if (options.progress) options.progress(done, resumed, resumed + tasks.numbers.size());
  };
  tasks.run = [&](std::size_t point) { return run_point(scenario, point); };
  // The outcome is taken as it is stored, so that a resumed run gives the same bytes.
  tasks.finished = [&](std::size_t point, const PointOutcome& outcome) {
    const std::string line = outcome_line(point, outcome);
    auto stored = parse_outcome_line(line);
    run.points[point] =
        stored ? std::move(stored->second) : PointOutcome{.error = "a result is not a finite number", .crashed = true};
    if (part) storing([&] { part->append(line); });
    ++done;
    report_progress();
  };
  report_progress();
  run_in_workers(tasks, options.jobs > 0 ? options.jobs : default_jobs());

  if (part && run.parts.empty()) run.cache = part->path();
  if (!options.keep_cache) drop_cache(run);
  return run;
}

}  // namespace

ScenarioRun run_scenario(const Scenario& scenario, const RunOptions& options) {
  ScenarioRun run = run_points(scenario, options);
  run.scenario.rank = rank_rule_for(run);
  return run;
}

ScenarioRun run_in_memory(const Scenario& scenario, int jobs) {
  ScenarioRun run = run_scenario(scenario, {.jobs = std::min(jobs, kMostJobs), .uses_cache = false});
  require_some_result(run);
  return run;
}

void drop_cache(const ScenarioRun& run) {
  std::error_code ignored;
  if (std::filesystem::remove(run.cache, ignored)) std::filesystem::remove(run.cache.parent_path(), ignored);
}

Warnings run_warnings(const ScenarioRun& run) {
  Warnings warnings = run.scenario.warnings;
  std::set<std::string_view> seen;
  for (const PointOutcome& point : run.points) {
    for (const std::string& warning : point.warnings) {
      if (seen.insert(warning).second) warnings.push_back(warning);
    }
  }
  return warnings;
}

std::vector<std::string> run_failures(const ScenarioRun& run) {
  std::vector<std::string> lines;
  for (std::size_t point = 0; point < run.points.size(); ++point) {
    const std::string& error = run.points[point].error;
    if (error.empty()) continue;
    const std::string name = run.points.size() == 1 ? "" : " (" + point_name(run.scenario, point) + ")";
    lines.push_back(error.starts_with(run.scenario.file) ? error
                                                         : fmt::format("{}{}: {}", run.scenario.file, name, error));
  }
  return lines;
}

bool has_crashed(const ScenarioRun& run) {
  return std::any_of(run.points.begin(), run.points.end(), [](const PointOutcome& point) { return point.crashed; });
}

void require_some_result(const ScenarioRun& run) {
  const std::vector<std::string> failures = run_failures(run);
  if (failures.size() < run.points.size()) return;
  drop_cache(run);
  if (run.points[0].crashed) throw std::runtime_error(failures[0]);
  throw InputError(failures[0]);
}

}  // namespace ringcast
