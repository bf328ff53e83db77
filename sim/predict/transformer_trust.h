// A transformer's band: that of the measured steps of its framework, widened by each way in which it is unlike them.
#pragma once

#include "sim/predict/step.h"

namespace ringcast {

// What sets a step apart from others, in the words of MeasuredSteps::seen.
std::set<std::string> features_of(const Transformer& model);

bool is_paced_by_host(const Transformer& model, const StepResult& step);
// Among what a site has seen: such a step, which measured its host.
inline constexpr const char* kOwnHost = "its own host";

Trust trust_in_transformer(const System& system, const Transformer& model, const StepResult& step);

}  // namespace ringcast
