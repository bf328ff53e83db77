#include "sim/measure/collectives/fleet_logs.h"

#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

using ::testing::ElementsAre;

Measurements measured_in(const std::string& text) {
  return read_measurements({scratch_file("run.log", text).string()});
}

std::string settings_on(const std::string& host) {
  return "# nThread 1 nGpus 1 minBytes 1000000 maxBytes 4000000 step: 2(factor) warmup iters: 5 iters: 20 agg iters: "
         "1\n"
         "#  Rank  0 Group  0 Pid 11 on " +
         host +
         " device  0 [0000:05:00] AMD Instinct MI300X\n"
         "#  Rank  1 Group  0 Pid 12 on " +
         host + " device  1 [0000:15:00] AMD Instinct MI300X\n";
}

// 1, 2 and 4 MB at 10 GB/s.
constexpr const char* kColumns = "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n";
constexpr const char* kFirstRow = " 1000000 250000 float sum -1 100.0 10.00 10.00 0 100.0 10.00 10.00 0\n";
constexpr const char* kOtherRows =
    " 2000000 500000 float sum -1 200.0 10.00 10.00 0 200.0 10.00 10.00 0\n"
    " 4000000 1000000 float sum -1 400.0 10.00 10.00 0 400.0 10.00 10.00 0\n";
constexpr const char* kEnding = "# Avg bus bandwidth : 10\n";

std::string whole_log(const std::string& host = "a") {
  return settings_on(host) + kColumns + kFirstRow + kOtherRows + kEnding;
}

std::vector<double> times_of(const CollectiveRun& run) {
  std::vector<double> times;
  times.reserve(run.points.size());
  for (const CollectivePoint& point : run.points) times.push_back(std::round(point.time.us()));
  return times;
}

std::string with_each_line(const std::string& text, const std::string& before, const std::string& after = "") {
  std::string changed;
  for (const std::string_view line : split_lines(text)) changed += fmt::format("{}{}{}\n", before, line, after);
  return changed;
}

FailureAccount account_of(const std::string& text) {
  const Measurements read = measured_in(text);
  EXPECT_TRUE(read.collectives.empty());
  return account_for(*read.failed_runs.at(0).failure, read.failed_runs.at(0).evidence);
}

TEST(IsThisLogRead, BehindAnyPrefix) {
  const std::vector<std::pair<std::string, std::string>> wrappings{{"2026-01-02T03:04:05.678Z ", ""},
                                                                   {"[1,0]<stdout>:", ""},
                                                                   {" 12: ", ""},
                                                                   {"\033[32m", "\033[0m"},
                                                                   {"> ", "\r"},
                                                                   {"Jan  2 03:04:05 a job[7]: ", ""},
                                                                   {"1767323045 ", ""},
                                                                   {"[pod/tests-0/launcher] ", ""},
                                                                   {R"({"log":")", R"(\n","stream":"stdout"})"}};
  for (const auto& [before, after] : wrappings) {
    const Measurements read = measured_in(with_each_line(whole_log(), before, after));
    ASSERT_EQ(read.collectives.size(), 1U) << before;
    EXPECT_THAT(times_of(read.collectives[0]), ElementsAre(100, 200, 400)) << before;
    EXPECT_THAT(read.collectives[0].hosts, ElementsAre("a")) << before;
    EXPECT_EQ(read.collectives[0].ranks, 2) << before;
  }
}

TEST(IsThisLogRead, WithTagsAndDebugTextInsideARow) {
  for (const char* row :
       {"[1,0]<stdout>: 1000000 250000 float sum -1[1,0]<stdout>: 100.0 10.00 10.00 0[1,0]<stdout>: 99.0 10.1 10.1 0\n",
        "03:04:05 1000000 250000 float sum -103:04:06 100.0 10.00 10.00 003:04:07 99.0 10.1 10.1 0\n",
        " 1000000 250000 float sum -1a:11:11 [0] NCCL INFO one\n 100.0 10.00 10.00 0a:11:11 [0] NCCL INFO two\n"
        " 99.0 10.1 10.1 0\n",
        "7a:11:11 [0] NCCL INFO one\n0: 1000000 250000 float sum -17a:11:11 [0] NCCL INFO two\n0: 100.0 10.00 10.00 "
        "0\n"}) {
    const Measurements read = measured_in(settings_on("a") + kColumns + row + kOtherRows);
    ASSERT_EQ(read.collectives.size(), 1U) << row;
    EXPECT_THAT(times_of(read.collectives[0]), ElementsAre(100, 200, 400)) << row;
  }
}

TEST(IsThisLogRead, ByItsHeadersColumns) {
  const Measurements per_call = measured_in(
      "# size count type redop root time algbw busbw #wrong i_min i_max i_p99 i_cv% time algbw busbw #wrong\n"
      " 1000000 250000 float sum -1 100.0 10.00 10.00 0 98.0 104.0 104.0 1.7 100.0 10.00 10.00 0\n");
  EXPECT_THAT(times_of(per_call.collectives.at(0)), ElementsAre(100));
  // The host took 3 us to enqueue what then ran at 10 GB/s.
  const Measurements host_time = measured_in(
      "# size count type redop root cputime algbw busbw #wrong cputime algbw busbw #wrong\n"
      " 8 2 float sum -1 3.0 0.00 0.00 0 3.0 0.00 0.00 0\n 1000000 250000 float sum -1 3.0 10.00 10.00 0 3.0 10.00 "
      "10.00 0\n");
  EXPECT_THAT(times_of(host_time.collectives.at(0)), ElementsAre(100));
  EXPECT_THAT(host_time.warnings, ElementsAre(HasSubstr("too coarse for 1 small size")));
}

TEST(IsThisLogRead, AsOneGroupOfASplitCommunicator) {
  std::string log = "# nThread 1 nGpus 1\n# Blocking Enabled: wait for completion\n";
  for (int rank = 0; rank < 4; ++rank)
    log += fmt::format("# Rank {} Group {} Pid 1{} on n{} device {} [0x1] GPU\n", rank, rank % 2, rank, rank / 2,
                       rank % 2);
  const CollectiveRun run = measured_in(log + kFirstRow).collectives.at(0);
  EXPECT_EQ(run.ranks, 2);
  EXPECT_EQ(run.nodes, 2);
  EXPECT_THAT(run.other_groups, ElementsAre(ElementsAre(1)));
  EXPECT_EQ(run.timing, CallTiming::blocking);
}

TEST(IsThisLogRead, WithTheVariablesOfItsCommand) {
  const Measurements read =
      measured_in("+ export NCCL_ALGO=Ring NCCL_TOPO_FILE=/x\nmpirun -x NCCL_IB_DISABLE=1 all_reduce_perf -b 1M\n" +
                  whole_log() + whole_log());
  EXPECT_THAT(read.collectives.at(0).env, ElementsAre("NCCL_ALGO=Ring", "NCCL_IB_DISABLE=1"));
  EXPECT_THAT(read.collectives.at(1).env, ElementsAre("NCCL_ALGO=Ring"));
}

TEST(IsThisLogRead, AsAJobForEachLabel) {
  std::string log;
  const std::string first = whole_log("a"), second = whole_log("b");
  for (std::size_t line = 0; line < split_lines(first).size(); ++line)
    log += fmt::format("a: {}\nb: {}\n", split_lines(first)[line], split_lines(second)[line]);
  const Measurements read = measured_in(log);
  ASSERT_EQ(read.collectives.size(), 2U);
  EXPECT_THAT(read.collectives[1].hosts, ElementsAre("b"));
  EXPECT_THAT(times_of(read.collectives[1]), ElementsAre(100, 200, 400));
}

TEST(IsThisLogRead, AsAJobForEachPodOrEachHostOfAJournal) {
  for (const char* prefix : {"[pod/{}/tests] {}\n", "Jan  2 03:04:05 {} bash[7]: {}\n"}) {
    std::string log;
    const std::string whole = whole_log();
    for (const std::string_view line : split_lines(whole))
      log += fmt::format(fmt::runtime(prefix), "a", line) + fmt::format(fmt::runtime(prefix), "b", line);
    EXPECT_EQ(measured_in(log).collectives.size(), 2U) << prefix;
  }
}

TEST(IsThisLogRead, AsTransferBenchPrintsItToday) {
  for (const char* table :
       {"\u2502 SRC\\DST \u2502 GPU 00 GPU 01 \u2502 STotal \u2502\n\u2502 GPU 00 \u2502 N/A 45.10 \u2502 45.10 "
        "\u2502\n",
        "3: SRC\\DST GPU 00 GPU 01\n3: GPU 00 N/A 45,100\n", "SRC\\DST,GPU 00,GPU 01\nGPU 00,N/A,45.1\n",
        "SRC\\DST GPU 00 (Rnk) GPU 01 (Rnk)\nGPU 00 MAX N/A 47.00 (1)\nGPU 00 MIN N/A 45.10 (3)\n"}) {
    const auto rates = measured_in(table).link_rates;
    ASSERT_EQ(rates.size(), 1U) << table;
    EXPECT_EQ(rates[0].rate, gb_per_s(45.1)) << table;
  }
}

TEST(DidThisRunFail, IfItStoppedBeforeItsLargestSize) {
  const Measurements read = measured_in(settings_on("a") + kFirstRow + " 2000000 500000 float sum -1 200.0 10.00 1");
  EXPECT_EQ(read.failed_runs.at(0).failure->kind, RunFailure::Kind::stopped);
  EXPECT_THAT(read.failed_runs.at(0).failure->detail, HasSubstr("got to " + to_string(bytes(1e6))));
  EXPECT_TRUE(measured_in(settings_on("a") + "# Reducing maxBytes to 1500000 due to memory limitation\n" + kFirstRow)
                  .failed_runs.empty());
  EXPECT_TRUE(measured_in(whole_log() + "srun: error: a: task 1: Segmentation fault\n").failed_runs.empty());
}

TEST(DidThisRunFail, IfItsJsonOrItsStatusSaysSo) {
  EXPECT_EQ(measured_in(R"({"nccl_version": 22902, "results": [{"size": 8)").failed_runs.size(), 1U);
  EXPECT_THAT(account_of("collective,nodes,gpus,bytes,time_us,status\nall_reduce,1,8,2G,,timeout: 60 s\n").reason,
              HasSubstr("it hung"));
}

TEST(DidThisRunFail, ByItsFirstRealError) {
  const FailureAccount account = account_of(
      settings_on("a") +
      "a:11:11 [0] init.cc:1 NCCL WARN NUMA auto balancing enabled which can lead to variability\n"
      "[2026-01-02 03:04:05] b:21:21 [0] shmutils.cc:88 NCCL WARN Error: failed to extend /dev/shm/nccl-1 to 9 bytes\n"
      "a: Test NCCL failure common.cu:1 'remote process exited or there was a network error / '\n");
  EXPECT_EQ(account.reason, "/dev/shm is too small");
  EXPECT_EQ(account.quote.host, "b");
  EXPECT_EQ(account.quote.place.line, 5U);
  EXPECT_TRUE(account.is_local);
  EXPECT_EQ(account_of(settings_on("a") + "slurmstepd: error: CANCELLED\nsrun: error: Node failure on b\n").quote.host,
            "b");
  EXPECT_FALSE(account_of(settings_on("a") + "a: Test NCCL failure common.cu:1 'remote process exited'\n").is_local);
}

TEST(DidThisRunFail, BeforeItPrintedAnything) {
  for (const char* error :
       {"srun: error: b: tasks 0-7: Segmentation fault\n", "pdsh@login: b: ssh exited with exit code 127\n"}) {
    const Measurements read = measured_in(error + whole_log());
    EXPECT_EQ(read.collectives.size(), 1U);
    EXPECT_EQ(read.failed_runs.at(0).failure->quote.host, "b");
  }
  EXPECT_TRUE(measured_in("slurmstepd: error: couldn't chdir\n" + whole_log()).failed_runs.empty());
}

TEST(DidThisRunFail, ByItsStandardErrorInAnotherFile) {
  const Measurements read = read_measurements({scratch_file("job.out", settings_on("a") + kFirstRow),
                                               scratch_file("job.err", "a: Test HIP failure common.cu:1 'ECC'\n")});
  ASSERT_EQ(read.failed_runs.size(), 1U);
  EXPECT_EQ(account_for(*read.failed_runs[0].failure, {}).reason, "a GPU's memory failed");
}

TEST(DidThisRunFail, IfItComputedWrongValues) {
  for (const std::string& log : {std::string("4096 1024 float sum -1 12.00 0.34 0.60 0 12.00 0.34 0.60 2e+06\n"),
                                 whole_log() + "# Out of bounds values : 3 FAILED\n"}) {
    EXPECT_EQ(account_of(log).reason, "it computed wrong results");
  }
}

TEST(DidThisRunFail, IfItsRanksNeverJoined) {
  EXPECT_THAT(account_of(settings_on("a") + settings_on("b") + kFirstRow + kFirstRow + kOtherRows + kOtherRows +
                         kEnding + kEnding)
                  .advice,
              HasSubstr("MPI=1"));
  // One after the other, the first hung and the second is sound.
  const Measurements read = measured_in(settings_on("a") + whole_log("b"));
  EXPECT_THAT(read.failed_runs.at(0).hosts, ElementsAre("a"));
  EXPECT_THAT(read.collectives.at(0).hosts, ElementsAre("b"));
}

TEST(DidThisRunFail, ThenCalibrateLeavesItOut) {
  const std::string crashed = scratch_file("crashed.log", settings_on("a") + kFirstRow).string();
  const std::string model = scratch_path("model.json").string();
  const Outcome alone = run_ringcast({"calibrate", crashed, "--topology", "mi300x-8", "-o", model});
  EXPECT_EQ(alone.status, 2);
  EXPECT_THAT(alone.err, HasSubstr("this run is left out: it hung"));
  const Outcome beside =
      run_ringcast({"calibrate", crashed, "examples/acceptance/all_reduce.log", "--topology", "mi300x-8", "-o", model});
  EXPECT_EQ(beside.status, 0);
  EXPECT_THAT(beside.err, HasSubstr("this run is left out"));
}

TEST(IsThisFolderRead, WithEachDebugFileGivenToItsRun) {
  std::filesystem::create_directories(scratch_path("folder/deep"));
  scratch_file("folder/a.log", whole_log("a"));
  scratch_file("folder/b.log", whole_log("b"));
  scratch_file("folder/deep/debug.12",
               std::string(3, '\0') + "\nb:12:40 [1] NCCL INFO Channel 00 : 0[0] -> 1[1] via SHM/direct\n");
  scratch_file("folder/empty.log", "");
  scratch_file("folder/notes.txt", "rack 4\n");
  scratch_file("folder/report.txt", "Test NCCL failure\nFAIL: 1 failed run\n");
  const FleetLogs logs = read_fleet_logs({scratch_path("folder").string()});
  EXPECT_EQ(logs.measurements.collectives.at(0).evidence.find(Sign::shm), nullptr);
  EXPECT_NE(logs.measurements.collectives.at(1).evidence.find(Sign::shm), nullptr);
  EXPECT_TRUE(logs.measurements.failed_runs.empty());
  ASSERT_EQ(logs.unread.size(), 1U);
  EXPECT_THAT(logs.unread[0].error, HasSubstr("empty.log: is empty"));
  EXPECT_THAT(logs.measurements.warnings, ElementsAre(HasSubstr("passed over 2 files")));
  EXPECT_THAT(error_of([] { read_fleet_logs({"no-such.log"}); }), HasSubstr("no-such.log: cannot read"));
}

TEST(WhichHostsAreListed, BySlurmOrInAFile) {
  EXPECT_THAT(read_host_list("n[08-10,3],r[1-2]x[1],login"),
              ElementsAre("n08", "n09", "n10", "n3", "r1x1", "r2x1", "login"));
  EXPECT_THAT(read_host_list(scratch_file("hosts", "# rack 4\r\na slots=8\r\n\r\nb:8\r\nA\r\n").string()),
              ElementsAre("a", "b"));
  EXPECT_EQ(host_list_text({"n10", "login", "n9", "n1", "n2", "n3", "m01", "m02"}), "login,m[01-02],n[1-3,9-10]");
  EXPECT_THAT(error_of([] { read_host_list("n[1-9999]x[1-9999]"); }), HasSubstr("limit of 65536 hosts"));
  EXPECT_THAT(error_of([] { read_host_list("n[1-4"); }), HasSubstr("do not pair up"));
  EXPECT_THAT(error_of([] { read_host_list("n[4-1]"); }), HasSubstr("the end of a range"));
}

TEST(WhichCollectiveIsARunOf, ATitleNamesTheRunBelowItAndATrailerTheOneAbove) {
  for (const std::string& text :
       {"Running reduce_perf\n" + whole_log() + "Running broadcast_perf\n" + whole_log(),
        whole_log() + "Done with reduce_perf\n" + whole_log() + "Done with broadcast_perf\n"}) {
    const Measurements read = measured_in(text);
    EXPECT_EQ(read.collectives.at(0).collective, Collective::reduce);
    EXPECT_EQ(read.collectives.at(1).collective, Collective::broadcast);
  }
}

TEST(WhichVariablesDidARunHave, ThoseOfItsCommandBeforeThoseExported) {
  const Measurements read = measured_in("export NCCL_PROTO=Simple\nmpirun -x NCCL_PROTO=LL ./all_reduce_perf -b 1M\n" +
                                        whole_log() + whole_log());
  EXPECT_THAT(read.collectives.at(0).env, ElementsAre("NCCL_PROTO=LL"));
  EXPECT_THAT(read.collectives.at(1).env, ElementsAre("NCCL_PROTO=Simple"));
}

TEST(WhoseErrorsAreThese, TheJobWithTheSameNumber) {
  const Measurements read =
      read_measurements({scratch_file("job.7.out", settings_on("a") + kColumns + kFirstRow).string(),
                         scratch_file("job.8.out", settings_on("b") + kColumns + kFirstRow).string(),
                         scratch_file("job.7.err", "Test HIP failure common.cu:10 'out of memory'\n").string()});
  ASSERT_EQ(read.failed_runs.size(), 2U);
  for (const CollectiveRun& run : read.failed_runs)
    EXPECT_EQ(run.failure->kind, run.hosts.at(0) == "a" ? RunFailure::Kind::crashed : RunFailure::Kind::stopped);
}

}  // namespace
}  // namespace ringcast::test
