// Small scenarios for the suites of this folder.
#pragma once

#include "sim/scenario/ranking.h"
#include "tests/support/support.h"

namespace ringcast::test {

// An all-reduce of 1 MiB and 1 GiB on two GPUs, with more top-level keys.
inline std::string small_scenario(const std::string& more, const std::string& name = "small.json") {
  return scratch_file(name, R"({"version": 1, "system": {"topology": "mi300x-8", "gpus": 2},
    "workload": {"collective": {"kind": "all_reduce", "sizes": ["1M", "1G"]}})" +
                                (more.empty() ? "" : ", " + more) + "}");
}

// A run of `file` whose points took these times, in microseconds, for results labelled a, b, ...
inline ScenarioRun made_up_run(const std::string& file, const std::vector<std::vector<double>>& times) {
  ScenarioRun run{read_scenario(file)};
  for (const auto& point : times) {
    auto& results = run.points.emplace_back().results;
    for (const double time : point) results.push_back({std::string(1, 'a' + results.size()), microseconds(time)});
  }
  return run;
}

inline Outcome shell_in_scratch(const std::string& command) { return run_shell(command, scratch_path("")); }

}  // namespace ringcast::test
