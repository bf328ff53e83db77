// Work within each rank's own memory, at both details. It takes time only: the exchanges around it account for the
// data.
#include "sim/collective/timing/chunks.h"
#include "sim/collective/timing/stream.h"

namespace ringcast {
namespace {

Primitive local_primitive(const Phase& phase, const LocalWork& work) {
  return {phase.protocol, work.reduces ? Primitive::Kind::sum : Primitive::Kind::copy};
}

}  // namespace

FoldedPhase fold(const HopCosts& costs, const Phase& phase, const LocalWork& work, LinkLoads& loads) {
  Duration channel_time, latency;
  Route route;
  for (int rank = 0; rank < costs.communicator.size(); ++rank) {
    costs.route({rank, rank}, local_primitive(phase, work), route);
    loads.add(route.loads, work.size.value);
    channel_time = std::max(channel_time, work.size / work.channels / route.channel_rate);
    latency = std::max(latency, route.latency);
  }
  FoldedPhase folded =
      one_stream(work.size / work.channels, channel_time, std::max(channel_time, loads.busiest()) + latency, loads);
  folded.hops = {{{}, local_primitive(phase, work), {}, 1}};
  return folded;
}

void expand(const HopCosts& costs, const Phase& phase, const LocalWork& work, Chunks& chunks) {
  Route route;
  for (int rank = 0; rank < costs.communicator.size(); ++rank) {
    costs.route({rank, rank}, local_primitive(phase, work), route);
    for (int channel = 0; channel < work.channels; ++channel)
      chunks.add(Transfer{chunks.add(route, {rank, channel}), work.size / work.channels});
  }
}

double count_transfers(const HopCosts& costs, const Phase& /*phase*/, const LocalWork& work) {
  return static_cast<double>(costs.communicator.size()) * work.channels;
}

}  // namespace ringcast
