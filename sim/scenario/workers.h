// Runs a scenario's points on several threads.
#pragma once

#include <functional>
#include <vector>

#include "sim/scenario/result.h"

namespace ringcast {

struct WorkerTasks {
  std::vector<std::size_t> numbers;
  // On a worker's thread. It must not throw.
  std::function<PointOutcome(std::size_t)> run;
  // On the caller's thread, in the order of finishing. If it throws, no further task starts.
  std::function<void(std::size_t, PointOutcome)> finished;
};

void run_in_workers(const WorkerTasks& tasks, int jobs);

// The cores that this process may use, or its share of them beside the launcher's other ranks on this machine.
int default_jobs();

}  // namespace ringcast
