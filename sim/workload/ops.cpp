// Reads the list, finds the ranks that nothing in it tells apart, and unrolls it once for each such team.
#include "sim/workload/ops.h"

#include <set>

#include "sim/core/json_word.h"
#include "sim/core/rank_list.h"
#include "sim/core/text.h"
#include "sim/workload/meetings.h"

namespace ringcast {
namespace {

// One element of a list: an operation, or a repeat of others.
struct Entry {
  Place place;
  Task task;
  Duration time;
  std::string stream;
  std::vector<int> ranks;  // sorted
  Grouping groups;         // of a collective
  std::vector<std::string> after;
  std::int64_t repeats = 1;
  std::vector<Entry> inner;
  std::vector<Operation> operations;  // one for each team that runs it
};

std::vector<int> members_of(const Grouping& groups) {
  std::vector<int> members;
  for (const auto& group : groups) members.insert(members.end(), group.begin(), group.end());
  std::sort(members.begin(), members.end());
  return members;
}

class OpsReader {
 public:
  explicit OpsReader(int ranks) : ranks_(ranks), named_{{"all", strided_groups(0, ranks, ranks, 1)}} {}

  void name_groups(const JsonView& groups) {
    for (const auto& [name, value] : groups.members()) named_[name] = read_groups(value);
  }

  std::vector<Entry> read_list(const JsonView& list) const {
    std::vector<Entry> entries;
    for (const JsonView& item : list.items()) entries.push_back(read_entry(item));
    if (entries.empty()) fail_at(list.place(), "lists no operation");
    return entries;
  }

 private:
  Grouping read_groups(const JsonView& value) const {
    if (value.is_object()) {
      value.allow_only({"size", "stride"});
      const auto size = value["size"].integer(1, kMostRanks);
      const auto stride = value.find("stride") ? value["stride"].integer(1, kMostRanks) : 1;
      if (ranks_ % (size * stride) != 0)
        fail_at(value.place(), "groups of {} with a stride of {} do not divide {}", size, stride,
                counted(ranks_, "rank"));
      return strided_groups(0, ranks_, size, stride);
    }
    if (!value.is_array()) return parse_word(value, [&](const std::string& text) { return groups_called(text); });
    Grouping groups;
    std::vector<int> loose;
    for (const JsonView& item : value.items()) {
      if (item.is_number()) {
        loose.push_back(item.integer(0, ranks_ - 1));
      } else {
        for (auto& group : read_groups(item)) groups.push_back(std::move(group));
      }
    }
    if (!loose.empty()) groups.push_back(loose);
    const std::vector<int> members = members_of(groups);
    if (members.empty()) fail_at(value.place(), "lists no rank");
    if (const auto twice = std::adjacent_find(members.begin(), members.end()); twice != members.end())
      fail_at(value.place(), "lists rank {} twice", *twice);
    return groups;
  }

  Grouping groups_called(const std::string& text) const {
    if (named_.contains(text)) return named_.at(text);
    if (text.find_first_not_of("0123456789,- ") == std::string::npos) return {parse_rank_list(text, "a rank", ranks_)};
    std::vector<std::string> names;
    names.reserve(named_.size());
    for (const auto& entry : named_) names.push_back(entry.first);
    fail("no group '{}'{}", printable(text), suggestion(text, names));
  }

  static void read_uneven(const JsonView& matrix, std::size_t members, Communication& call) {
    for (const JsonView& row : matrix.items()) {
      Bytes total;
      call.uneven.emplace_back();
      for (const JsonView& cell : row.items())
        total += call.uneven.back().emplace_back(cell.text() == "0" ? Bytes{} : parse_word(cell, parse_size));
      if (call.uneven.back().size() != members) fail_at(row.place(), "needs a size for each of the {} ranks", members);
      call.size = std::max(call.size, total);
    }
    if (call.uneven.size() != members) fail_at(matrix.place(), "needs a row for each of the {} ranks", members);
  }

  static Communication read_call(const JsonView& value, const Grouping& groups) {
    value.allow_only({"kind", "size", "sizes", "dtype", "root", "pairs"});
    const auto by_size = [](const auto& a, const auto& b) { return a.size() < b.size(); };
    const auto [smallest, largest] = std::minmax_element(groups.begin(), groups.end(), by_size);
    const auto last = static_cast<std::int64_t>(smallest->size()) - 1;
    Communication call{.collective = parse_word(value["kind"], parse_collective)};
    if (const auto type = value.find("dtype")) call.type = parse_word(*type, parse_data_type);
    if (const auto root = value.find("root")) call.root = root->integer(0, last);
    if (const auto sizes = value.find("sizes")) {
      if (call.collective != Collective::alltoall || value.find("size") || smallest->size() != largest->size())
        fail_at(sizes->place(), "is for an alltoall on groups of one size, in place of 'size'");
      read_uneven(*sizes, smallest->size(), call);
    } else {
      call.size = parse_word(value["size"], parse_size);
    }
    for (const JsonView& pair : value.find("pairs") ? value["pairs"].items() : std::vector<JsonView>{}) {
      const auto ends = pair.items();
      if (call.collective != Collective::sendrecv || ends.size() != 2)
        fail_at(pair.place(), "a pair is [from, to], and only a sendrecv has pairs");
      call.pairs.emplace_back(ends[0].integer(0, last), ends[1].integer(0, last));
    }
    return call;
  }

  static Timed read_timed(const JsonView& item) {
    const auto holds = item.find("holds");
    if (!holds) return {};
    holds->allow_only({"compute_units", "memory_bandwidth"});
    Timed timed{.kind = Timed::Kind::communication};
    timed.compute_units = (*holds)["compute_units"].integer(1, 4096);
    if (const auto traffic = holds->find("memory_bandwidth"))
      timed.memory_traffic = parse_word(*traffic, parse_bandwidth);
    return timed;
  }

  void read_work(const JsonView& item, Entry& entry) const {
    const auto ranks = item.find("ranks");
    const auto group = item.find("group");
    const Grouping issuers = ranks ? read_groups(*ranks) : group ? read_groups(*group) : named_.at("all");
    entry.ranks = members_of(issuers);
    if (group && !item.find("collective")) fail_at(group->place(), "only a collective has a group; use 'ranks'");
    if (item.find("holds") && !item.find("time")) fail_at(item.place(), "'holds' goes with 'time'");
    if (const auto kernel = item.find("kernel")) {
      const Kernel shape = read_kernel(*kernel);
      entry.task = {to_string(shape), Compute{{shape}}};
    } else if (const auto collective = item.find("collective")) {
      entry.groups = group ? read_groups(*group) : issuers;
      const std::vector<int> members = members_of(entry.groups);
      if (!std::includes(members.begin(), members.end(), entry.ranks.begin(), entry.ranks.end()))
        fail_at(item.place(), "some of its ranks are not in its group");
      const Communication call = read_call(*collective, entry.groups);
      entry.task = {std::string(name_of(call.collective)), call};
    } else if (const auto time = item.find("time")) {
      entry.time = parse_word(*time, parse_duration);
      entry.task = {"work", read_timed(item)};
    } else {
      entry.time = parse_word(item["wait"], parse_duration);
      entry.task = {"wait", Timed{.kind = Timed::Kind::wait}};
    }
  }

  Entry read_entry(const JsonView& item) const {
    Entry entry{.place = item.place()};
    if (const auto repeats = item.find("repeat")) entry.repeats = repeats->integer(1, kMostOperations);
    if (const auto inner = item.find("ops")) {
      item.allow_only({"repeat", "ops"});
      entry.inner = read_list(*inner);
      return entry;
    }
    item.allow_only(
        {"name", "kernel", "collective", "time", "holds", "wait", "stream", "ranks", "group", "after", "repeat"});
    int works = 0;
    for (const char* key : {"kernel", "collective", "time", "wait"}) works += item.find(key) ? 1 : 0;
    if (works != 1) fail_at(item.place(), "needs exactly one of kernel, collective, time, wait and ops");
    read_work(item, entry);
    if (const auto name = item.find("name")) entry.task.name = name->text();
    entry.stream = item.find("stream") ? item["stream"].text() : "main";
    if (const auto after = item.find("after")) {
      for (const JsonView& name : after->is_array() ? after->items() : std::vector{*after})
        entry.after.push_back(name.text());
    }
    return entry;
  }

  int ranks_;
  std::map<std::string, Grouping> named_;
};

// Gathers the operations of the list, and gives their number once unrolled.
double gather_entries(std::vector<Entry>& entries, std::vector<Entry*>& found) {
  double count = 0;
  for (Entry& entry : entries) {
    if (entry.inner.empty()) found.push_back(&entry);
    count += entry.repeats * (entry.inner.empty() ? 1 : gather_entries(entry.inner, found));
  }
  return count;
}

std::vector<int> teams_in(const std::vector<int>& group, const std::vector<int>& team_of) {
  std::vector<int> teams;
  teams.reserve(group.size());
  for (const int rank : group) teams.push_back(team_of[rank]);
  std::sort(teams.begin(), teams.end());
  return teams;
}

// Splits teams until their ranks run the same operations, in groups that are made up alike.
std::vector<int> find_teams(const std::vector<Entry*>& entries, std::vector<int> team_of) {
  std::set<Grouping> splitters;
  for (const Entry* entry : entries) splitters.insert({Grouping{entry->ranks}, entry->groups});
  for (std::size_t count = 0, before = 1; count != before;) {
    before = count;
    for (const Grouping& groups : splitters) {
      std::map<std::vector<int>, int> makeups;
      std::vector<int> makeup_of(team_of.size(), -1);
      for (const auto& group : groups) {
        const int makeup = makeups.try_emplace(teams_in(group, team_of), makeups.size()).first->second;
        for (const int rank : group) makeup_of[rank] = makeup;
      }
      std::map<std::pair<int, int>, int> teams;
      for (std::size_t rank = 0; rank < team_of.size(); ++rank)
        team_of[rank] = teams.try_emplace({team_of[rank], makeup_of[rank]}, teams.size()).first->second;
      count = teams.size();
    }
  }
  return team_of;
}

// A collective becomes one task for each set of its groups that are made up alike.
void assign_operations(Entry& entry, const std::vector<int>& team_of, Step& step) {
  std::map<std::vector<int>, Grouping> alike;
  for (const auto& group : entry.groups) alike[teams_in(group, team_of)].push_back(group);
  if (alike.empty()) alike[teams_in(entry.ranks, team_of)];
  for (const auto& [teams, groups] : alike) {
    if (auto* call = std::get_if<Communication>(&entry.task.work)) call->grouping = step.grouping(groups);
    const int task = step.add(entry.task);
    for (const int team : std::set(teams.begin(), teams.end())) {
      if (std::binary_search(entry.ranks.begin(), entry.ranks.end(), step.teams[team][0]))
        entry.operations.push_back({task, step.queue({team, entry.stream}), entry.time});
    }
  }
}

// A name means its latest operations so far, or else its first ones later.
class Unroller {
 public:
  explicit Unroller(Step& step) : step_(step), meetings_(step) {}

  void unroll(const std::vector<Entry>& entries) {
    for (const Entry& entry : entries) {
      for (std::int64_t turn = 0; turn < entry.repeats; ++turn) entry.inner.empty() ? add(entry) : unroll(entry.inner);
    }
  }

  void close() {
    std::vector<std::string> names;
    names.reserve(latest_.size());
    for (const auto& each : latest_) names.push_back(each.first);
    for (const auto& [name, waiters] : early_)
      fail_at(waiters[0].first->place, "no operation is named '{}'{}", printable(name), suggestion(name, names));
    meetings_.close();
  }

 private:
  using ByTeam = std::map<int, int>;

  // An operation waits for its own ranks' part of another, or for all of it if they have none.
  void depend(int operation, const ByTeam& on) {
    if (const auto own = on.find(step_.team_of(operation)); own != on.end())
      return step_.dependencies.push_back({own->second, operation});
    for (const auto& [team, before] : on) step_.dependencies.push_back({before, operation});
  }

  void add(const Entry& entry) {
    ByTeam added;
    for (const Operation& each : entry.operations) {
      const int operation = step_.add(each);
      added[step_.team_of(operation)] = operation;
      if (!entry.groups.empty()) meetings_.join(operation);
      for (const std::string& name : entry.after) {
        if (latest_.contains(name)) {
          depend(operation, latest_[name]);
        } else {
          early_[name].emplace_back(&entry, operation);
        }
      }
    }
    for (const auto& [team, operation] : added) latest_[entry.task.name][team] = operation;
    if (const auto waiters = early_.extract(entry.task.name)) {
      for (const auto& waiter : waiters.mapped()) depend(waiter.second, added);
    }
  }

  Step& step_;
  Meetings meetings_;
  std::map<std::string, ByTeam> latest_;
  std::map<std::string, std::vector<std::pair<const Entry*, int>>> early_;
};

}  // namespace

Step read_ops(const JsonView& workload, const std::vector<int>& kinds) {
  Step step;
  OpsReader reader(kinds.size());
  if (workload.is_object()) {
    workload.allow_only({"groups", "ops", "sustained"});
    if (const auto groups = workload.find("groups")) reader.name_groups(*groups);
    if (const auto sustained = workload.find("sustained")) step.sustained = sustained->boolean();
  }
  std::vector<Entry> list = reader.read_list(workload.is_object() ? workload["ops"] : workload);
  std::vector<Entry*> entries;
  if (const double count = gather_entries(list, entries); count > kMostOperations)
    fail_at(workload.place(), "unrolls to {:.0f} operations, past the limit of {}", count, kMostOperations);

  const std::vector<int> team_of = find_teams(entries, kinds);
  step.teams.resize(*std::max_element(team_of.begin(), team_of.end()) + 1);
  for (std::size_t rank = 0; rank < team_of.size(); ++rank) step.teams[team_of[rank]].push_back(rank);
  for (Entry* entry : entries) assign_operations(*entry, team_of, step);
  Unroller unroller(step);
  unroller.unroll(list);
  unroller.close();
  return step;
}

}  // namespace ringcast
