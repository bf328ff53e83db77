// Every block goes straight to the rank that needs it, as one group of sends and receives. In a reduce-scatter that
// rank then adds them up.
#include "sim/collective/algorithms/parts.h"

namespace ringcast {
namespace {

std::optional<std::vector<Exchange::Message>> listed_messages(const Call& call, int ranks) {
  using enum Collective;
  if (call.collective == all_gather || call.collective == reduce_scatter ||
      (call.collective == alltoall && call.uneven.empty()))
    return std::nullopt;
  std::vector<Exchange::Message> messages;
  messages.reserve(ranks);
  for (const auto& [from, to] : call.pairs) messages.push_back({from, to, call.size});
  for (int rank = 0; rank < ranks && call.pairs.empty(); ++rank) {
    if (call.collective == sendrecv) messages.push_back({rank, (rank + 1) % ranks, call.size});
    if (call.collective == gather) messages.push_back({rank, call.root, call.size / ranks});
    if (call.collective == scatter) messages.push_back({call.root, rank, call.size / ranks});
    for (int to = 0; to < ranks && call.collective == alltoall; ++to)
      messages.push_back({rank, to, call.uneven.at(rank).at(to)});
  }
  std::erase_if(messages, [](const auto& message) { return message.from == message.to || message.size.value == 0; });
  return messages;
}

// Where a channel serves one peer at a time and there are too few for all, the peers take turns by their distance.
std::vector<Exchange> in_turns(const Communicator& communicator, Exchange exchange) {
  const int ranks = communicator.size(), at_once = std::max(1, exchange.channels / exchange.channels_per_peer);
  if (exchange.messages || at_once >= ranks - 1 || !communicator.rules().sends_in_turn.holds(communicator.situation))
    return {std::move(exchange)};
  // Within a turn no channel has two peers.
  exchange.channels = (ranks - 1) * exchange.channels_per_peer;
  exchange.messages.emplace();
  std::vector<Exchange> turns((ranks - 2) / at_once + 1, exchange);
  for (int distance = 1; distance < ranks; ++distance) {
    for (int rank = 0; rank < ranks; ++rank)
      turns[(distance - 1) / at_once].messages->push_back(
          {rank, (rank + distance) % ranks, bytes(exchange.data.length) / ranks});
  }
  return turns;
}

Schedule direct_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  using enum Collective;
  using Block = Exchange::Block;
  const int ranks = communicator.size();
  const Collective collective = call.collective;
  const Bytes step = buffer_step(communicator, choice.protocol);
  const Bytes network_chunk = communicator.variables().p2p_network_chunk.value_or(
      bytes(communicator.rules().send_network_chunk_bytes(communicator.situation)));
  const bool all_fabric = communicator.node_count() == 1 && communicator.situation.fabric;
  const bool reduces = collective == reduce_scatter;
  // A program or a kernel of its own divides its channels evenly, whatever a send would get.
  const bool is_program = choice.reason == Reason::msccl || choice.reason == Reason::direct_kernel;
  Exchange exchange{
      .messages = listed_messages(call, ranks),
      .data = whole(call),
      .read = collective == sendrecv                                       ? Block::whole
              : collective == alltoall || collective == scatter || reduces ? Block::of_receiver
                                                                           : Block::of_sender,
      .written = collective == sendrecv             ? Block::whole
                 : collective == scatter || reduces ? Block::of_receiver
                                                    : Block::of_sender,
      .reduces = reduces,
      .to_output = collective == alltoall || collective == sendrecv,
      .channels = choice.channels,
      .channels_per_peer = is_program ? std::max(1, choice.channels / ranks) : communicator.channels.per_peer,
      .network_chunk = std::min(step, network_chunk)};

  Schedule schedule;
  // A rank's own block comes first. Across nodes its copy is hidden behind the network.
  if (collective == alltoall && !call.in_place && communicator.node_count() == 1) {
    schedule.push_back({"own block", choice.protocol, step, LocalWork{call.size / ranks, choice.channels}});
  }
  for (Exchange& turn : in_turns(communicator, std::move(exchange)))
    schedule.push_back({"exchange", choice.protocol, std::min(step, kib(all_fabric ? 512 : 128)), std::move(turn)});
  if (reduces) schedule.push_back({"sum", choice.protocol, step, LocalWork{call.size, choice.channels, true}});
  return schedule;
}

}  // namespace

constexpr AlgorithmSpec kDirect{
    .algorithm = Algorithm::direct,
    .collectives = {Collective::all_gather, Collective::reduce_scatter, Collective::alltoall, Collective::gather,
                    Collective::scatter, Collective::sendrecv},
    .protocols = {Protocol::ll, Protocol::simple},
    .channels = p2p_channels,
    .schedule = direct_schedule,
    .to_every_peer = true,
    .unmeasured = {Collective::reduce_scatter}};

}  // namespace ringcast
