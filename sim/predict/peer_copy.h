// A copy between two GPUs of a node by the runtime, as hipMemcpyPeer makes it: a launch, then the rate of the path's
// slowest link.
#pragma once

#include "sim/core/trust.h"
#include "sim/predict/system.h"

namespace ringcast {

struct PeerCopyResult {
  Duration time;
  std::string limit;  // the slowest link
  Trust trust;
};

// `from` and `to` count the GPUs of the first node.
PeerCopyResult predict_peer_copy(const System& system, int from, int to, Bytes size);

}  // namespace ringcast
