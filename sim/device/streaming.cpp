// A streaming kernel moves each byte once, at the rate of the level that holds it, unless too few compute units take
// part to keep that many loads in flight.
#include <cmath>

#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

constexpr int kStreamGroupSize = 256;
constexpr double kStreamBytesPerThread = 16;
constexpr double kRampShare = 0.05;  // of the bytes that memory has in flight, by which the ramp is mostly paid

double hit_share(Bytes footprint, Bytes size, double full, double fade) {
  return size == Bytes{} ? 0 : std::clamp(1 - (footprint / size - full) / fade, 0.0, 1.0);
}

}  // namespace

MemoryPass memory_pass(const Gpu& gpu, const StreamingParameters& p, Bytes read, Bytes written, CacheState cache) {
  const Bytes total = read + written;
  const double warm = cache == CacheState::warm ? 1 : 0;
  const double in_l2 = warm * hit_share(total, gpu.l2.size, p.l2_full, p.l2_fade);
  const double in_last =
      warm * (1 - in_l2) * hit_share(total, gpu.last_level.size, p.last_level_full, p.last_level_fade);
  const double missed = std::max(0.0, 1 - in_l2 - in_last);
  const double mixing = 4 * (read / total) * (written / total);
  const Bytes effort = (read / p.read_efficiency + written / p.write_efficiency) * (1 + p.turnaround * mixing);

  const std::array<KernelDemand, 3> levels{
      {{KernelLimit::memory, missed * effort / gpu.hbm_bandwidth},
       {KernelLimit::l2, in_l2 * total / (gpu.l2.bandwidth * p.l2_efficiency)},
       {KernelLimit::last_level,
        in_last > 0 ? in_last * total / (gpu.last_level.bandwidth * p.last_level_efficiency) : Duration{}}}};
  const auto slowest = std::max_element(levels.begin(), levels.end(), [](auto a, auto b) { return a.time < b.time; });
  return {{slowest->resource, levels[0].time + levels[1].time + levels[2].time}, missed * total};
}

KernelCost streaming_cost(const Gpu& gpu, const StreamingParameters& p, const Streaming& stream, CacheState cache) {
  using Op = Streaming::Op;
  const bool reduces = stream.op == Op::reduction;
  const double elements = static_cast<double>(stream.m) * stream.n;
  const Bytes array = elements * size_of(stream.dtype);
  const Bytes read = stream.inputs * array;
  const Bytes written = reduces ? (stream.n > 1 ? stream.m : 1) * size_of(stream.dtype) : stream.outputs * array;
  const Bytes total = read + written;

  const double groups = std::ceil(array / bytes(kStreamGroupSize * kStreamBytesPerThread));
  const Occupancy occupancy = occupancy_of(gpu, {groups, kStreamGroupSize, 32});
  const double unit_share = groups_in_turn(gpu, groups, 0) / groups;

  const MemoryPass pass = memory_pass(gpu, p, read, written, cache);
  const bool wide = real_part_of(stream.dtype) == DataType::fp64;
  const double lanes = flop_per_clock(gpu, wide ? DataType::fp64 : DataType::fp32) / 2;
  const double flops = stream.op == Op::copy ? 0 : elements * std::max(1, stream.inputs);
  const double ramp =
      (pass.hbm_bytes / total) * -std::expm1(-(total / (kRampShare * gpu.hbm_bandwidth * gpu.memory_latency)));

  KernelCost cost{.launch = microseconds(p.launch_us + ramp * p.ramp_us + (reduces ? p.reduction_us : 0)),
                  .flops = flops,
                  .bytes = total,
                  .hbm_bytes = pass.hbm_bytes,
                  .clock_hz = gpu.clock_hz,
                  .demands = {pass.demand,
                              {KernelLimit::l1, seconds(total.value * unit_share / p.unit_rate / gpu.clock_hz)},
                              {KernelLimit::vector, seconds(flops * unit_share / lanes / gpu.clock_hz)}},
                  .occupancy = occupancy,
                  .layout = fmt::format("{} cache", name_of(cache))};
  settle(cost, 0);
  return cost;
}

}  // namespace ringcast
