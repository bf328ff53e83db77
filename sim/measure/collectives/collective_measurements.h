// Measured collectives and link rates, as the user's files state them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/core/collective.h"
#include "sim/measure/collectives/run_failure.h"

namespace ringcast {

struct CollectivePoint {
  Bytes size;
  Duration time;  // out of place, unless the run has only in-place times
  std::size_t line = 0;
};

// How the tests made their calls: one after another, waiting after each (-z), or several as one group (-m).
enum class CallTiming { back_to_back, blocking, grouped };

// One sweep of sizes. What the file does not say is left empty.
struct CollectiveRun {
  Place place;
  std::optional<Collective> collective;
  bool collective_is_guessed = false;  // from the columns, where another would print the same
  std::optional<int> ranks, nodes;
  std::vector<int> devices;  // the device numbers in use on the first host
  std::vector<std::string> hosts;
  std::optional<Launch> launch;
  std::string library;
  std::vector<std::string> env;
  DataType type = DataType::fp32;
  int root = 0;
  bool in_place = false;
  std::vector<CollectivePoint> points;

  std::string gpu;              // as its driver names it
  std::string unmodelled_test;  // such as alltoallv_perf
  CallTiming timing = CallTiming::back_to_back;
  bool is_split = false;                       // several groups ran at once; the fields above describe the first
  std::vector<std::vector<int>> other_groups;  // their device numbers on the first host
  LogEvidence evidence;
  std::optional<RunFailure> failure;

  // Adds debug lines, with the library and the variables that they name.
  void take(const LogEvidence& more);
};

// The debug output of a run, in a file of its own (NCCL_DEBUG_FILE).
struct DebugLog {
  std::string file;
  LogEvidence evidence;
};

struct CopyEnds {
  std::optional<int> from, to;  // GPUs; nothing for host memory
  std::optional<int> numa;      // the domain of that memory; nothing for the GPU's own
};

// One entry of a TransferBench table, or a large copy by ringcast-measure.
struct LinkRate {
  // What else was running: nothing, the opposite direction, or every pair of GPUs.
  enum class Traffic { one_way, both_ways, all_pairs };

  Place place;
  std::optional<int> from, to;  // GPU device numbers; nothing for host memory
  Traffic traffic = Traffic::one_way;
  Bandwidth rate;
  std::optional<int> numa;  // the domain of that memory, where the GPU itself made the copy
  std::string label;        // of its lines, where a launcher mixed several hosts' output
  int repeat = 0;           // how many tables like its own came before, under that label
};

}  // namespace ringcast
