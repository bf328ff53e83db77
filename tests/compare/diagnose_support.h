// Simulated logs for the tests of diagnose.
#pragma once

#include "sim/compare/diagnose/diagnose.h"
#include "tests/support/support.h"

namespace ringcast::test {

// What rccl-tests would measure on that system if the model were exact. It does not say how it was launched.
inline CollectiveRun simulated_run(const SystemOptions& options, Collective collective = Collective::all_reduce,
                                   const SizeOptions& sizes = {"", "1K", "4G", "2"}) {
  const System system(options);
  CollectiveRun run{.place = {"simulated.log"},
                    .collective = collective,
                    .ranks = static_cast<int>(system.ranks.size()),
                    .nodes = system.cluster.nodes()};
  for (const CollectiveResult& result : predict_collective(system, {collective, parse_sizes(sizes)}).results) {
    run.points.push_back({result.size, result.time});
  }
  return run;
}

inline Diagnosis diagnose_runs(const std::vector<CollectiveRun>& runs,
                               const DiagnoseRequest& request = {{"mi300x-8"}}) {
  return diagnose(request, {{.collectives = runs}});
}

// The run with its times from `smallest` to `largest` multiplied.
inline CollectiveRun slowed_run(CollectiveRun run, double factor, Bytes smallest = {}, Bytes largest = kLargestSize) {
  for (CollectivePoint& point : run.points) {
    if (point.size >= smallest && point.size <= largest) point.time = point.time * factor;
  }
  return run;
}

inline bool is_first_or_tied(const RunDiagnosis& run, CauseKind kind) {
  return std::any_of(run.causes.begin(), run.causes.end(), [&](const Cause& cause) {
    return cause.suspect.kind == kind && (cause.tied || &cause == run.causes.data());
  });
}

}  // namespace ringcast::test
