// The kinds of fault that diagnose can name, with how to confirm and cure each.
#pragma once

#include <string_view>

namespace ringcast {

enum class CauseKind {
  topology,
  slow_link,
  dead_link,
  narrow_pcie,
  p2p_off,
  gdr_off,
  fewer_nics,
  few_channels,
  one_ring,
  slow_gpu,
  launch,
  sockets,
  acs_iommu,
  nvls_off
};

struct CauseFacts {
  std::string_view name, title;
  // A setting spreads to every node of a site, and is behind most slow runs that people report. A part fails by itself.
  bool is_setting = false;
  double rarity = 0;  // added to its misfit; a judgement, on which 1 is a range of sizes that is off by its band
  std::string_view check, cure;
};

const CauseFacts& facts_of(CauseKind kind);
inline std::string_view name_of(CauseKind kind) { return facts_of(kind).name; }

}  // namespace ringcast
