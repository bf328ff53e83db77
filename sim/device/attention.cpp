// Flash attention: a work-group holds a tile of queries and walks along the keys, with two matrix products and a
// softmax at each step. Backward holds a tile of keys, walks along the queries, and has five products. Decoding has
// too few queries to fill the GPU, so it packs the heads that share keys into one tile and splits the walk.
#include <cmath>

#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

constexpr double kUsualTile = 128;     // for which group_cycles and key_cycles are stated
constexpr double kShortestWalk = 256;  // keys, of one part of a split walk
constexpr double kKeyStep = 64;
constexpr double kWidestPlainHead = 128;

struct AttentionGrid {
  double tile = 0;
  double groups = 0;
  double walk = 0;          // positions that an average work-group passes
  double longest_walk = 0;  // under a causal mask, the last tile passes them all
  double split = 1;
  double tiles_each = 1;  // that a work-group holds, one after another
};

// The keys that some query sees.
double keys_in_view(const Attention& attention) {
  return std::min(attention.seq_kv, attention.seq_q - 1 + attention.window.value_or(attention.seq_kv));
}

// The scores of one head that the mask leaves. The query at position p sees p keys, or the window.
double unmasked_scores(const Attention& attention) {
  if (!attention.causal) return static_cast<double>(attention.seq_q) * attention.seq_kv;
  const auto up_to = [&](double position) {
    const double growing = std::min<double>(position, attention.window.value_or(attention.seq_kv));
    return growing * (growing + 1) / 2 + (position - growing) * growing;
  };
  return up_to(attention.seq_kv) - up_to(std::max<std::int64_t>(0, attention.seq_kv - attention.seq_q));
}

AttentionGrid attention_grid(const Gpu& gpu, const AttentionParameters& p, const Attention& attention) {
  const double keys = keys_in_view(attention);
  const double held = attention.backward ? keys : attention.seq_q;
  const double walked = std::ceil((attention.backward ? attention.seq_q : keys) / kKeyStep) * kKeyStep;
  if (decodes(attention)) {
    const double tile = std::round(p.decode_tile);
    const double tiles =
        std::ceil(held * attention.heads / attention.kv_heads / tile) * attention.batch * attention.kv_heads;
    const double wanted = std::ceil(std::round(p.decode_groups) * gpu.compute_units / tiles);
    const double split = std::clamp(wanted, 1.0, std::ceil(walked / kShortestWalk));
    return {tile, tiles * split, walked / split, walked / split, split};
  }
  const double tile = held > kUsualTile / 2 ? std::round(p.tile) : kUsualTile / 2;
  const double tiles = std::ceil(held / tile);
  const double heads = static_cast<double>(attention.batch) * attention.heads;
  const bool slides = attention.window && *attention.window < attention.seq_kv;
  const double edges = slides ? tile : attention.causal ? tile / 2 : 0;  // tiles that the mask cuts are computed whole
  const double walk = std::min(walked, walked * unmasked_scores(attention) / attention.seq_q / keys + edges);
  if (slides) return {tile, tiles * heads, walk, std::min(walked, *attention.window + edges)};
  if (!attention.causal || p.paired < 0.5) return {tile, tiles * heads, walk, walked};
  const double pairs = std::ceil(tiles / 2);
  return {tile, pairs * heads, walk * tiles / pairs, walk * tiles / pairs, 1, tiles / pairs};
}

}  // namespace

KernelCost attention_cost(const Gpu& gpu, const AttentionParameters& p, const StreamingParameters& memory,
                          const Attention& attention) {
  const double rate = flop_per_clock(gpu, attention.dtype);
  const double element = size_of(attention.dtype).value;
  const double key_head = attention.head_dim, value_head = attention.head_dim_v.value_or(attention.head_dim);
  const double head = (key_head + value_head) / 2;
  // Of the five products going backward, three have the keys' width.
  const double passes = attention.backward ? (3 * key_head + 2 * value_head) / (2 * head) : 1;
  const AttentionGrid grid = attention_grid(gpu, p, attention);

  const double entry = has_latent_cache(attention) ? key_head : 2 * head;
  const Bytes queries = bytes(element * head * attention.batch * attention.heads * attention.seq_q);
  const Bytes cached = bytes(element * entry * attention.batch * attention.kv_heads * keys_in_view(attention));
  // Forward reads Q, K and V and writes O. Backward also reads O and dO, and writes dQ, dK and dV.
  const Bytes read = (attention.backward ? 3 : 1) * queries + cached;
  const Bytes written = queries + (attention.backward ? 1 : 0) * cached;
  MemoryPass pass = memory_pass(gpu, memory, read, written, CacheState::cold);
  pass.demand.time = std::max(pass.demand.time / p.memory_efficiency, pass.hbm_bytes / gpu.hbm_bandwidth);
  const double side_passes = p.query_passes + (attention.kv_heads < attention.heads ? p.shared_key_passes : 0);

  const double accumulators = std::min(grid.tile * value_head / 256 * (attention.backward ? 2 : 1), 160.0);
  const KernelLaunch launch{.groups = grid.groups,
                            .group_size = 256,
                            .registers = static_cast<int>(accumulators) + 96,
                            .lds = std::min(bytes(kKeyStep * entry * element), gpu.unit.largest_lds)};
  const Occupancy occupancy = occupancy_of(gpu, launch);

  // For each position of a walk.
  const double arithmetic = grid.tile * 4 * std::ceil(head / 16) * 16 * passes / rate;
  const double lanes = gpu.vector_rate.at(DataType::fp32) / 2;
  const double softmax = grid.tile * p.score_operations * (attention.backward ? 2 : 1) / lanes;
  const double efficiency = std::min(1.0, p.efficiency * (attention.backward ? p.backward_efficiency : 1) *
                                              (key_head > kWidestPlainHead ? p.wide_efficiency : 1));
  const double step = arithmetic / efficiency + softmax;

  const double in_turn = groups_in_turn(gpu, grid.groups, p.tail);
  const double starting = p.group_cycles * grid.tiles_each * grid.tile / kUsualTile;
  const double cycles =
      in_turn * (grid.walk * step + starting) + 2 * p.imbalance * (grid.longest_walk - grid.walk) * step;
  const Duration computing =
      throttled(gpu, cycles, grid.groups * grid.walk * arithmetic / gpu.compute_units, p.throttling);
  const double key_cycles =
      p.key_cycles * passes * std::sqrt(grid.tile / kUsualTile) * std::max(1.0, head * element / 128);
  const double walked_bytes = in_turn * grid.walk * entry * element;

  KernelCost cost{
      .launch = microseconds(p.launch_us),
      .flops = 4 * head * passes * attention.batch * attention.heads * unmasked_scores(attention),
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
  cost.time += side_passes * queries / gpu.hbm_bandwidth;
  return cost;
}

}  // namespace ringcast
