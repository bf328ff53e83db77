// The parts of ringcast-measure that need no GPU: its plan, its file, its time limit, and what a collective must give.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <atomic>

#include "sim/core/files.h"
#include "tests/support/support.h"
#include "validate/recording.h"
#include "validate/values.h"
#include "validate/watchdog.h"

namespace ringcast::measure {
namespace {

using test::HasSubstr;
using test::Not;

std::vector<Point> plan_of(const std::string& rows) { return parse_plan("# version: 1\n" + rows, "plan.csv"); }

std::string refusal_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const BadInput& error) {
    return error.what();
  }
  return "accepted";
}

std::string plan_refusal(const std::string& rows) {
  return refusal_of([&] { plan_of(rows); });
}

TEST(HowIsAPlanRead, DefaultsAreFilledInAndRepeatsDropped) {
  const auto points = plan_of("kernel,dtype,m,n,k,batch\ngemm,bf16,1,2,3,\ngemm,bf16,1,2,3,1\n");
  ASSERT_EQ(points.size(), 1);
  EXPECT_EQ(points[0].row(), "gemm,bf16,N,T,1,1,2,3,,,,,,,cold,,,,,,,,,");
}

TEST(HowIsAPlanRead, OneThatTheFirstReleaseWroteWithEveryRow) {
  const auto points = parse_plan(read_text(test::source_path("tests/data/released/v1/plan.csv")), "plan.csv");
  ASSERT_EQ(points.size(), 143);
  EXPECT_EQ(points.front().row(), "copy,fp32,,,,1024,1,,,,,,,,cold,,,,,,,,,");
  EXPECT_EQ(std::ranges::count_if(points, &Point::is_collective), 36);
  EXPECT_EQ(points.back().devices(), (std::vector{7, 6}));
}

TEST(HowIsAPlanRead, ASpreadsheetsCopyGivesTheSamePoints) {
  const auto saved = parse_plan(
      "\xEF\xBB\xBFMy plan;;;\r\n\"# Version: 1\";;;\r\n;;;\r\nCollective;GPUs;Bytes;Env\r\n"
      "\"All_Reduce\";8; 1024 ;\"NCCL_PROTO=LL,Simple\"\r\n",
      "plan.csv");
  EXPECT_EQ(saved[0].row(),
            plan_of("collective,gpus,bytes,env\nall_reduce,8,1024,\"NCCL_PROTO=LL,Simple\"\n")[0].row());
}

TEST(HowIsAPlanRead, ErrorsNameTheLineAndTheCause) {
  EXPECT_EQ(plan_refusal("kernel,dtype,m,n\ngemm,bf16,1,2\n"), "plan.csv:3: this point needs a value for k");
  EXPECT_THAT(plan_refusal("kernel,dtype,m\ncopy,fp32,-4\n"), HasSubstr("plan.csv:3: m must be a whole number"));
  EXPECT_THAT(plan_refusal("kernel,dtype,m\ncpy,fp32,4\n"), HasSubstr("kernel must be one of copy"));
  EXPECT_THAT(plan_refusal("collective,gpus,bytes,root\nreduce,2,8,2\n"), HasSubstr("root is not a rank"));
  EXPECT_THAT(plan_refusal("collective,gpus,bytes,devices\nreduce,2,8,1 1\n"), HasSubstr("2 different GPUs"));
  EXPECT_THAT(plan_refusal("kernel,dtype,m\n"), HasSubstr("has no points"));
  EXPECT_THAT(refusal_of([] { parse_plan("# version: 2\nkernel,m\n", "p"); }), HasSubstr("is of version 2"));
}

TEST(HowIsAPlanRead, ItCannotLoadCodeOrNameFiles) {
  const std::string header = "collective,gpus,bytes,env\nreduce,2,8,";
  EXPECT_THAT(plan_refusal(header + "LD_PRELOAD=x.so\n"), HasSubstr("env must hold NCCL_NAME=VALUE"));
  EXPECT_THAT(plan_refusal(header + "NCCL_NET_PLUGIN=x.so\n"), HasSubstr("cannot set NCCL_NET_PLUGIN"));
}

const Metadata kMachine{{"arch", "gfx942"}, {"gpu", "Some GPU, rev. 2"}, {"env", ""}};

TEST(DoesASweepResume, MeasuredPointsStayAndTheRestAreTriedAgain) {
  const std::string path = test::scratch_path("resumed.csv");
  const auto points = plan_of("kernel,dtype,m\ncopy,fp32,1\ncopy,fp32,2\ncopy,fp32,3\ncopy,fp32,4\n");
  Recording first(path, kMachine, "single-process");
  first.add(points[0], {"ok", {{"time_us", 2.5}}});
  first.add(points[1], {"skipped: not enough GPU memory"});
  first.add(points[2], {"timeout: no result in 9 s"});
  write_file(path, read_text(path) + points[3].row() + ",2.");  // killed in mid-row

  const Recording second(path, kMachine, "process-per-gpu");
  EXPECT_TRUE(second.has(points[0]));
  EXPECT_FALSE(second.has(points[1]));
  EXPECT_TRUE(second.has(points[2]));  // or the sweep would hang there for ever
  EXPECT_FALSE(second.has(points[3]));
  EXPECT_EQ(second.faults(), 1);
  EXPECT_THAT(read_text(path), HasSubstr(points[0].row() + ",2.5,,,,,,,ok\n"));
  EXPECT_THAT(read_text(path), HasSubstr("# launch: single-process and process-per-gpu\n"));
  EXPECT_THAT(read_text(path), Not(HasSubstr("skipped")));
}

TEST(DoesASweepResume, NotOnAnotherMachineOrOverAnotherFile) {
  const std::string path = test::scratch_path("other.csv");
  const Recording first(path, kMachine, "single-process");
  EXPECT_THAT(refusal_of([&] {
                Recording(path, {{"env", "NCCL_ALGO=Tree"}}, "single-process");
              }),
              HasSubstr("was measured with env '', and this run has 'NCCL_ALGO=Tree'"));

  const std::string plan = "# version: 1\nkernel,dtype,m\ncopy,fp32,1\n";
  const std::string plan_path = test::scratch_file("plan.csv", plan);
  EXPECT_THAT(refusal_of([&] { Recording(plan_path, kMachine, "single-process"); }),
              HasSubstr("is not a measurement file"));
  EXPECT_EQ(read_text(plan_path), plan);
}

TEST(DoesTheTimeLimitAct, OnlyOnAPointThatOutlastsIt) {
  std::atomic<bool> early = false;
  {
    const Watchdog watchdog(1000, [&] { early = true; });
  }
  EXPECT_FALSE(early);

  std::promise<void> expired;
  const Watchdog watchdog(0.001, [&] { expired.set_value(); });
  EXPECT_EQ(expired.get_future().wait_for(std::chrono::seconds(60)), std::future_status::ready);
}

// Every rank's send buffer is built, and the collective is carried out on them by its definition.
std::vector<int> carried_out(const Part& part) {
  std::vector<std::vector<int>> sent(part.ranks);
  std::vector<int> sum(part.ranks * part.count);
  for (int rank = 0; rank < part.ranks; ++rank) {
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += sent[rank].emplace_back(sent_value(part, rank, i));
  }
  const auto share = [&](const std::vector<int>& buffer, int index) {
    return std::vector(buffer.begin() + index * part.count, buffer.begin() + (index + 1) * part.count);
  };
  if (part.kind == Collective::all_reduce || part.kind == Collective::reduce) return share(sum, 0);
  if (part.kind == Collective::reduce_scatter) return share(sum, part.rank);
  if (part.kind == Collective::broadcast) return share(sent[part.root], 0);
  if (part.kind == Collective::scatter) return share(sent[part.root], part.rank);
  if (part.kind == Collective::sendrecv) return share(sent[part.rank == 0 ? part.ranks - 1 : part.rank - 1], 0);
  std::vector<int> joined;
  for (const auto& buffer : sent) {
    for (const int value : share(buffer, part.kind == Collective::alltoall ? part.rank : 0)) joined.push_back(value);
  }
  return joined;
}

RC_GTEST_PROP(WhatMustARankReceive, WhatTheCollectiveGivesAndNoMoreThanAByteHolds, ()) {
  const auto below = [](int limit) { return *rc::gen::resize(100, rc::gen::inRange(0, limit)); };
  const int ranks = 1 + below(70);
  const Part part{static_cast<Collective>(below(9)), below(ranks), ranks, below(ranks), 1 + below(12)};
  const auto expected = carried_out(part);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    RC_ASSERT(received_value(part, i) == expected[i]);
    RC_ASSERT(expected[i] >= 1 && expected[i] <= 120);
  }
}

}  // namespace
}  // namespace ringcast::measure
