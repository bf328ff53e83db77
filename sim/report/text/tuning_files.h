// The files that `tune` writes for the library and for the machine.
#pragma once

#include "sim/compare/tune/tune.h"

namespace ringcast {

std::string_view name_of(TunedRule::Basis basis);
// "12% to 30%"
std::string gain_text(const TunedRule& rule);

std::string tuner_file(const Tuning& tuning);
// An rccl.conf or nccl.conf.
std::string conf_file(const Tuning& tuning);
// A shell script that runs the plan with rccl-tests or nccl-tests.
std::string tests_script(const Tuning& tuning);

// As the user named them; empty where none was written.
struct TuningFiles {
  std::string tuner, conf, plan, commands;
};

}  // namespace ringcast
