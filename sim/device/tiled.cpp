// CLBlast's copies and transposes. Their parameters fix a work-group's tile, and with it the occupancy, the bytes in
// flight, the length of each run of addresses, and for a transpose the LDS bank conflicts.
#include <cmath>

#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

constexpr double kLineBytes = 128;
constexpr double kSectorBytes = 32;
constexpr int kBankBytes = 4;
constexpr double kAddressingRegisters = 16;
constexpr double kMostTiledRegisters = 64;  // compilers stop here, so that the largest work-group still fits

struct TileShape {
  int threads_x = 1, threads_y = 1;
  int per_thread_x = 1, per_thread_y = 1;  // elements
  int vector = 1;                          // elements in one load
  int inputs = 1;
  Bytes lds;
  double lds_passes = 0;  // for a wave to store one load and fetch it again
};

TileShape tile_shape(const Gpu& gpu, const Clblast& kernel) {
  const auto p = [&](const char* name) { return kernel.parameters.at(name); };
  const Bytes element = size_of(kernel.dtype);
  switch (kernel.routine) {
    case Clblast::Routine::padtranspose: {
      // Neighbouring threads store along a row of the tile and fetch down a column.
      const int tile = p("PADTRA_TILE"), wpt = p("PADTRA_WPT");
      const double row = tile * wpt + p("PADTRA_PAD");
      const Bytes lds = element * (tile * wpt) * row;
      checked_occupancy(gpu, {1, tile * tile, 0, lds});
      const int down = static_cast<int>(row);
      const int passes = lds_passes(gpu.unit, element, tile, 1, down) + lds_passes(gpu.unit, element, tile, down, 1);
      return {tile, tile, wpt, wpt, 1, 1, lds, static_cast<double>(passes)};
    }
    case Clblast::Routine::transpose: {
      const int dim = p("TRA_DIM"), wpt = p("TRA_WPT"), row = dim + p("TRA_PAD");
      const Bytes lds = element * wpt * (dim * wpt) * row;
      checked_occupancy(gpu, {1, dim * dim, 0, lds});
      const int passes = lds_passes(gpu.unit, element * wpt, dim, wpt * row, 1) +
                         lds_passes(gpu.unit, element * wpt, dim, 1, wpt * row);
      return {dim, dim, wpt, wpt, wpt, 1, lds, static_cast<double>(passes)};
    }
    case Clblast::Routine::pad:
      return {p("PAD_DIMX"), p("PAD_DIMY"), p("PAD_WPTX"), p("PAD_WPTY")};
    case Clblast::Routine::copy:
      return {p("COPY_DIMX"), p("COPY_DIMY"), p("COPY_VW"), p("COPY_WPT"), p("COPY_VW")};
    default: {
      const int vector = kernel.m % (p("WPT") * p("VW")) == 0 ? p("VW") : 1;
      return {p("WGS"), 1, p("WPT") * vector, 1, vector, 2};
    }
  }
}

}  // namespace

int lds_passes(const ComputeUnit& unit, Bytes element, int width, int x_stride, int y_stride) {
  // The banks serve as many lanes at a time as their combined width holds. Distinct words in one bank take turns.
  const auto size = static_cast<std::int64_t>(element.value);
  const int together = std::clamp<int>(unit.lds_banks * kBankBytes / size, 1, std::min(unit.lds_banks, unit.wave_size));
  const int lanes = std::min(unit.wave_size, width * width);
  int passes = 0;
  std::vector<std::int64_t> words;
  for (int first = 0; first < lanes; first += together) {
    words.clear();
    for (int lane = first; lane < std::min(lanes, first + together); ++lane) {
      const std::int64_t start = (std::int64_t{lane % width} * x_stride + std::int64_t{lane / width} * y_stride) * size;
      for (auto word = start / kBankBytes; word * kBankBytes < start + size; ++word) words.push_back(word);
    }
    std::sort(words.begin(), words.end());
    words.erase(std::unique(words.begin(), words.end()), words.end());
    std::vector<int> in_bank(unit.lds_banks);
    for (const auto word : words) ++in_bank[word % unit.lds_banks];
    passes += *std::max_element(in_bank.begin(), in_bank.end());
  }
  return passes;
}

KernelCost tiled_cost(const Gpu& gpu, const TiledParameters& p, const StreamingParameters& memory,
                      const Clblast& kernel, CacheState cache) {
  const TileShape shape = tile_shape(gpu, kernel);
  const double element = size_of(kernel.dtype).value;
  const double width = shape.threads_x * shape.per_thread_x;
  const double height = shape.threads_y * shape.per_thread_y;
  const double groups = std::ceil(kernel.m / width) * std::ceil(kernel.n / height);
  const double loads = static_cast<double>(shape.per_thread_x) * shape.per_thread_y / shape.vector;  // of a thread
  const int threads = shape.threads_x * shape.threads_y;
  const double registers =
      std::min(kMostTiledRegisters, kAddressingRegisters + loads * shape.vector * std::ceil(element / 4));
  const Occupancy occupancy = checked_occupancy(gpu, {groups, threads, static_cast<int>(registers), shape.lds});

  const Bytes array = bytes(element * kernel.m * kernel.n);
  MemoryPass pass = memory_pass(gpu, memory, shape.inputs * array, array, cache);
  const double run = std::min<double>(width, kernel.m) * element;
  pass.demand.time = pass.demand.time * (1 + p.segment_bytes / run) / p.memory_efficiency;

  // One load of a wave covers several rows of the tile, and each row touches cache lines of its own.
  const double lanes = std::min(threads, gpu.unit.wave_size);
  const double row_lanes = std::min<double>(shape.threads_x, lanes);
  const double row_bytes = row_lanes * shape.vector * element;
  const double lines = lanes / row_lanes * std::ceil(row_bytes / kLineBytes) * (shape.inputs + 1);
  const double in_turn = groups_in_turn(gpu, groups, 1);
  const auto at_clock = [&](double cycles) { return seconds(cycles / gpu.clock_hz); };

  // What one work-group needs of its compute unit. Its phases are serial, so they add up to its life.
  const double waves = std::ceil(threads / lanes);
  const double issue_cycles = gpu.unit.wave_size / (gpu.vector_rate.at(DataType::fp32) / 2);
  const Duration issuing = at_clock(waves * (p.setup_instructions + loads * p.instructions) * issue_cycles);
  const Duration in_lds = at_clock(waves * loads * shape.lds_passes * p.lds_cycles);
  const Duration in_l1 = at_clock(waves * loads * lines * p.line_cycles);
  const Duration life =
      p.latencies * gpu.memory_latency + at_clock(loads * p.element_cycles) + issuing + in_lds + in_l1;
  const double rounds = std::max(1.0, in_turn / occupancy.groups_per_unit);
  const Bytes sectors = (shape.inputs + 1) * array * std::max(1.0, kSectorBytes / row_bytes);

  KernelCost cost{.launch = microseconds(p.launch_us),
                  .flops = shape.inputs > 1 ? 2.0 * kernel.m : 0,
                  .bytes = (shape.inputs + 1) * array,
                  .hbm_bytes = pass.hbm_bytes,
                  .clock_hz = gpu.clock_hz,
                  .demands = {pass.demand,
                              {KernelLimit::latency, rounds * life},
                              {KernelLimit::vector, in_turn * issuing},
                              {KernelLimit::lds, in_turn * in_lds},
                              {KernelLimit::l1, in_turn * in_l1}},
                  .occupancy = occupancy};
  if (pass.demand.resource != KernelLimit::l2) cost.demands.push_back({KernelLimit::l2, sectors / gpu.l2.bandwidth});
  cost.layout = fmt::format("{} x {} tiles, {} cache", width, height, name_of(cache));
  const Duration hidden = std::max(pass.demand.time, overlapped(std::span(cost.demands).subspan(1), p.exposure));
  const Duration running = p.memory_overlap * hidden + (1 - p.memory_overlap) * overlapped(cost.demands, p.exposure);
  // The dispatcher holds nothing else up: it only caps the rate at which work-groups start.
  const Duration dispatching = at_clock(in_turn * p.dispatch_cycles);
  cost.demands.push_back({KernelLimit::dispatch, dispatching});
  settle(cost, p.exposure);
  cost.time = cost.launch + std::max(running, dispatching);
  return cost;
}

}  // namespace ringcast
