// A verdict for each host, from the runs that it took part in.
#pragma once

#include "sim/compare/diagnose/diagnose.h"

namespace ringcast {

// Fills in `hosts` and `stragglers`.
void judge_hosts(const std::vector<std::string>& expected, Diagnosis& diagnosis);

}  // namespace ringcast
