// What `tune` prints.
#pragma once

#include "sim/compare/tune/tune.h"
#include "sim/report/text/table.h"

namespace ringcast {

// As the user named them; empty where none was written.
struct TuningFiles {
  std::string tuner, conf, plan, commands;
};

std::string tuning_report(const Tuning& tuning, const TuningFiles& files, Format format);

}  // namespace ringcast
