// A validation as a page: whether it passed, and predicted against measured.
#pragma once

#include "sim/compare/validate/validation.h"

namespace ringcast {

std::string validation_page(const Validation& validation);

}  // namespace ringcast
