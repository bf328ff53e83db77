#include "sim/scenario/workers.h"

#include <sched.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "sim/core/interruption.h"
#include "sim/core/text.h"

namespace ringcast {

void run_in_workers(const WorkerTasks& tasks, int jobs) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::condition_variable arrived;
  std::deque<std::pair<std::size_t, PointOutcome>> outcomes;
  const auto work = [&] {
    for (std::size_t task = next++; task < tasks.numbers.size(); task = next++) {
      check_interruption();
      PointOutcome outcome = tasks.run(tasks.numbers[task]);
      const std::scoped_lock lock(mutex);
      outcomes.emplace_back(tasks.numbers[task], std::move(outcome));
      arrived.notify_one();
    }
  };
  SideThreads workers;
  for (std::size_t i = 0; i < std::min<std::size_t>(jobs, tasks.numbers.size()); ++i) workers.start(work);
  for (std::size_t done = 0; done < tasks.numbers.size(); ++done) {
    std::unique_lock lock(mutex);
    do check_interruption();
    while (!arrived.wait_for(lock, kLongestWait, [&] { return !outcomes.empty(); }));
    auto [number, outcome] = std::move(outcomes.front());
    outcomes.pop_front();
    lock.unlock();
    tasks.finished(number, std::move(outcome));
  }
}

int default_jobs() {
  const int cores = static_cast<int>(std::thread::hardware_concurrency());
  cpu_set_t allowed;
  int jobs = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : cores;
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}) {
    const char* value = std::getenv(name);
    const auto neighbours = to_integer(value == nullptr ? "" : value).value_or(0);
    if (neighbours > 0) jobs = std::min<std::int64_t>(jobs, cores / neighbours);
  }
  return std::max(1, jobs);
}

}  // namespace ringcast
