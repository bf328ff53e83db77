// A kernel known only by its counters: each instruction and byte count becomes time on the resource that serves it,
// on the busiest compute unit.
#include <cmath>

#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

constexpr double kShortestMatrixCycles = 16;  // on one SIMD
constexpr double kTranscendentalCost = 4;     // in plain vector instructions
constexpr double kMemoryExposure = 0.3;
constexpr double kPlainRegisters = 32;
constexpr double kL2RequestBytes = 64;

}  // namespace

std::map<DataType, double> matrix_flops_of(const Gpu& gpu, const KernelCounts& counts) {
  if (!counts.matrix_flops.empty() || counts.matrix_instructions == 0 || gpu.matrix_rate.empty())
    return counts.matrix_flops;
  const auto fastest = std::max_element(gpu.matrix_rate.begin(), gpu.matrix_rate.end(),
                                        [](const auto& a, const auto& b) { return a.second < b.second; });
  return {{fastest->first, counts.matrix_instructions * kShortestMatrixCycles * fastest->second / gpu.unit.simds}};
}

KernelCost counted_cost(const Gpu& gpu, const CountParameters& p, const KernelCounts& counts) {
  const Occupancy occupancy = checked_occupancy(gpu, counts.launch);
  const double unit_share = occupancy.busiest_unit / counts.launch.groups;
  const double group_waves = static_cast<double>(occupancy.waves_per_unit) / occupancy.groups_per_unit;
  const double busy_simds = std::min<double>(gpu.unit.simds, group_waves * occupancy.busiest_unit);

  double flops = 0;
  double matrix_cycles = 0;
  for (const auto& [type, count] : matrix_flops_of(gpu, counts)) {
    flops += count;
    matrix_cycles += count / flop_per_clock(gpu, type);
  }
  // A CDNA SIMD is 16 lanes wide and takes four cycles over a wave. Others take one.
  const double issue_cycles = gpu.unit.wave_size == 64 ? 4 : 1;
  const double issued = counts.vector_instructions + (kTranscendentalCost - 1) * counts.transcendental_instructions;
  const double vector_cycles = issued * issue_cycles / busy_simds / p.vector_efficiency;
  const double l1_cycles = std::max(counts.l1_accesses * p.l1_cycles, counts.memory_instructions * p.address_cycles);
  const std::array<std::pair<KernelLimit, double>, 6> cycles{
      {{KernelLimit::matrix, unit_share * matrix_cycles * gpu.unit.simds / busy_simds / p.matrix_efficiency},
       {KernelLimit::vector, unit_share * vector_cycles},
       {KernelLimit::scalar, unit_share * counts.scalar_instructions},
       {KernelLimit::lds, unit_share * counts.lds_instructions * p.lds_cycles},
       {KernelLimit::l1, unit_share * l1_cycles},
       {KernelLimit::dispatch, occupancy.busiest_unit * group_waves * p.wave_cycles}}};

  // The whole compute unit runs on the clock that its arithmetic leaves it.
  double longest = 1;
  for (const auto& entry : cycles) longest = std::max(longest, entry.second);
  const double dense_cycles = (matrix_cycles + p.vector_power * vector_cycles) / gpu.compute_units;
  const double clock_hz = longest / throttled(gpu, longest, dense_cycles, p.throttling).value;

  // Little's law: a wave keeps only so many bytes in flight, and more if it has more registers to receive them.
  const double resident_waves = std::min<double>(occupancy.waves_per_unit, group_waves * occupancy.busiest_unit);
  const double in_flight = resident_waves * p.wave_bytes * std::max(1.0, counts.launch.registers / kPlainRegisters);
  const double latencies = occupancy.rounds * p.latencies + unit_share * counts.read.value / in_flight;

  const Bytes past_l2 = counts.read + counts.written;
  KernelCost cost{.launch = microseconds(p.launch_us),
                  .flops = counts.vector_flops + flops,
                  .matrix_flops = flops,
                  .bytes = past_l2,
                  .hbm_bytes = past_l2,
                  .clock_hz = clock_hz,
                  .demands = {{KernelLimit::latency, latencies * gpu.memory_latency}},
                  .occupancy = occupancy};
  for (const auto& [resource, count] : cycles) cost.demands.push_back({resource, seconds(count / clock_hz)});

  // A wave's instructions wait for one another, while L2 and memory serve all waves and overlap far better.
  const Bytes effort = counts.read / p.read_efficiency + counts.written / p.write_efficiency;
  const std::array<KernelDemand, 3> parts{
      {{KernelLimit::latency, overlapped(cost.demands, p.exposure)},
       {KernelLimit::l2, bytes(counts.l2_requests * kL2RequestBytes) / (gpu.l2.bandwidth * p.l2_efficiency)},
       {KernelLimit::memory, effort / gpu.hbm_bandwidth}}};
  cost.demands.insert(cost.demands.end(), parts.begin() + 1, parts.end());
  settle(cost, p.exposure);
  cost.time = cost.launch + overlapped(parts, kMemoryExposure);
  return cost;
}

}  // namespace ringcast
