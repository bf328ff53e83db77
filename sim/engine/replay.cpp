// Runs a graph on SimGrid, in a child process: SimGrid's clock cannot be reset, which would change the last digits of
// a later replay, and it answers misuse by aborting.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <map>
#include <span>
#include <system_error>

#include "sim/engine/simgrid.h"

namespace ringcast {
namespace {

// Reservations never take quite all of a resource, so that its other users still finish.
constexpr double kLeastLeft = 0.01;

double largest_amount(const ActivityGraph& graph) {
  double largest = 0;
  for (const auto& activity : graph.activities) largest = std::max(largest, activity.amount);
  return largest;
}

class Replay {
 public:
  Replay(const ActivityGraph& graph, std::span<Interval> times)
      : graph_(graph),
        times_(times),
        platform_(build_platform(graph)),
        simgrid_(platform_, largest_amount(graph), [this](int activity) { flow_ended(activity); }),
        waiting_(times.size()),
        first_edge_(times.size() + 1),
        reserved_(graph.capacities.size()) {
    for (const auto& edge : graph.edges) {
      ++waiting_[edge.after];
      ++first_edge_[edge.before];
    }
    for (std::size_t i = 1; i < first_edge_.size(); ++i) first_edge_[i] += first_edge_[i - 1];
    edges_.resize(graph.edges.size());
    for (std::size_t i = graph.edges.size(); i-- > 0;) edges_[--first_edge_[graph.edges[i].before]] = i;
  }

  // Whether every activity ran.
  bool run() {
    for (std::size_t activity = waiting_.size(); activity-- > 0;) {
      if (waiting_[activity] == 0) ready_.push_back(activity);
    }
    start_ready();
    simgrid_.run();
    return ended_ == times_.size();
  }

 private:
  // Actions due at one instant share a timer, and run in the order given.
  void at(Duration time, std::function<void()> action) {
    if (time <= simgrid_.now()) return action();
    const auto [entry, added] = due_.try_emplace(time.value);
    entry->second.push_back(std::move(action));
    if (!added) return;
    simgrid_.at(time, [this, time] {
      const auto actions = due_.extract(time.value);
      for (const auto& each : actions.mapped()) each();
    });
  }

  void reserve(int activity, Duration time, double sign) {
    const auto reservation = graph_.activities[activity].reservation;
    if (!reservation) return;
    at(time, [this, reservation, sign] {
      for (const Share& share : graph_.reservations[*reservation])
        set_reserved(share.resource, reserved_[share.resource] += sign * share.weight);
    });
  }

  void set_reserved(int resource, double reserved) {
    const auto link = platform_.reserved_link[resource];
    const double whole = graph_.capacities[resource];
    if (link)
      simgrid_.set_capacity(*link, std::max(whole * kLeastLeft, whole - reserved) * platform_.links[*link].scale);
  }

  // SimGrid caps a flow for good at what its links have when it starts, so reservations are lifted for that instant.
  void start_flow(int activity) {
    const int track = *graph_.activities[activity].track;
    std::vector<int> lifted;
    for (const Share& share : graph_.tracks[track].shares) {
      if (reserved_[share.resource] > 0) lifted.push_back(share.resource);
    }
    for (const int resource : lifted) set_reserved(resource, 0);
    simgrid_.start_flow(track, graph_.activities[activity].amount, activity);
    for (const int resource : lifted) set_reserved(resource, reserved_[resource]);
  }

  // The end of an activity without a flow is known at once, even if it lies ahead.
  void start_ready() {
    while (!ready_.empty()) {
      const int id = ready_.back();
      ready_.pop_back();
      const ActivityGraph::Activity& activity = graph_.activities[id];
      reserve(id, times_[id].start, 1);
      const Duration flow_start = times_[id].start + activity.delay;
      if (activity.track && activity.amount > 0) {
        at(flow_start, [this, id] { start_flow(id); });
      } else {
        end(id, flow_start);
      }
    }
  }

  void flow_ended(int activity) {
    end(activity, simgrid_.now());
    start_ready();
  }

  void end(int activity, Duration time) {
    times_[activity].end = time;
    ++ended_;
    reserve(activity, time, -1);
    for (std::size_t i = first_edge_[activity]; i < first_edge_[activity + 1]; ++i) {
      const ActivityGraph::Edge& edge = graph_.edges[edges_[i]];
      times_[edge.after].start = std::max(times_[edge.after].start, time + edge.lag);
      if (--waiting_[edge.after] == 0) ready_.push_back(edge.after);
    }
  }

  const ActivityGraph& graph_;
  std::span<Interval> times_;
  Platform platform_;
  SimGrid simgrid_;
  std::vector<int> waiting_, ready_;
  std::vector<std::size_t> first_edge_, edges_;
  std::vector<double> reserved_;
  std::map<double, std::vector<std::function<void()>>> due_;
  std::size_t ended_ = 0;
};

[[noreturn]] void replay_in_child(const ActivityGraph& graph, std::span<Interval> times) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    _exit(Replay(graph, times).run() ? 0 : 1);
  } catch (...) {
    _exit(2);
  }
}

}  // namespace

std::vector<Interval> replay(const ActivityGraph& graph) {
  const std::size_t count = graph.activities.size();
  if (count == 0) return {};
  const std::size_t size = count * sizeof(Interval);
  void* shared = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "no memory for a replay");
  const std::unique_ptr<void, std::function<void(void*)>> release(shared, [&](void* memory) { munmap(memory, size); });
  const std::span times(static_cast<Interval*>(shared), count);

  const pid_t child = fork();
  if (child == 0) replay_in_child(graph, times);
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a replay");
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "lost a replay");
  }
  if (WIFSIGNALED(status))
    throw std::runtime_error("the replay was ended by signal " + std::to_string(WTERMSIG(status)));
  if (WEXITSTATUS(status) != 0) throw std::runtime_error("the replay did not finish every activity");
  return {times.begin(), times.end()};
}

}  // namespace ringcast
