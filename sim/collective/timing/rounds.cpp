// Rounds at both details. Folded, a send lasts as long as its channels, its buffer's slots or the busiest of its links
// in that round need, and each rank's clock moves on to when its own sends have left and the others' have arrived.
#include "sim/collective/timing/chunks.h"
#include "sim/collective/timing/stream.h"

namespace ringcast {
namespace {

using Send = Rounds::Send;

Bytes size_of(const Send& send) { return bytes(send.span.length) * send.count; }

struct ChunkedSend {
  Bytes per_channel;
  double chunks = 1;
  Primitive primitive;
};

// With Simple, a chunk has arrived once the receiver has copied it out of the connection's buffer.
ChunkedSend route_send(const HopCosts& costs, const Phase& phase, const Rounds& rounds, const Send& send, Route& route,
                       std::optional<int> channel = {}) {
  const Bytes per_channel = size_of(send) / rounds.channels;
  const double chunks = piece_count(per_channel, phase.chunk);
  const Primitive primitive{.protocol = phase.protocol,
                            .channels = rounds.channels,
                            .piece = per_channel / chunks,
                            .copied_out = phase.protocol == Protocol::simple ? per_channel / chunks : Bytes{}};
  const ChannelSet all{.total = rounds.channels};
  costs.route({send.from, send.to}, primitive, route, channel ? all.only(*channel) : all);
  return {per_channel, chunks, primitive};
}

// One channel's part of the rounds. The data goes by way of the receiver's inbox, in transfers that take no time: it is
// read as the round begins, and written once the chunks that take the time have arrived.
class RoundsExpansion {
 public:
  RoundsExpansion(const HopCosts& costs, const Phase& phase, const Rounds& rounds, int channel, Chunks& chunks)
      : costs_(costs), phase_(phase), rounds_(rounds), channel_(channel), chunks_(chunks), begun_(milestones()) {}

  void add(const std::vector<Send>& round) {
    const int read = milestones(), ended = milestones();
    for (int rank = 0; rank < costs_.communicator.size(); ++rank) {
      chunks_.after_sent(read + rank, begun_ + rank);
      chunks_.after_sent(ended + rank, read + rank);
    }
    for (const Send& send : round) {
      const int last_chunk = add_chunks(send, read + send.from);
      chunks_.after_sent(ended + send.from, last_chunk);
      for (int index = 0; index < send.count; ++index) {
        const std::int64_t offset =
            rounds_.data.offset + (send.span.offset - rounds_.data.offset + index * send.stride) % rounds_.data.length;
        const Span part = Span{offset, send.span.length}.piece(channel_, rounds_.channels);
        const Location inbox = chunks_.fresh_inbox(send.to, part.length);
        const int taken = chunks_.add({{}, {}, {send.from, Buffer::data, part.offset}, inbox, part.length});
        const int given = chunks_.add({{}, {}, inbox, {send.to, Buffer::data, part.offset}, part.length, send.reduces});
        chunks_.after_sent(taken, begun_ + send.from);
        chunks_.after_sent(read + send.from, taken);
        chunks_.after_arrived(given, last_chunk);
        chunks_.after_sent(given, read + send.to);
        chunks_.after_sent(ended + send.to, given);
      }
    }
    begun_ = ended;
  }

 private:
  // An empty transfer for each rank; returns that of rank 0.
  int milestones() {
    const int first = static_cast<int>(chunks_.transfers.size());
    chunks_.transfers.resize(first + costs_.communicator.size());
    return first;
  }

  // Returns the last.
  int add_chunks(const Send& send, int after) {
    const int route = chunks_.add(Route{}, {send.from, channel_, send.to});
    const auto [per_channel, count, primitive] =
        route_send(costs_, phase_, rounds_, send, chunks_.routes[route], channel_);
    for (int chunk = 0; chunk < count; ++chunk) {
      const int added = chunks_.add(Transfer{.route = route, .size = per_channel / count, .reduces = send.reduces});
      chunks_.after_sent(added, std::exchange(after, added));
      if (chunk >= kBufferSteps) chunks_.after_arrived(added, added - kBufferSteps, chunks_.routes[route].slot_return);
    }
    return after;
  }

  const HopCosts& costs_;
  const Phase& phase_;
  const Rounds& rounds_;
  int channel_;
  Chunks& chunks_;
  int begun_;
};

}  // namespace

FoldedPhase fold(const HopCosts& costs, const Phase& phase, const Rounds& rounds, LinkLoads& loads) {
  struct Progress {
    Duration clock, channel_time;
    Bytes per_channel;
  };
  std::vector<Progress> ranks(costs.communicator.size());
  LinkLoads of_round(costs.hardware);
  Route route;
  std::vector<TypicalHop> typical;
  for (const std::vector<Send>& round : rounds.rounds) {
    of_round.clear();
    for (const Send& send : round) {
      route_send(costs, phase, rounds, send, route);
      of_round.add(route.loads, size_of(send).value);
    }
    const std::vector<Progress> before = ranks;
    for (const Send& send : round) {
      const auto [per_channel, chunks, primitive] = route_send(costs, phase, rounds, send, route);
      if (&send == round.data()) note_hop({send.from, send.to}, primitive, route, 1, typical);
      const Duration alone = per_channel / route.channel_rate;
      const Duration each = std::max(alone, of_round.busiest(route.loads)) / chunks;
      const Progress& was = before[send.from];
      const Duration left = was.clock + windowed(chunks, each, route.latency + route.slot_return, kBufferSteps);
      Progress& sender = ranks[send.from];
      sender = {std::max(sender.clock, left), std::max(sender.channel_time, was.channel_time + alone),
                std::max(sender.per_channel, was.per_channel + per_channel)};
      ranks[send.to].clock = std::max(ranks[send.to].clock, left + route.latency);
    }
    loads.add(of_round.loads(), 1);
  }
  Progress most;
  for (const Progress& rank : ranks) {
    most = {std::max(most.clock, rank.clock), std::max(most.channel_time, rank.channel_time),
            std::max(most.per_channel, rank.per_channel)};
  }
  FoldedPhase folded = one_stream(most.per_channel, most.channel_time, most.clock, loads);
  folded.hops = std::move(typical);
  return folded;
}

void expand(const HopCosts& costs, const Phase& phase, const Rounds& rounds, Chunks& chunks) {
  for (int channel = 0; channel < rounds.channels; ++channel) {
    RoundsExpansion expansion(costs, phase, rounds, channel, chunks);
    for (const std::vector<Send>& round : rounds.rounds) expansion.add(round);
  }
}

double count_transfers(const HopCosts& costs, const Phase& phase, const Rounds& rounds) {
  double count = 0;
  for (const std::vector<Send>& round : rounds.rounds) {
    count += 2.0 * costs.communicator.size();
    for (const Send& send : round)
      count += piece_count(size_of(send) / rounds.channels, phase.chunk) + 2.0 * send.count;
  }
  return count * rounds.channels;
}

}  // namespace ringcast
