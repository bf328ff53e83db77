// The GPU that a file names.
#pragma once

#include <string>
#include <string_view>

namespace ringcast {

// Whatever the file leaves unsaid is empty or zero.
struct MeasuredOn {
  std::string arch;
  std::string product;  // any part of the name, such as "h100"
  int compute_units = 0;

  auto operator<=>(const MeasuredOn&) const = default;
};

// "gfx942 with 80 compute units"
std::string to_string(const MeasuredOn& measured);

// "sm90" for "SM9.0" or "sm_90", and "gfx942" for "gfx942:sramecc+:xnack-".
std::string plain_arch(std::string_view name);

// As opposed to a product. `word` is in lower case.
inline bool names_an_arch(std::string_view word) { return word.starts_with("gfx") || word.starts_with("sm"); }

}  // namespace ringcast
