// The system that a run should have had. The model would predict the slowness that a harmful variable or a dump without
// GPUDirect brings, and so pass it. Those are taken out of the system, and become suspects.
#pragma once

#include "sim/compare/diagnose/causes.h"

namespace ringcast {

struct SoundSystem {
  SystemOptions options;
  std::vector<Suspect> taken_out;
  Warnings warnings;
};

// The first `logged` variables of `options` are the log's; the others are the user's, and stay. With `may_be_torn`, one
// that makes no sense is left out.
SoundSystem sound_system(SystemOptions options, std::size_t logged, bool may_be_torn, CollectiveRequest request);

// The ports that are up and not for management.
int working_ports(const Machine& machine);

}  // namespace ringcast
