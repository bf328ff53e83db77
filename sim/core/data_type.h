// The element types of kernels and collectives.
#pragma once

#include <string_view>

#include "sim/core/units.h"

namespace ringcast {

enum class DataType { fp64, fp32, tf32, fp16, bf16, fp8, int8, int32, int64, complex64, complex128 };

// Also takes the spellings of rccl-tests and PyTorch, such as float, half and bfloat16.
DataType parse_data_type(std::string_view text);
std::string_view name_of(DataType type);
Bytes size_of(DataType type);

}  // namespace ringcast
