// The `trace` workload: a recorded run, whose collectives are simulated anew.
#pragma once

#include <filesystem>
#include <map>

#include "sim/workload/step.h"

namespace ringcast {

inline constexpr Bytes kLargestTrace = gib(2);

struct TraceRequest {
  std::vector<std::string> files;  // one that stands for all ranks, or one for each
  bool recorded_collectives = false;
  std::string recorded_on;                         // a model: kernels are scaled from that GPU to the system's
  std::map<std::string, std::vector<int>> groups;  // of a Chakra trace, by name
};

// Paths count from `folder`. A folder or a pattern among the files stands for the traces in it.
TraceRequest read_trace_request(const JsonView& workload, const std::filesystem::path& folder);

struct TracedStep {
  Step step;
  std::optional<Duration> recorded_span;  // of the GPU work that is replayed
  std::optional<int> recorded_ranks;
  std::string arch, product;  // of the recording GPU, if known
};

// Whatever it leaves out, keeps as recorded or has to assume is a warning.
TracedStep lower_trace(const TraceRequest& request, int ranks, Warnings& warnings);

}  // namespace ringcast
