#include "sim/collective/timing/proof.h"

#include "sim/collective/algorithms/algorithms.h"
#include "sim/collective/algorithms/choice.h"
#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

// A small buffer makes several passes and fills every slot; the size divides by nothing convenient.
int prove_every_schedule(SystemOptions options) {
  options.env.insert(options.env.end(), {"NCCL_BUFFSIZE=2K", "NCCL_MAX_NCHANNELS=3"});
  const System system(options);
  const Communicator communicator = system.communicator();
  const HopCosts costs(communicator, system.hardware());
  int proved = 0;
  for (const std::string_view name : kCollectiveNames) {
    Call call{.collective = parse_collective(name), .root = communicator.size() - 1};
    call.size = moved_size(call.collective, bytes(3300.0 * communicator.size() + 4), call.type, communicator.size());
    for (const Choice& choice : possible_choices(communicator, call)) {
      const Chunks chunks = expand(costs, build_schedule(communicator, call, choice));
      for (const unsigned seed : {0U, 1U}) {
        EXPECT_EQ(find_flaw(chunks, call, communicator.size(), output_of(call.collective), seed), std::nullopt)
            << name << " " << name_of(choice.algorithm) << " " << name_of(choice.protocol) << " on "
            << options.topology;
      }
      ++proved;
    }
  }
  return proved;
}

// A two-GPU ring all-reduce: each GPU sends one half, adds the other and sends that back.
std::string msccl_file(const std::string& second_step, int last_offset) {
  std::string gpus;
  for (const int gpu : {0, 1}) {
    const auto step = [](const std::string& type, int offset) {
      return fmt::format("<step type='{0}' srcbuf='i' srcoff='{1}' dstbuf='i' dstoff='{1}' cnt='1' depid='-1'/>", type,
                         offset);
    };
    gpus += fmt::format("<gpu id='{0}'><tb id='0' send='{1}' recv='{1}' chan='0'>{2}{3}{4}</tb></gpu>", gpu, 1 - gpu,
                        step("s", gpu), step(second_step, 1 - gpu), step("r", gpu ^ last_offset));
  }
  return scratch_file("program.xml",
                      "<algo coll='allreduce' proto='Simple' ngpus='2' nchannels='1' nchunksperloop='2' inplace='1'>" +
                          gpus + "</algo>")
      .string();
}

}  // namespace

TEST(DoesEveryRankEndWithTheRightData, InEverySchedule) {
  // Ring: 5 collectives x 3 protocols. Direct: 6 x 2. Tree 3, all-pairs 2. Where they fit: hierarchical 3 for
  // each of its two collectives, NVLS 3 on one node and 1 on several, and one-shot 1.
  EXPECT_EQ(prove_every_schedule({.topology = "mi300x-8"}), 32);
  EXPECT_EQ(prove_every_schedule({.topology = "mi300x-8", .library = "rccl-2.30"}), 33);
  EXPECT_EQ(prove_every_schedule({.topology = "mi300x-8", .nodes = "17", .gpus = "2"}), 38);
  EXPECT_EQ(prove_every_schedule({.topology = "gigaio-16", .gpus = "0,1,4,5,8,12"}), 35);
  EXPECT_EQ(prove_every_schedule({.topology = "h100-8", .gpus = "4"}), 35);
  EXPECT_EQ(prove_every_schedule({.topology = "h100-8", .nodes = "3", .gpus = "3"}), 39);
  EXPECT_EQ(prove_every_schedule({.topology = "mi300x-8", .nodes = "6", .gpus = "1"}), 32);
  EXPECT_EQ(prove_every_schedule({.topology = "mi300x-8", .nodes = "4", .ranks = "30,1,9,2,17,10,11"}), 32);
  // PAT adds its two collectives, with a count of nodes that is a power of two or is not.
  for (const char* nodes : {"2", "8", "11"})
    EXPECT_EQ(prove_every_schedule({.topology = "a100-8", .nodes = nodes, .gpus = "1"}), 34);
  EXPECT_GE(prove_every_schedule({.topology = "h100-8", .nodes = "4", .scale_up = "2", .gpus = "2"}), 34);
  EXPECT_GE(prove_every_schedule({.topology = "mi300x-8", .node_types = {"1=" + mesh_file(3, 1)}}), 30);
  for (unsigned seed = 0; seed < 4; ++seed)
    EXPECT_GE(prove_every_schedule({.topology = random_machine_file(seed)}), 30);
}

// Recursive doubling, which no shipped algorithm is: in round k, ranks that differ in bit k add each other's buffers.
TEST(DoesEveryRankEndWithTheRightData, InRoundsThatWriteWhatTheyRead) {
  const auto system = ideal_system({.topology = "mi300x-8"});
  const Communicator communicator = system->communicator();
  const HopCosts costs(communicator, system->hardware());
  const Call call{.size = bytes(6.4e6)};
  const Span all{0, 6'400'000};
  Rounds rounds{.data = all, .channels = 2};
  for (const int bit : {1, 2, 4}) {
    auto& round = rounds.rounds.emplace_back();
    for (int rank = 0; rank < 8; ++rank) round.push_back({rank, rank ^ bit, all, true});
  }
  const Phase phase{"doubling", Protocol::simple, mib(1), rounds};
  const Chunks chunks = expand(costs, {phase});
  for (const unsigned seed : {0U, 1U, 2U}) EXPECT_EQ(find_flaw(chunks, call, 8, Buffer::data, seed), std::nullopt);
  // Each round sends 6.4 MB over a 64 GB/s link, and waits 1 us for its hop.
  LinkLoads loads(costs.hardware);
  EXPECT_NEAR(fold(costs, phase, loads).last_in_step().end().us(), 3 * 101, 0.01);
  EXPECT_NEAR(replay_chunks(costs.hardware, chunks).end().us(), 3 * 101, 0.01);

  rounds.rounds.back().pop_back();
  EXPECT_THAT(
      find_flaw(expand(costs, {{"short", Protocol::simple, mib(1), rounds}}), call, 8, Buffer::data, 0).value_or(""),
      HasSubstr("wrong data"));
}

TEST(DoesTheProofFindFlaws, ADroppedSumAndAMissingWait) {
  const System system({.topology = "mi300x-8", .gpus = "4"});
  const Communicator communicator = system.communicator();
  const Call call{.size = kib(4)};
  const Chunks right = expand(HopCosts(communicator, system.hardware()), build_schedule(communicator, call, {}));
  Chunks wrong = right;
  wrong.transfers[0].reduces = false;
  EXPECT_THAT(find_flaw(wrong, call, 4, Buffer::data, 0).value_or(""), HasSubstr("wrong data"));
  wrong = right;
  wrong.waits.clear();
  EXPECT_THAT(find_flaw(wrong, call, 4, Buffer::data, 0).value_or(""), HasSubstr("wrong data"));
}

TEST(DoesAnMscclProgramReplay, InTheTimeOfItsSteps) {
  // Start 5 us, then twice: 32 MB over a 64 GB/s link (500 us) and a hop (1 us). The last store reads and writes
  // 32 MB of memory at 5.3 TB/s: 12 us.
  const auto system = ideal_system({.topology = "mi300x-8", .gpus = "2", .msccl = {msccl_file("rrcs", 0)}});
  const CollectiveResult result = predict_one(*system, Collective::all_reduce, bytes(64e6));
  EXPECT_EQ(result.choice.algorithm, Algorithm::msccl);
  EXPECT_NEAR(result.time.us(), 5 + 2 * 501 + 12, 0.1);
  EXPECT_THAT(predict_collective(*system, {Collective::all_reduce, {bytes(64e6)}}).warnings,
              testing::Contains(HasSubstr("only for calls in place")));
}

TEST(DoesAnMscclProgramReplay, NotIfItIsWrong) {
  EXPECT_THAT(error_of([] { read_msccl(msccl_file("rrcs", 1)); }), HasSubstr("is not a correct all_reduce"));
  EXPECT_THAT(error_of([] { read_msccl(msccl_file("rrc", 0)); }),
              HasSubstr("sends 1 times to gpu 1, which receives 2"));
  EXPECT_THAT(error_of([] { read_msccl(msccl_file("jump", 0)); }), HasSubstr("program.xml:1: unknown step type"));
}

}  // namespace ringcast::test
