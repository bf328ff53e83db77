#include "sim/collective/timing/stream.h"

#include <cmath>

namespace ringcast {

Stream fold(const Wires& wires, const Phase& phase) {
  return std::visit([&](const auto& shape) { return fold(wires, phase, shape); }, phase.shape);
}

LinkLoads::LinkLoads(const Wires& wires)
    : wires_(wires), bytes_(wires.communicator.cluster.link_count()), capacities_(bytes_.size()) {}

void LinkLoads::add(const Load& load, double times) {
  if (capacities_[load.link] == 0) {
    capacities_[load.link] = wires_.capacity(load.link).value;
    links_.push_back(load.link);
  }
  bytes_[load.link] += load.bytes * times;
}

void LinkLoads::add(const Route& route, Bytes payload) {
  for (const Load& load : route.loads) add(load, payload.value);
}

Stream LinkLoads::stream(Duration total, Duration channel_time) const {
  Stream stream{.channel_time = channel_time};
  stream.loads.reserve(links_.size());
  for (const int link : links_) {
    stream.loads.push_back({link, bytes_[link]});
    stream.link_time = std::max(stream.link_time, busy(link));
  }
  stream.transfer = std::max(stream.link_time, channel_time);
  stream.latency = std::max(Duration{}, total - stream.transfer);
  return stream;
}

Duration windowed(double count, Duration each, Duration held, int slots) {
  const double turns = std::floor((count - 1) / slots);
  return std::max(each * count, (each + held) * turns + each * (count - turns * slots));
}

double piece_count(Bytes size, Bytes most) { return std::max(1.0, std::ceil(size / most - 1e-9)); }

}  // namespace ringcast
