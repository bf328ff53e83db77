// RCCL or NCCL communicators: which processes and GPUs take part in a point, and the ranks that this process drives.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan.h"
#include "processes.h"
#include "timing.h"

#ifdef RINGCAST_CUDA
#include <nccl.h>
#elif __has_include(<rccl/rccl.h>)
#include <rccl/rccl.h>
#else
#include <rccl.h>
#endif

namespace ringcast::measure {

void check_status(ncclResult_t status, const char* call);
std::string collective_library_version();

struct LocalRank {
  int rank;
  int device;
  Stream stream;
  ncclComm_t communicator;
};

// Every process makes the same calls. One communicator lives at a time, since each holds memory and connections.
class Communicators {
 public:
  // `device` is this process's GPU, where there is a process for each.
  Communicators(const Processes& processes, int device) : processes_(processes), device_(device) {}

  // Skips a point that this launch cannot run. Empty in a process that has no part in it.
  const std::vector<LocalRank>& ranks_for(const Point& point);
  // Has the library write its topology XML for the first node's GPUs.
  void dump_topology(const std::string& path);
  void close();

 private:
  void apply_environment(const Point& point);
  void open(int nodes, const std::vector<int>& devices);

  const Processes& processes_;
  int device_;
  std::optional<std::string> environment_;
  std::pair<int, std::vector<int>> open_for_;
  std::vector<LocalRank> ranks_;
};

// Waits for the rank's stream, and throws if the library meets an error meanwhile.
void wait_for(const LocalRank& rank);

}  // namespace ringcast::measure
