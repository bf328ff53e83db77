#include "sim/measure/traces/kernel_names.h"

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>

#include "sim/core/text.h"

namespace ringcast {
namespace {

bool has_any(const std::string& name, std::initializer_list<const char*> marks) {
  return std::ranges::any_of(marks, [&](const char* mark) { return contains(name, mark); });
}

}  // namespace

bool is_of_the_library(std::string_view kernel) {
  return has_any(folded(kernel),
                 {"ncclkernel", "nccldevkernel", "ncclsym", "rcclmainkernel", "msccl", "ddaall", "ddareduce"});
}

// Those of DeepEP, MORI and pplx, the all-reduces of vLLM, aiter and TensorRT-LLM, Transformer Engine's user
// buffers, PyTorch's symmetric memory, and whatever is built on NVSHMEM or rocSHMEM.
bool communicates(std::string_view kernel) {
  const std::string name = boost::erase_all_copy(folded(kernel), "small");  // small_reduce is no all-reduce
  return is_of_the_library(kernel) ||
         has_any(name, {"deepep::", "internode::", "intranode::", "internodell::", "hybridep", "mori::", "epdispatch",
                        "epcombine", "pplx", "crossdevicereduce", "quickreduce", "userbuffers", "multimem", "nvshmem",
                        "rocshmem", "allreduce", "allgather", "reducescatter", "alltoall"});
}

std::string short_kernel_name(const std::string& kernel) {
  const std::size_t start = kernel.starts_with("void ") ? 5 : 0;
  return kernel.substr(start, std::min<std::size_t>(kernel.find_first_of("<(", start + 1) - start, 80));
}

}  // namespace ringcast
