// A transformer's step as operations.
#pragma once

#include "sim/workload/step.h"
#include "sim/workload/transformer/transformer.h"

namespace ringcast {

// One rank group for each pipeline stage.
Step lower_transformer(const Transformer& model);

}  // namespace ringcast
