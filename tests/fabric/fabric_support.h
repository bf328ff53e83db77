// Small fabrics with round numbers, and the same cables as each of InfiniBand's tools prints them.
#pragma once

#include "tests/support/machines.h"

namespace ringcast::test {

// Hosts of one GPU and one 50 GB/s port. A send to the next rank is one flow.
inline SystemOptions small_hosts(const std::string& network, const std::string& hosts,
                                 std::vector<std::string> set = {}) {
  return {.topology = mesh_file(1, 1),
          .network = network,
          .env = {"NCCL_NCHANNELS_PER_NET_PEER=1"},
          .set = std::move(set),
          .hosts = hosts};
}

// Of 50 GB from each rank to the next, so 1 for a flow that has 50 GB/s to itself.
inline double send_seconds(const SystemOptions& options) {
  return predict_collective(*ideal_system(options), {Collective::sendrecv, {bytes(50e9)}}).results[0].time.value;
}

struct MadeEnd {
  std::string description;  // a switch's begins with MF0
  int port = 1;
};
struct MadeCable {
  MadeEnd one, other;
  int lanes = 4;
  bool is_slow = false;  // HDR, and not NDR
};
enum class IbTool { records, ports, linkinfo, linkinfo_lines };
std::string ib_text(const std::vector<MadeCable>& cables, IbTool tool);

inline MadeEnd on_switch(const std::string& name, int port) { return {"MF0;" + name + ":MQM9700/U1", port}; }

// The hosts a1 to a4 on the leaves la0 and la1, one for each of their two rails, and b1 to b4 on lb0 and lb1. Each leaf
// has two cables to each of s0 and s1, at its ports 33 to 36.
std::vector<MadeCable> two_rails();

}  // namespace ringcast::test
