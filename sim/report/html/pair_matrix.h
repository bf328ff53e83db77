// A square with a cell for each pair of hosts that ran together. A bad host is a cross, and islands are blocks.
#pragma once

#include "sim/compare/diagnose/diagnose.h"
#include "sim/report/html/page.h"

namespace ringcast {

// One for each collective that ran on several pairs.
void add_pair_matrices(const Diagnosis& diagnosis, Page& page);

}  // namespace ringcast
