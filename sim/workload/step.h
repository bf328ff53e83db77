// Anything to be timed as a whole: operations on the queues of ranks, and the dependencies between them. Ranks that do
// the same work form a rank group, whose operations are listed once.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/core/collective.h"
#include "sim/core/error.h"
#include "sim/core/kernel.h"
#include "sim/device/step_model.h"

namespace ringcast {

inline constexpr std::size_t kMostOperations = 4'000'000;

// Groups of ranks that make the same call at the same time.
using Grouping = std::vector<std::vector<int>>;

// Kernels that run back to back.
struct Compute {
  std::vector<Kernel> kernels;
};

// Work whose time each operation gives.
struct Timed {
  enum class Kind { kernel, communication, wait };
  Kind kind = Kind::kernel;
  std::optional<Kernel> like;  // its time changes with the hardware as this kernel's does
  bool contends = true;        // false if its time already includes what its neighbours cost it
  int compute_units = 0;       // that a communication kernel holds
  Bandwidth memory_traffic;    // and what it reads and writes
};

struct Communication {
  Collective collective = Collective::all_reduce;
  Bytes size;  // as rccl-tests prints it
  DataType type = DataType::fp32;
  int grouping = 0;
  int root = 0;                            // this and the rest count within a group
  std::vector<std::vector<Bytes>> uneven;  // [from][to] of an all-to-all
  std::vector<std::pair<int, int>> pairs;  // (from, to) of a sendrecv

  bool operator==(const Communication&) const = default;
};

// One of the step's `bodies`, many times over. The body is replayed once, with nothing beside it.
struct Repeat {
  int body = 0;
  int times = 1;
};

struct Task {
  std::string name;
  std::variant<Compute, Timed, Communication, Repeat> work;
  std::string origin;  // where errors find it, if the user gave it no name
};

// A GPU stream, or the host.
struct Queue {
  int rank_group = 0;
  std::string name;
  bool host = false;
  bool ordered = true;  // an operation waits for the one before it
};

struct Operation {
  int task = 0;
  int queue = 0;
  Duration time;                  // of a Timed task; otherwise as recorded, or zero
  std::optional<int> first_part;  // of a joint call, which several rank groups make: the first one's operation
};

struct Dependency {
  int before = 0;
  int after = 0;
  Duration lag;
};

struct Step {
  std::vector<std::vector<int>> rank_groups;
  std::vector<Queue> queues;
  std::vector<Grouping> groupings;
  std::vector<Task> tasks;
  std::vector<Operation> operations;
  std::vector<Dependency> dependencies;
  std::vector<Step> bodies;
  Detail detail = Detail::stream;           // of its collectives
  bool sustained = false;                   // it runs again and again, so the power limit sets the clock
  StepTerms terms;                          // of the framework that runs it so
  std::vector<AttentionLibrary> attention;  // the first that a GPU has a fit for runs, or else its usual one

  // The number of the queue or grouping, which is added if it is new.
  int queue(const Queue& wanted);
  int grouping(const Grouping& wanted);
  int add(Task task);
  // The task that `known` has under that key. `make` is called only if it has none.
  template <class Key, class Make>
  int task_for(std::map<Key, int>& known, const std::type_identity_t<Key>& key, const Make& make) {
    const auto [entry, is_new] = known.try_emplace(key);
    if (is_new) entry->second = add(make());
    return entry->second;
  }
  // Fails past kMostOperations.
  int add(const Operation& operation);

  int rank_group_of(int operation) const { return queues[operations[operation].queue].rank_group; }
  int first_part_of(int operation) const { return operations[operation].first_part.value_or(operation); }
  const Task& task_of(int operation) const { return tasks[operations[operation].task]; }
  // "'gradients' on ranks 0-3"
  std::string describe(int operation) const;
};

// The step's dependencies, and those that the order of its queues implies. Fails on a cycle, naming its operations.
std::vector<Dependency> ordering_of(const Step& step);

// The most ranks that wait for each other, directly or through others.
int coupled_ranks(const Step& step);

// `count` ranks from `first` on, in groups of `size` whose members are `stride` apart.
Grouping strided_groups(int first, int count, int size, int stride);

// "rank 3", "ranks 0-7"
std::string ranks_text(const std::vector<int>& ranks);

}  // namespace ringcast
