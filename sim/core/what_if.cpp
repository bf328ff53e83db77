#include "sim/core/what_if.h"

#include "sim/core/error.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// Wide enough for any real question, and narrow enough to keep every time finite.
constexpr double kLargestChange = 1e6;

template <class Parse>
double changed_value(const WhatIf& what_if, double present, const Parse& parse) {
  return at_place({what_if.text}, [&] {
    const auto parsed = number_with_unit(what_if.value);
    if (parsed && parsed->unit == "%" && (what_if.value.starts_with('+') || what_if.value.starts_with('-')))
      fail("a percentage is of the present value, so write 110% for a tenth more and 90% for a tenth less");
    const double value = parsed && parsed->unit == "%" ? present * parsed->number / 100 : parse(what_if.value);
    if (!(value > 0)) fail("the value must be above zero");
    if (present > 0 && (value > present * kLargestChange || value < present / kLargestChange)) {
      fail("the value is more than a million times away from the present one");
    }
    return value;
  });
}

}  // namespace

Bandwidth WhatIf::applied_to(Bandwidth present) const {
  return {{changed_value(*this, present.value, [](const auto& given) { return parse_bandwidth(given).value; })}};
}

Duration WhatIf::applied_to(Duration present) const {
  return {{changed_value(*this, present.value, [](const auto& given) { return parse_duration(given).value; })}};
}

Bytes WhatIf::applied_to(Bytes present) const {
  return {{changed_value(*this, present.value, [](const auto& given) { return parse_size(given).value; })}};
}

double WhatIf::applied_to(double present, std::string_view unit) const {
  return changed_value(*this, present, [&](const auto& given) {
    const auto parsed = number_with_unit(given);
    if (!parsed || lower(parsed->unit) != lower(unit)) {
      fail("'{}' must be a number{}{} or a percentage", given, unit.empty() ? "" : " in ", unit);
    }
    return parsed->number;
  });
}

WhatIf parse_what_if(std::string_view text) {
  const auto equals = text.find('=');
  std::string left = lower(trim(text.substr(0, equals)));
  WhatIf result{.text = std::string(text)};
  if (const auto slash = left.find('/'); slash != std::string::npos) {
    result.nodes = trim(left.substr(0, slash));
    if (result.nodes.empty()) fail("{}: the prefix before '/' must name nodes, such as node5", text);
    left.erase(0, slash + 1);
  }
  const auto dot = left.rfind('.');
  if (equals == std::string_view::npos || dot == std::string::npos || dot == 0 || dot + 1 == left.size()) {
    fail("'{}' is not a what-if; write TARGET.PROPERTY=VALUE, such as gpu0-gpu1.bandwidth=50%", text);
  }
  result.target = left.substr(0, dot);
  result.property = left.substr(dot + 1);
  result.value = trim(text.substr(equals + 1));
  return result;
}

void apply_at(const WhatIf& what_if, const std::function<void()>& edit) {
  try {
    edit();
  } catch (const InputError& error) {
    if (std::string_view(error.what()).starts_with(what_if.text)) throw;
    fail_at({what_if.text}, "{}", error.what());
  }
}

}  // namespace ringcast
