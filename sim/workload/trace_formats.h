// The lowering of each trace format, and what they share.
#pragma once

#include "sim/workload/trace.h"

namespace ringcast {

TracedStep lower_pytorch_traces(const TraceRequest& request, int ranks, Warnings& warnings);
TracedStep lower_chakra_traces(const TraceRequest& request, int ranks, Warnings& warnings);

// One rank group of all ranks for a single file, and otherwise one for each file.
Grouping trace_rank_groups(std::size_t files, int ranks);

// The groups that make a recorded call. No `members`, or all `world` recorded ranks, means the whole system. Where one
// rank stands for all, every rank is in a group of the same size and stride.
Grouping traced_groups(const Step& step, int rank_group, const std::vector<int>& members, int world,
                       const Place& place);

// A large kernel of the kind that the name suggests: a GEMM, or a pass over memory.
Kernel kernel_like(std::string_view name);

// What a recorded call needs in order to be simulated.
Communication traced_call(Collective collective, Bytes input, DataType type, int members);

}  // namespace ringcast
