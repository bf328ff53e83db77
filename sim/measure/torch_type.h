// PyTorch's names of element types, as its profiler, TunableOp and TraceLens write them.
#pragma once

#include <optional>

#include "sim/core/data_type.h"

namespace ringcast {

// "c10::BFloat16", "Float", "long int". A 16-bit integer counts as fp16, which has its size.
std::optional<DataType> torch_type(std::string_view name);

}  // namespace ringcast
