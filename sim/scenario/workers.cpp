#include "sim/scenario/workers.h"

#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <list>
#include <system_error>
#include <thread>

#include "sim/core/error.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

void require_system_call(bool succeeded, const char* what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

[[noreturn]] void serve_tasks(int socket, const WorkerTasks& tasks) noexcept {
  for (std::size_t number = 0; recv(socket, &number, sizeof number, MSG_WAITALL) == sizeof number;) {
    const std::string line = tasks.run(number);
    for (std::string_view rest = line; !rest.empty();) {
      const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) _exit(1);
      rest.remove_prefix(std::max<ssize_t>(sent, 0));
    }
  }
  _exit(0);
}

// A child process with at most one task at a time.
class WorkerProcess {
 public:
  explicit WorkerProcess(const WorkerTasks& tasks) {
    std::array<int, 2> ends{};
    require_system_call(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0, "cannot connect to a worker");
    const pid_t parent = getpid();
    process_ = fork();
    if (process_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() != parent) _exit(1);
      close(ends[0]);
      serve_tasks(ends[1], tasks);
    }
    require_system_call(process_ > 0, "cannot start a worker");
    close(ends[1]);
    socket = ends[0];
  }
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess() {
    close(socket);
    if (process_ > 0) stop();
  }

  // If the worker has died, reading its answer finds that out.
  void start(std::size_t number) {
    task = number;
    answer.clear();
    send(socket, &number, sizeof number, MSG_NOSIGNAL);
  }

  // False if the worker has died.
  bool read_some() {
    std::array<char, 1 << 16> block;
    const ssize_t count = recv(socket, block.data(), block.size(), 0);
    if (count > 0) answer.append(block.data(), count);
    return count > 0 || (count < 0 && errno == EINTR);
  }

  // Ends the process, and says how it ended.
  std::string stop() {
    int status = 0;
    kill(process_, SIGKILL);
    waitpid(std::exchange(process_, 0), &status, 0);
    return WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : fmt::format("exit status {}", WEXITSTATUS(status));
  }

  int socket = -1;
  std::size_t task = 0;
  std::string answer;

 private:
  pid_t process_ = 0;
};

}  // namespace

void run_in_workers(const WorkerTasks& tasks, int jobs) {
  std::list<WorkerProcess> busy;
  auto next = tasks.numbers.begin();
  while (next != tasks.numbers.end() || !busy.empty()) {
    while (next != tasks.numbers.end() && std::ssize(busy) < jobs) busy.emplace_back(tasks).start(*next++);
    std::vector<pollfd> sockets;
    for (const WorkerProcess& worker : busy) sockets.push_back({worker.socket, POLLIN, 0});
    require_system_call(poll(sockets.data(), sockets.size(), -1) > 0 || errno == EINTR, "cannot wait for workers");

    auto following = busy.begin();
    for (const pollfd& socket : sockets) {
      const auto worker = following++;
      if (socket.revents == 0) continue;
      if (!worker->read_some()) {
        tasks.crashed(worker->task, worker->stop());
        busy.erase(worker);
      } else if (worker->answer.ends_with('\n')) {
        tasks.finished(worker->task, worker->answer);
        if (next == tasks.numbers.end()) {
          busy.erase(worker);
        } else {
          worker->start(*next++);
        }
      }
    }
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
