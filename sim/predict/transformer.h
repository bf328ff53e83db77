// Predicts a transformer's step, or a whole generation, on a system.
#pragma once

#include "sim/predict/step.h"

namespace ringcast {

// Laid out on the system's ranks, with its model's corrections to the framework. Fails unless the layout divides them.
Transformer placed_on(const System& system, Transformer model, Warnings& warnings);

// These take a model that is placed. The first needs no replay, so it leaves the rates out.
TransformerFigures untimed_figures(const System& system, const Transformer& model);
StepResult predict_transformer(const System& system, const Transformer& model);

}  // namespace ringcast
