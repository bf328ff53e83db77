// Tunes, and writes those of the files that have a name.
#pragma once

#include "sim/report/text/tuning_files.h"

namespace ringcast {

Tuning tune_into(const TuningFiles& files, TuningRequest request);

}  // namespace ringcast
