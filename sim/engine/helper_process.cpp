#include "sim/engine/helper_process.h"

#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <memory>
#include <system_error>

#include "sim/core/data_folder.h"
#include "sim/core/error.h"
#include "sim/core/interruption.h"
#include "sim/core/text.h"
#include "sim/engine/protocol.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostHelperLines = 3;

class FileDescriptor {
 public:
  explicit FileDescriptor(int number) : number(number) {
    if (number < 0) throw std::system_error(errno, std::generic_category(), "cannot connect to ringcast-engine");
  }
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor() { close(number); }

  const int number;
};

std::array<int, 2> socket_pair() {
  std::array ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  return ends;
}

// Its standard input is the socket. What it prints goes to a file in memory, which is read if it fails. Its exit status
// is never needed, so the caller may ignore SIGCHLD.
class HelperProcess {
 public:
  explicit HelperProcess(std::array<int, 2> ends)
      : socket_(ends[0]), messages_(memfd_create("ringcast-engine", MFD_CLOEXEC)) {
    const FileDescriptor far_end(ends[1]);
    std::string path = engine_path().string();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, far_end.number, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages_.number, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages_.number, STDERR_FILENO);
    std::array<char*, 2> arguments{path.data(), nullptr};
    const int error = posix_spawn(&process_, path.c_str(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + path);
  }

  ~HelperProcess() {
    if (!is_ours()) return;
    shutdown(socket_.number, SHUT_RDWR);
    while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) continue;
  }

  // Not so in a process that the caller forked after the helper had started.
  bool is_ours() const { return getpid() == owner_; }

  std::vector<Interval> replay(ActivityGraph& graph, ReplaySettings settings) const {
    Connection request(socket_.number, Connection::Direction::send);
    int protocol = kEngineProtocol;
    request.move(protocol);
    request.move(settings);
    request.move(graph);
    Connection answer(socket_.number, Connection::Direction::receive);
    std::vector<Interval> times;
    if (request.ok()) await_answer();
    if (request.ok()) answer.move(times);
    if (!request.ok() || !answer.ok()) throw std::runtime_error("the replay failed: " + last_words());
    return times;
  }

 private:
  void await_answer() const try {
    pollfd answer{.fd = socket_.number, .events = POLLIN};
    while (poll(&answer, 1, kLongestWait.count()) <= 0) check_interruption();
  } catch (const Interrupted&) {
    kill(process_, SIGKILL);
    throw;
  }

  // SimGrid follows its message with a backtrace, which is left out.
  std::string last_words() const {
    std::string text(1 << 12, '\0');
    text.resize(std::max<ssize_t>(0, pread(messages_.number, text.data(), text.size(), 0)));
    std::vector<std::string> lines = split(text.substr(0, text.find("Backtrace")), "\n");
    lines.resize(std::min(lines.size(), kMostHelperLines));
    return lines.empty() ? "ringcast-engine was killed, as happens when the system runs out of memory"
                         : join(lines, "; ");
  }

  FileDescriptor socket_, messages_;
  pid_t process_ = 0;
  pid_t owner_ = getpid();
};

}  // namespace

std::vector<Interval> replay_in_helper(ActivityGraph& graph, const ReplaySettings& settings) {
  thread_local std::unique_ptr<HelperProcess> idle;
  // One that fails is not put back, so the next replay starts afresh.
  auto helper = idle && idle->is_ours() ? std::move(idle) : std::make_unique<HelperProcess>(socket_pair());
  std::vector<Interval> times = helper->replay(graph, settings);
  idle = std::move(helper);
  return times;
}

}  // namespace ringcast
