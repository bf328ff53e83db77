// What the Python module calls. Each takes its arguments as JSON, under the keys of a scenario, and gives the report
// that the program prints with --format json. So both have one reader, and the same fields.
#pragma once

#include "sim/core/json.h"

namespace ringcast {

std::string predict_for_python(const JsonView& arguments);
std::string kernel_for_python(const JsonView& arguments);
std::string run_for_python(const JsonView& arguments);
std::string diagnose_for_python(const JsonView& arguments);
std::string calibrate_for_python(const JsonView& arguments);
std::string tune_for_python(const JsonView& arguments);

}  // namespace ringcast
