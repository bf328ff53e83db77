// Matches the calls that ranks make by themselves, as the libraries do: a rank's n-th call on a communicator meets
// every other member's n-th, and the n-th receive from a peer takes that peer's n-th send.
#pragma once

#include <map>
#include <tuple>

#include "sim/workload/step.h"

namespace ringcast {

class CallMatcher {
 public:
  explicit CallMatcher(Step& step) : step_(step) {}

  // The operation's task is a Communication. `label` tells apart communicators of the same ranks.
  void join(int operation, const std::string& label = "");
  // What the rank of an all-to-all sends to each member, which need not match the others' sizes.
  void set_row(int operation, std::vector<Bytes> sent) { rows_[operation] = std::move(sent); }

  // A send leaves without waiting for its receiver. These add the operation.
  int send(const std::string& name, int queue, int from, int to, std::int64_t tag, Bytes size);
  int receive(const std::string& name, int queue, int from, int to, std::int64_t tag);

  // Fails where ranks disagree, naming the operations.
  void close();

 private:
  using ByRankGroup = std::map<int, std::vector<int>>;
  struct Mailbox {
    std::vector<int> sends, receives;
  };

  void match_calls(int grouping, ByRankGroup& calls);
  void merge_rows(const std::vector<int>& parts);

  Step& step_;
  std::map<std::pair<int, std::string>, ByRankGroup> calls_;
  std::map<int, std::vector<Bytes>> rows_;
  std::map<std::tuple<int, int, std::int64_t>, Mailbox> mail_;
  std::map<std::tuple<std::string, int, int, double>, int> send_tasks_;
};

}  // namespace ringcast
