// The one further sweep that would narrow a model's bands most.
#pragma once

#include "sim/predict/system.h"

namespace ringcast {

struct NextMeasurement {
  Collective collective = Collective::all_reduce;
  int nodes = 1, gpus = 1;
  double before = 0, after = 0;  // the mean half-width that the doubt in the parameters gives a band
};

// Among all-reduce, all-gather and all-to-all on a pair of GPUs and on 1, 2 and 8 nodes of the measured system; those
// are also the answers whose bands count. Nothing if none of them can run.
std::optional<NextMeasurement> next_measurement(const SystemOptions& measured, const CollectiveCosts& costs,
                                                const std::vector<CostShift>& doubts);

}  // namespace ringcast
