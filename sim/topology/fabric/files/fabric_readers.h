// The readers of fabric files. Each gives nothing if the text is not of its format.
#pragma once

#include <optional>

#include "sim/topology/fabric/files/fabric_file.h"

namespace ringcast {

struct FabricText {
  std::string path;
  std::string text;
  std::string topology;
};

// topology.conf, and the output of `scontrol show topology`.
std::optional<FabricFile> read_slurm_conf(const FabricText& input);
std::optional<FabricFile> read_slurm_yaml(const FabricText& input);
std::optional<FabricFile> read_ibnetdiscover(const FabricText& input);
std::optional<FabricFile> read_iblinkinfo(const FabricText& input);

}  // namespace ringcast
