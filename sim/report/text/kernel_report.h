// Kernel predictions as text, JSON or CSV. One kernel is explained in full, and many make a table.
#pragma once

#include <string>

#include "sim/predict/kernel.h"
#include "sim/report/text/table.h"

namespace ringcast {

using TextSink = std::function<void(const std::string&)>;

// `explain` gives every kernel of a text report the full explanation.
void write_kernel_report(const KernelPrediction& prediction, Format format, bool explain, const TextSink& write);
void write_profile_report(const ProfilePrediction& prediction, Format format, bool explain, const TextSink& write);

// A kernel's fields and its cost, as one entry of `results`.
Json kernel_json(const Kernel& kernel, const KernelCost& cost);

// The cost as labelled lines.
Table kernel_explanation(const KernelCost& cost);

}  // namespace ringcast
