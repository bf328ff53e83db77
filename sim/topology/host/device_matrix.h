// The tables of nvidia-smi, rocm-smi and amd-smi: a line of devices, then a row for each, with a cell for each.
#pragma once

#include <numeric>
#include <string>
#include <vector>

#include "sim/core/error.h"

namespace ringcast {

struct DeviceMatrix {
  Place place;
  std::string title;                            // the line above it, in lower case
  std::vector<std::string> devices;             // GPU0, NIC0, mlx5_0 or a bus id, in lower case
  std::vector<std::vector<std::string>> cells;  // in upper case; a row may have more than there are devices
};

// Fails on a table that lacks a row or a cell.
std::vector<DeviceMatrix> read_device_matrices(std::string_view text, const std::string& file);

// For each of `count` devices, the first that `together` joins it to, directly or not.
template <class Together>
std::vector<std::size_t> device_groups(std::size_t count, const Together& together) {
  std::vector<std::size_t> groups(count);
  std::iota(groups.begin(), groups.end(), 0);
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      const std::size_t kept = std::min(groups[a], groups[b]), merged = std::max(groups[a], groups[b]);
      if (together(a, b)) std::replace(groups.begin(), groups.end(), merged, kept);
    }
  }
  return groups;
}

}  // namespace ringcast
