#include "sim/measure/measurements.h"
#include "tests/support/support.h"

namespace ringcast::test {
namespace {

Measurements read_log(const std::string& text) { return read_measurements({scratch_file("run.log", text).string()}); }

CollectiveRun only_run(const std::string& text) {
  const Measurements read = read_log(text);
  EXPECT_EQ(read.collectives.size(), 1U);
  return read.collectives.at(0);
}

}  // namespace

TEST(IsThisLogRead, WithItsHeaderAndDebugLines) {
  const CollectiveRun run = only_run(
      "# Collective test starting: all_gather_perf\r\n"
      "# nThread 1 nGpus 1 minBytes 1024 maxBytes 2048 step: 2(factor) graph: 0\r\n"
      "#  Rank  0 Pid 11 on alpha device 2 [0000:05:00] AMD Instinct MI300X\r\n"
      "#  Rank  1 Pid 12 on beta device 2 [0000:05:00] AMD Instinct MI300X\r\n"
      "RCCL version : 2.22.3-HEAD:1234\r\n"
      "alpha:11:11 [0] NCCL INFO NCCL_ALGO set by environment to Ring\r\n"
      "    1024   128  float  none  -1alpha:11:20 [0] NCCL INFO Connected all rings\r\n"
      "beta:12:21 [0] NCCL INFO Connected all rings\r\n"
      "   20.50  0.05  0.02  0  19.00  0.05  0.03  0\r\n"
      "    2048   256  float  none  -1  21000  0.00  0.00  0  20000  0.00  0.00  N/A\r\n");
  EXPECT_EQ(run.collective, Collective::all_gather);
  EXPECT_EQ(run.nodes, 2);
  EXPECT_EQ(run.launch, Launch::process_per_gpu);
  EXPECT_EQ(run.library, "rccl-2.22.3");
  EXPECT_EQ(run.env, std::vector<std::string>{"NCCL_ALGO=Ring"});
  ASSERT_EQ(run.points.size(), 2U);
  EXPECT_EQ(run.points[0].time, microseconds(20.5));
  EXPECT_EQ(run.points[1].time, microseconds(21000));
}

TEST(IsThisLogRead, FromItsColumnsAlone) {
  // 1e9 bytes in 10,000 us is 100 GB/s; a bus bandwidth of 187.5 is 2 x 15/16 of that.
  const CollectiveRun old =
      only_run("1000000000 250000000 float sum 10000 100.00 187.50 2e-07 10000 100.00 187.50 2e-07\n");
  EXPECT_EQ(old.collective, Collective::all_reduce);
  EXPECT_EQ(old.ranks, 16);
  const CollectiveRun blocks = only_run("[1,0]<stdout>: 4096 256 half none -1 12.00 0.34 0.30 0 12.00 0.34 0.30 0\n");
  EXPECT_EQ(blocks.collective, std::nullopt);
  EXPECT_EQ(blocks.ranks, 8);
}

TEST(IsThisLogRead, AsSeveralRuns) {
  const std::string row = "4096 1024 float sum -1 12.00 0.34 0.60 0 12.00 0.34 0.60 0\n";
  const Measurements read = read_log("# nThread 1 nGpus 8 graph: 0\n" + row + "$ ./all_reduce_perf -g 1 -G 1\n" + row);
  ASSERT_EQ(read.collectives.size(), 2U);
  EXPECT_EQ(read.collectives[0].launch, Launch::single_process);
  EXPECT_EQ(read.collectives[1].launch, Launch::graph);
}

TEST(IsThisLogRead, AsJsonOrCsv) {
  const std::string record =
      R"({"name":"AllReduce","nodes":2,"ranks":16,"gpusPerRank":1,"size":64,"type":"half","busBw":1,"wrong":"0",)";
  for (const std::string& text :
       {fmt::format("{0}\"inPlace\":0,\"time\":27.5}}\n{0}\"inPlace\":1,\"time\":20}}\n", record),
        std::string("numCycle,collective,ranks,rankspernode,gpusperrank,size,type,redop,inplace,time,algbw,busbw,#"
                    "wrong\n0,\"AllReduce\",2,16,8,1,64,\"half\",\"sum\",0,27.5,1,1,0\n"),
        std::string("Rack 4\n\nGPUs;Nodes;Collective;Bytes;time_us\n8;2;ALL_REDUCE;64;27,5\n")}) {
    const CollectiveRun run = only_run(text);
    EXPECT_EQ(run.ranks, 16);
    EXPECT_EQ(run.nodes, 2);
    ASSERT_EQ(run.points.size(), 1U);
    EXPECT_EQ(run.points[0].time, microseconds(27.5));
  }
  const CollectiveRun document = only_run(R"({"args": ["./build/alltoall_perf"], "nccl_version": 22902,
    "config": {"ngpus": 2, "graph": 0, "devices": [{"hostname": "a"}, {"hostname": "a"}]},
    "results": [{"size": 64, "type": "float", "out_of_place": {"time": 9.5, "nwrong": 0}, "in_place": {"time": 9, "nwrong": null}}]})");
  EXPECT_EQ(document.collective, Collective::alltoall);
  EXPECT_EQ(document.ranks, 4);
  EXPECT_EQ(document.library, "nccl-2.29.2");
  EXPECT_EQ(document.points.at(0).time, microseconds(9.5));
}

TEST(IsThisLogRead, AsTransferBenchPrintsIt) {
  const auto rates = read_log(
                         "Bidirectional copy peak bandwidth GB/s\n SRC\\DST CPU 00 GPU 00 GPU 01\n GPU 00 -> 54.0 N/A "
                         "46.0\n GPU 00 <- 41.0 N/A 23.0\n GPU 00 <-> 95.0 N/A 69.0\n")
                         .link_rates;
  ASSERT_EQ(rates.size(), 4U);
  EXPECT_EQ(rates[0].to, std::nullopt);
  EXPECT_EQ(rates[3].from, 1);
  EXPECT_EQ(rates[3].rate, gb_per_s(23));
  EXPECT_EQ(rates[3].traffic, LinkRate::Traffic::both_ways);
}

}  // namespace ringcast::test
