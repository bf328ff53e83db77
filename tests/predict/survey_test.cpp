// The surveys behind docs/accuracy.md. They take minutes, so they run only with --gtest_also_run_disabled_tests.
#include <fmt/format.h>

#include "tests/support/machines.h"

namespace ringcast::test {
namespace {

using enum Collective;

struct Tally {
  int count = 0;
  int past_limit = 0;
  double worst = 0;
  std::string where;

  void add(double error, double limit, const SystemOptions& options, const CollectiveResult& result) {
    ++count;
    past_limit += error > limit ? 1 : 0;
    if (error <= worst) return;
    worst = error;
    where = fmt::format("{} x {} {} at {}", options.topology, options.nodes, fmt::join(options.set, " "),
                        to_string(result.size));
  }
};

using Tallies = std::map<std::string, Tally>;

std::string kind_of(const CollectiveResult& result) {
  return fmt::format("{} {}", name_of(result.choice.algorithm), name_of(result.collective));
}

Tally print_and_add_up(const Tallies& tallies) {
  Tally all;
  for (const auto& [kind, tally] : tallies) {
    fmt::print("{:36} {:4} of {:6}, worst {:4.1f}%  {}\n", kind, tally.past_limit, tally.count, 100 * tally.worst,
               tally.where);
    all = {all.count + tally.count, all.past_limit + tally.past_limit, std::max(all.worst, tally.worst)};
  }
  fmt::print("{} of {} are past the limit\n", all.past_limit, all.count);
  return all;
}

void compare_details(SystemOptions options, Collective collective, std::string_view algorithm, Tallies& tallies) {
  options.env = {fmt::format("NCCL_ALGO={}", algorithm)};
  const System system(options);
  for (const Bytes size : {bytes(64), kib(4), kib(48), kib(256), mib(1), mib(4), mib(16), mib(64)}) {
    const CollectiveResult stream = predict_one(system, collective, size);
    if (name_of(stream.choice.algorithm) != algorithm) continue;
    const double error = std::abs(stream.time / predict_one(system, collective, size, Detail::chunk).time - 1);
    const bool is_large = size >= mib(16);
    tallies[kind_of(stream) + (is_large ? ", from 16 MiB" : ", below")].add(error, is_large ? 0.02 : 0.05, options,
                                                                            stream);
  }
}

TEST(DISABLED_Survey, OfStreamAgainstChunk) {
  const std::vector<SystemOptions> systems{
      {.topology = "mi300x-8"},
      {.topology = "mi300x-8", .set = {"gpu0-gpu1.bandwidth=50%"}},
      {.topology = "gigaio-16"},
      {.topology = "rx6800xt-4"},
      {.topology = "h100-8"},
      {.topology = "a100-8"},
      {.topology = "mi300x-8", .nodes = "2"},
      {.topology = "h100-8", .nodes = "2"},
      {.topology = "gh200-4", .nodes = "4"},
      {.topology = "a100-8", .nodes = "3", .gpus = "4", .set = {"node1/nic0.bandwidth=50%"}},
      {.topology = "mi300x-8", .nodes = "8", .gpus = "2", .network = "fat-tree,oversubscription=2,nodes_per_leaf=2"},
      {.topology = "mi300x-8", .nodes = "4", .gpus = "1"},
      {.topology = "h100-8", .nodes = "11", .gpus = "1"},
      {.topology = "mi300x-8", .node_types = {"1=mi325x-8"}, .set = {"node1/nic.count=4"}},
      {.topology = "gh200-4", .nodes = "4", .scale_up = "2"}};
  const std::vector<std::pair<Collective, std::string_view>> cases{
      {all_reduce, "ring"}, {all_gather, "ring"},      {broadcast, "ring"},       {all_reduce, "tree"},
      {all_reduce, "nvls"}, {all_reduce, "nvls_tree"}, {all_reduce, "all_pairs"}, {all_reduce, "hierarchical"},
      {all_gather, "pat"},  {alltoall, "direct"}};
  Tallies tallies;
  for (const SystemOptions& options : systems) {
    for (const auto& [collective, algorithm] : cases) {
      try {
        compare_details(options, collective, algorithm, tallies);
      } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
        // The algorithm cannot run on this system.
      }
    }
  }
  const Tally all = print_and_add_up(tallies);
  EXPECT_GT(all.count, 700);
  EXPECT_LT(all.worst, 0.1);
}

void compare_with_slower(const SystemOptions& options, Tallies& tallies) {
  const System usual(options);
  for (const char* part :
       {"xgmi.bandwidth", "gpu0-gpu1.bandwidth", "node1/nic0.bandwidth", "gpu1.clock", "cpu.bandwidth"}) {
    SystemOptions changed = options;
    changed.set = {fmt::format("{}=50%", part)};
    try {
      const System slower(changed);
      for (const Collective collective : {all_reduce, all_gather, broadcast, reduce}) {
        for (const Bytes size : {kib(16), kib(256), mib(4), mib(256)}) {
          const CollectiveResult result = predict_one(slower, collective, size);
          const double gain = 1 - result.time / predict_one(usual, collective, size).time;
          tallies[kind_of(result)].add(gain, 0.01, changed, result);
          EXPECT_TRUE(gain < 0.0101 || result.flip);
        }
      }
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
      // The machine lacks the part, or a network.
    }
  }
}

TEST(DISABLED_Survey, OfSlowerHardware) {
  Tallies tallies;
  for (unsigned seed = 0; seed < 700; ++seed) {
    for (const char* nodes : {"1", "3"}) {
      try {
        compare_with_slower({.topology = random_machine_file(seed), .nodes = nodes}, tallies);
      } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
        // It has no NIC.
      }
    }
  }
  const Tally all = print_and_add_up(tallies);
  EXPECT_LT(all.past_limit, all.count / 500);
}

}  // namespace
}  // namespace ringcast::test
