// The element types of kernels and collectives.
#pragma once

#include <string_view>

#include "sim/core/units.h"

namespace ringcast {

enum class DataType { fp64, fp32, tf32, fp16, bf16, fp8, int8, int32, int64, complex64, complex128, fp4 };

// Also takes the spellings of rccl-tests and PyTorch, such as float, half and bfloat16.
DataType parse_data_type(std::string_view text);
// The same, and fp4, which only matrix units take.
DataType parse_matrix_type(std::string_view text);
std::string_view name_of(DataType type);
// As rccl-tests and nccl-tests print it.
std::string_view name_in_tests(DataType type);
Bytes size_of(DataType type);

// The type of a complex number's parts; any other type is its own.
constexpr DataType real_part_of(DataType type) {
  return type == DataType::complex64 ? DataType::fp32 : type == DataType::complex128 ? DataType::fp64 : type;
}

// Of one multiply-add.
constexpr double flops_per_product(DataType type) { return real_part_of(type) == type ? 2 : 8; }

}  // namespace ringcast
