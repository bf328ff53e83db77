// A JSON string read by one of the parsers of typed text, so that their errors name the key.
#pragma once

#include "sim/core/json.h"

namespace ringcast {

template <class Parse>
auto parse_word(const JsonView& value, const Parse& parse) {
  const std::string text = value.text();
  return at_place(value.place(), [&] { return parse(text); });
}

}  // namespace ringcast
