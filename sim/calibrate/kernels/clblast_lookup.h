// CLBlast's lookup order, which picks one device's parameters from its database.
#pragma once

#include "sim/calibrate/calibrate.h"
#include "sim/device/kernel_model.h"

namespace ringcast {

// The first hit of: own device, then the default device, under the own architecture and then the default one; and all
// of that again under the default vendor. Null if there is none: another precision is never substituted.
const ClblastEntry* look_up_clblast(const std::vector<ClblastEntry>& entries, const std::string& kernel, int precision,
                                    const Gpu& gpu, const std::string& device);

// Stores what the lookup finds for each kernel and precision, over the model's own. Returns whether it found any.
bool take_clblast_parameters(const std::vector<ClblastEntry>& entries, const std::string& device, KernelModel& model,
                             Calibration& result);

}  // namespace ringcast
