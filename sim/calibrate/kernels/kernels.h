// The kernel part of a calibration: tuning tables, CLBlast's parameters and counter profiles.
#pragma once

#include "sim/calibrate/calibrate.h"

namespace ringcast {

// The shipped model of the GPU that most kernel rows name; empty if none names one.
std::string model_named_by_kernels(const CalibrationRequest& request, const Measurements& measurements);

// Rewrites the fits in the "kernels" section that the measurements cover, and keeps the others.
void calibrate_kernels(const CalibrationInput& input, Json& document, Calibration& result);

}  // namespace ringcast
