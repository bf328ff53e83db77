// Fits the "collectives" section to measured runs and link rates.
#pragma once

#include "sim/calibrate/calibrate.h"

namespace ringcast {

// The model of the topology's GPU.
std::string model_named_by_topology(const CalibrationRequest& request, const Measurements& measurements);

void calibrate_collectives(const CalibrationInput& input, Json& document, Calibration& calibration);

}  // namespace ringcast
