#include "streaming.h"

#include "buffers.h"
#include "machine.h"
#include "reference.h"

namespace ringcast::measure {
namespace {

struct Array {
  Type type;
  double bytes;
  bool cold;

  explicit Array(const Point& point)
      : type(type_named(point.text("dtype"))),
        bytes(static_cast<double>(point.number("m")) * static_cast<double>(point.number("n")) * size_of(type)),
        cold(point.text("cache") == "cold") {}
  // Safe once the memory has been allocated.
  std::int64_t count() const { return static_cast<std::int64_t>(bytes) / size_of(type); }
};

Outcome time_rotating(Bench& bench, OperandSets& sets, const std::function<void()>& launch) {
  const auto next = [&] {
    sets.advance();
    launch();
  };
  return bench.time(next, kShortWindow);
}

void enable_peer_access(int from, int to) {
  int possible = 0;
  if (from != to) CHECKED(hipDeviceCanAccessPeer(&possible, from, to));
  if (from != to && possible == 0) skip("these GPUs have no peer access");
  CHECKED(hipSetDevice(from));
  if (from == to) return;
  const hipError_t status = hipDeviceEnablePeerAccess(to, 0);
  if (status != hipErrorPeerAccessAlreadyEnabled) return check_status(status, "hipDeviceEnablePeerAccess");
  static_cast<void>(hipGetLastError());
}

}  // namespace

Outcome measure_copy(const Point& point, Bench& bench) {
  const Array array(point);
  OperandSets sets(array.type, {array.bytes}, {array.bytes}, array.cold, bench.stream());
  const auto bytes = static_cast<std::int64_t>(array.bytes);
  Outcome outcome =
      time_rotating(bench, sets, [&] { launch_copy(sets.input(0), sets.output(0), bytes, bench.stream()); });
  check_equal(sets.input(0), sets.output(0), bytes, bench.stream());
  const Outcome runtime = time_rotating(bench, sets, [&] {
    CHECKED(hipMemcpyAsync(sets.output(0), sets.input(0), bytes, hipMemcpyDeviceToDevice, bench.stream()));
  });
  outcome.figures["memcpy_us"] = runtime.figures.at("time_us");
  return outcome;
}

Outcome measure_elementwise(const Point& point, Bench& bench) {
  const Array array(point);
  Operands operands{{}, {}, static_cast<int>(point.number("inputs")), static_cast<int>(point.number("outputs"))};
  if (operands.inputs > kMostOperands || operands.outputs > kMostOperands) skip("at most 4 inputs and 4 outputs");
  OperandSets sets(array.type, std::vector(operands.inputs, array.bytes), std::vector(operands.outputs, array.bytes),
                   array.cold, bench.stream());
  Outcome outcome = time_rotating(bench, sets, [&] {
    for (int i = 0; i < operands.inputs; ++i) operands.input[i] = sets.input(i);
    for (int i = 0; i < operands.outputs; ++i) operands.output[i] = sets.output(i);
    launch_elementwise(array.type, operands, array.count(), bench.stream());
  });
  check_elementwise(array.type, operands, array.count(), bench.stream());
  return outcome;
}

Outcome measure_reduction(const Point& point, Bench& bench) {
  if (point.number("n") != 1) skip("only a reduction to one value is measured; give n = 1");
  const Array array(point);
  OperandSets sets(array.type, {array.bytes}, {sizeof(double)}, array.cold, bench.stream());
  const Buffer scratch(sizeof(ReductionScratch));
  scratch.set_bytes(0, bench.stream());
  const auto sum = [&] { return static_cast<double*>(sets.output(0)); };
  Outcome outcome = time_rotating(bench, sets, [&] {
    launch_reduction(array.type, sets.input(0), array.count(), sum(), scratch.as<ReductionScratch>(),
                     bench.properties().multiProcessorCount, bench.stream());
  });
  check_reduction(array.type, sets.input(0), array.count(), sum(), bench.stream());
  return outcome;
}

Outcome measure_padtranspose(const Point& point, Bench& bench) {
  const Array array(point);
  const int size = size_of(array.type);
  const TransposeTuning tuning{static_cast<int>(point.number("pad")), static_cast<int>(point.number("tile")),
                               static_cast<int>(point.number("wpt"))};
  if (point.number("tile") * point.number("tile") > bench.properties().maxThreadsPerBlock) {
    skip("the work-group is too large for this GPU");
  }
  if (tuning.lds_bytes(size) > static_cast<std::int64_t>(bench.properties().sharedMemPerBlock)) {
    skip("the tile does not fit this GPU's LDS");
  }
  OperandSets sets(array.type, {array.bytes}, {array.bytes}, array.cold, bench.stream());
  const std::int64_t rows = point.number("m");
  const std::int64_t columns = point.number("n");
  Outcome outcome = time_rotating(bench, sets, [&] {
    launch_padtranspose(size, tuning, sets.input(0), sets.output(0), rows, columns, bench.stream());
  });
  check_transposed(size, sets.input(0), sets.output(0), rows, columns, bench.stream());
  return outcome;
}

Outcome measure_p2p(const Point& point) {
  const int from = point.devices()[0];
  const int to = point.devices()[1];
  require_devices(std::max(from, to) + 1);
  const std::int64_t bytes = point.number("bytes");
  const bool cold = point.text("cache") == "cold";

  enable_peer_access(to, from);
  const Stream receiving = make_stream();
  OperandSets destination(Type::int8, {}, {static_cast<double>(bytes)}, cold, receiving.get());
  CHECKED(hipStreamSynchronize(receiving.get()));
  enable_peer_access(from, to);
  Bench bench(from);
  OperandSets source(Type::int8, {static_cast<double>(bytes)}, {}, cold, bench.stream());
  Outcome outcome = time_rotating(bench, source, [&] {
    destination.advance();
    CHECKED(hipMemcpyPeerAsync(destination.output(0), to, source.input(0), from, bytes, bench.stream()));
  });
  check_equal(source.input(0), destination.output(0), bytes, bench.stream());
  return outcome;
}

}  // namespace ringcast::measure
