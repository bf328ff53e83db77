// A fabric as a page: what looks wrong, its switches drawn tier by tier, and their table.
#pragma once

#include "sim/predict/fabric_survey.h"

namespace ringcast {

std::string fabric_page(const FabricSurvey& survey);

}  // namespace ringcast
