// A whole fabric, with no job on it.
#pragma once

#include "sim/predict/system_options.h"
#include "sim/topology/fabric/cabling.h"

namespace ringcast {

struct FabricSurvey {
  Blueprint blueprint;  // every host is a node
  Cabling cabling;
  std::string assumed;  // of what neither the file nor a setting tells
  Warnings warnings;
};

// Of `options`, the network, its what-ifs, and for a generated one the nodes count. A topology tells each host's ports.
FabricSurvey survey_fabric(const SystemOptions& options);

}  // namespace ringcast
