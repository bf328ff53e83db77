// Brings the files of an earlier release's model to the present format.
#pragma once

#include "sim/core/json.h"

namespace ringcast {

// `part` is a whole model, or one file of a folder.
void migrate_model(Json& part, const std::string& file);

}  // namespace ringcast
