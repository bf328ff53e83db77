#include "sim/predict/peer_copy.h"

#include "sim/core/text.h"
#include "sim/topology/host/paths.h"

namespace ringcast {

PeerCopyResult predict_peer_copy(const System& system, int from, int to, Bytes size) {
  const Machine& machine = system.cluster.machine(0);
  const int gpus = static_cast<int>(machine.gpus.size());
  if (std::max(from, to) >= gpus) fail("the topology has {}", counted(gpus, "GPU"));
  if (from == to) fail("a copy within one GPU crosses no link");
  const Path path = paths_from(machine, machine.gpus[from].device)[machine.gpus[to].device];
  if (path.links.empty()) fail("no path joins gpu{} and gpu{}", from, to);

  const CollectiveCosts& costs = system.hardware().costs(0);
  const auto capacity = [&](int link) { return system.hardware().capacity(link); };
  const int slowest =
      *std::min_element(path.links.begin(), path.links.end(), [&](int a, int b) { return capacity(a) < capacity(b); });
  return {
      costs.launch_process + size / capacity(slowest),
      machine.link_name(slowest),
      {Basis::extrapolated, {}, "link efficiency and launch cost are those of collectives, not of the copy engines"}};
}

}  // namespace ringcast
