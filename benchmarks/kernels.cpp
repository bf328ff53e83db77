// Pricing many GEMM shapes with the largest shipped correction.
#include <benchmark/benchmark.h>

#include "sim/predict/kernel.h"

namespace ringcast {
namespace {

// Half of them have few tokens, which cost most: the correction prices two more shapes for each.
void price_10000_gemms(benchmark::State& state) {
  std::vector<KernelShape> shapes;
  shapes.reserve(10000);
  for (std::int64_t i = 0; i < 10000; ++i) {
    shapes.push_back({Gemm{.dtype = DataType::fp8,
                           .m = 1 + i * 37 % (i % 2 == 0 ? 512 : 32768),
                           .n = 128 * (1 + i % 199),
                           .k = 128 * (1 + i % 127)}});
  }
  while (state.KeepRunning()) benchmark::DoNotOptimize(predict_kernels("gfx942", {}, shapes));
}

BENCHMARK(price_10000_gemms)->Unit(benchmark::kMillisecond)->UseRealTime();

}  // namespace
}  // namespace ringcast
