// How many channels (thread blocks) the library sets up: those of its graph, times a factor that depends on the GPU.
#include <bit>
#include <cmath>

#include "sim/collective/library/communicator.h"

namespace ringcast {
namespace {

int graph_channels(const Communicator& communicator) {
  if (!communicator.library.graph_file.empty()) return communicator.ring_count;
  if (communicator.is_matched_mesh()) return communicator.ring_count * (communicator.nodes() == 1 ? 4 : 8);
  const double fitting = communicator.planned / communicator.tuning.channel_speed;
  // Across nodes NCCL gives each NIC one channel, and splits it only where there are few.
  const bool split = communicator.library.rccl || communicator.nodes() == 1 || communicator.ring_count < 4;
  const int channels = split ? static_cast<int>(std::lround(std::min(fitting, 32.0))) : 0;
  // RCCL's table for several MI300 hives in one host has eight rings; without it, its search finds two.
  const bool hive_table = communicator.tuning.mi300_rules && communicator.library.model_matching &&
                          communicator.worst_path > PathType::fabric && communicator.ring_count > 1;
  return std::max({channels, communicator.ring_count, hive_table ? 8 : communicator.tuning.mi300_rules ? 2 : 1});
}

int rccl_multiplier(const Communicator& communicator) {
  const int local = static_cast<int>(communicator.hosts[0].ranks.size());
  const bool one_hive = communicator.nodes() == 1 && communicator.worst_path <= PathType::fabric;
  if (communicator.tuning.name == "gfx950") {
    const bool scales = communicator.library.version >= 227;
    return scales && local == 2 ? 16 : scales && local == 4 ? 8 : 4;
  }
  if (communicator.tuning.mi300_rules) return one_hive && local == 2 ? 16 : local == 4 ? 4 : 2;
  return one_hive || (communicator.size() <= 4 && communicator.ring_count == 1) ? 4 : 2;
}

int channel_ceiling(const Communicator& communicator) {
  const int version = communicator.library.version;
  if (!communicator.tuning.mi300_rules) return 32;
  return communicator.nodes() > 1 ? 64 : version >= 220 ? 128 : version >= 219 ? 64 : 32;
}

int power_of_two_from(int count) { return static_cast<int>(std::bit_ceil(static_cast<unsigned>(count))); }

int channels_per_peer(const Communicator& communicator) {
  const Site& site = communicator.sites[0];
  if (communicator.nodes() > 1) {
    return communicator.tuning.mi300_rules && communicator.size() >= 64 ? 1 : 2;
  }
  if (communicator.worst_path > PathType::nvb) return communicator.library.rccl && communicator.ring_count == 1 ? 8 : 2;
  if (communicator.tuning.mi300_rules) return 8;
  int narrowest = 16;
  for (const Link& link : site.machine->links) {
    if (link.is_fabric()) narrowest = std::min(narrowest, link.width);
  }
  return power_of_two_from(2 * narrowest);
}

}  // namespace

void count_channels(Communicator& communicator) {
  const Library& library = communicator.library;
  const int multiplier = library.rccl ? rccl_multiplier(communicator) : 2;
  int channels = std::min(graph_channels(communicator) * multiplier, channel_ceiling(communicator));
  // Our rings are not the library's own, so the count is made to divide evenly among them.
  if (channels > communicator.ring_count) channels -= channels % communicator.ring_count;
  if (library.min_channels) channels = std::max(channels, std::min(*library.min_channels, library.rccl ? 128 : 64));
  const int most = std::min(library.max_channels.value_or(128), communicator.gpu(0).hardware.compute_units);
  communicator.channels = std::min(channels, most);
  const int per_peer = channels_per_peer(communicator);
  communicator.p2p_channels =
      std::min({power_of_two_from(std::max(communicator.channels, per_peer)), power_of_two_from(most), 64});
  communicator.p2p_channels_per_peer = std::min(per_peer, communicator.p2p_channels);
}

}  // namespace ringcast
