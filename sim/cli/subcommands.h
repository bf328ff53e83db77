// One function for each subcommand, each in the file of its name.
#pragma once

#include "sim/cli/command.h"

namespace ringcast {

void add_calibrate(Command& root);
void add_check(Command& root);
void add_completion(Command& root);
void add_diagnose(Command& root);
void add_kernel(Command& root);
void add_man(Command& root);
void add_predict(Command& root);
void add_run(Command& root);
void add_topo(Command& root);
void add_tune(Command& root);
void add_validate(Command& root);

}  // namespace ringcast
