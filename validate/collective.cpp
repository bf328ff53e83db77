#include "collective.h"

#include <algorithm>
#include <cmath>

#include "buffers.h"
#include "reference.h"

namespace ringcast::measure {
namespace {

constexpr int kCollectiveSamples = 9;
constexpr int kMostOperations = 20;  // in a sample
constexpr double kSampleMicroseconds = 20e3;

// Whether a rank sends, and receives, a share for every rank rather than one.
struct Form {
  Collective kind;
  bool sends_shares;
  bool receives_shares;
};

const std::map<std::string, Form> kForms{{"all_reduce", {Collective::all_reduce, false, false}},
                                         {"all_gather", {Collective::all_gather, false, true}},
                                         {"reduce_scatter", {Collective::reduce_scatter, true, false}},
                                         {"alltoall", {Collective::alltoall, true, true}},
                                         {"broadcast", {Collective::broadcast, false, false}},
                                         {"reduce", {Collective::reduce, false, false}},
                                         {"gather", {Collective::gather, false, true}},
                                         {"scatter", {Collective::scatter, true, false}},
                                         {"sendrecv", {Collective::sendrecv, false, false}}};

const std::map<Type, ncclDataType_t> kLibraryTypes{
    {Type::fp64, ncclFloat64},  {Type::fp32, ncclFloat32}, {Type::tf32, ncclFloat32}, {Type::fp16, ncclFloat16},
    {Type::bf16, ncclBfloat16}, {Type::int8, ncclInt8},    {Type::int32, ncclInt32},  {Type::int64, ncclInt64}};

// One rank's buffers. In place, the smaller one lies at the rank's share of the larger.
struct RankCall {
  LocalRank local;
  Part part;
  Type type;
  std::int64_t send_count;
  std::int64_t receive_count;
  Buffer send_buffer;
  Buffer receive_buffer;
  char* send;
  char* receive;
  Event start = make_event();
  Event end = make_event();
};

std::int64_t count_of(const Point& point, const Form& form, Type type, int ranks) {
  std::int64_t bytes = point.number("bytes");
  if (form.sends_shares || form.receives_shares) {
    bytes /= ranks;
    if (bytes >= 16) bytes -= bytes % 16;
  }
  if (bytes < size_of(type)) skip("too small to give each rank an element");
  return bytes / size_of(type);
}

RankCall make_rank_call(const LocalRank& local, const Part& part, const Form& form, Type type, bool in_place) {
  CHECKED(hipSetDevice(local.device));
  const std::int64_t share = part.count * size_of(type);
  const int sent = form.sends_shares ? part.ranks : 1;
  const int received = form.receives_shares ? part.ranks : 1;
  const Buffer send(share * (in_place ? std::max(sent, received) : sent));
  const Buffer receive = in_place ? send : Buffer(share * received);
  const std::int64_t own_share = in_place ? share * part.rank : 0;
  return {local,
          part,
          type,
          part.count * sent,
          part.count * received,
          send,
          receive,
          send.as() + (sent < received ? own_share : 0),
          receive.as() + (received < sent ? own_share : 0)};
}

// Gather, scatter, all-to-all and send-receive are groups of sends and receives, which every release has.
void enqueue(const RankCall& call) {
  const Part& part = call.part;
  const ncclDataType_t type = kLibraryTypes.at(call.type);
  ncclComm_t communicator = call.local.communicator;
  hipStream_t stream = call.local.stream.get();
  const std::int64_t share = part.count * size_of(call.type);
  const auto send = [&](int peer, int index) {
    CHECKED(ncclSend(call.send + index * share, part.count, type, peer, communicator, stream));
  };
  const auto receive = [&](int peer, int index) {
    CHECKED(ncclRecv(call.receive + index * share, part.count, type, peer, communicator, stream));
  };
  switch (part.kind) {
    case Collective::all_reduce:
      return CHECKED(ncclAllReduce(call.send, call.receive, part.count, type, ncclSum, communicator, stream));
    case Collective::all_gather:
      return CHECKED(ncclAllGather(call.send, call.receive, part.count, type, communicator, stream));
    case Collective::reduce_scatter:
      return CHECKED(ncclReduceScatter(call.send, call.receive, part.count, type, ncclSum, communicator, stream));
    case Collective::broadcast:
      return CHECKED(ncclBroadcast(call.send, call.receive, part.count, type, part.root, communicator, stream));
    case Collective::reduce:
      return CHECKED(ncclReduce(call.send, call.receive, part.count, type, ncclSum, part.root, communicator, stream));
    case Collective::alltoall:
      for (int peer = 0; peer < part.ranks; ++peer) {
        send(peer, peer);
        receive(peer, peer);
      }
      return;
    case Collective::gather:
      for (int peer = 0; peer < part.ranks && part.rank == part.root; ++peer) receive(peer, peer);
      return send(part.root, 0);
    case Collective::scatter:
      for (int peer = 0; peer < part.ranks && part.rank == part.root; ++peer) send(peer, peer);
      return receive(part.root, 0);
    case Collective::sendrecv:
      send((part.rank + 1) % part.ranks, 0);
      return receive((part.rank + part.ranks - 1) % part.ranks, 0);
  }
}

template <class Action>
void on_each(const std::vector<RankCall>& calls, const Action& action) {
  for (const auto& call : calls) {
    CHECKED(hipSetDevice(call.local.device));
    action(call, call.local.stream.get());
  }
}

void enqueue_all(const std::vector<RankCall>& calls, int operations) {
  for (int i = 0; i < operations && !calls.empty(); ++i) {
    CHECKED(ncclGroupStart());
    for (const auto& call : calls) enqueue(call);
    CHECKED(ncclGroupEnd());
  }
}

void run_and_check(const std::vector<RankCall>& calls, const Processes& processes) {
  on_each(calls, [](const RankCall& call, hipStream_t stream) {
    call.receive_buffer.poison(stream);
    fill_sent(call.type, call.part, call.send, call.send_count, stream);
  });
  processes.exchange("");
  enqueue_all(calls, 1);
  for (const auto& call : calls) wait_for(call.local);
  on_each(calls, [](const RankCall& call, hipStream_t stream) {
    const bool root_only = call.part.kind == Collective::reduce || call.part.kind == Collective::gather;
    if (root_only && call.part.rank != call.part.root) return;
    check_received(call.type, call.part, call.receive, call.receive_count, stream);
  });
  processes.exchange("");
}

// Returns what replays the captured operations.
std::function<void()> captured(const std::vector<RankCall>& calls, int operations) {
  on_each(calls, [](const RankCall&, hipStream_t stream) {
    CHECKED(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
  });
  enqueue_all(calls, operations);
  std::vector<std::shared_ptr<std::remove_pointer_t<hipGraph_t>>> graphs;
  on_each(calls, [&](const RankCall&, hipStream_t stream) {
    hipGraph_t graph = nullptr;
    CHECKED(hipStreamEndCapture(stream, &graph));
    graphs.emplace_back(graph, [](hipGraph_t made) { static_cast<void>(hipGraphDestroy(made)); });
  });
  std::map<hipStream_t, std::shared_ptr<std::remove_pointer_t<hipGraphExec_t>>> replays;
  on_each(calls, [&](const RankCall&, hipStream_t stream) {
    hipGraphExec_t replay = nullptr;
    CHECKED(hipGraphInstantiateWithFlags(&replay, graphs[replays.size()].get(), 0));
    replays[stream].reset(replay, [](hipGraphExec_t made) { static_cast<void>(hipGraphExecDestroy(made)); });
  });
  return [&calls, graphs, replays] {
    on_each(calls,
            [&](const RankCall&, hipStream_t stream) { CHECKED(hipGraphLaunch(replays.at(stream).get(), stream)); });
  };
}

// `lead_in` is not timed: it brings the ranks into step.
double slowest_microseconds(const std::vector<RankCall>& calls, const Processes& processes,
                            const std::function<void()>& lead_in, const std::function<void()>& batch) {
  lead_in();
  on_each(calls, [](const RankCall& call, hipStream_t stream) { CHECKED(hipEventRecord(call.start.get(), stream)); });
  batch();
  on_each(calls, [](const RankCall& call, hipStream_t stream) { CHECKED(hipEventRecord(call.end.get(), stream)); });
  double slowest = 0;
  for (const auto& call : calls) {
    wait_for(call.local);
    slowest = std::max(slowest, microseconds_between(call.start, call.end));
  }
  return processes.largest(slowest);
}

Outcome time_collective(const std::vector<RankCall>& calls, const Processes& processes, bool graph) {
  const std::function<void()> once = [&] { enqueue_all(calls, 1); };
  const double estimate = std::max(slowest_microseconds(calls, processes, once, once), 1.0);
  const int operations = std::min(static_cast<int>(std::ceil(kSampleMicroseconds / estimate)), kMostOperations);
  std::function<void()> batch = [&] { enqueue_all(calls, operations); };
  if (graph) batch = captured(calls, operations);
  const auto sample = [&] { return slowest_microseconds(calls, processes, graph ? batch : once, batch) / operations; };
  sample();  // warm-up
  std::vector<double> samples(kCollectiveSamples);
  std::generate(samples.begin(), samples.end(), sample);
  return summarise(samples);
}

}  // namespace

Outcome measure_collective(const Point& point, const Processes& processes, Communicators& communicators) {
  const Form form = kForms.at(point.text("collective"));
  const Type type = type_named(point.text("dtype"));
  const bool in_place = point.number("in_place") != 0;
  if (kLibraryTypes.count(type) == 0) skip("collectives of this type are not checked");
  if (in_place && (form.kind == Collective::alltoall || form.kind == Collective::sendrecv)) {
    skip("this collective cannot run in place");
  }
  const int ranks = static_cast<int>(point.number("nodes") * point.number("gpus"));
  Part part{form.kind, 0, ranks, static_cast<int>(point.number("root")), count_of(point, form, type, ranks)};
  const auto& locals = communicators.ranks_for(point);
  std::vector<RankCall> calls;
  for (const auto& local : locals) {
    part.rank = local.rank;
    calls.push_back(make_rank_call(local, part, form, type, in_place));
  }
  run_and_check(calls, processes);
  Outcome outcome = time_collective(calls, processes, point.text("launch") == "graph");
  run_and_check(calls, processes);
  if (processes.share_gpu()) return {"untimed: the result is right but the processes share one GPU"};
  return outcome;
}

}  // namespace ringcast::measure
