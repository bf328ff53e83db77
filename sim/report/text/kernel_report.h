// Kernel predictions as text, JSON or CSV. One kernel is explained in full, and many make a table.
#pragma once

#include <string>

#include "sim/predict/kernel.h"
#include "sim/report/text/table.h"

namespace ringcast {

// `explain` gives every kernel of a text report the full explanation.
std::string kernel_report(const KernelPrediction& prediction, Format format, bool explain);
std::string profile_report(const ProfilePrediction& prediction, Format format, bool explain);

// A kernel's fields and its cost, as one entry of `results`.
Json kernel_json(const Kernel& kernel, const KernelCost& cost);

// The cost as labelled lines.
Table kernel_explanation(const KernelCost& cost);

}  // namespace ringcast
