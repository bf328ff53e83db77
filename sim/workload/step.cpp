#include "sim/workload/step.h"

#include <boost/pending/disjoint_sets.hpp>
#include <utility>

#include "sim/core/rank_list.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostNamedInCycle = 8;

// Every node that still waits has an edge from another that does, so walking back along those must come round.
[[noreturn]] void fail_on_cycle(const Step& step, const std::vector<Dependency>& edges,
                                const std::vector<int>& waiting) {
  std::vector<const Dependency*> blocker(waiting.size());
  int node = 0;
  for (const Dependency& edge : edges) {
    if (waiting[step.first_part_of(edge.before)] == 0) continue;
    node = step.first_part_of(edge.after);
    blocker[node] = &edge;
  }
  for (std::vector<bool> seen(waiting.size()); !seen[node]; node = step.first_part_of(blocker[node]->before))
    seen[node] = true;
  std::string chain = step.describe(blocker[node]->after);
  std::size_t length = 0;
  for (int at = node; length == 0 || at != node; at = step.first_part_of(blocker[at]->before)) {
    if (++length > kMostNamedInCycle) continue;
    const int before = blocker[at]->before, held = blocker[step.first_part_of(before)]->after;
    chain += (length == 1 ? " waits for " : ", which waits for ") + step.describe(before);
    if (held != before) chain += ", which meets " + step.describe(held);
  }
  fail("the operations wait for each other in a cycle: {}{}", chain,
       length > kMostNamedInCycle ? fmt::format(", and {} more", length - kMostNamedInCycle) : "");
}

// The parts of a joint call start together, so they count as one node.
void refuse_cycles(const Step& step, const std::vector<Dependency>& edges) {
  std::vector<int> waiting(step.operations.size()), last_edge(waiting.size(), -1), previous_edge(edges.size());
  for (std::size_t i = 0; i < edges.size(); ++i) {
    ++waiting[step.first_part_of(edges[i].after)];
    previous_edge[i] = std::exchange(last_edge[step.first_part_of(edges[i].before)], i);
  }
  std::vector<int> free;
  for (std::size_t node = 0; node < waiting.size(); ++node) {
    if (waiting[node] == 0) free.push_back(node);
  }
  for (std::size_t done = 0; done < free.size(); ++done) {
    for (int edge = last_edge[free[done]]; edge >= 0; edge = previous_edge[edge]) {
      if (const int next = step.first_part_of(edges[edge].after); --waiting[next] == 0) free.push_back(next);
    }
  }
  if (free.size() < waiting.size()) fail_on_cycle(step, edges, waiting);
}

}  // namespace

int Step::queue(const Queue& wanted) {
  for (std::size_t i = queues.size(); i-- > 0;) {
    if (queues[i].rank_group == wanted.rank_group && queues[i].name == wanted.name) return i;
  }
  queues.push_back(wanted);
  return static_cast<int>(queues.size()) - 1;
}

int Step::grouping(const Grouping& wanted) {
  const std::size_t found = std::find(groupings.begin(), groupings.end(), wanted) - groupings.begin();
  if (found == groupings.size()) groupings.push_back(wanted);
  return found;
}

int Step::add(Task task) {
  tasks.push_back(std::move(task));
  return static_cast<int>(tasks.size()) - 1;
}

int Step::add(const Operation& operation) {
  if (operations.size() == kMostOperations) fail("the step has more than the limit of {} operations", kMostOperations);
  operations.push_back(operation);
  return static_cast<int>(operations.size()) - 1;
}

std::string Step::describe(int operation) const {
  const Task& task = task_of(operation);
  return fmt::format("'{}'{} on {}", printable(task.name.substr(0, 80)),
                     task.origin.empty() ? "" : " (" + task.origin + ")",
                     ranks_text(rank_groups[rank_group_of(operation)]));
}

std::vector<Dependency> ordering_of(const Step& step) {
  std::vector<Dependency> edges = step.dependencies;
  std::vector<std::optional<int>> last(step.queues.size());
  for (int operation = 0; operation < static_cast<int>(step.operations.size()); ++operation) {
    const int queue = step.operations[operation].queue;
    const auto previous = std::exchange(last[queue], operation);
    if (previous && step.queues[queue].ordered) edges.push_back({*previous, operation});
  }
  refuse_cycles(step, edges);
  return edges;
}

int coupled_ranks(const Step& step) {
  int ranks = 0;
  for (const auto& rank_group : step.rank_groups) ranks += static_cast<int>(rank_group.size());
  boost::disjoint_sets_with_storage<> sets(ranks);
  const auto join_groups = [&](const Step& part) {
    for (const Grouping& grouping : part.groupings) {
      for (const auto& group : grouping) {
        for (const int rank : group) sets.union_set(group[0], rank);
      }
    }
  };
  join_groups(step);
  std::ranges::for_each(step.bodies, join_groups);
  std::vector<int> members(ranks);
  for (int rank = 0; rank < ranks; ++rank) ++members[sets.find_set(rank)];
  return std::ranges::max(members);
}

Grouping strided_groups(int first, int count, int size, int stride) {
  Grouping groups(count / size);
  for (int i = 0; i < count; ++i) groups[i / (size * stride) * stride + i % stride].push_back(first + i);
  return groups;
}

std::string ranks_text(const std::vector<int>& ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + rank_list_text(ranks);
}

}  // namespace ringcast
