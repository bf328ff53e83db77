// What `tune` prints.
#pragma once

#include "sim/compare/tune/tune.h"
#include "sim/report/text/table.h"
#include "sim/report/text/tuning_files.h"

namespace ringcast {

std::string tuning_report(const Tuning& tuning, const TuningFiles& files, Format format);

}  // namespace ringcast
