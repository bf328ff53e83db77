// Fused experts: tokens are sorted by expert and padded to whole tiles, and two grouped products follow, one for the
// gate and up projections and one for the down projection. Few tokens reach only some of the experts, and then take
// the time to read just those weights.
#include <cmath>

#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

constexpr std::array kTokenTiles{16.0, 32.0, 64.0, 128.0};
constexpr std::array kWeightTiles{64.0, 128.0, 256.0};
constexpr double kExpertStepBytes = 128;
constexpr double kResidentGroups = 2;
constexpr double kSummedBytes = 2;

// Each expert's tokens are binomial.
struct Routing {
  double reached = 0;  // experts with a token
  double mean = 0, deviation = 0;

  // The expected number of tiles of one expert: the sum over j of the chance that it has more than j tiles' tokens.
  double tiles(double edge, double experts) const {
    if (deviation > edge) return experts * std::max(reached / experts, mean / edge + 0.5);
    const double sure = std::max(1.0, std::floor((mean - 4 * deviation) / edge));
    double more = sure - 1;
    for (double j = sure; j * edge < mean + 4 * deviation; ++j)
      more += std::erfc((j * edge + 0.5 - mean) / (std::sqrt(2) * deviation + 1e-9)) / 2;
    return reached + experts * more;
  }
};

Routing routing_of(const Experts& layer) {
  const double chance = static_cast<double>(layer.top_k) / layer.experts;
  return {layer.experts * (1 - std::pow(1 - chance, layer.tokens)), layer.tokens * chance,
          std::sqrt(layer.tokens * chance * (1 - chance))};
}

struct Projection {
  std::array<KernelDemand, 3> demands;
  Duration time = seconds(INFINITY);
  double groups = 0, cycles = 0;
};

// `token_tiles` tiles of `edge` tokens times weights of n x k, with the best tile of the weights.
Projection projection(const Gpu& gpu, const ExpertParameters& p, const Experts& layer, double token_tiles, double edge,
                      double n, double k, Duration in_memory) {
  const double input = size_of(layer.dtype).value, weight = size_of(layer.weight_dtype).value;
  const KernelLimit unit = gpu.matrix_rate.contains(layer.dtype) ? KernelLimit::matrix : KernelLimit::vector;
  Projection best;
  for (const double columns : kWeightTiles) {
    const double groups = token_tiles * std::ceil(n / columns);
    const double in_turn = groups_in_turn(gpu, groups, 0);
    const double arithmetic = 2 * edge * columns * k / flop_per_clock(gpu, layer.dtype);
    const double feeding = (edge * input + columns * weight) * k / p.operand_rate;
    const double cycles = in_turn * (arithmetic / p.efficiency + feeding + p.group_cycles);
    const double life = k * weight / kExpertStepBytes * p.step_cycles;
    const std::array<KernelDemand, 3> demands{
        {{unit, throttled(gpu, cycles, groups * arithmetic / gpu.compute_units, p.throttling)},
         {KernelLimit::latency, seconds(std::max(1.0, in_turn / kResidentGroups) * life / gpu.clock_hz)},
         {KernelLimit::memory, in_memory}}};
    if (const Duration time = overlapped(demands, p.exposure); time < best.time) best = {demands, time, groups, cycles};
  }
  return best;
}

}  // namespace

KernelCost experts_cost(const Gpu& gpu, const ExpertParameters& p, const Experts& layer) {
  const Routing routing = routing_of(layer);
  const double routed = static_cast<double>(layer.tokens) * layer.top_k;
  const double hidden = layer.hidden, ffn = layer.expert_ffn;
  const Bytes matrix = routing.reached * hidden * ffn * size_of(layer.weight_dtype);
  const Bytes inputs = layer.tokens * hidden * size_of(layer.dtype), inner = routed * ffn * size_of(layer.dtype);
  const Bytes summed = bytes(routed * hidden * kSummedBytes);
  const Duration up_memory = (2 * matrix + inputs + inner) / p.read_efficiency / gpu.hbm_bandwidth;
  const Duration down_memory = ((matrix + inner) / p.read_efficiency + summed / p.sum_efficiency) / gpu.hbm_bandwidth;

  Projection up, down;
  double best_edge = 0;
  for (const double edge : kTokenTiles) {
    const double tiles = routing.tiles(edge, layer.experts);
    const Projection first = projection(gpu, p, layer, tiles, edge, 2 * ffn, hidden, up_memory);
    const Projection second = projection(gpu, p, layer, tiles, edge, hidden, ffn, down_memory);
    if (first.time + second.time < up.time + down.time) std::tie(up, down, best_edge) = std::tie(first, second, edge);
  }

  const Bytes distinct = 3 * matrix + inputs + bytes(layer.tokens * hidden * kSummedBytes);
  KernelCost cost{.launch = microseconds(p.launch_us),
                  .flops = 6 * routed * hidden * ffn,
                  .bytes = distinct,
                  .hbm_bytes = distinct + 2 * inner,
                  .clock_hz = (up.cycles + down.cycles) / (up.demands[0].time + down.demands[0].time).value,
                  .occupancy = occupancy_of(gpu, {std::ceil(up.groups), 256, 128}),
                  .layout = fmt::format("{:.0f} experts reached, in tiles of {} tokens", routing.reached, best_edge)};
  for (std::size_t i = 0; i < up.demands.size(); ++i)
    cost.demands.push_back({up.demands.at(i).resource, up.demands.at(i).time + down.demands.at(i).time});
  settle(cost, p.exposure);
  cost.time = cost.launch + up.time + down.time;
  return cost;
}

}  // namespace ringcast
