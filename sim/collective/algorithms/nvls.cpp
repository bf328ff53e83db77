// The NVSwitch adds up one block from all GPUs for the GPU that heads it, and later multicasts the sum. With several
// nodes, the heads of a block reduce it between them over two binary trees, each on its own NIC.
#include "sim/collective/algorithms/algorithms.h"

namespace ringcast {

Schedule nvls_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  const int heads = static_cast<int>(communicator.hosts[0].ranks.size());
  const int nodes = communicator.nodes();
  const int trees = std::min(nodes > 1 ? 2 : 1, choice.channels);
  Pipeline pipeline;
  for (int head = 0; head < heads; ++head) {
    for (int which = 0; which < trees; ++which) {
      std::vector<Hop> up;
      for (int host = 0; host < nodes; ++host) {
        const int nvswitch = communicator.size() + host;
        for (const int rank : communicator.hosts[host].ranks) up.push_back({rank, nvswitch, {}, true});
        up.push_back({nvswitch, communicator.hosts[host].ranks[head], {}, true, Buffer::data, Buffer::scratch});
      }
      for (const auto& [child, parent] : binary_tree(nodes, which)) {
        up.push_back({communicator.hosts[child].ranks[head],
                      communicator.hosts[parent].ranks[head],
                      {},
                      true,
                      Buffer::scratch,
                      Buffer::scratch});
      }
      pipeline.flows.push_back(
          {up_and_down(std::move(up)), whole(call).piece(head, heads), {which, trees, choice.channels}});
    }
  }
  const Bytes per_channel = call.size / heads / choice.channels;
  const Bytes chunk = nodes == 1 ? halved(kib(128), per_channel, {{64, kib(64)}, {8, kib(32)}, {2, kib(16)}})
                                 : halved(kib(128), per_channel, {{4, kib(64)}, {1, kib(32)}});
  Schedule schedule;
  schedule.push_back({"nvls", Protocol::simple, chunk, std::move(pipeline)});
  return schedule;
}

}  // namespace ringcast
