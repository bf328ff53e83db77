// The list of an `ops` workload, as it was written.
#pragma once

#include "sim/core/json.h"
#include "sim/workload/step.h"

namespace ringcast {

// One element of a list: an operation, or a repeat of others.
struct OpsEntry {
  Place place;
  Task task;
  Duration time;
  std::string stream;
  std::vector<int> ranks;  // sorted
  Grouping groups;         // of a collective
  std::vector<std::string> after;
  std::int64_t repeats = 1;
  std::vector<OpsEntry> inner;
  std::vector<Operation> operations;  // one for each rank group that runs it
};

struct OpsList {
  std::vector<OpsEntry> entries;
  bool sustained = false;
  Detail detail = Detail::stream;
};

OpsList read_ops_list(const JsonView& workload, int ranks);

}  // namespace ringcast
