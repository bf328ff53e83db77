// Chakra nodes carry their dependencies but no order, so each rank's are put on its queues in an order that respects
// them.
#include <cmath>
#include <nlohmann/json.hpp>
#include <queue>
#include <unordered_map>

#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/measure/traces/chakra.h"
#include "sim/measure/traces/kernel_names.h"
#include "sim/workload/call_matcher.h"
#include "sim/workload/trace_formats.h"

namespace ringcast {
namespace {

using NodeType = ChakraNode::Type;

constexpr std::array kChakraCollectives{Collective::all_reduce, Collective::reduce,         Collective::all_gather,
                                        Collective::gather,     Collective::scatter,        Collective::broadcast,
                                        Collective::alltoall,   Collective::reduce_scatter, Collective::reduce_scatter,
                                        Collective::all_reduce};
constexpr std::int64_t kChakraBarrier = 9;

// Of the nodes that are ready, the one with the lowest id goes first. Those on a cycle come last.
std::vector<int> ready_order(const std::vector<ChakraNode>& nodes, const std::vector<Dependency>& edges) {
  std::vector<int> waiting(nodes.size()), order;
  std::vector<std::vector<int>> followers(nodes.size());
  for (const Dependency& edge : edges) {
    ++waiting[edge.after];
    followers[edge.before].push_back(edge.after);
  }
  using Ready = std::pair<std::uint64_t, int>;
  std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (waiting[node] == 0) ready.emplace(nodes[node].id, node);
  }
  while (!ready.empty()) {
    order.push_back(ready.top().second);
    ready.pop();
    for (const int next : followers[order.back()]) {
      if (--waiting[next] == 0) ready.emplace(nodes[next].id, next);
    }
  }
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (waiting[node] > 0) order.push_back(node);
  }
  return order;
}

class ChakraRank {
 public:
  ChakraRank(const TraceRequest& request, const std::string& file, int rank_group, Step& step, CallMatcher& matcher,
             Warnings& warnings)
      : request_(request),
        place_{file},
        rank_group_(rank_group),
        step_(step),
        matcher_(matcher),
        warnings_(warnings),
        groups_(request.groups) {}

  void lower() {
    const std::vector<ChakraNode> nodes = parse_chakra(read_bytes(place_.file, kLargestTrace), place_.file);
    const std::vector<Dependency> edges = edges_of(nodes);
    for (const ChakraNode& node : nodes) read_groups(node.values);
    std::vector<int> operation_of(nodes.size());
    for (const int node : ready_order(nodes, edges)) operation_of[node] = add(nodes[node]);
    for (const Dependency& edge : edges)
      step_.dependencies.push_back({operation_of[edge.before], operation_of[edge.after]});
  }

 private:
  std::vector<Dependency> edges_of(const std::vector<ChakraNode>& nodes) {
    std::unordered_map<std::uint64_t, int> index_of;
    for (const ChakraNode& node : nodes) {
      if (!index_of.emplace(node.id, index_of.size()).second) fail_at(place_, "two nodes have the id {}", node.id);
    }
    std::vector<Dependency> edges;
    std::int64_t dangling = 0;
    for (const ChakraNode& node : nodes) {
      for (const std::uint64_t id : node.after) {
        if (index_of.contains(id)) edges.push_back({index_of[id], index_of[node.id]});
        dangling += index_of.contains(id) ? 0 : 1;
      }
    }
    if (dangling > 0)
      warn(warnings_, "{}: ignored {} to nodes that the file lacks", place_.file, counted(dangling, "edge"));
    return edges;
  }

  // PyTorch lists its process groups as JSON, inside a quoted Python list.
  void read_groups(const std::string& values) {
    if (!contains(values, "pg_name") || values.size() < 4) return;
    const Json document =
        parse_json(std::string_view(values).substr(2, values.size() - 4), place_.file + ": process groups");
    for (const JsonView& group : JsonView(document, place_.file, "process groups").items()) {
      std::vector<int> members;
      for (const JsonView& rank : group["ranks"].items()) members.push_back(rank.integer(0, kMostRanks - 1));
      groups_.try_emplace(group["pg_name"].text(), members);
    }
  }

  std::int64_t needed(const ChakraNode& node, std::optional<std::int64_t> value, const char* attribute,
                      double limit) const {
    if (!value) fail_at(place_, "node {} ('{}') lacks {}", node.id, printable(node.name.substr(0, 80)), attribute);
    if (*value < 0 || *value >= limit)
      fail_at(place_, "node {} has {} {}, which must be from 0 to {:.0f}", node.id, attribute, *value, limit - 1);
    return *value;
  }

  int add_timed(const ChakraNode& node, const Queue& queue, const Timed& timed) {
    const int task = step_.task_for(tasks_, {node.name, timed.kind}, [&] { return Task{node.name, timed}; });
    return step_.add(Operation{task, step_.queue(queue), node.time});
  }

  int add(const ChakraNode& node) {
    const bool is_call = node.type >= NodeType::send;
    // The PyTorch converter types the host's side of a collective as one too, but gives it no size.
    if (node.type <= NodeType::metadata || (node.on_host && !(is_call && node.size)))
      return add_timed(node, {rank_group_, fmt::format("host {}", node.thread.value_or(0)), true},
                       {.kind = Timed::Kind::wait});
    if (!is_call) return add_kernel(node);
    if (request_.recorded_collectives) {
      if (node.time == Duration{} && node.type == NodeType::collective)
        fail_at(place_, "the collective of node {} has no recorded time to keep; leave 'collectives' simulated",
                node.id);
      return add_timed(node, {rank_group_, "collectives"}, {.kind = Timed::Kind::communication, .contends = false});
    }
    return node.type == NodeType::collective ? add_collective(node) : add_transfer(node);
  }

  int add_kernel(const ChakraNode& node) {
    const Queue queue{rank_group_, fmt::format("stream {}", node.stream.value_or(0))};
    if (communicates(node.name)) {
      warn(warnings_,
           "'{}' communicates but is typed as a kernel, so it keeps its time and does not follow the network",
           printable(short_kernel_name(node.name)));
      return add_timed(node, queue, {.kind = Timed::Kind::communication, .contends = false});
    }
    const double flops = node.flops.value_or(0);
    const double moved = node.tensor_size.value_or(0);
    // The trace does not say what ran beside a kernel, so its time is taken to include that.
    if (node.time > Duration{} || (flops <= 0 && moved <= 0))
      return add_timed(node, queue, {.like = kernel_like(node.name), .contends = false});
    warn(warnings_,
         "nodes without a duration are priced from num_ops as a square fp16 GEMM, or else from tensor_size as a copy");
    const auto edge = static_cast<std::int64_t>(std::ceil(std::cbrt(flops / 2)));
    Compute compute;
    if (flops > 0) {
      compute.kernels.emplace_back(Gemm{.dtype = DataType::fp16, .m = edge, .n = edge, .k = edge});
    } else {
      compute.kernels.emplace_back(
          Streaming{Streaming::Op::copy, DataType::fp32, static_cast<std::int64_t>(std::ceil(moved / 8))});
    }
    return step_.add(Operation{step_.add(Task{node.name, std::move(compute)}), step_.queue(queue)});
  }

  int add_collective(const ChakraNode& node) {
    const auto kind = needed(node, node.kind, "comm_type", kChakraCollectives.size());
    const Bytes input = bytes(kind == kChakraBarrier ? 4 : needed(node, node.size, "comm_size", kLargestSize.value));
    if (!groups_.contains(node.group) && !node.group.empty() && node.group != "0")
      fail_at(place_, "node {} runs on the group '{}', whose ranks the trace lacks; give them in 'groups'", node.id,
              printable(node.group));
    const Grouping groups = traced_groups(step_, rank_group_, groups_[node.group], 0, place_);
    Communication call = traced_call(kChakraCollectives.at(kind), input, DataType::fp32, groups[0].size());
    call.grouping = step_.grouping(groups);
    const int task = step_.task_for(calls_, {kind, call.size.value, call.grouping}, [&] {
      return Task{std::string(name_of(call.collective)), call};
    });
    const int operation =
        step_.add(Operation{task, step_.queue({rank_group_, fmt::format("group {}", call.grouping)}), node.time});
    matcher_.join(operation, node.group);
    if (call.collective == Collective::alltoall)
      matcher_.set_row(operation, std::vector(groups[0].size(), input / groups[0].size()));
    return operation;
  }

  int add_transfer(const ChakraNode& node) {
    if (step_.rank_groups.size() == 1) fail_at(place_, "has sends and receives, which need a trace of every rank");
    const bool sends = node.type == NodeType::send;
    const auto peer =
        needed(node, sends ? node.destination : node.source, sends ? "comm_dst" : "comm_src", step_.rank_groups.size());
    if (peer == rank_group_) fail_at(place_, "node {} names its own rank, {}, as its peer", node.id, rank_group_);
    const int queue = step_.queue({rank_group_, sends ? "sends" : "receives", false, false});
    if (!sends) return matcher_.receive("receive", queue, peer, rank_group_, node.tag.value_or(0));
    return matcher_.send("send", queue, rank_group_, peer, node.tag.value_or(0),
                         bytes(needed(node, node.size, "comm_size", kLargestSize.value)));
  }

  const TraceRequest& request_;
  Place place_;
  int rank_group_;
  Step& step_;
  CallMatcher& matcher_;
  Warnings& warnings_;
  std::map<std::string, std::vector<int>> groups_;
  std::map<std::pair<std::string, Timed::Kind>, int> tasks_;
  std::map<std::tuple<std::int64_t, double, int>, int> calls_;
};

// A file is named PREFIX.RANK.et; without a number, its place in the list is its rank.
std::vector<std::string> chakra_files_by_rank(const std::vector<std::string>& files) {
  std::map<std::int64_t, std::string> by_rank;
  for (const std::string& file : files) {
    std::int64_t rank = by_rank.size();
    for (const std::string& part : split(std::filesystem::path(file).filename().string(), "._"))
      rank = to_integer(part).value_or(rank);
    if (!by_rank.emplace(rank, file).second)
      fail_at({file}, "is of rank {}, and so is {}; name one workload's files, as in PREFIX.*.et", rank, by_rank[rank]);
  }
  std::vector<std::string> ordered;
  for (const auto& [rank, file] : by_rank) {
    if (files.size() > 1 && rank != static_cast<std::int64_t>(ordered.size()))
      fail("no Chakra file is of rank {}", ordered.size());
    ordered.push_back(file);
  }
  return ordered;
}

}  // namespace

TracedStep lower_chakra_traces(const TraceRequest& request, int ranks, Warnings& warnings) {
  const std::vector<std::string> files = chakra_files_by_rank(request.files);
  TracedStep result{.step = {.rank_groups = trace_rank_groups(files.size(), ranks)}};
  if (files.size() == 1 && ranks > 1)
    warn(warnings, "{}: a Chakra trace does not record the number of ranks; this one stands for all {}", files[0],
         ranks);
  CallMatcher matcher(result.step);
  for (std::size_t rank_group = 0; rank_group < files.size(); ++rank_group)
    ChakraRank(request, files[rank_group], rank_group, result.step, matcher, warnings).lower();
  matcher.close();
  return result;
}

}  // namespace ringcast
