// Predicted against measured: each point, the errors by kind, and the verdict.
#pragma once

#include <string>

#include "sim/compare/validate/validation.h"
#include "sim/report/text/table.h"

namespace ringcast {

std::string validation_report(const Validation& validation, Format format);

inline constexpr const char* kValidationSign = "A positive error means that the machine is faster than predicted.";

// "Passed: 53 of 63 points within 20%, 10 skipped."
std::string validation_verdict(const Validation& validation);
Table validated_points_table(const Validation& validation);
Table kind_summary_table(const Validation& validation);
// Pairs of a label and its text, with no header.
Table validation_setting_table(const Validation& validation);

}  // namespace ringcast
