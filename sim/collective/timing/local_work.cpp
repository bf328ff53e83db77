// Work within each rank's own memory, at both details. It takes time only: the exchanges around it account for the
// data.
#include "sim/collective/timing/chunks.h"
#include "sim/collective/timing/stream.h"

namespace ringcast {
namespace {

Route local_route(const Wires& wires, const LocalWork& work, int rank) {
  return wires.local(rank, work.reduces ? wires.costs.reduce_channel_rate : wires.costs.copy_channel_rate);
}

// Blocks that add must first see each other's flags, which costs as much as a hop.
Duration local_latency(const Wires& wires, const Phase& phase, const LocalWork& work) {
  return work.reduces ? wires.costs.fabric_latency[phase.protocol] : Duration{};
}

}  // namespace

Stream fold(const Wires& wires, const Phase& phase, const LocalWork& work) {
  LinkLoads loads(wires);
  Duration channel_time;
  for (int rank = 0; rank < wires.communicator.size(); ++rank) {
    const Route route = local_route(wires, work, rank);
    loads.add(route, work.size);
    channel_time = std::max(channel_time, work.size / work.channels / route.channel_rate);
  }
  Stream stream = loads.stream({}, channel_time);
  stream.latency = local_latency(wires, phase, work);
  return stream;
}

void expand(const Wires& wires, const Phase& phase, const LocalWork& work, Chunks& chunks) {
  for (int rank = 0; rank < wires.communicator.size(); ++rank) {
    Route route = local_route(wires, work, rank);
    route.latency = local_latency(wires, phase, work);
    for (int channel = 0; channel < work.channels; ++channel)
      chunks.add(Transfer{chunks.add(route, {rank, channel}), work.size / work.channels});
  }
}

double count_transfers(const Wires& wires, const Phase& /*phase*/, const LocalWork& work) {
  return static_cast<double>(wires.communicator.size()) * work.channels;
}

}  // namespace ringcast
