// Flash attention: a work-group holds a tile of queries and walks along the keys, with two matrix products and a
// softmax at each step. Backward holds a tile of keys, walks along the queries, and has five products. Decoding has
// too few queries to fill the GPU, so it packs the heads that share keys into one tile and splits the walk.
#include <cmath>

#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

constexpr double kQueryTile = 128;
constexpr double kDecodeTile = 16;
constexpr double kShortestWalk = 256;  // keys, of one part of a split walk
constexpr double kKeyStep = 64;

struct AttentionGrid {
  double tile = 0;
  double groups = 0;
  double walk = 0;          // positions that an average work-group passes
  double longest_walk = 0;  // under a causal mask, the last tile passes them all
  double split = 1;
};

// The share of the scores that a causal mask leaves.
double unmasked_share(const Attention& attention) {
  if (!attention.causal) return 1;
  const double queries = std::min(attention.seq_q, attention.seq_kv);
  return (1 - (queries - 1) / (2.0 * attention.seq_kv)) * queries / attention.seq_q;
}

AttentionGrid attention_grid(const Gpu& gpu, const Attention& attention) {
  const double held = attention.backward ? attention.seq_kv : attention.seq_q;
  const double walked = std::ceil((attention.backward ? attention.seq_q : attention.seq_kv) / kKeyStep) * kKeyStep;
  if (attention.backward || held > kDecodeTile) {
    const double tile = held > kQueryTile / 2 ? kQueryTile : kQueryTile / 2;
    const double diagonal = attention.causal ? tile / 2 : 0;  // its tiles are computed whole
    return {.tile = tile,
            .groups = std::ceil(held / tile) * attention.batch * attention.heads,
            .walk = std::min(walked, walked * unmasked_share(attention) + diagonal),
            .longest_walk = walked};
  }
  const double rows = held * attention.heads / attention.kv_heads;
  const double tiles = std::ceil(rows / kDecodeTile) * attention.batch * attention.kv_heads;
  const double split = std::clamp(std::ceil(4.0 * gpu.compute_units / tiles), 1.0, std::ceil(walked / kShortestWalk));
  return {kDecodeTile, tiles * split, walked / split, walked / split, split};
}

}  // namespace

KernelCost attention_cost(const Gpu& gpu, const AttentionParameters& p, const StreamingParameters& memory,
                          const Attention& attention) {
  const double rate = flop_per_clock(gpu, attention.dtype);
  const double element = size_of(attention.dtype).value;
  const double head = attention.head_dim;
  const double passes = attention.backward ? 2.5 : 1;
  const AttentionGrid grid = attention_grid(gpu, attention);

  const Bytes queries = bytes(element * head * attention.batch * attention.heads * attention.seq_q);
  const Bytes keys = bytes(element * head * attention.batch * attention.kv_heads * attention.seq_kv);
  // Forward reads Q, K and V and writes O. Backward also reads O and dO, and writes dQ, dK and dV.
  const Bytes read = (attention.backward ? 3 : 1) * queries + 2 * keys;
  const Bytes written = queries + (attention.backward ? 2 : 0) * keys;
  const MemoryPass pass = memory_pass(gpu, memory, read, written, CacheState::cold);

  const double accumulators = std::min(grid.tile * head / 256 * (attention.backward ? 2 : 1), 160.0);
  const KernelLaunch launch{.groups = grid.groups,
                            .group_size = 256,
                            .registers = static_cast<int>(accumulators) + 96,
                            .lds = std::min(bytes(2 * kKeyStep * head * element), gpu.unit.largest_lds)};
  const Occupancy occupancy = occupancy_of(gpu, launch);

  const double scores = grid.tile * grid.walk;
  const double padded_head = std::ceil(head / 16) * 16;
  const double arithmetic = scores * 4 * padded_head * passes / rate;
  const double lanes = gpu.vector_rate.at(DataType::fp32) / 2;
  const double softmax = scores * p.score_operations * (attention.backward ? 2 : 1) / lanes;
  const double efficiency = p.efficiency * (attention.backward ? p.backward_efficiency : 1);
  const double in_turn = groups_in_turn(gpu, grid.groups, p.tail);
  const double cycles = in_turn * (arithmetic / efficiency + softmax + p.group_cycles * grid.tile / kQueryTile);
  const Duration computing = throttled(gpu, cycles, grid.groups * arithmetic / gpu.compute_units, p.throttling);
  const double key_cycles =
      p.key_cycles * passes * std::sqrt(grid.tile / kQueryTile) * std::max(1.0, head * element / 128);
  const double walked_bytes = in_turn * grid.walk * 2 * head * element;

  KernelCost cost{
      .launch = microseconds(p.launch_us),
      .flops = 4 * head * passes * attention.batch * attention.heads * attention.seq_q * attention.seq_kv *
               unmasked_share(attention),
      .bytes = read + written,
      .hbm_bytes = pass.hbm_bytes,
      .clock_hz = cycles / computing.value,
      .demands = {{gpu.matrix_rate.contains(attention.dtype) ? KernelLimit::matrix : KernelLimit::vector, computing},
                  {KernelLimit::latency, seconds(grid.longest_walk * key_cycles / gpu.clock_hz)},
                  {KernelLimit::l1, seconds(walked_bytes / (2 * memory.unit_rate) / gpu.clock_hz)},
                  pass.demand},
      .occupancy = occupancy,
      .layout = fmt::format("tiles of {} {}", grid.tile, attention.backward ? "keys" : "queries")};
  if (grid.split > 1) cost.layout += fmt::format(", keys split {} ways", grid.split);
  settle(cost, p.exposure);
  return cost;
}

}  // namespace ringcast
