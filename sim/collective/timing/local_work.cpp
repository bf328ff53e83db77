// Work within each rank's own memory, at both details. It takes time only: the exchanges around it account for the
// data.
#include "sim/collective/timing/chunks.h"
#include "sim/collective/timing/stream.h"

namespace ringcast {
namespace {

Route local_route(const HopCosts& costs, const LocalWork& work, int rank) {
  return costs.local(rank, work.reduces ? &CollectiveCosts::reduce_channel_rate : &CollectiveCosts::copy_channel_rate);
}

// Blocks that add must first see each other's flags, which costs as much as a hop.
Duration local_latency(const HopCosts& costs, const Phase& phase, const LocalWork& work, int rank) {
  return work.reduces ? costs.of(rank).fabric_latency[phase.protocol] : Duration{};
}

}  // namespace

FoldedPhase fold(const HopCosts& costs, const Phase& phase, const LocalWork& work, LinkLoads& loads) {
  Duration channel_time, latency;
  for (int rank = 0; rank < costs.communicator.size(); ++rank) {
    const Route route = local_route(costs, work, rank);
    loads.add(route.loads, work.size.value);
    channel_time = std::max(channel_time, work.size / work.channels / route.channel_rate);
    latency = std::max(latency, local_latency(costs, phase, work, rank));
  }
  return one_stream(work.size / work.channels, channel_time, std::max(channel_time, loads.busiest()) + latency, loads);
}

void expand(const HopCosts& costs, const Phase& phase, const LocalWork& work, Chunks& chunks) {
  for (int rank = 0; rank < costs.communicator.size(); ++rank) {
    Route route = local_route(costs, work, rank);
    route.latency = local_latency(costs, phase, work, rank);
    for (int channel = 0; channel < work.channels; ++channel)
      chunks.add(Transfer{chunks.add(route, {rank, channel}), work.size / work.channels});
  }
}

double count_transfers(const HopCosts& costs, const Phase& /*phase*/, const LocalWork& work) {
  return static_cast<double>(costs.communicator.size()) * work.channels;
}

}  // namespace ringcast
