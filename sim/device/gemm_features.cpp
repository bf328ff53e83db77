// What a GEMM's correction may depend on: its size and alignment, how evenly common tiles fill the GPU, and where the
// mechanisms say its time goes.
#include <bit>
#include <cmath>

#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

constexpr std::int64_t kAnchorStep = 16;
constexpr std::int64_t kLastAnchor = 512;

double alignment_of(std::int64_t size) { return std::min(10, std::countr_zero(static_cast<std::uint64_t>(size))); }

// The useful share of the rounds that tiles of this size would take.
double tile_fill(const Gpu& gpu, const Gemm& gemm, double rows, double columns) {
  const double tiles = gemm.batch * std::ceil(gemm.m / rows) * std::ceil(gemm.n / columns);
  const double slots = std::ceil(tiles / gpu.compute_units) * gpu.compute_units;
  return gemm.batch * (gemm.m / rows) * (gemm.n / columns) / slots;
}

double share_of_time(const KernelCost& cost, KernelLimit one, KernelLimit other) {
  for (const auto& demand : cost.demands) {
    if (demand.resource == one || demand.resource == other) return demand.time / cost.time;
  }
  return 0;
}

}  // namespace

const std::vector<std::string>& gemm_feature_names() {
  static const std::vector<std::string> names{
      "log2 m",       "log2 n",        "log2 k",      "log2 batch",    "trans_a",        "trans_b",
      "m alignment",  "n alignment",   "k alignment", "log2 result",   "log2 weights",   "log2 m/n",
      "log2 bytes",   "log2 time",     "fill of 64",  "fill of 128",   "fill of 256",    "compute share",
      "memory share", "latency share", "log2 groups", "fill of 16x64", "fill of 64x128", "fill of 128x256",
      "log2 flops",   "log2 k/n"};
  return names;
}

// The alignment of m is left out, as it would make the time jump from each m to the next.
const std::vector<std::optional<double>>& gemm_feature_widths() {
  static const std::vector<std::optional<double>> widths = [] {
    std::vector<std::optional<double>> all;
    all.reserve(gemm_feature_names().size());
    for (const std::string& name : gemm_feature_names()) {
      const double width = name.starts_with("log2")   ? 0.6
                           : name.ends_with("share")  ? 0.3
                           : name.starts_with("fill") ? 0.2
                                                      : 0;
      all.push_back(name == "m alignment" ? std::nullopt : std::optional(width));
    }
    return all;
  }();
  return widths;
}

std::vector<double> gemm_features(const Gpu& gpu, const Gemm& gemm, const KernelCost& cost) {
  const double m = std::log2(gemm.m), n = std::log2(gemm.n), k = std::log2(gemm.k), batch = std::log2(gemm.batch);
  return {m,
          n,
          k,
          batch,
          gemm.trans_a ? 1.0 : 0.0,
          gemm.trans_b ? 1.0 : 0.0,
          alignment_of(gemm.m),
          alignment_of(gemm.n),
          alignment_of(gemm.k),
          batch + m + n,
          batch + n + k,
          m - n,
          std::log2(cost.bytes.value),
          std::log2(cost.time.us()),
          tile_fill(gpu, gemm, 64, 64),
          tile_fill(gpu, gemm, 128, 128),
          tile_fill(gpu, gemm, 256, 256),
          share_of_time(cost, KernelLimit::matrix, KernelLimit::vector),
          share_of_time(cost, KernelLimit::memory, KernelLimit::last_level),
          share_of_time(cost, KernelLimit::latency, KernelLimit::latency),
          std::log2(cost.occupancy.launch.groups),
          tile_fill(gpu, gemm, 16, 64),
          tile_fill(gpu, gemm, 64, 128),
          tile_fill(gpu, gemm, 128, 256),
          batch + m + n + k,
          k - n};
}

double gemm_correction(const Gpu& gpu, const GemmParameters& parameters, const Correction& correction, const Gemm& gemm,
                       const KernelCost& cost) {
  if (correction.empty()) return 1;
  const std::int64_t past = gemm.m % kAnchorStep;
  if (past == 0 || gemm.m < kAnchorStep || gemm.m > kLastAnchor || gemm.trans_a || !gemm.rows.empty())
    return correction_factor(correction, gemm_features(gpu, gemm, cost));
  const auto time_at = [&](std::int64_t m) {
    Gemm anchor = gemm;
    anchor.m = m;
    const KernelCost there = gemm_cost(gpu, parameters, anchor);
    return there.time * correction_factor(correction, gemm_features(gpu, anchor, there));
  };
  const double along = static_cast<double>(past) / kAnchorStep;
  return ((1 - along) * time_at(gemm.m - past) + along * time_at(gemm.m - past + kAnchorStep)) / cost.time;
}

}  // namespace ringcast
