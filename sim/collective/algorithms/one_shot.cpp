// An all-reduce in one step: every rank reads the whole buffer of every other, and adds them up. It moves N / 2 times
// the bytes of all-pairs, to save one of that algorithm's two waits.
#include "sim/collective/algorithms/parts.h"

namespace ringcast {
namespace {

Schedule one_shot_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  const int ranks = communicator.size();
  Rounds rounds{.rounds = {{}}, .data = whole(call), .channels = std::max(1, choice.channels / ranks)};
  for (int from = 0; from < ranks; ++from) {
    for (int to = 0; to < ranks; ++to) {
      if (from != to) rounds.rounds[0].push_back({from, to, whole(call), true});
    }
  }
  return {{"one shot", Protocol::simple, buffer_step(communicator, Protocol::simple), std::move(rounds)}};
}

bool has_one_shot(const Communicator& communicator, Collective /*collective*/) {
  return communicator.rules().one_shot_most_bytes.holds(communicator.situation);
}

}  // namespace

constexpr AlgorithmSpec kOneShot{.algorithm = Algorithm::one_shot,
                                 .collectives = {Collective::all_reduce},
                                 .protocols = {Protocol::simple},
                                 .fits = has_one_shot,
                                 .channels = p2p_channels,
                                 .schedule = one_shot_schedule,
                                 .to_every_peer = true,
                                 .unmeasured = {Collective::all_reduce}};

}  // namespace ringcast
