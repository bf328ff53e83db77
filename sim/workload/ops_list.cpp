#include "sim/workload/ops_list.h"

#include "sim/core/rank_list.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr Duration kLongestOperation = seconds(1e5);

std::vector<int> members_of(const Grouping& groups) {
  std::vector<int> members;
  for (const auto& group : groups) members.insert(members.end(), group.begin(), group.end());
  std::sort(members.begin(), members.end());
  return members;
}

Duration read_time(const JsonView& value) {
  const Duration time = parse_word(value, parse_duration);
  if (time > kLongestOperation) fail_at(value.place(), "is past the limit of {:g} s", kLongestOperation.value);
  return time;
}

class OpsReader {
 public:
  explicit OpsReader(int ranks) : ranks_(ranks), named_{{"all", strided_groups(0, ranks, ranks, 1)}} {}

  void name_groups(const JsonView& groups) {
    for (const auto& [name, value] : groups.members()) named_[name] = read_groups(value);
  }

  std::vector<OpsEntry> read_list(const JsonView& list) const {
    std::vector<OpsEntry> entries;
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
    for (const JsonView& pair : value.items_under("pairs")) {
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

  void read_work(const JsonView& item, OpsEntry& entry) const {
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
      entry.time = read_time(*time);
      entry.task = {"work", read_timed(item)};
    } else {
      entry.time = read_time(item["wait"]);
      entry.task = {"wait", Timed{.kind = Timed::Kind::wait}};
    }
  }

  OpsEntry read_entry(const JsonView& item) const {
    OpsEntry entry{.place = item.place()};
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
    if (const auto name = item.find("name")) {
      entry.task.name = name->text();
    } else {
      const std::string place = item.place().text();
      entry.task.origin = place.substr(place.rfind(' ') + 1);
    }
    entry.stream = item.find("stream") ? item["stream"].text() : "main";
    if (const auto after = item.find("after")) {
      for (const JsonView& name : after->one_or_more()) entry.after.push_back(name.text());
    }
    return entry;
  }

  int ranks_;
  std::map<std::string, Grouping> named_;
};

}  // namespace

OpsList read_ops_list(const JsonView& workload, int ranks) {
  OpsReader reader(ranks);
  if (!workload.is_object()) return {reader.read_list(workload)};
  workload.allow_only({"groups", "ops", "sustained", "detail"});
  if (const auto groups = workload.find("groups")) reader.name_groups(*groups);
  return {reader.read_list(workload["ops"]), workload.find("sustained") && workload["sustained"].boolean(),
          workload.find("detail") ? parse_word(workload["detail"], parse_detail) : Detail::stream};
}

}  // namespace ringcast
