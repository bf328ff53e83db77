// An exchange at both details. Every message starts at once, so folded it ends when the busiest link or channel has
// done its share.
#include <array>
#include <cmath>

#include "sim/collective/timing/chunks.h"
#include "sim/collective/timing/message_sets.h"
#include "sim/collective/timing/stream.h"
#include "sim/core/interruption.h"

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
  const bool local = communicator.ranks[message.from].node == communicator.ranks[message.to].node;
  const Bytes chunk = local ? phase.chunk : exchange.network_chunk;
  const Bytes least = std::min(chunk / (communicator.node_count() == 1 ? 8 : 2), kib(16));
  const auto parts = static_cast<int>(std::min<double>(piece_count(message.size, least), exchange.channels_per_peer));
  const double chunks = piece_count(message.size / parts, chunk);
  return {parts, chunks, message.size / parts / chunks};
}

// With Simple, a chunk has arrived once the receiver has copied it out of the connection's buffer. Within a node the
// sending block also waits for a fence and a flag at every chunk; between nodes the proxy does.
Primitive send_primitive(const HopCosts& costs, const Phase& phase, const Message& message, const Division& division) {
  if (phase.protocol != Protocol::simple) return {phase.protocol, Primitive::Kind::p2p};
  return {.protocol = phase.protocol,
          .kind = Primitive::Kind::p2p,
          .piece = costs.crosses_network({message.from, message.to}) ? Bytes{} : phase.chunk,
          .copied_out = division.chunk};
}

Division route_message(const HopCosts& costs, const Phase& phase, const Exchange& exchange, const Message& message,
                       Route& route, std::optional<int> part = {}) {
  const Division division = divide(costs.communicator, phase, exchange, message);
  const ChannelSet all{.total = division.parts};
  costs.route({message.from, message.to}, send_primitive(costs, phase, message, division), route,
              part ? all.only(*part) : all);
  return division;
}

Bytes block_size(const Communicator& communicator, const Exchange& exchange) {
  return bytes(exchange.data.length) / communicator.size();
}

// With more messages than channels, a rank's thread blocks take turns. This is a block's time for one byte.
double block_seconds(const Communicator& communicator, const Exchange& exchange, const Route& route) {
  const bool take_turns = (communicator.size() - 1.0) * exchange.channels_per_peer > exchange.channels;
  return take_turns ? 1 / route.channel_rate.value / exchange.channels : 0;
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

// Calls visit(message, division) for each message of the set, with `route` set to its route.
template <class Visit>
void for_each_route(const HopCosts& costs, const Phase& phase, const Exchange& exchange, const MessageSets::Set& set,
                    Route& route, const Visit& visit) {
  check_interruption();
  for (const int peer : set.peers)
    visit(set.message(peer), route_message(costs, phase, exchange, set.message(peer), route));
}

Span block_of(Exchange::Block block, const Exchange& exchange, const Message& message, int ranks) {
  if (block == Exchange::Block::whole) return exchange.data;
  return exchange.data.piece(block == Exchange::Block::of_sender ? message.from : message.to, ranks);
}

}  // namespace

FoldedPhase fold(const HopCosts& costs, const Phase& phase, const Exchange& exchange, LinkLoads& loads) {
  const MessageSets messages(costs, exchange);
  Route route;
  std::vector<Duration> block_time(costs.communicator.size());  // by sender
  Duration by_channels, latency;
  for (const MessageSets::Set& set : messages.sets()) {
    for_each_route(costs, phase, exchange, set, route, [&](const Message& message, const Division& division) {
      messages.add_loads(set, route, loads);
      by_channels = std::max(by_channels, division.chunk * division.chunks / route.channel_rate);
      latency = std::max(latency, route.latency);
      if (set.side == MessageSets::Side::receiver) return;
      block_time[set.rank] +=
          seconds(block_seconds(costs.communicator, exchange, route) * message.size.value * set.count);
    });
  }

  if (costs.counts_only) {
    by_channels = std::max(by_channels, std::ranges::max(block_time, {}, &Duration::value));
    return one_stream({}, by_channels, std::max(by_channels, loads.busiest()) + latency, loads);
  }

  std::vector<Flow> flows;
  std::vector<TypicalHop> typical(messages.sets().empty() ? 0 : 2);
  Route worst{.channel_rate = {{INFINITY}}};
  flows.reserve(messages.sets().size());
  for (const MessageSets::Set& set : messages.sets()) {
    Flow& flow = flows.emplace_back();
    Duration end;
    for_each_route(costs, phase, exchange, set, route, [&](const Message& message, const Division& division) {
      // No message waits for another, so the one with the longest latency is the critical path.
      const auto as_typical = [&](double count) {
        return TypicalHop{{message.from, message.to}, send_primitive(costs, phase, message, division), {}, count};
      };
      if (route.latency >= worst.latency) std::tie(worst.latency, typical[0]) = std::pair(route.latency, as_typical(1));
      if (route.channel_rate < worst.channel_rate)
        std::tie(worst.channel_rate, typical[1]) = std::pair(route.channel_rate, as_typical(0));
      const Duration each = division.chunk / route.channel_rate;
      const Duration channel_time = std::max(each * division.chunks, block_time[messages.stand_in(message.from)]);
      const Duration transfer = std::max(channel_time, loads.busiest(route.loads));
      flow = {message.size / division.parts, std::max(flow.channel_time, channel_time),
              std::max(flow.transfer, transfer)};
      end = std::max(end,
                     std::max(transfer, windowed(division.chunks, each, route.latency, kBufferSteps)) + route.latency);
    });
    flow.latency = end - flow.transfer;
  }
  FoldedPhase folded = join_flows(flows, loads, [&](std::size_t index) {
    const MessageSets::Set& set = messages.sets()[index];
    for_each_route(costs, phase, exchange, set, route,
                   [&](const Message&, const Division&) { messages.add_loads(set, route, loads); });
  });
  folded.hops = std::move(typical);
  return folded;
}

void expand(const HopCosts& costs, const Phase& phase, const Exchange& exchange, Chunks& chunks) {
  const Communicator& communicator = costs.communicator;
  for_each_message(communicator, exchange, [&](const Message& message) {
    const Division division = divide(communicator, phase, exchange, message);
    const auto count = static_cast<int>(division.chunks);
    for (int part = 0; part < division.parts; ++part) {
      Route route;
      route_message(costs, phase, exchange, message, route, part);
      if (const double turn = block_seconds(communicator, exchange, route); turn > 0) {
        route.loads.push_back({costs.hardware.cluster.link_count() + message.from, turn});
      }
      const int own_route = chunks.add(route, {message.from, part, message.to});
      for (int chunk = 0; chunk < count; ++chunk) {
        const auto piece = [&](Exchange::Block block) {
          return block_of(block, exchange, message, communicator.size())
              .piece(part, division.parts)
              .piece(chunk, count);
        };
        const Span read = piece(exchange.read);
        const Location target{message.to, exchange.to_output ? Buffer::output : Buffer::data,
                              piece(exchange.written).offset};
        const int added = chunks.add({own_route,
                                      division.chunk,
                                      {message.from, Buffer::data, read.offset},
                                      target,
                                      read.length,
                                      exchange.reduces});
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

double count_transfers(const HopCosts& costs, const Phase& phase, const Exchange& exchange) {
  double count = 0;
  const MessageSets messages(costs, exchange);
  for (const MessageSets::Set& set : messages.sets()) {
    if (set.side == MessageSets::Side::receiver) continue;
    const Division division = divide(costs.communicator, phase, exchange, set.message(set.peers[0]));
    count += division.chunks * division.parts * set.peers.size() * set.copies();
  }
  return count;
}

}  // namespace ringcast
