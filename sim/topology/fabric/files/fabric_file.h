// A fabric as Slurm or InfiniBand's tools describe it.
#pragma once

#include <memory>
#include <unordered_map>

#include "sim/core/error.h"
#include "sim/topology/fabric/fabric.h"

namespace ringcast {

// A host's cable to a switch. Slurm tells only the switch.
struct Adapter {
  int leaf = 0;
  std::string name;  // such as mlx5_3 or HCA-4
  int number = 0;    // equal for those two, and in the order of the host's adapters
  Bandwidth rate;
  int lanes = 0;
};

struct FabricHost {
  std::string name;
  std::vector<Adapter> adapters;  // by number
};

struct FabricFile {
  // Slurm's trunks have no cables. A block is a leaf.
  enum class Kind { slurm_tree, slurm_blocks, infiniband };

  std::string path;
  std::string format;  // for people
  Kind kind = Kind::slurm_tree;
  Fabric fabric;
  std::vector<FabricHost> hosts;  // pod by pod and leaf by leaf, and there by name
  std::vector<Adapter> unnamed;   // whose descriptions name no host
  Warnings warnings;              // of what could not be read as written
  std::unordered_map<std::string, int> host_by_key;

  bool has_cables() const { return kind == Kind::infiniband; }
  std::optional<int> find_host(const std::string& name) const;
  std::size_t usual_adapter_count() const;
};

// `topology` picks one of those in a topology.yaml; empty for its default.
std::shared_ptr<const FabricFile> read_fabric_file(const std::string& path, const std::string& topology = "");

}  // namespace ringcast
