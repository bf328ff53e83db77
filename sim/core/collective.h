// The words in which collectives are asked for and measured, with the conventions of rccl-tests.
#pragma once

#include <array>
#include <string_view>

#include "sim/core/data_type.h"

namespace ringcast {

inline constexpr int kMostRanks = 65536;

enum class Collective {
  all_reduce,
  all_gather,
  reduce_scatter,
  alltoall,
  broadcast,
  reduce,
  gather,
  scatter,
  sendrecv
};
inline constexpr std::array<std::string_view, 9> kCollectiveNames{
    "all_reduce", "all_gather", "reduce_scatter", "alltoall", "broadcast", "reduce", "gather", "scatter", "sendrecv"};

enum class Launch { process_per_gpu, single_process, graph };
inline constexpr std::array<std::string_view, 3> kLaunchNames{"process-per-gpu", "single-process", "graph"};

// How finely a collective is replayed.
enum class Detail { stream, chunk };

// Case, '-', '_' and the suffix of a program name such as all_reduce_perf are ignored.
Collective parse_collective(std::string_view text);
Launch parse_launch(std::string_view text);
Detail parse_detail(std::string_view text);
std::string_view name_of(Collective collective);
std::string_view name_of(Launch launch);

bool has_root(Collective collective);
// Whether the size is a total over one block for each rank.
bool is_in_blocks(Collective collective);

// Bus bandwidth over algorithm bandwidth.
double bus_factor(Collective collective, int ranks);

// What rccl-tests moves when asked for `size`: whole elements, and whole blocks.
Bytes moved_size(Collective collective, Bytes size, DataType type, int ranks);

}  // namespace ringcast
