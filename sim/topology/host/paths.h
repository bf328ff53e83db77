// Searches of the link graph: the paths that the libraries take, and the most that a set of links can carry.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "sim/topology/host/machine.h"

namespace ringcast {

// Best first, as RCCL and NCCL rank them. `fabric` is XGMI or NVL.
enum class PathType { local, fabric, nvb, c2c, pix, pxb, p2c, pxn, phb, sys, none };
inline constexpr std::array<std::string_view, 11> kPathTypeNames{"LOC", "NVL", "NVB", "C2C", "PIX", "PXB",
                                                                 "P2C", "PXN", "PHB", "SYS", "DIS"};

struct Path {
  PathType type = PathType::none;
  std::vector<int> links;
  Bandwidth planned;  // of its slowest link
};

// The path to each device: fewest links, then most bandwidth, never through a GPU or a NIC.
std::vector<Path> paths_from(const Machine& machine, int device);

// One path, then the other.
Path joined(Path first, const Path& second);

// In the library's words, such as XGMI or PXB.
std::string_view name_of(PathType type, LinkKind fabric);

// The largest flow from `sources` to `sinks`, which are devices, when link i carries at most `capacities[i]`.
Bandwidth largest_flow(const Machine& machine, const std::vector<Bandwidth>& capacities,
                       const std::vector<int>& sources, const std::vector<int>& sinks);

}  // namespace ringcast
