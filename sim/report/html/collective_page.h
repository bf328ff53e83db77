// A predicted collective as a page.
#pragma once

#include "sim/predict/collectives.h"

namespace ringcast {

std::string collective_page(const System& system, const CollectiveRequest& request,
                            const CollectivePrediction& prediction);

}  // namespace ringcast
