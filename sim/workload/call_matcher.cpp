#include "sim/workload/call_matcher.h"

#include <set>

#include "sim/core/text.h"

namespace ringcast {
namespace {

const Communication& call_of(const Step& step, int operation) {
  return std::get<Communication>(step.task_of(operation).work);
}

std::string call_text(const Step& step, int operation) {
  const Communication& call = call_of(step, operation);
  std::string more = has_root(call.collective) ? fmt::format(" with root {}", call.root) : "";
  for (const auto& [from, to] : call.pairs)
    more += fmt::format("{} [{}, {}]", more.empty() ? " with pairs" : "", from, to);
  if (!call.uneven.empty()) more += ", by a table of sizes";
  return fmt::format("{} is {} of {} bytes in {}{}", step.describe(operation), name_of(call.collective),
                     static_cast<std::int64_t>(call.size.value), name_of(call.type), more);
}

}  // namespace

void CallMatcher::join(int operation, const std::string& label) {
  calls_[{call_of(step_, operation).grouping, label}][step_.rank_group_of(operation)].push_back(operation);
}

int CallMatcher::send(const std::string& name, int queue, int from, int to, std::int64_t tag, Bytes size) {
  const int task = step_.task_for(send_tasks_, {name, from, to, size.value}, [&] {
    return Task{name, Communication{.collective = Collective::sendrecv,
                                    .size = size,
                                    .type = DataType::int8,
                                    .grouping = step_.grouping({{from, to}}),
                                    .pairs = {{0, 1}}}};
  });
  return mail_[{from, to, tag}].sends.emplace_back(step_.add(Operation{task, queue}));
}

int CallMatcher::receive(const std::string& name, int queue, int from, int to, std::int64_t tag) {
  const int task = step_.add(Task{name, Timed{.kind = Timed::Kind::wait}});
  return mail_[{from, to, tag}].receives.emplace_back(step_.add(Operation{task, queue}));
}

void CallMatcher::merge_rows(const std::vector<int>& parts) {
  Task merged = step_.task_of(parts[0]);
  auto& call = std::get<Communication>(merged.work);
  const std::vector<int>& members = step_.groupings[call.grouping][0];
  call.uneven.resize(members.size());
  for (const int part : parts) {
    const int rank = step_.rank_groups[step_.rank_group_of(part)][0];
    call.uneven[std::find(members.begin(), members.end(), rank) - members.begin()] = rows_.at(part);
    call.size = std::max(call.size, call_of(step_, part).size);
  }
  const int task = step_.add(std::move(merged));
  for (const int part : parts) step_.operations[part].task = task;
}

void CallMatcher::match_calls(int grouping, ByRankGroup& calls) {
  std::set<int> members;
  for (const auto& group : step_.groupings[grouping]) members.insert(group.begin(), group.end());
  for (std::size_t rank_group = 0; rank_group < step_.rank_groups.size(); ++rank_group) {
    if (members.contains(step_.rank_groups[rank_group][0])) calls.try_emplace(rank_group);
  }
  std::vector<int> longest;
  for (const auto& [rank_group, operations] : calls) {
    if (operations.size() > longest.size()) longest = operations;
  }
  for (std::size_t turn = 0; turn < longest.size() && calls.size() > 1; ++turn) {
    std::vector<int> parts;
    for (const auto& [rank_group, operations] : calls) {
      if (turn == operations.size()) {
        fail("ranks disagree on a collective: {} is call {} of its group, and there {} only {} on {}",
             step_.describe(longest[turn]), turn + 1, turn == 1 ? "is" : "are", counted(turn, "call"),
             ranks_text(step_.rank_groups[rank_group]));
      }
      parts.push_back(operations[turn]);
    }
    const auto has_row = [&](int part) { return rows_.contains(part); };
    if (std::all_of(parts.begin(), parts.end(), has_row)) merge_rows(parts);
    for (const int part : parts) {
      if (call_of(step_, part) != call_of(step_, parts[0])) {
        fail("ranks disagree on call {} of their group: {}, but {}", turn + 1, call_text(step_, parts[0]),
             call_text(step_, part));
      }
      step_.operations[part].first_part = parts[0];
    }
  }
}

void CallMatcher::close() {
  for (auto& [communicator, calls] : calls_) match_calls(communicator.first, calls);
  for (const auto& [address, mailbox] : mail_) {
    const auto [from, to, tag] = address;
    const std::size_t matched = std::min(mailbox.sends.size(), mailbox.receives.size());
    if (mailbox.sends.size() > matched)
      fail("{} sends to rank {}, which has no receive for it", step_.describe(mailbox.sends[matched]), to);
    if (mailbox.receives.size() > matched)
      fail("{} receives from rank {}, which has no send for it", step_.describe(mailbox.receives[matched]), from);
    for (std::size_t i = 0; i < matched; ++i) step_.dependencies.push_back({mailbox.sends[i], mailbox.receives[i]});
  }
}

}  // namespace ringcast
