// Runs numbered tasks in worker processes, so that one which crashes takes nothing else with it.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace ringcast {

struct WorkerTasks {
  std::vector<std::size_t> numbers;
  // In a worker. Returns one line, with its newline.
  std::function<std::string(std::size_t)> run;
  // In the caller, in the order of finishing.
  std::function<void(std::size_t, const std::string& line)> finished;
  std::function<void(std::size_t, const std::string& cause)> crashed;
};

void run_in_workers(const WorkerTasks& tasks, int jobs);

// The cores that this process may use, or its share of them beside the launcher's other ranks on this machine.
int default_jobs();

}  // namespace ringcast
