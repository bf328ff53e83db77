// An all-reduce in two exchanges: every rank sends each block to its owner, which adds them up and sends the sum back
// to all. It suits small messages on a full mesh, where a ring would take 2(N - 1) steps.
#include "sim/collective/algorithms/parts.h"

namespace ringcast {
namespace {

Schedule all_pairs_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  const int ranks = communicator.size();
  const Bytes chunk = buffer_step(communicator, choice.protocol);
  const auto exchange = [&](Exchange::Block block, bool reduces) {
    return Exchange{.data = whole(call),
                    .read = block,
                    .written = block,
                    .reduces = reduces,
                    .channels = choice.channels,
                    .channels_per_peer = std::max(1, choice.channels / ranks),
                    .network_chunk = chunk};
  };
  Schedule schedule{{"to owners", choice.protocol, chunk, exchange(Exchange::Block::of_receiver, true)}};
  // LL adds each word as it arrives. Simple waits for whole blocks, and then reads them again.
  if (choice.protocol == Protocol::simple) {
    schedule.push_back(
        {"sum", choice.protocol, chunk, LocalWork{call.size * (ranks - 1) / ranks, choice.channels, true}});
  }
  schedule.push_back({"from owners", choice.protocol, chunk, exchange(Exchange::Block::of_sender, false)});
  return schedule;
}

}  // namespace

constexpr AlgorithmSpec kAllPairs{.algorithm = Algorithm::all_pairs,
                                  .collectives = {Collective::all_reduce},
                                  .protocols = {Protocol::ll, Protocol::simple},
                                  .channels = p2p_channels,
                                  .schedule = all_pairs_schedule,
                                  .to_every_peer = true};

}  // namespace ringcast
