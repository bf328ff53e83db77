// What a calibration read, what it fitted and how well.
#pragma once

#include <string>

#include "sim/calibrate/calibrate.h"
#include "sim/report/text/table.h"

namespace ringcast {

std::string calibration_report(const Calibration& calibration, Format format);

Table sources_table(const Calibration& calibration);
Table fit_table(const Calibration& calibration, Format format);

}  // namespace ringcast
