// Norm and softmax read a row, wait for its sum, and only then write it. A few rows take the life of one; many take
// their turns on the compute units. Rows that start together stay in step, so memory idles while they sum.
#include <cmath>

#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

constexpr std::int64_t kLongestWaveRow = 2048;  // elements; PyTorch's softmax changes kernels here

}  // namespace

KernelCost rows_cost(const Gpu& gpu, const RowParameters& p, const StreamingParameters& memory, const Streaming& stream,
                     CacheState cache) {
  const double elements = static_cast<double>(stream.m) * stream.n;
  const Bytes array = elements * size_of(stream.dtype);
  MemoryPass pass = memory_pass(gpu, memory, stream.inputs * array, stream.outputs * array, cache);
  pass.demand.time = pass.demand.time / p.efficiency;

  const bool is_short = stream.op == Streaming::Op::softmax && stream.n <= kLongestWaveRow;
  const double life = p.row_cycles + stream.n * (is_short ? p.short_cycles : p.long_cycles);
  const double rounds = std::max(1.0, groups_in_turn(gpu, stream.m, 1) / (is_short ? p.short_rows : p.long_rows));
  constexpr int threads = 256;
  const double groups = std::ceil(is_short ? static_cast<double>(stream.m) * gpu.unit.wave_size / threads : stream.m);
  KernelCost cost{
      .launch = microseconds(p.launch_us),
      .flops = elements * (stream.inputs + (stream.op == Streaming::Op::norm ? 5 : 7)),
      .bytes = (stream.inputs + stream.outputs) * array,
      .hbm_bytes = pass.hbm_bytes,
      .clock_hz = gpu.clock_hz,
      .demands = {pass.demand, {KernelLimit::latency, seconds(rounds * life / gpu.clock_hz)}},
      .occupancy = occupancy_of(gpu, {groups, threads, 32}),
      .layout = fmt::format("a {} for each row, {} cache", is_short ? "wave" : "work-group", name_of(cache))};
  settle(cost, 0);
  cost.time += p.in_series * cost.demands.back().time;
  return cost;
}

}  // namespace ringcast
