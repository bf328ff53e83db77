// A run from start to end. The first process reads the plan, keeps the file and runs the kernels; all run collectives.
#pragma once

#include <string>

#include "processes.h"

namespace ringcast::measure {

enum ExitStatus { kSuccess = 0, kFault = 1, kBadInput = 2, kNoGpu = 3, kInternalError = 4 };

struct Options {
  std::string plan;
  std::string output;
  std::string topology;
  int device = 0;
  double timeout_seconds = 120;
  bool describe = false;
  bool share_gpu = false;
};

// Prints its own errors, and returns the exit status.
int run_sweep(const Options& options, const Processes& processes);

}  // namespace ringcast::measure
