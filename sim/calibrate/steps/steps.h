// The "steps" section: for each framework, its terms as a site's own measured steps show them.
#pragma once

#include "sim/calibrate/calibrate.h"

namespace ringcast {

std::string model_named_by_steps(const CalibrationRequest& request, const Measurements& measurements);
void calibrate_steps(const CalibrationInput& input, Json& document, Calibration& result);

}  // namespace ringcast
