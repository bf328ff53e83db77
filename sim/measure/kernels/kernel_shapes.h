// A list of kernels to price: a CSV with a family's fields as its columns.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/core/kernel.h"

namespace ringcast {

struct KernelShape {
  Kernel kernel;
  std::optional<Duration> measured;  // from a time_us column
  Place place;                       // empty if it came from no file
};

// `defaults` fill the columns that the file lacks. If it has a `kernel` column, only the rows of `family` are read.
std::vector<KernelShape> read_kernel_shapes(const std::string& path, const KernelFamily& family,
                                            const KernelFields& defaults, Warnings& warnings);

}  // namespace ringcast
