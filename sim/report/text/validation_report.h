// Predicted against measured: each point, the errors by kind, and the verdict.
#pragma once

#include <string>

#include "sim/compare/validate/validation.h"
#include "sim/report/text/table.h"

namespace ringcast {

std::string validation_report(const Validation& validation, Format format);
std::string validation_page(const Validation& validation);

}  // namespace ringcast
