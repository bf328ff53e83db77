#include "sim/calibrate/kernels.h"

namespace ringcast {

std::string model_named_by_kernels(const CalibrationRequest&, const Measurements& measurements) {
  return measurements.kernels.empty() ? "" : measurements.kernels[0].gpu.arch;
}

void calibrate_kernels(const CalibrationInput&, Json&, Calibration&) { fail("kernel rows cannot be fitted yet"); }

}  // namespace ringcast
