// How far a whole step can be trusted, beyond what its kernels and collectives say of themselves.
#pragma once

#include "sim/predict/step.h"

namespace ringcast {

Trust trust_in_transformer(const System& system, const Transformer& model, const StepResult& step);
Trust trust_in_trace(const System& system, const TraceRequest& request, const TracedStep& traced,
                     const StepResult& step);

}  // namespace ringcast
