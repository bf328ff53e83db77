#include "sim/device/occupancy.h"

#include <cmath>

namespace ringcast {

Occupancy occupancy_of(const Gpu& gpu, const KernelLaunch& launch) {
  const ComputeUnit& unit = gpu.unit;
  Occupancy result{.launch = launch, .groups_per_unit = unit.most_groups, .limited_by = "work-group slots"};
  const int waves = std::max(1, (launch.group_size + unit.wave_size - 1) / unit.wave_size);
  const auto limit_to = [&](double groups, std::string_view cause) {
    if (std::floor(groups) > result.groups_per_unit) return;
    result.groups_per_unit = static_cast<int>(groups);
    result.limited_by = cause;
  };
  if (launch.lds > Bytes{}) limit_to(launch.lds > unit.largest_lds ? 0 : unit.lds / launch.lds, "LDS");
  if (launch.registers > 0) {
    const int allocated = (launch.registers + unit.register_step - 1) / unit.register_step * unit.register_step;
    const int waves_on_a_simd = unit.registers / allocated;
    limit_to(static_cast<double>(waves_on_a_simd) * unit.simds / waves, "registers");
  }
  limit_to(launch.group_size > unit.largest_group ? 0 : static_cast<double>(unit.most_waves) / waves, "waves");

  result.waves_per_unit = result.groups_per_unit * waves;
  result.share = static_cast<double>(result.waves_per_unit) / unit.most_waves;
  result.busiest_unit = std::ceil(launch.groups / gpu.compute_units);
  result.rounds = std::ceil(result.busiest_unit / std::max(1, result.groups_per_unit));
  result.busy_units = static_cast<int>(std::min<double>(launch.groups, gpu.compute_units));
  return result;
}

Occupancy checked_occupancy(const Gpu& gpu, const KernelLaunch& launch) {
  const Occupancy result = occupancy_of(gpu, launch);
  if (result.groups_per_unit > 0) return result;
  if (result.limited_by == "waves") {
    fail("a work-group of {} threads is past {}'s limit of {}", launch.group_size, gpu.arch, gpu.unit.largest_group);
  }
  if (result.limited_by == "LDS") {
    fail("a work-group with {} of LDS is past {}'s limit of {}", to_string(launch.lds), gpu.arch,
         to_string(gpu.unit.largest_lds));
  }
  fail("a work-group of {} threads with {} registers each does not fit on a compute unit of {}", launch.group_size,
       launch.registers, gpu.arch);
}

}  // namespace ringcast
