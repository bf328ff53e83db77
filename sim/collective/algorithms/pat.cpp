// Parallel aggregated trees: an all-gather in log2(N) rounds. Each rank sends all the blocks that it holds to the rank
// a distance d further on, and d halves from round to round, so the farthest send is the smallest. A reduce-scatter is
// the same backwards.
#include <bit>

#include "sim/collective/algorithms/parts.h"

namespace ringcast {
namespace {

Schedule pat_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  const int ranks = communicator.size();
  const bool reduces = call.collective == Collective::reduce_scatter;
  const std::int64_t block = whole(call).length / ranks;
  Rounds rounds{.data = whole(call), .channels = choice.channels};
  for (int distance = static_cast<int>(std::bit_floor(ranks - 1U)); distance > 0; distance /= 2) {
    // A rank holds its own block and those of every 2d-th rank before it. The receiver lacks those less than N before
    // itself.
    const int count = (ranks - 1 - distance) / (2 * distance) + 1;
    std::vector<Rounds::Send>& round = rounds.rounds.emplace_back();
    for (int rank = 0; rank < ranks; ++rank) {
      const int peer = (rank + distance) % ranks, earliest = (rank + ranks - (count - 1) * 2 * distance) % ranks;
      round.push_back({reduces ? peer : rank, reduces ? rank : peer, whole(call).piece(earliest, ranks), reduces, count,
                       2 * block * distance});
    }
  }
  if (reduces) std::reverse(rounds.rounds.begin(), rounds.rounds.end());
  return {{"pat", Protocol::simple, buffer_step(communicator, Protocol::simple), std::move(rounds)}};
}

// The library counts a step for each round, and still some work for each rank.
std::optional<Duration> pat_estimate(const Communicator& communicator, const Call& call, Protocol protocol) {
  const AlgorithmRules& rules = communicator.rules().of(Algorithm::pat);
  const Situation situation = situation_of(communicator, call, protocol);
  return microseconds(rules.base_us(situation) + tree_levels(situation.nodes) * rules.network_us(situation) +
                      situation.ranks * rules.hop_us(situation)) +
         call.size / bus_rate(rules, communicator, situation, graph_rate(communicator));
}

int pat_channels(const Communicator& communicator, const Call& call, Protocol protocol) {
  return busy_channels(Algorithm::pat, communicator, call, protocol);
}

bool has_pat(const Communicator& communicator, Collective /*collective*/) {
  return communicator.rules().of(Algorithm::pat).enabled.holds(communicator.situation);
}

}  // namespace

constexpr AlgorithmSpec kPat{.algorithm = Algorithm::pat,
                             .collectives = {Collective::all_gather, Collective::reduce_scatter},
                             .protocols = {Protocol::simple},
                             .fits = has_pat,
                             .channels = pat_channels,
                             .estimate = pat_estimate,
                             .schedule = pat_schedule,
                             .to_every_peer = true,
                             .unmeasured = {Collective::all_gather, Collective::reduce_scatter}};

}  // namespace ringcast
