// One `--set [NODES/]TARGET.PROPERTY=VALUE`, split into its parts. The folder that owns the target applies it.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "sim/core/units.h"

namespace ringcast {

struct WhatIf {
  std::string text;      // as typed
  std::string nodes;     // lower case: hosts, or places in the job; empty for all
  std::string target;    // lower case
  std::string property;  // lower case
  std::string value;

  // The new value: the one given, or that percentage of `present`. Always positive.
  Bandwidth applied_to(Bandwidth present) const;
  Duration applied_to(Duration present) const;
  Bytes applied_to(Bytes present) const;
  // For a count, or for a quantity whose `unit` the value must carry.
  double applied_to(double present, std::string_view unit = "") const;
};

WhatIf parse_what_if(std::string_view text);

// Runs `edit`, and starts its error with the what-if, once.
void apply_at(const WhatIf& what_if, const std::function<void()>& edit);

}  // namespace ringcast
