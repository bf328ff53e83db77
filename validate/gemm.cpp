#include "gemm.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "blas.h"
#include "buffers.h"
#include "machine.h"

namespace ringcast::measure {
namespace {

GemmShape shape_of(const Point& point) {
  const GemmShape shape{type_named(point.text("dtype")),
                        point.text("trans_a") == "T",
                        point.text("trans_b") == "T",
                        point.number("batch"),
                        point.number("m"),
                        point.number("n"),
                        point.number("k")};
  if (std::max({shape.m, shape.n, shape.k}) > INT32_MAX) skip("the BLAS library takes sizes below 2^31");
  return shape;
}

double matrix_bytes(const GemmShape& shape, std::int64_t rows, std::int64_t columns, Type type) {
  return static_cast<double>(rows * columns) * static_cast<double>(shape.batch) * size_of(type);
}

class Gemm {
 public:
  Gemm(const Point& point, Bench& bench)
      : bench_(bench),
        shape_(shape_of(point)),
        fnuz_(arch_of(bench.properties()).rfind("gfx94", 0) == 0),
        sets_(shape_.type,
              {matrix_bytes(shape_, shape_.m, shape_.k, shape_.type),
               matrix_bytes(shape_, shape_.k, shape_.n, shape_.type)},
              {matrix_bytes(shape_, shape_.m, shape_.n, shape_.result_type())}, point.text("cache") == "cold",
              bench.stream()),
        launch_(shape_.type == Type::fp8 ? fp8_gemm(shape_, fnuz_, bench.stream())
                                         : library_gemm(shape_, bench.stream())) {}

  Outcome time() {
    const auto next = [&] {
      sets_.advance();
      launch_(sets_.input(0), sets_.input(1), sets_.output(0));
    };
    return bench_.time(next, kSustainedWindow);
  }

  void check() const { check_gemm(shape_, fnuz_, sets_.input(0), sets_.input(1), sets_.output(0), bench_.stream()); }

 private:
  Bench& bench_;
  GemmShape shape_;
  bool fnuz_;
  OperandSets sets_;
  GemmLaunch launch_;
};

// Runs the persistent copy for as long as `beside` takes, checks it, and returns its rate in GB/s.
double copy_rate_during(Bench& bench, int workgroups, const std::function<void()>& beside) {
  constexpr int kChunks = 256;
  constexpr double kBytes = kChunks * kPersistentChunk;
  const Stream stream = make_stream();
  const Event start = make_event();
  const Event end = make_event();
  const OperandSets buffers(Type::int8, {kBytes}, {kBytes}, false, stream.get());
  const Buffer counter(sizeof(unsigned long long));
  counter.set_bytes(0, stream.get());

  Signals& signals = bench.signals();
  signals.copying = 0;
  signals.stop_copying = 0;
  CHECKED(hipEventRecord(start.get(), stream.get()));
  launch_persistent_copy(workgroups, buffers.input(0), buffers.output(0), kChunks, bench.device_signals(),
                         counter.as<unsigned long long>(), stream.get());
  CHECKED(hipEventRecord(end.get(), stream.get()));
  {
    const std::shared_ptr<Signals> stop_on_leaving(&signals, [](Signals* held) { held->stop_copying = 1; });
    while (signals.copying == 0 && hipStreamQuery(stream.get()) == hipErrorNotReady) std::this_thread::yield();
    beside();
    if (hipStreamQuery(stream.get()) == hipSuccess) skip("the copy and the GEMM did not run side by side");
    static_cast<void>(hipGetLastError());  // "not ready" is no error
  }
  const double microseconds = microseconds_between(start, end);
  const auto chunks = read_back(counter.as<unsigned long long>(), 1, stream.get())[0];
  // Work-groups advance at their own pace, so only each one's first chunk is certain to have been copied.
  check_equal(buffers.input(0), buffers.output(0), std::min(workgroups, kChunks) * kPersistentChunk, stream.get());
  return static_cast<double>(chunks) * kPersistentChunk / microseconds / 1000;
}

}  // namespace

Outcome measure_gemm(const Point& point, Bench& bench) {
  Gemm gemm(point, bench);
  Outcome outcome = gemm.time();
  gemm.check();
  return outcome;
}

Outcome measure_overlap(const Point& point, Bench& bench) {
  const int workgroups = static_cast<int>(point.number("workgroups"));
  if (2 * workgroups > bench.properties().multiProcessorCount) skip("the copy would hold over half the compute units");
  Gemm gemm(point, bench);
  const double copy_alone =
      copy_rate_during(bench, workgroups, [] { std::this_thread::sleep_for(std::chrono::milliseconds(30)); });
  const Outcome alone = gemm.time();
  Outcome together;
  const double copy_together = copy_rate_during(bench, workgroups, [&] { together = gemm.time(); });
  gemm.check();
  together.figures["alone_us"] = alone.figures.at("time_us");
  together.figures["copy_alone_GBps"] = copy_alone;
  together.figures["copy_together_GBps"] = copy_together;
  return together;
}

}  // namespace ringcast::measure
