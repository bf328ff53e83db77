// Planning and replay of a 1 GiB collective on MI300X nodes, from 8 to 16,384 ranks. SimGrid runs in the helper,
// so these report wall time.
#include "sim/predict/collectives.h"

#include <benchmark/benchmark.h>

namespace ringcast {
namespace {

SystemOptions mi300x_nodes(const benchmark::State& state) {
  return {.topology = "mi300x-8", .nodes = std::to_string(state.range(0) / 8)};
}

void set_up_communicator(benchmark::State& state) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(System(mi300x_nodes(state)).communicator().channels);
}

void search_between_hives(benchmark::State& state) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(System({.topology = "gigaio-16"}).communicator().channels);
}

void sweep_31_sizes(benchmark::State& state) {
  const CollectiveRequest request{.sizes = parse_sizes({.smallest = "8", .largest = "8G"})};
  while (state.KeepRunning()) benchmark::DoNotOptimize(predict_collective(System({.topology = "mi300x-8"}), request));
}

void predict(benchmark::State& state, Collective collective, const char* algorithm, bool faulty, Detail detail) {
  SystemOptions options = mi300x_nodes(state);
  options.env = {std::string("NCCL_ALGO=") + algorithm, "NCCL_PROTO=Simple"};
  if (faulty) {
    options.network = "fat-tree,oversubscription=2";
    options.set = {"node0/nic0.bandwidth=50%"};
  }
  const System system(options);
  const Communicator communicator = system.communicator();
  const CollectiveRequest request{.collective = collective, .sizes = {gib(1)}, .detail = detail};
  while (state.KeepRunning()) benchmark::DoNotOptimize(predict_collective(system, communicator, request));
}

// With the set-up, on hosts scattered over a fabric of 5,000.
void predict_hashed(benchmark::State& state, Collective collective) {
  SystemOptions options = mi300x_nodes(state);
  options.network = "fat-tree,hosts=5000,tiers=3,oversubscription=2,routing=ecmp";
  options.placement = "random";
  while (state.KeepRunning()) benchmark::DoNotOptimize(predict_collective(System(options), {collective, {gib(1)}}));
}

void all_scales(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(8)->Arg(128)->Arg(1024)->Arg(16384)->Unit(benchmark::kMillisecond)->UseRealTime();
}

BENCHMARK(set_up_communicator)->Apply(all_scales);
BENCHMARK(search_between_hives)->Unit(benchmark::kMillisecond);
BENCHMARK(sweep_31_sizes)->Unit(benchmark::kMillisecond)->UseRealTime();
BENCHMARK_CAPTURE(predict, ring, Collective::all_reduce, "Ring", false, Detail::stream)->Apply(all_scales);
BENCHMARK_CAPTURE(predict, tree, Collective::all_reduce, "Tree", false, Detail::stream)->Apply(all_scales);
BENCHMARK_CAPTURE(predict, alltoall, Collective::alltoall, "Ring", false, Detail::stream)->Apply(all_scales);
BENCHMARK_CAPTURE(predict, faulty_tree, Collective::all_reduce, "Tree", true, Detail::stream)->Apply(all_scales);
BENCHMARK_CAPTURE(predict, faulty_alltoall, Collective::alltoall, "Ring", true, Detail::stream)->Apply(all_scales);
BENCHMARK_CAPTURE(predict_hashed, all_reduce, Collective::all_reduce)->Apply(all_scales);
BENCHMARK_CAPTURE(predict_hashed, alltoall, Collective::alltoall)->Arg(128)->Arg(1024)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(predict, ring_by_chunk, Collective::all_reduce, "Ring", false, Detail::chunk)
    ->Arg(8)
    ->Arg(16)
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime();

}  // namespace
}  // namespace ringcast
