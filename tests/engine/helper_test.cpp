#include <pthread.h>

#include <atomic>
#include <csignal>
#include <future>

#include "include/ringcast/scenario.h"
#include "sim/core/data_folder.h"
#include "sim/core/error.h"
#include "sim/core/text.h"
#include "sim/engine/replay.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

// Two flows of `amount` share a link of 1, so both end after twice that.
Duration two_flows(double amount) {
  ActivityGraph graph;
  const int link = graph.add_resource(1);
  for (int flow = 0; flow < 2; ++flow) graph.add(ActivityGraph::Activity{graph.add_track({{link}}), amount});
  return replay(graph).end();
}

// A prediction that needs SimGrid, with a script in place of the helper.
Outcome with_helper(const std::string& script, const std::string& size = "16M") {
  const auto path = scratch_file("helper", "#!/bin/sh\n" + script + "\n");
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  return run_shell(
      fmt::format("RINGCAST_ENGINE={} ringcast predict all_reduce --topology gigaio-16 --detail chunk --sizes {}",
                  shell_quoted(path.string()), size),
      scratch_path(""));
}

}  // namespace

TEST(WhatMayACallerDo, RunThreadsAndIgnoreSigchldWithoutBeingForked) {
  static std::atomic<int> forks = 0;
  pthread_atfork([] { ++forks; }, nullptr, nullptr);
  const auto before = std::signal(SIGCHLD, SIG_IGN);
  std::vector<std::future<Duration>> answers;
  for (int thread = 1; thread <= 4; ++thread) {
    answers.push_back(std::async(std::launch::async, [thread] { return two_flows(thread) + two_flows(10 * thread); }));
  }
  for (int thread = 1; thread <= 4; ++thread) EXPECT_NEAR(answers[thread - 1].get().value, 22 * thread, 1e-6);
  EXPECT_THAT(run_scenario_file(source_path("scenarios/overlap.json"), "csv", 2), HasSubstr("comm"));
  std::signal(SIGCHLD, before);
  EXPECT_EQ(forks, 0);
}

TEST(WhatMayACallerDo, ForkAfterAReplay) {
  EXPECT_NEAR(two_flows(1).value, 2, 1e-9);
  EXPECT_EXIT(std::exit(std::lround(two_flows(3).value)), ::testing::ExitedWithCode(6), "");
  EXPECT_NEAR(two_flows(2).value, 4, 1e-9);
}

TEST(WhenDoesTheHelperStart, NotIfThereIsNothingToShare) {
  const auto status = [](const std::string& command) {
    return run_shell("RINGCAST_ENGINE=missing ringcast " + command, source_path("")).status;
  };
  EXPECT_EQ(status("predict all_reduce --topology mi300x-8"), 0);
  EXPECT_EQ(status("predict alltoall --topology h100-8 --nodes 128 --sizes 1G"), 0);
  EXPECT_EQ(status("run scenarios/overlap.json"), 4);
}

TEST(WhatIfTheHelperFails, ItsMessageIsTheError) {
  const Outcome run = with_helper("printf 'no such link\\nBacktrace (displayed in actor maestro):\\n0# main\\n' >&2");
  EXPECT_EQ(run.status, 4);
  EXPECT_EQ(run.err, "ringcast: internal error: the replay failed: no such link\n");
}

TEST(WhatIfTheHelperFails, RunningOutOfMemorySaysSo) {
  EXPECT_THAT(with_helper("kill -9 $$").err, HasSubstr("out of memory"));
  const std::string limited = "ulimit -d 20000; exec " + shell_quoted(engine_path().string());
  EXPECT_EQ(with_helper(limited, "8G").err, "ringcast: internal error: the replay failed: out of memory\n");
  const Outcome run = run_shell(
      "ulimit -d 20000; ringcast predict all_reduce --topology gigaio-16 --detail chunk --sizes 8G", scratch_path(""));
  EXPECT_EQ(run.err, "ringcast: internal error: out of memory\n");
}

}  // namespace ringcast::test
