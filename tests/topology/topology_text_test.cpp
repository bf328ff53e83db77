#include "sim/predict/topology_source.h"
#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

Machine machine_in_text(const std::string& text, const std::string& model) {
  static int count = 0;
  Warnings warnings;
  Machine machine = read_topology(scratch_file(fmt::format("text{}.txt", ++count), text), model, warnings);
  EXPECT_THAT(warnings.at(0), HasSubstr("assumed: "));
  return machine;
}

int links_between(const Machine& machine, int from, int to) {
  const auto link = machine.find_link(machine.gpus.at(from).device, machine.gpus.at(to).device, machine.fabric);
  return link ? machine.links[*link].width : 0;
}

std::optional<int> cpu_of_gpu(const Machine& machine, int gpu) { return machine.cpu_of(machine.gpus.at(gpu).device); }

constexpr const char* kBridgedPair =
    "\t\033[4mGPU0\tGPU1\tGPU2\tNIC0\tCPU Affinity\tNUMA Affinity\033[0m\n"
    "GPU0\t X \tNV4\tSYS\tPXB\t0-15\t0\nGPU1\tNV4\t X \tSYS\tNODE\t0-15\t0\nGPU2\tSYS\tSYS\t X \tSYS\t16-31\t1\n"
    "NIC0\tPXB\tNODE\tSYS\t X \n\nNIC Legend:\n\n  NIC0: mlx5_7\n";

TEST(IsThisTextATopology, FromNvidiaSmi) {
  const Machine machine = machine_in_text(kBridgedPair, "a100");
  EXPECT_EQ(links_between(machine, 0, 1), 4);
  EXPECT_EQ(links_between(machine, 0, 2), 0);
  EXPECT_EQ(cpu_of_gpu(machine, 0), cpu_of_gpu(machine, 1));
  EXPECT_NE(cpu_of_gpu(machine, 0), cpu_of_gpu(machine, 2));
  EXPECT_EQ(machine.ports.at(0).name, "mlx5_7");
  EXPECT_EQ(machine.links_to_cpu(machine.ports[0].device).back(), machine.links_to_cpu(machine.gpus[0].device).back());
  // No GPU has 2 x 18 links, so a switch joins these.
  EXPECT_TRUE(machine_in_text(
                  "GPU0 GPU1 GPU2 CPU Affinity\nGPU0 X NV18 NV18 0\nGPU1 NV18 X NV18 0\nGPU2 NV18 NV18 X 0\n", "h100")
                  .find_device(DeviceKind::nvswitch));
}

TEST(IsThisTextATopology, FromRocmSmiWithoutItsTwoHopPairs) {
  const Machine machine = machine_in_text(
      "=== Weight between two GPUs ===\n GPU0 GPU1 GPU2\nGPU0 0 15 30\nGPU1 15 0 15\nGPU2 30 15 0\n"
      "=== Link Type between two GPUs ===\n GPU0 GPU1 GPU2\nGPU0 0 XGMI XGMI\nGPU1 XGMI 0 XGMI\nGPU2 XGMI XGMI 0\n"
      "GPU[0] : (Topology) Numa Node: 0\nGPU[1] : (Topology) Numa Node: 0\nGPU 2 : (Topology) Numa Node: 1\n",
      "mi250x");
  EXPECT_EQ(links_between(machine, 0, 1), 1);
  EXPECT_EQ(links_between(machine, 0, 2), 0);
  EXPECT_NE(cpu_of_gpu(machine, 1), cpu_of_gpu(machine, 2));
}

TEST(IsThisTextATopology, FromAmdSmi) {
  const std::string header = " 0000:0c:00.0 0000:22:00.0\n";
  EXPECT_EQ(links_between(machine_in_text("LINK TYPE TABLE:\n" + header +
                                              "0000:0c:00.0 SELF XGMI\n0000:22:00.0 XGMI SELF\nNUMA BW TABLE:\n" +
                                              header + "0000:0c:00.0 N/A 50000-200000\n0000:22:00.0 50000-200000 N/A\n",
                                          "mi250x"),
                          0, 1),
            4);
  EXPECT_TRUE(machine_in_text(
                  R"([{"gpu": 0, "links": [{"link_type": "SELF"}, {"link_type": "PCIE", "link_status": "DISABLED"}]},
      {"gpu": 1, "links": [{"link_type": "PCIE", "link_status": "DISABLED"}, {"link_type": "SELF"}]}])",
                  "gfx1100")
                  .refuses_p2p);
}

TEST(IsThisTextATopology, FromGraphLinesAmongAnotherRanks) {
  std::string log;
  for (const char* line :
       {"NET/IB : Using [0]ionic_0:1/RoCE [RO]; OOB eth0", "=== System : maxBw 48.0 totalBw 96.0 ===",
        "CPU/0-0 (1/2/5)", "+ PCI[48.0] - GPU/0-15000 (1)", "              + XGMI[96.0] - GPU/0-5000",
        "+ PCI[24.0] - PCI/0-1000 (1000c030)", "              + PCI[48.0] - GPU/0-5000 (0)",
        "                            + XGMI[96.0] - GPU/0-15000", "              + PCI[48.0] - NIC/0-9000",
        "                            + NET[25.0] - NET/0-0 (0/a/1/25.000000)", "=========="}) {
    log += fmt::format("a:1:2 [0] NCCL INFO {}\na:3:4 [1] NCCL INFO + PCI[48.0] - GPU/0-75000 (5)\n", line);
  }
  const Machine machine = machine_in_text(log, "mi300x");
  ASSERT_EQ(machine.gpus.size(), 2U);
  EXPECT_EQ(machine.devices[machine.gpus[0].device].bus_id, "0000:05:00.0");
  EXPECT_EQ(links_between(machine, 0, 1), 2);  // 96 / 48
  EXPECT_EQ(machine.links[machine.links_to_cpu(machine.gpus[0].device).back()].gigatransfers, 16);
  EXPECT_EQ(machine.ports.at(0).name, "ionic_0");
  EXPECT_EQ(machine.links[machine.ports[0].link].raw, gb_per_s(25));
}

TEST(IsThisTextATopology, NotWithoutAModelOrCutShort) {
  EXPECT_THAT(error_of([] { machine_in_text(kBridgedPair, ""); }), HasSubstr("give it with --model"));
  EXPECT_THAT(error_of([] { machine_in_text(kBridgedPair, "mi300x"); }), HasSubstr("the model is of an AMD GPU"));
  EXPECT_THAT(error_of([] { machine_in_text("GPU0 GPU1 CPU Affinity\nGPU0 X NV4 0\n", "a100"); }),
              HasSubstr(":1: this table has no row for gpu1"));
}

TEST(IsThisTextATopology, WhoseAssumedNicsPassNoMachine) {
  const System system({.topology = scratch_file("pair.txt", kBridgedPair), .nodes = "2", .model = "a100"});
  EXPECT_TRUE(predict_one(system, Collective::all_reduce, gib(1)).trust.rough);
}

}  // namespace
}  // namespace ringcast::test
