// How a variant, or a value of a sweep, changes the base.
#pragma once

#include "sim/core/json.h"

namespace ringcast {

// Objects merge key by key, null removes a key, and anything else replaces. Three exceptions: what-ifs are added to
// the base's, and a network or a workload of another kind replaces the base's whole.
void apply_variant(Json& point, const Json& variant);

// Puts `value` at a path such as system.nodes, system.set.xgmi.bandwidth or workload.ops[0].m.
void apply_swept(Json& point, const std::string& path, const Json& value);

// Whether the variant gives a value at that path.
bool variant_sets(const Json& variant, const std::string& path);

}  // namespace ringcast
