// ringcast-engine: answers the requests on its standard input, a socket, until that closes. Each replay has a process
// of its own, because SimGrid's clock cannot be reset, which would change the last digits of later results, and because
// it answers misuse by aborting. After a failure it says why, and ends.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <stdexcept>

#include "sim/engine/helper/shared_replay.h"
#include "sim/engine/protocol.h"

namespace {

using ringcast::Connection;

int complain(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  return 1;
}

int answer_request(ringcast::SimGrid& simgrid) {
  try {
    Connection request(STDIN_FILENO, Connection::Direction::receive);
    ringcast::ReplaySettings settings;
    ringcast::ActivityGraph graph;
    request.move(settings);
    request.move(graph);
    if (!request.ok()) return complain("the request was cut short");
    std::vector<ringcast::Interval> times = replay_shared(graph, settings, simgrid);
    Connection(STDIN_FILENO, Connection::Direction::send).move(times);
    return 0;
  } catch (const std::bad_alloc&) {
    return complain("out of memory");
  } catch (const std::exception& error) {
    return complain(error.what());
  }
}

int answer_in_child(ringcast::SimGrid& simgrid) {
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    _exit(answer_request(simgrid));
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    return complain(errno == ENOMEM ? "out of memory" : std::strerror(errno));
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
  return complain(WTERMSIG(status) == SIGKILL ? "it was killed, as happens when the system runs out of memory"
                                              : strsignal(WTERMSIG(status)));
}

}  // namespace

int main() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  close_range(STDERR_FILENO + 1, ~0U, 0);
  ringcast::SimGrid simgrid;
  // The caller may ignore SIGCHLD. It may also survive a Ctrl-C, which a terminal sends to its helpers too.
  std::signal(SIGCHLD, SIG_DFL);
  std::signal(SIGINT, SIG_IGN);
  for (int protocol = 0;;) {
    Connection request(STDIN_FILENO, Connection::Direction::receive);
    request.move(protocol);
    if (!request.ok()) _exit(errno == ENOTSOCK ? complain("ringcast starts this helper by itself") : 0);
    if (protocol != ringcast::kEngineProtocol) _exit(complain("ringcast-engine is of another version than its caller"));
    if (answer_in_child(simgrid) != 0) _exit(1);
  }
}
