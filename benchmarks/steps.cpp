// Whole steps: a 70B model on 1,024 GPUs, long lists of collectives, and a long profiler trace. SimGrid runs in the
// helper, so these report wall time.
#include <benchmark/benchmark.h>

#include <nlohmann/json.hpp>

#include "sim/measure/traces/pytorch_trace.h"
#include "sim/predict/transformer.h"
#include "sim/workload/trace_order.h"

namespace ringcast {
namespace {

void train_70b_on_1024(benchmark::State& state, int tp, int pp, const char* sharding) {
  const System system({.topology = "mi300x-8", .nodes = "128"});
  const Json keys{{"layers", 80},  {"hidden", 8192},  {"ffn", 28672},         {"heads", 64},
                  {"kv_heads", 8}, {"vocab", 128256}, {"seq", 8192},          {"global_batch", 2048},
                  {"tp", tp},      {"pp", pp},        {"sharding", sharding}, {"sequence_parallel", true}};
  Warnings warnings;
  const Transformer model = placed_on(system, read_transformer({keys, "70B"}, "", warnings), warnings);
  while (state.KeepRunning()) benchmark::DoNotOptimize(predict_transformer(system, model));
}

// Each has a size of its own.
void all_reduces(benchmark::State& state, int calls, int streams) {
  Json ops = Json::array();
  for (int call = 0; call < calls; ++call) {
    ops.push_back({{"stream", std::to_string(call % streams)},
                   {"collective", {{"kind", "all_reduce"}, {"size", 4096 * (call + 1)}}}});
  }
  const System system({.topology = "mi300x-8"});
  while (state.KeepRunning()) benchmark::DoNotOptimize(predict_ops(system, {ops, "ops"}));
}

// Kernels and their launches, until the text is that long.
std::string trace_of_size(Bytes size) {
  std::string text = R"({"traceEvents": [{})";
  for (int i = 0; text.size() < size.value; ++i) {
    text += fmt::format(
        R"(,{{"ph": "X", "cat": "cuda_runtime", "name": "hipLaunchKernel", "pid": 9, "tid": 9, "ts": {0}0.125, "dur": 4.5, )"
        R"("args": {{"correlation": {0}}}}},{{"ph": "X", "cat": "kernel", "name": "elementwise_kernel_{1}", "pid": 0, )"
        R"("tid": 7, "ts": {0}6.25, "dur": 7.5, "args": {{"stream": 7, "correlation": {0}, "grid": [304, 1, 1]}}}})",
        i + 1, i % 100);
  }
  return text + "]}";
}

void load_trace(benchmark::State& state) {
  const std::string text = trace_of_size(bytes(200e6));
  Warnings warnings;
  while (state.KeepRunning()) benchmark::DoNotOptimize(infer_order(parse_pytorch_trace(text, "trace", warnings)));
  state.SetBytesProcessed(state.iterations() * text.size());
}

BENCHMARK_CAPTURE(train_70b_on_1024, pipeline, 8, 8, "optimizer")->Unit(benchmark::kMillisecond)->UseRealTime();
BENCHMARK_CAPTURE(train_70b_on_1024, fsdp, 1, 1, "fsdp")->Unit(benchmark::kMillisecond)->UseRealTime();
BENCHMARK_CAPTURE(train_70b_on_1024, tensor_fsdp, 8, 1, "fsdp")->Unit(benchmark::kMillisecond)->UseRealTime();
BENCHMARK_CAPTURE(all_reduces, in_turn, 60'000, 1)->Unit(benchmark::kMillisecond)->UseRealTime();
BENCHMARK_CAPTURE(all_reduces, at_once, 2000, 2000)->Unit(benchmark::kMillisecond)->UseRealTime();
BENCHMARK(load_trace)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace ringcast
