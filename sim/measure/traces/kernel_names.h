// What the name of a traced kernel says of it.
#pragma once

#include <string>
#include <string_view>

namespace ringcast {

// RCCL's and NCCL's own, with the symmetric and the direct ones.
bool is_of_the_library(std::string_view kernel);
// Those, and any other library's that moves data between GPUs.
bool communicates(std::string_view kernel);

// Without its return type, template arguments and parameters.
std::string short_kernel_name(const std::string& kernel);

}  // namespace ringcast
