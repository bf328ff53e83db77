// A fleet on the user's own fabric.
#pragma once

#include <map>

#include "sim/predict/system_options.h"
#include "sim/topology/fabric/network.h"

namespace ringcast {

// A fleet has thousands of pairs, but only a few ways in which two hosts lie to each other. The first run that lies in
// one way lends its hosts to the others, which then share its simulations.
class StandIns {
 public:
  explicit StandIns(const SystemOptions& options);

  // For the hosts of a run, as `SystemOptions::hosts`.
  std::string hosts_for(const std::string& hosts);

 private:
  std::shared_ptr<const FabricFile> file_;  // none if the options may name hosts or switches
  std::vector<std::vector<int>> chains_;
  std::vector<double> widths_;  // by switch: its uplinks' rate, or else its hosts
  std::map<std::vector<double>, std::string> known_;
};

struct IslandSwitches {
  std::vector<std::vector<std::string>> leaves;  // by island
  std::vector<std::string> shared;               // the leaves that have hosts of two islands
};
IslandSwitches switches_of_islands(const FabricFile& file, const std::vector<std::vector<std::string>>& islands);

}  // namespace ringcast
