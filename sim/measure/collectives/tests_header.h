// The lines that rccl-tests and nccl-tests print above their table, and the command that started them.
#pragma once

#include "sim/measure/collectives/collective_measurements.h"

namespace ringcast {

struct RankLine {
  int group = 0;
  std::string host, pid;
  std::optional<int> device;
  std::string gpu;
};

struct TestsHeader {
  void read(std::string_view line);
  // What it says of the run.
  void describe(CollectiveRun& run) const;
  // The size that the sweep would time after `size`, if it says so.
  std::optional<Bytes> size_after(Bytes size) const;

  std::string program;  // all_reduce, from all_reduce_perf
  std::optional<int> threads, gpus_per_thread;
  bool graph = false;
  CallTiming timing = CallTiming::back_to_back;
  std::optional<double> largest, step;  // in bytes, or a factor
  bool step_is_factor = false;
  std::map<int, RankLine> ranks;
};

// Sets the run's collective from its program, and marks one that is not modelled.
void name_collective(const std::string& program, CollectiveRun& run);

// Sets the run's hosts, ranks and devices. Of a split communicator, it describes the first group.
void place_ranks(const std::vector<RankLine>& ranks, CollectiveRun& run);

}  // namespace ringcast
