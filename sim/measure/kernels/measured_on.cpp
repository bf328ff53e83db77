#include "sim/measure/kernels/measured_on.h"

#include <fmt/core.h>

#include "sim/core/text.h"

namespace ringcast {

std::string to_string(const MeasuredOn& measured) {
  const std::string name = !measured.arch.empty() ? measured.arch : measured.product.empty() ? "GPU" : measured.product;
  return measured.compute_units == 0 ? name : fmt::format("{} with {} compute units", name, measured.compute_units);
}

std::string plain_arch(std::string_view name) {
  std::string arch = lower(trim(name.substr(0, name.find(':'))));
  std::erase_if(arch, [](char c) { return c == '.' || c == '_'; });
  return arch;
}

}  // namespace ringcast
