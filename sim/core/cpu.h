// A CPU as a topology dump identifies it.
#pragma once

#include <array>
#include <string_view>

namespace ringcast {

enum class CpuVendor { amd, intel, power, arm, other };
inline constexpr std::array<std::string_view, 5> kCpuVendorNames{"amd", "intel", "power", "arm", "other"};

struct CpuId {
  CpuVendor vendor = CpuVendor::other;
  int family = 0;
  int model = 0;
};

}  // namespace ringcast
