// Finds the ranks that nothing in the list tells apart, and unrolls it once for each such rank group.
#include "sim/workload/ops.h"

#include <set>

#include "sim/core/text.h"
#include "sim/workload/call_matcher.h"
#include "sim/workload/ops_list.h"

namespace ringcast {
namespace {

// Gathers the operations of the list, and gives their number once unrolled.
double gather_entries(std::vector<OpsEntry>& entries, std::vector<OpsEntry*>& found) {
  double count = 0;
  for (OpsEntry& entry : entries) {
    if (entry.inner.empty()) found.push_back(&entry);
    count += entry.repeats * (entry.inner.empty() ? 1 : gather_entries(entry.inner, found));
  }
  return count;
}

std::vector<int> rank_groups_in(const std::vector<int>& group, const std::vector<int>& rank_group_of) {
  std::vector<int> rank_groups;
  rank_groups.reserve(group.size());
  for (const int rank : group) rank_groups.push_back(rank_group_of[rank]);
  std::sort(rank_groups.begin(), rank_groups.end());
  return rank_groups;
}

bool treats_ranks_equally(const OpsEntry& entry, std::size_t ranks) {
  const auto* call = std::get_if<Communication>(&entry.task.work);
  return call == nullptr || (entry.groups[0].size() == ranks && !has_root(call->collective) && call->uneven.empty() &&
                             call->pairs.empty());
}

// Splits rank groups until their ranks run the same operations, in groups that are made up alike.
std::vector<int> find_rank_groups(const std::vector<OpsEntry*>& entries, std::vector<int> rank_group_of) {
  std::set<Grouping> splitters;
  for (const OpsEntry* entry : entries) splitters.insert({Grouping{entry->ranks}, entry->groups});
  for (std::size_t count = 0, before = 1; count != before;) {
    before = count;
    for (const Grouping& groups : splitters) {
      std::map<std::vector<int>, int> makeups;
      std::vector<int> makeup_of(rank_group_of.size(), -1);
      for (const auto& group : groups) {
        const int makeup = makeups.try_emplace(rank_groups_in(group, rank_group_of), makeups.size()).first->second;
        for (const int rank : group) makeup_of[rank] = makeup;
      }
      std::map<std::pair<int, int>, int> rank_groups;
      for (std::size_t rank = 0; rank < rank_group_of.size(); ++rank)
        rank_group_of[rank] =
            rank_groups.try_emplace({rank_group_of[rank], makeup_of[rank]}, rank_groups.size()).first->second;
      count = rank_groups.size();
    }
  }
  return rank_group_of;
}

// A collective becomes one task for each set of its groups that are made up alike.
void assign_operations(OpsEntry& entry, const std::vector<int>& rank_group_of, Step& step) {
  std::map<std::vector<int>, Grouping> alike;
  for (const auto& group : entry.groups) alike[rank_groups_in(group, rank_group_of)].push_back(group);
  if (alike.empty()) alike[rank_groups_in(entry.ranks, rank_group_of)];
  for (const auto& [rank_groups, groups] : alike) {
    if (auto* call = std::get_if<Communication>(&entry.task.work)) call->grouping = step.grouping(groups);
    const int task = step.add(entry.task);
    for (const int rank_group : std::set(rank_groups.begin(), rank_groups.end())) {
      if (std::binary_search(entry.ranks.begin(), entry.ranks.end(), step.rank_groups[rank_group][0]))
        entry.operations.push_back({task, step.queue({rank_group, entry.stream}), entry.time});
    }
  }
}

// A name means its latest operations so far, or else its first ones later.
class Unroller {
 public:
  explicit Unroller(Step& step) : step_(step), matcher_(step) {}

  void unroll(const std::vector<OpsEntry>& entries) {
    for (const OpsEntry& entry : entries) {
      for (std::int64_t turn = 0; turn < entry.repeats; ++turn) entry.inner.empty() ? add(entry) : unroll(entry.inner);
    }
  }

  void close() {
    std::vector<std::string> names;
    names.reserve(latest_.size());
    for (const auto& each : latest_) names.push_back(each.first);
    for (const auto& [name, waiters] : early_)
      fail_at(waiters[0].first->place, "no operation is named '{}'{}", printable(name), suggestion(name, names));
    matcher_.close();
  }

 private:
  using ByRankGroup = std::map<int, int>;

  // An operation waits for its own ranks' part of another, or for all of it if they have none.
  void depend(int operation, const ByRankGroup& on) {
    if (const auto own = on.find(step_.rank_group_of(operation)); own != on.end())
      return step_.dependencies.push_back({own->second, operation});
    for (const auto& [rank_group, before] : on) step_.dependencies.push_back({before, operation});
  }

  void add(const OpsEntry& entry) {
    ByRankGroup added;
    for (const Operation& each : entry.operations) {
      const int operation = step_.add(each);
      added[step_.rank_group_of(operation)] = operation;
      if (!entry.groups.empty()) matcher_.join(operation);
      for (const std::string& name : entry.after) {
        if (latest_.contains(name)) {
          depend(operation, latest_[name]);
        } else {
          early_[name].emplace_back(&entry, operation);
        }
      }
    }
    for (const auto& [rank_group, operation] : added) latest_[entry.task.name][rank_group] = operation;
    if (const auto waiters = early_.extract(entry.task.name)) {
      for (const auto& waiter : waiters.mapped()) depend(waiter.second, added);
    }
  }

  Step& step_;
  CallMatcher matcher_;
  std::map<std::string, ByRankGroup> latest_;
  std::map<std::string, std::vector<std::pair<const OpsEntry*, int>>> early_;
};

}  // namespace

Step read_ops(const JsonView& workload, const RankKinds& kinds) {
  OpsList list = read_ops_list(workload, kinds.by_place.size());
  Step step{.detail = list.detail, .sustained = list.sustained};
  std::vector<OpsEntry*> entries;
  if (const double count = gather_entries(list.entries, entries); count > kMostOperations)
    fail_at(workload.place(), "unrolls to {:.0f} operations, past the limit of {}", count, kMostOperations);

  const auto is_even = [&](const OpsEntry* entry) { return treats_ranks_equally(*entry, kinds.by_place.size()); };
  const std::vector<int> rank_group_of =
      find_rank_groups(entries, std::ranges::all_of(entries, is_even) ? kinds.by_hardware : kinds.by_place);
  step.rank_groups.resize(*std::max_element(rank_group_of.begin(), rank_group_of.end()) + 1);
  for (std::size_t rank = 0; rank < rank_group_of.size(); ++rank) step.rank_groups[rank_group_of[rank]].push_back(rank);
  for (OpsEntry* entry : entries) assign_operations(*entry, rank_group_of, step);
  Unroller unroller(step);
  unroller.unroll(list.entries);
  unroller.close();
  return step;
}

}  // namespace ringcast
