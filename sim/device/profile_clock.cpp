#include "sim/device/profile_clock.h"

#include "sim/core/text.h"
#include "sim/device/kernel_families.h"

namespace ringcast {
namespace {

constexpr Duration kShortestClockedKernel = microseconds(100);

}  // namespace

std::optional<ProfiledClock> profiled_clock(const Gpu& gpu, const ProfiledKernel& kernel) {
  if (!kernel.cycles || !kernel.time || *kernel.time < kShortestClockedKernel) return std::nullopt;
  const double cycles = *kernel.cycles / (kernel.cycles_summed ? gpu.dies : 1);
  ProfiledClock clock{.hz = cycles / kernel.time->value};
  if (clock.hz > 1.05 * gpu.clock_hz || clock.hz < 0.2 * gpu.clock_hz) return std::nullopt;
  for (const auto& [type, flops] : matrix_flops_of(gpu, kernel.counts)) {
    if (computes_in(gpu, type)) clock.matrix_use += flops / flop_per_clock(gpu, type) / gpu.compute_units / cycles;
  }
  clock.lds_use = kernel.lds_cycles.value_or(0) / gpu.compute_units / cycles;
  return clock;
}

void check_stated_system(const Gpu& gpu, const ProfiledKernel& kernel, Warnings& warnings) {
  if (kernel.gpu.arch != gpu.arch || kernel.gpu.compute_units != gpu.compute_units) return;
  std::vector<std::string> wrong;
  if (kernel.stated_dies && *kernel.stated_dies != gpu.dies) {
    wrong.push_back(fmt::format("{} (not {})", counted(*kernel.stated_dies, "die"), gpu.dies));
  }
  if (const auto stated = kernel.stated_hbm_bandwidth;
      stated && (*stated < gpu.hbm_bandwidth / 2 || *stated > gpu.hbm_bandwidth * 2)) {
    wrong.push_back(fmt::format("{} of memory bandwidth (not {})", to_string(*stated), to_string(gpu.hbm_bandwidth)));
  }
  if (wrong.empty()) return;
  warn(warnings, "{}: the profile's sysinfo is wrong for a {}: it gives {}; the figures of the {} are used instead",
       kernel.place.file, to_string(kernel.gpu), join(wrong, " and "), gpu.product);
}

bool is_same_gpu(const MeasuredOn& measured, const Gpu& gpu) {
  return (measured.arch.empty() || measured.arch == gpu.arch) &&
         contains(lower(gpu.product), lower(measured.product)) &&
         (measured.compute_units == 0 || measured.compute_units == gpu.compute_units);
}

}  // namespace ringcast
