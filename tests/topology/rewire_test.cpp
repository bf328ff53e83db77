#include <rapidcheck.h>

#include "sim/topology/host/topology_writer.h"
#include "sim/topology/host/topology_xml.h"
#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

std::string named_switch(const char* bus, const char* link, const std::string& inside) {
  return fmt::format("<pci busid='0000:{}:00.0' {}>{}</pci>", bus, link, inside);
}

// Two GPUs with 64 GB/s slots, each under a switch whose uplink has 16 GB/s. Switch c0 is of PCIe 3, and holds a NIC.
SystemOptions apart(const std::vector<std::string>& set) {
  const char* narrow = "link_speed='32 GT/s' link_width='4'";
  const std::string old_nic =
      named_switch("d0", "link_speed='8 GT/s' link_width='16'", "<nic><net dev='0' speed='100000' gdr='1'/></nic>");
  return {
      .topology = machine_file(cpu_xml(named_switch("a0", narrow, gpu_xml(0)) + named_switch("b0", narrow, gpu_xml(1)) +
                                       named_switch("c0", "link_speed='8 GT/s' link_width='4'", old_nic))),
      .set = set};
}

// Of 64 GB sent each way; the launch and the hop add microseconds.
double gb_per_second(const SystemOptions& options) { return 64e6 / ideal_us(options, Collective::sendrecv, 64e9); }

std::string refusal_of(const std::string& topology, const std::vector<std::string>& set) {
  return error_of([&] { System({.topology = topology, .set = set}); });
}

std::string written(const Machine& machine) { return scratch_file("written.xml", topology_xml(machine)).string(); }

std::string any_rewiring(const Machine& machine) {
  const auto name = [&] { return (*rc::gen::elementOf(machine.devices)).name; };
  const auto gpu = [&] { return *rc::gen::inRange<std::size_t>(0, machine.gpus.size()); };
  switch (*rc::gen::inRange(0, 3)) {
    case 0:
      return fmt::format("gpu{}-gpu{}.links={}", gpu(), gpu(), *rc::gen::inRange(1, 3));
    case 1:
      return fmt::format("{}-{}.links=1", name(), name());
    default:
      return fmt::format("{}.parent={}", name(), name());
  }
}

TEST(WhatDoesRewiringChange, AMoveTakesTheUplinksOffThePath) {
  EXPECT_NEAR(gb_per_second(apart({})), 16, 0.01);
  EXPECT_NEAR(gb_per_second(apart({"gpu1.parent=a0:00.0"})), 64, 0.01);
  // The switch takes its GPU and its own narrow link along.
  EXPECT_NEAR(gb_per_second(apart({"b0:00.0.parent=0000:A0:00.0"})), 16, 0.01);
  EXPECT_NEAR(gb_per_second(apart({"b0:00.0.parent=a0:00.0", "b0:00.0.pcie_width=8"})), 32, 0.01);
  // 16 lanes at the old switch's 8 GT/s.
  EXPECT_NEAR(gb_per_second(apart({"gpu0.parent=c0:00.0", "gpu1.parent=c0:00.0"})), 16, 0.01);
}

TEST(WhatDoesRewiringChange, ANewLinkIsTheShorterPath) {
  EXPECT_NEAR(gb_per_second(apart({"a0:00.0-b0:00.0.links=1"})), 64, 0.01);
  EXPECT_NEAR(gb_per_second(apart({"a0:00.0-b0:00.0.links=1", "a0:00.0-b0:00.0.pcie_generation=4"})), 32, 0.01);
  EXPECT_NEAR(gb_per_second(apart({"a0:00.0-b0:00.0.links=1", "a0:00.0-b0:00.0.state=down"})), 16, 0.01);
  // An xGMI link of gfx942 has 64 GB/s. More of them are like the first.
  EXPECT_NEAR(gb_per_second(apart({"gpu0-gpu1.links=2"})), 128, 0.01);
  EXPECT_NEAR(gb_per_second(apart({"gpu0-gpu1.links=1", "xgmi.bandwidth=10GB/s", "gpu1-gpu0.links=3"})), 30, 0.01);
}

TEST(WhatDoesRewiringChange, OnlyItsNode) {
  // The ring crosses between the GPUs in each node, so it is as slow as the worse one.
  const auto time = [](const std::vector<std::string>& set) {
    SystemOptions options = apart(set);
    options.nodes = "2";
    options.set.insert(options.set.begin(), {"nic0.parent=a0:00.0", "nic.bandwidth=1000GB/s", "nic.pcie_generation=7"});
    options.env = {"NCCL_ALGO=Ring", "NCCL_NET_GDR_LEVEL=SYS"};
    return ideal_us(options, Collective::all_gather, 64e9);
  };
  // A hop carries 48 GB.
  EXPECT_NEAR(time({"node1/gpu1.parent=a0:00.0"}), 3e6, 1e3);
  EXPECT_NEAR(time({"node1/gpu1.parent=a0:00.0", "node0/gpu1.parent=a0:00.0"}), 0.75e6, 1e3);
}

TEST(WhatDoesRewiringChange, NothingThatCannotBeBuilt) {
  const std::string file = apart({}).topology;
  EXPECT_THAT(refusal_of(file, {"gpu0.parent=gpu1"}),
              HasSubstr("gpu0.parent=gpu1: gpu1 is not a PCIe switch or a CPU"));
  EXPECT_THAT(refusal_of(file, {"gpu0.parent=e0:00.0"}), HasSubstr("unknown target 'e0:00.0'"));
  EXPECT_THAT(refusal_of(file, {"gpu0.parent="}), HasSubstr("name is missing"));
  EXPECT_THAT(refusal_of(file, {"gpu.parent=cpu0"}), HasSubstr("name one device"));
  EXPECT_THAT(refusal_of(file, {"cpu0.parent=a0:00.0"}), HasSubstr("cpu0 has no PCIe link"));
  EXPECT_THAT(refusal_of(file, {"b0:00.0.parent=a0:00.0", "a0:00.0.parent=b0:00.0"}), HasSubstr("below itself"));
  EXPECT_THAT(refusal_of(file, {"a0:00.0-b0:00.0.links=1", "a0:00.0.parent=b0:00.0"}), HasSubstr("already"));
  EXPECT_THAT(refusal_of(file, {"a0:00.0-b0:00.0.links=2"}), HasSubstr("pcie_width"));
  EXPECT_THAT(refusal_of(file, {"gpu0-nic0.links=1"}), HasSubstr("between two GPUs"));
  EXPECT_THAT(refusal_of(file, {"gpu0-gpu0.links=1"}), HasSubstr("two different ends"));
  EXPECT_THAT(refusal_of(file, {"gpu0.links=1"}), HasSubstr("two ends"));
  EXPECT_THAT(refusal_of(file, {"gpu0-gpu1.links=0"}), HasSubstr("gpu0-gpu1.state=down"));
  EXPECT_THAT(refusal_of("h100-8", {"gpu0-gpu1.links=1"}), HasSubstr("gpu0 would have 19 NVLinks"));
}

TEST(IsAWrittenTopologyTheSameMachine, AfterAnyRewiring) {
  EXPECT_TRUE(rc::check([] {
    SystemOptions options{.topology = *rc::gen::element<std::string>("gigaio-16", "mi300x-8", "rx6800xt-4", "a100-8",
                                                                     "gh200-4", apart({}).topology),
                          .nodes = "2"};
    Warnings ignored;
    const Machine dumped = read_machine(options.topology, ignored);
    for (int tries = 0; tries < 8; ++tries) {
      options.set.push_back(any_rewiring(dumped));
      try {
        const System valid(options);
      } catch (const InputError&) {
        options.set.pop_back();
      }
    }
    const System rewired(options);
    const System read({.topology = written(rewired.cluster.machine(0)), .nodes = "2"});
    for (const Collective collective : {Collective::all_reduce, Collective::alltoall}) {
      const double ratio = predict_one(read, collective, mib(64)).time / predict_one(rewired, collective, mib(64)).time;
      RC_ASSERT(std::abs(ratio - 1) < 1e-3);
    }
  }));
}

TEST(IsAWrittenTopologyTheSameMachine, WithoutWhatIsDown) {
  const Outcome outcome =
      run_ringcast({"topo", "mi300x-8", "--format", "xml", "--set", "gpu0-gpu1.state=down", "--set", "nic.count=4",
                    "--set", "nic0.bandwidth=100Gb/s", "--set", "gpu2.pcie_width=8"});
  Warnings ignored;
  const Machine machine = read_machine(scratch_file("down.xml", outcome.out).string(), ignored);
  EXPECT_EQ(machine.find_link(machine.gpus[0].device, machine.gpus[1].device, LinkKind::xgmi), std::nullopt);
  ASSERT_EQ(machine.ports.size(), 4U);
  EXPECT_EQ(machine.links[machine.ports[0].link].raw, gb_per_s(12.5));
  EXPECT_EQ(machine.links[machine.links_to_cpu(machine.gpus[2].device)[0]].width, 8);
}

TEST(IsAWrittenTopologyTheSameMachine, OrElseItIsRefused) {
  const auto refusal = [](const std::string& what_if) {
    const Outcome outcome = run_ringcast({"topo", "mi300x-8", "--format", "xml", "--set", what_if});
    EXPECT_EQ(outcome.status, 2);
    return outcome.err;
  };
  for (const char* figure : {"xgmi.bandwidth=50%", "pcie.bandwidth=50%", "gpu.clock=50%", "gpu.HBM-bandwidth=50%"})
    EXPECT_THAT(refusal(figure), HasSubstr("does not hold this figure"));
  EXPECT_THAT(refusal("node1/nic.count=4"), HasSubstr("leave out node1/"));
  EXPECT_THAT(refusal("cpu.state=down"), HasSubstr("cannot say that cpu1->cpu0 is down"));
}

TEST(IsAWrittenTopologyTheSameMachine, WhereNamesLookLikeMarkup) {
  Warnings ignored;
  Machine machine = read_machine("rx6800xt-4", ignored);
  machine.ports[0].name = R"("/><gpu rank='9'/>&amp;)";
  EXPECT_EQ(read_machine(written(machine), ignored).ports.at(0).name, machine.ports[0].name);
}

}  // namespace
}  // namespace ringcast::test
