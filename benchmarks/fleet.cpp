// Diagnosis of a fleet's logs, and reading a large debug log.
#include <benchmark/benchmark.h>

#include "sim/compare/diagnose/diagnose.h"
#include "sim/measure/collectives/collective_readers.h"

namespace ringcast {
namespace {

// One host in twenty is slow, each by another amount.
void diagnose_2000_runs(benchmark::State& state) {
  const CollectiveRequest request{.sizes = parse_sizes({.smallest = "8", .largest = "8G"})};
  const auto sound = predict_collective(System({.topology = "mi300x-8"}), request).results;
  FleetLogs logs;
  for (int host = 0; host < 2000; ++host) {
    CollectiveRun run{.collective = Collective::all_reduce, .ranks = 8, .hosts = {fmt::format("node{}", host)}};
    for (const CollectiveResult& result : sound)
      run.points.push_back({result.size, result.time * (host % 20 == 0 ? 1.2 + host / 1000.0 : 1)});
    logs.measurements.collectives.push_back(std::move(run));
  }
  while (state.KeepRunning()) benchmark::DoNotOptimize(diagnose({{"mi300x-8"}}, logs));
}

void read_100_mb_of_debug_lines(benchmark::State& state) {
  InputFile file{"debug.txt"};
  while (file.text.size() < 100'000'000)
    file.text +=
        "node1:4711:4712 [3] NCCL INFO AllReduce: opCount 2a sendbuff 0x7f00 recvbuff 0x7e00 count 8 datatype 7\n";
  while (state.KeepRunning()) {
    Measurements read;
    read_debug_log(file, read);
    benchmark::DoNotOptimize(read);
  }
}

BENCHMARK(diagnose_2000_runs)->Unit(benchmark::kMillisecond)->UseRealTime();
BENCHMARK(read_100_mb_of_debug_lines)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace ringcast
