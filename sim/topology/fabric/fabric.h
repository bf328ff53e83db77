// The switches between hosts and the cables between those, whether generated or read from a file.
#pragma once

#include <string>
#include <vector>

#include "sim/core/units.h"

namespace ringcast {

inline constexpr std::size_t kMostSwitches = 1 << 17;
inline constexpr std::size_t kMostCables = 1 << 21;

struct Cable {
  int lower_port = 0, upper_port = 0;
  Bandwidth rate;     // each way
  int lanes = 0;      // 0 unless a file tells
  double health = 1;  // the share of `rate` that a what-if leaves
  bool down = false;

  Bandwidth usable() const { return down ? Bandwidth{} : rate * health; }
};

// All the cables between two switches. The upper one's tier is not below the other's.
struct Trunk {
  int lower = 0, upper = 0;
  std::vector<Cable> cables;

  Bandwidth usable() const;
};

struct FabricSwitch {
  std::string name;
  int tier = 0;       // 0 for a leaf, 1 for a spine, and so on
  std::string group;  // a name for it and its like: a spine's pod, or the leaf of Slurm's that it is a rail of
};

struct Fabric {
  std::vector<FabricSwitch> switches;
  std::vector<Trunk> trunks;

  int add_switch(FabricSwitch added);
};

// For each switch, a number that it shares with all those that working cables lead to.
std::vector<int> connected_parts(const Fabric& fabric);

// For each switch, the chain of switches from the top tier down to it, by the first uplink of each. Sorting leaves by
// their chains puts those of one pod together.
std::vector<std::vector<int>> chains_from_the_top(const Fabric& fabric);

// "400 Gb/s"
std::string in_gigabits(Bandwidth rate);

}  // namespace ringcast
