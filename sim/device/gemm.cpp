// A GEMM is a grid of tiles, each a work-group that walks along k. Large tiles feed the arithmetic best, and small or
// split ones fill more compute units, so we price every tile and take the fastest, as a tuned library does.
#include <bit>
#include <cmath>
#include <numeric>

#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

constexpr std::array kTileEdges{16, 32, 64, 96, 128, 160, 192, 224, 256};
constexpr std::array kSumSplits{1, 2, 4, 8, 16};
constexpr double kStepBytes = 128;         // along k, for step_cycles
constexpr double kStagedBytes = 64;        // of each tile row, in LDS
constexpr double kPaddedBytes = 32;        // k rounds up to one instruction's depth
constexpr double kSharedBlockEdge = 2048;  // of C, whose tiles run together and so share operands in L2
constexpr double kNarrowLoadBytes = 4;     // libraries have no kernels between this and 16
constexpr int kAddressRegisters = 48;

// Everything about one GEMM that does not depend on the tile.
class GemmPricer {
 public:
  GemmPricer(const Gpu& gpu, const GemmParameters& parameters, const Gemm& gemm)
      : gpu_(gpu), p_(parameters), group_rows_(gemm.rows), batch_(gemm.batch), m_(gemm.m), n_(gemm.n), k_(gemm.k) {
    if (!group_rows_.empty()) m_ = std::reduce(group_rows_.begin(), group_rows_.end(), 0.0) / batch_;
    if (!is_aligned(gemm)) narrow_cycles_ = p_.narrow_cycles / std::min(row_alignment(gemm), kNarrowLoadBytes);
    flops_per_product_ = flops_per_product(gemm.dtype);
    rate_ = flop_per_clock(gpu, gemm.dtype);
    unit_ = gpu.matrix_rate.contains(gemm.dtype) ? KernelLimit::matrix : KernelLimit::vector;
    element_ = size_of(gemm.dtype).value;
    result_ = gemm.dtype == DataType::int8 ? 4 : std::max(element_, 2.0);
    price_memory(!gemm.cache ? p_.cached : *gemm.cache == CacheState::warm ? 1 : 0);
  }

  GemmTile best_tile() const {
    const std::vector<int> row_edges = edges_for(group_rows_.empty() ? m_ : std::ranges::max(group_rows_));
    const std::vector<int> column_edges = edges_for(n_);
    GemmTile best{row_edges[0], column_edges[0]};
    Duration least = time(best);
    for (const int rows : row_edges) {
      for (const int columns : column_edges) {
        for (const int split : kSumSplits) {
          const GemmTile tile{rows, columns, split};
          const Occupancy occupancy = occupancy_of(gpu_, launch_of(tile));
          if (occupancy.groups_per_unit == 0 || split > p_.most_splits + 0.5) break;
          if (const Duration took = time(tile, occupancy); took < least) {
            least = took;
            best = tile;
          }
          if (occupancy.busiest_unit > 2 || k_ * element_ < 4 * split * kStepBytes) break;  // no gain from more parts
        }
      }
    }
    return best;
  }

  Duration time(const GemmTile& tile) const { return time(tile, occupancy_of(gpu_, launch_of(tile))); }

  KernelCost cost(const GemmTile& tile) const {
    const Occupancy occupancy = occupancy_of(gpu_, launch_of(tile));
    const Work work = work_of(tile, occupancy);
    KernelCost cost{.launch = launch_time(tile),
                    .flops = flops_per_product_ * batch_ * m_ * n_ * k_,
                    .bytes = bytes(batch_ * ((m_ + n_) * k_ * element_ + m_ * n_ * result_)),
                    .hbm_bytes = hbm_bytes_,
                    .clock_hz = work.clock_hz,
                    .demands = {work.demands.begin(), work.demands.end()},
                    .occupancy = occupancy,
                    .layout = fmt::format("{} x {} tiles", tile.m, tile.n)};
    if (tile.split > 1) cost.layout += fmt::format(", k split {} ways", tile.split);
    settle(cost, p_.exposure);
    cost.time = time(tile, occupancy);
    return cost;
  }

 private:
  struct Work {
    std::array<KernelDemand, 5> demands;
    double clock_hz;
  };

  // The library's edges, up to the first that covers `size`.
  std::vector<int> edges_for(double size) const {
    std::vector<int> edges;
    for (const int edge : kTileEdges) {
      if (!edges.empty() && (edge > p_.largest_tile + 0.5 || edges.back() >= size)) break;
      if (edge < p_.smallest_tile - 0.5) continue;
      if (p_.uneven_tiles > 0.5 || std::has_single_bit(static_cast<unsigned>(edge))) edges.push_back(edge);
    }
    return edges;
  }

  // Each operand comes from memory once, unless the benchmark left it in the largest cache. It passes L2 again for
  // each further block of C; a last-level cache serves those passes.
  void price_memory(double cached) {
    const double a = batch_ * m_ * k_ * element_;
    const double b = batch_ * n_ * k_ * element_;
    const double c = batch_ * m_ * n_ * result_;
    const bool has_last_level = gpu_.last_level.size > Bytes{};
    const Cache& largest = has_last_level ? gpu_.last_level : gpu_.l2;
    const auto fitting = [&](double size) { return std::clamp(2 - size / largest.size.value, 0.0, 1.0); };
    const double hit = cached * fitting(a + b + c);
    const double again = a * std::max(0.0, n_ / kSharedBlockEdge - 1) + b * std::max(0.0, m_ / kSharedBlockEdge - 1);
    const double again_hit = has_last_level ? 1 : fitting(2 * std::min(a, b) / batch_);
    const double read = (a + b) * (1 - hit) + again * (1 - again_hit);
    const double written = c * (1 - hit);
    hbm_bytes_ = bytes(read + written);
    const Duration writing = bytes(written / p_.write_efficiency) / gpu_.hbm_bandwidth;
    const Duration in_memory = bytes(read / p_.read_efficiency) / gpu_.hbm_bandwidth + writing;
    late_ = p_.late_stores * writing;
    const Duration in_cache = bytes((a + b + c) * hit + again * again_hit) / largest.bandwidth;
    const KernelLimit cache = has_last_level ? KernelLimit::last_level : KernelLimit::l2;
    memory_ = {in_memory >= in_cache ? KernelLimit::memory : cache, in_memory + in_cache};
  }

  // Along m, over every problem of the batch or group.
  double row_tiles(double edge) const {
    if (group_rows_.empty()) return batch_ * std::ceil(m_ / edge);
    double tiles = 0;
    for (const std::int64_t rows : group_rows_) tiles += std::ceil(rows / edge);
    return tiles;
  }

  KernelLaunch launch_of(const GemmTile& tile) const {
    const int area = tile.m * tile.n;
    const int threads = area > 128 * 256 ? 512 : 256;
    const int accumulator_words = element_ > 4 ? static_cast<int>(element_) / 4 : 1;
    return {.groups = row_tiles(tile.m) * std::ceil(n_ / tile.n) * tile.split,
            .group_size = threads,
            .registers = area / threads * accumulator_words + kAddressRegisters,
            .lds = bytes((tile.m + tile.n) * kStagedBytes * 2)};
  }

  Duration launch_time(const GemmTile& tile) const {
    return microseconds(p_.launch_us + (tile.split > 1 ? p_.split_us : 0));
  }

  Work work_of(const GemmTile& tile, const Occupancy& occupancy) const {
    const double groups = occupancy.launch.groups;
    const double in_turn = groups_in_turn(gpu_, groups, p_.tail);
    const double depth_bytes = std::ceil(k_ * element_ / tile.split / kPaddedBytes) * kPaddedBytes;
    const double rows = batch_ * m_ / row_tiles(tile.m);  // that hold data, in an average tile
    const double columns = n_ / std::ceil(n_ / tile.n);
    const double loaded = (rows + columns) * depth_bytes;
    const double stored = rows * columns * (tile.split > 1 ? std::max(4.0, result_) : result_);

    const double arithmetic = flops_per_product_ * tile.m * tile.n * (depth_bytes / element_) / rate_;
    const double feeding = (tile.m + tile.n) * depth_bytes * (1 / p_.operand_rate + narrow_cycles_);
    const double working = arithmetic / p_.efficiency + feeding;
    const double cycles = in_turn * (working + stored / p_.store_rate + p_.group_cycles);
    const Duration computing = throttled(gpu_, cycles, groups * working / gpu_.compute_units, p_.throttling);
    const double life = p_.start_cycles +
                        depth_bytes / kStepBytes * (p_.step_cycles / p_.lookahead + p_.step_growth * (rows + columns));
    const double rounds = std::max(1.0, in_turn / std::max(1, occupancy.groups_per_unit));
    return {{{{unit_, computing},
              {KernelLimit::l1, seconds(in_turn * loaded / p_.fill_rate / gpu_.clock_hz)},
              {KernelLimit::latency, seconds(rounds * life / gpu_.clock_hz)},
              {KernelLimit::l2, bytes(groups * (loaded + stored)) / (gpu_.l2.bandwidth * p_.l2_efficiency)},
              memory_}},
            cycles / computing.value};
  }

  Duration time(const GemmTile& tile, const Occupancy& occupancy) const {
    auto demands = work_of(tile, occupancy).demands;
    demands.back().time = memory_.time - late_;
    return launch_time(tile) + overlapped(demands, p_.exposure) + late_;
  }

  const Gpu& gpu_;
  const GemmParameters& p_;
  std::span<const std::int64_t> group_rows_;
  double batch_, m_, n_, k_;
  double narrow_cycles_ = 0;  // for each byte loaded
  double flops_per_product_, rate_, element_, result_;
  KernelLimit unit_;
  KernelDemand memory_;
  Duration late_;  // the part of it that follows everything else
  Bytes hbm_bytes_;
};

}  // namespace

GemmTile best_gemm_tile(const Gpu& gpu, const GemmParameters& parameters, const Gemm& gemm) {
  return GemmPricer(gpu, parameters, gemm).best_tile();
}

Duration gemm_time(const Gpu& gpu, const GemmParameters& parameters, const Gemm& gemm, const GemmTile& tile) {
  return GemmPricer(gpu, parameters, gemm).time(tile);
}

KernelCost gemm_cost(const Gpu& gpu, const GemmParameters& parameters, const Gemm& gemm) {
  const GemmPricer pricer(gpu, parameters, gemm);
  KernelCost cost = pricer.cost(pricer.best_tile());
  // L2 can show up twice: for the tiles' loads, and as the largest cache.
  const auto is_l2 = [](const KernelDemand& demand) { return demand.resource == KernelLimit::l2; };
  const auto first = std::find_if(cost.demands.begin(), cost.demands.end(), is_l2);
  if (first != cost.demands.end())
    cost.demands.erase(std::remove_if(first + 1, cost.demands.end(), is_l2), cost.demands.end());
  return cost;
}

}  // namespace ringcast
