// CLBlast's GEMM kernels run on the vector units. A thread keeps a block of C in registers, so its parameters set the
// ratio of loads to arithmetic, and the occupancy that hides each step's loads.
#include <cmath>

#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

constexpr double kMostThreadRegisters = 256;

struct XgemmShape {
  double tile_m, tile_n, depth;
  int threads_m, threads_n;
  bool stages_a, stages_b;
  Bytes lds;
};

XgemmShape xgemm_shape(const Clblast& kernel) {
  const auto p = [&](const char* name) { return kernel.parameters.at(name); };
  const Bytes element = size_of(kernel.dtype);
  if (kernel.routine == Clblast::Routine::xgemm_direct) {
    const double edge = p("WGD");
    return {edge,        edge, edge, p("MDIMCD"),
            p("NDIMCD"), true, true, element * edge * (2 * edge + p("PADA") + p("PADB"))};
  }
  const double m = p("MWG"), n = p("NWG"), depth = p("KWG") * p("KREG");
  if (p("GEMMK") == 1) return {n, m, depth, p("NDIMC"), p("MDIMC"), false, false, {}};
  return {m,
          n,
          depth,
          p("MDIMC"),
          p("NDIMC"),
          p("SA") != 0,
          p("SB") != 0,
          element * p("KWG") * (p("SA") * m + p("SB") * n)};
}

}  // namespace

KernelCost xgemm_cost(const Gpu& gpu, const XgemmParameters& p, const StreamingParameters& memory,
                      const Clblast& kernel) {
  const XgemmShape shape = xgemm_shape(kernel);
  const DataType real = real_part_of(kernel.dtype);
  if (!gpu.vector_rate.contains(real)) fail("{} has no {} vector arithmetic", gpu.arch, name_of(real));
  const double element = size_of(kernel.dtype).value;
  const double product_flops = flops_per_product(kernel.dtype);

  const double own_m = shape.tile_m / shape.threads_m;
  const double own_n = shape.tile_n / shape.threads_n;
  const int threads = shape.threads_m * shape.threads_n;
  const double wanted_registers = (own_m * own_n + own_m + own_n) * element / 4 + 16;
  const double most_registers =
      std::min(kMostThreadRegisters, 1.0 * gpu.unit.registers * gpu.unit.simds * gpu.unit.wave_size / threads);
  const double registers = std::min(wanted_registers, most_registers);
  const double groups = std::ceil(kernel.m / shape.tile_m) * std::ceil(kernel.n / shape.tile_n);
  const Occupancy occupancy = checked_occupancy(gpu, {groups, threads, static_cast<int>(registers), shape.lds});

  const double steps = std::ceil(kernel.k / shape.depth);
  const double depth = steps * shape.depth;
  const double in_turn = groups_in_turn(gpu, groups, 1);
  // A unit that holds fewer waves than it has SIMDs leaves the others idle.
  const double waves =
      std::ceil(1.0 * threads / gpu.unit.wave_size) * std::min<double>(in_turn, occupancy.groups_per_unit);
  const double simd_share = std::min(1.0, waves / gpu.unit.simds);
  const double arithmetic = product_flops * shape.tile_m * shape.tile_n * depth / gpu.vector_rate.at(real);
  const double cycles = in_turn * arithmetic / p.efficiency / simd_share;
  const Duration computing = throttled(gpu, cycles, groups * arithmetic / gpu.compute_units, 1);

  // Each thread loads its rows of A and columns of B for every k, and whatever it had to spill.
  const double spilled = (wanted_registers - registers) * 4;
  const double from_lds = ((shape.stages_a ? own_m : 0) + (shape.stages_b ? own_n : 0)) * element;
  const double from_l1 = (own_m + own_n) * element - from_lds + 2 * spilled;
  const Duration per_byte = seconds(in_turn * threads * depth / p.load_rate / gpu.clock_hz);
  const double rounds = std::max(1.0, in_turn / occupancy.groups_per_unit);

  const Bytes read = bytes(element * kernel.k * (kernel.m + kernel.n));
  const Bytes written = bytes(element * kernel.m * kernel.n);
  const MemoryPass pass = memory_pass(gpu, memory, read, written, CacheState::cold);
  const Bytes tile_loads = bytes(groups * (shape.tile_m + shape.tile_n) * depth * element);
  KernelCost cost{.launch = microseconds(p.launch_us),
                  .flops = product_flops * kernel.m * kernel.n * kernel.k,
                  .bytes = read + written,
                  .hbm_bytes = pass.hbm_bytes,
                  .clock_hz = cycles / computing.value,
                  .demands = {{KernelLimit::vector, computing},
                              {KernelLimit::lds, from_lds * per_byte},
                              {KernelLimit::l1, 2 * from_l1 * per_byte},
                              {KernelLimit::latency, seconds(rounds * steps * p.step_cycles / gpu.clock_hz)},
                              {KernelLimit::l2, tile_loads / gpu.l2.bandwidth},
                              pass.demand},
                  .occupancy = occupancy,
                  .layout = fmt::format("{} x {} tiles", shape.tile_m, shape.tile_n)};
  settle(cost, p.exposure);
  return cost;
}

}  // namespace ringcast
