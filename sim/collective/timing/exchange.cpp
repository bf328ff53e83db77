// An exchange at both details. Every message starts at once, so folded it ends when the busiest link or channel has
// done its share. Between nodes, messages that load the links alike are counted rather than listed.
#include <array>
#include <cmath>

#include "sim/collective/timing/chunks.h"
#include "sim/collective/timing/stream.h"

namespace ringcast {
namespace {

using Message = Exchange::Message;

// How one message is divided among channels, and a channel's part into chunks.
struct Division {
  int parts = 1;
  double chunks = 1;
  Bytes chunk;
};

Division divide(const Communicator& communicator, const Phase& phase, const Exchange& exchange,
                const Message& message) {
  const bool local = communicator.seats[message.from].host == communicator.seats[message.to].host;
  const Bytes chunk = local ? phase.chunk : exchange.network_chunk;
  const Bytes least = std::min(chunk / (communicator.nodes() == 1 ? 8 : 2), kib(16));
  const auto parts = static_cast<int>(std::min<double>(piece_count(message.size, least), exchange.channels_per_peer));
  const double chunks = piece_count(message.size / parts, chunk);
  return {parts, chunks, message.size / parts / chunks};
}

// With Simple, a chunk has arrived once the receiver has copied it out of the connection's buffer. Within a node the
// sending block also waits for a fence and a flag at every chunk; between nodes the proxy does.
Division route_message(const Wires& wires, const Phase& phase, const Exchange& exchange, const Message& message,
                       Route& route) {
  const Communicator& communicator = wires.communicator;
  const Division division = divide(communicator, phase, exchange, message);
  wires.route({message.from, message.to}, {phase.protocol, Mover::Kind::p2p}, route);
  if (phase.protocol != Protocol::simple) return division;
  route.latency += division.chunk / wires.costs.store_channel_rate;
  if (communicator.seats[message.from].host == communicator.seats[message.to].host) {
    route.channel_rate = phase.chunk / (phase.chunk / route.channel_rate + wires.costs.p2p_chunk_overhead);
  }
  return division;
}

Bytes block_size(const Communicator& communicator, const Exchange& exchange) {
  return bytes(exchange.data.length) / communicator.size();
}

// With more messages than channels, a rank's thread blocks take turns. This is a block's time for one byte.
double block_seconds(const Communicator& communicator, const Exchange& exchange, const Route& route) {
  const bool crowded = (communicator.size() - 1.0) * exchange.channels_per_peer > exchange.channels;
  return crowded ? 1 / route.channel_rate.value / exchange.channels : 0;
}

template <class Visit>
void for_each_message(const Communicator& communicator, const Exchange& exchange, const Visit& visit) {
  if (exchange.messages) {
    std::for_each(exchange.messages->begin(), exchange.messages->end(), visit);
    return;
  }
  for (int from = 0; from < communicator.size(); ++from) {
    for (int to = 0; to < communicator.size(); ++to) {
      if (from != to) visit(Message{from, to, block_size(communicator, exchange)});
    }
  }
}

enum class Side { both, sender, receiver };

// Calls visit(message, count, side): `count` messages load the links on `side` as `message` does.
template <class Visit>
void for_each_kind_of_message(const Communicator& communicator, const Exchange& exchange, const Visit& visit) {
  if (exchange.messages) {
    return for_each_message(communicator, exchange, [&](const Message& message) { visit(message, 1, Side::both); });
  }
  const Bytes size = block_size(communicator, exchange);
  std::vector<std::pair<int, int>> places;  // each host's group of leaves, and its pod
  places.reserve(communicator.hosts.size());
  for (const Communicator::Host& host : communicator.hosts) {
    places.emplace_back(communicator.cluster.leaf_of(host.node, 0), communicator.cluster.pod_of(host.node));
  }
  struct Alike {
    int count = 0;
    int example = 0;
  };
  for (int own = 0; own < communicator.nodes(); ++own) {
    std::vector<Alike> others(3 * communicator.sites.size());  // by site and distance
    for (int other = 0; other < communicator.nodes(); ++other) {
      const int distance = places[other].first == places[own].first     ? 0
                           : places[other].second == places[own].second ? 1
                                                                        : 2;
      Alike& alike = others[3 * communicator.hosts[other].site + distance];
      if (other != own) alike = {alike.count + 1, other};
    }
    for (const int rank : communicator.hosts[own].ranks) {
      for (const int peer : communicator.hosts[own].ranks) {
        if (peer != rank) visit(Message{rank, peer, size}, 1, Side::both);
      }
      for (const Alike& alike : others) {
        if (alike.count == 0) continue;
        for (const int peer : communicator.hosts[alike.example].ranks) {
          visit(Message{rank, peer, size}, alike.count, Side::sender);
          visit(Message{peer, rank, size}, alike.count, Side::receiver);
        }
      }
    }
  }
}

Span block_of(Exchange::Block block, const Exchange& exchange, const Message& message, int ranks) {
  if (block == Exchange::Block::whole) return exchange.data;
  return exchange.data.piece(block == Exchange::Block::of_sender ? message.from : message.to, ranks);
}

}  // namespace

Stream fold(const Wires& wires, const Phase& phase, const Exchange& exchange) {
  const Communicator& communicator = wires.communicator;
  LinkLoads loads(wires);
  std::vector<Duration> link_latency(communicator.cluster.link_count());
  std::vector<Duration> block_time(communicator.size()), block_latency(communicator.size());
  Duration total, channel_time;
  Route route;
  for_each_kind_of_message(communicator, exchange, [&](const Message& message, int count, Side side) {
    const Division division = route_message(wires, phase, exchange, message, route);
    const std::size_t end = side == Side::sender ? route.sender_loads : route.loads.size();
    for (std::size_t i = side == Side::receiver ? route.sender_loads : 0; i < end; ++i) {
      loads.add(route.loads[i], message.size.value * count);
      link_latency[route.loads[i].link] = std::max(link_latency[route.loads[i].link], route.latency);
    }
    if (side == Side::receiver) return;
    const Duration each = division.chunk / route.channel_rate;
    block_time[message.from] += seconds(block_seconds(communicator, exchange, route) * message.size.value * count);
    block_latency[message.from] = std::max(block_latency[message.from], route.latency);
    channel_time = std::max({channel_time, each * division.chunks, block_time[message.from]});
    total = std::max({total, windowed(division.chunks, each, route.latency, kBufferSteps) + route.latency,
                      block_time[message.from] + block_latency[message.from]});
  });
  for (const int link : loads.links()) total = std::max(total, loads.busy(link) + link_latency[link]);
  return loads.stream(total, channel_time);
}

void expand(const Wires& wires, const Phase& phase, const Exchange& exchange, Chunks& chunks) {
  const Communicator& communicator = wires.communicator;
  for_each_message(communicator, exchange, [&](const Message& message) {
    Route route;
    const Division division = route_message(wires, phase, exchange, message, route);
    if (const double turn = block_seconds(communicator, exchange, route); turn > 0) {
      route.loads.push_back({communicator.cluster.link_count() + message.from, turn});
    }
    const auto count = static_cast<int>(division.chunks);
    for (int part = 0; part < division.parts; ++part) {
      const int lane = chunks.add(route, {message.from, part, message.to});
      for (int chunk = 0; chunk < count; ++chunk) {
        const auto piece = [&](Exchange::Block block) {
          return block_of(block, exchange, message, communicator.size())
              .piece(part, division.parts)
              .piece(chunk, count);
        };
        const Span read = piece(exchange.read);
        const Location target{message.to, exchange.to_output ? Buffer::output : Buffer::data,
                              piece(exchange.written).offset};
        const int added = chunks.add(
            {lane, division.chunk, {message.from, Buffer::data, read.offset}, target, read.length, exchange.reduces});
        if (chunk > 0) chunks.after_sent(added, added - 1);
        if (chunk >= kBufferSteps) chunks.after_arrived(added, added - kBufferSteps);
      }
    }
  });
  for (int rank = 0; rank < communicator.size() && exchange.to_output && exchange.read != Exchange::Block::whole;
       ++rank) {
    const Span own = exchange.data.piece(rank, communicator.size());
    chunks.add({{}, {}, {rank, Buffer::data, own.offset}, {rank, Buffer::output, own.offset}, own.length});
  }
}

double count_transfers(const Wires& wires, const Phase& phase, const Exchange& exchange) {
  double count = 0;
  for_each_kind_of_message(wires.communicator, exchange, [&](const Message& message, int alike, Side side) {
    const Division division = divide(wires.communicator, phase, exchange, message);
    if (side != Side::receiver) count += division.chunks * division.parts * alike;
  });
  return count;
}

}  // namespace ringcast
