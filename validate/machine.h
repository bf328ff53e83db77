// What the measurements were taken on.
#pragma once

#include <string>

#include "plan.h"
#include "runtime.h"

namespace ringcast::measure {

// The GPUs that this process sees; with none, `why_none` gets the runtime's reason.
int device_count(std::string* why_none = nullptr);
// Skips the point if this process sees fewer.
void require_devices(int count);

// Such as gfx942 or sm90.
std::string arch_of(const hipDeviceProp_t& properties);
std::string bus_id_of(int device);
Metadata describe_machine(int device);

}  // namespace ringcast::measure
