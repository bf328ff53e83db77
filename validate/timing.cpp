#include "timing.h"

#include <algorithm>
#include <chrono>
#include <climits>
#include <cmath>

namespace ringcast::measure {
namespace {

constexpr double kShortestBatchMicroseconds = 1000;
constexpr int kLongestGatedBatch = 64;  // well within any launch queue
constexpr int kGatedSamples = 41;
constexpr int kFewestSamples = 9;
constexpr int kMostSamples = 201;

using Clock = std::chrono::steady_clock;

double microseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

int how_many(double total, double each, int least, int most) {
  return static_cast<int>(std::clamp<double>(std::ceil(total / std::max(each, 0.1)), least, most));
}

}  // namespace

Stream make_stream() {
  hipStream_t stream = nullptr;
  CHECKED(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return {stream, [](hipStream_t made) { static_cast<void>(hipStreamDestroy(made)); }};
}

Event make_event() {
  hipEvent_t event = nullptr;
  CHECKED(hipEventCreate(&event));
  return {event, [](hipEvent_t made) { static_cast<void>(hipEventDestroy(made)); }};
}

double microseconds_between(const Event& start, const Event& end) {
  float milliseconds = 0;
  CHECKED(hipEventSynchronize(end.get()));
  CHECKED(hipEventElapsedTime(&milliseconds, start.get(), end.get()));
  return 1000.0 * milliseconds;
}

Bench::Bench(int device) : device_(device) {
  CHECKED(hipSetDevice(device));
  CHECKED(hipGetDeviceProperties(&properties_, device));
  stream_ = make_stream();
  void* memory = nullptr;
  CHECKED(hipHostMalloc(&memory, sizeof(Signals), hipHostMallocMapped | hipHostMallocCoherent));
  signals_.reset(new (memory) Signals{}, [](Signals* made) { static_cast<void>(hipHostFree(made)); });
  CHECKED(hipHostGetDevicePointer(&memory, signals_.get(), 0));
  device_signals_ = static_cast<Signals*>(memory);
}

Bench::Pace Bench::gated_batch(const std::function<void()>& launch, int launches) {
  const Event start = make_event();
  const Event end = make_event();
  launch_gate(device_signals_, ++ticket_, stream());
  launch();
  CHECKED(hipEventRecord(start.get(), stream()));
  const auto began = Clock::now();
  for (int i = 0; i < launches; ++i) launch();
  const double host_us = microseconds_since(began);
  CHECKED(hipEventRecord(end.get(), stream()));
  signals_->gate = ticket_;
  return {microseconds_between(start, end) / launches, host_us / launches};
}

std::vector<double> Bench::unbroken_batches(const std::function<void()>& launch, int launches, int samples) {
  std::vector<Event> marks(samples + 1);
  std::generate(marks.begin(), marks.end(), make_event);
  launch();
  CHECKED(hipEventRecord(marks[0].get(), stream()));
  for (int sample = 1; sample <= samples; ++sample) {
    for (int i = 0; i < launches; ++i) launch();
    CHECKED(hipEventRecord(marks[sample].get(), stream()));
  }
  std::vector<double> times(samples);
  for (int i = 0; i < samples; ++i) times[i] = microseconds_between(marks[i], marks[i + 1]) / launches;
  return times;
}

Outcome Bench::time(const std::function<void()>& launch, const TimingWindow& window) {
  launch();  // loads the code, which may wait for the stream, so not behind a gate
  CHECKED(hipStreamSynchronize(stream()));
  const Pace pace = gated_batch(launch, 4);
  const double batch_us = std::max(kShortestBatchMicroseconds, window.measure_us / kMostSamples);
  if (pace.device_us > 2 * pace.host_us) {
    // The first launches ran at a clock that may not last, so the counts come from the warm-up's pace.
    const int warm_ups = how_many(window.warm_up_us, pace.device_us, 2, INT_MAX);
    const double each_us = unbroken_batches(launch, warm_ups, 1)[0];
    const int launches = how_many(batch_us, each_us, 1, INT_MAX);
    const int samples = how_many(window.measure_us, launches * each_us, kFewestSamples, kMostSamples);
    return summarise(unbroken_batches(launch, launches, samples));
  }
  const int launches = how_many(batch_us, pace.device_us, 1, kLongestGatedBatch);
  const auto began = Clock::now();
  while (microseconds_since(began) < kShortWindow.warm_up_us) gated_batch(launch, launches);
  std::vector<double> times(kGatedSamples);
  for (double& time : times) time = gated_batch(launch, launches).device_us;
  return summarise(times);
}

Outcome summarise(std::vector<double> samples_us) {
  std::sort(samples_us.begin(), samples_us.end());
  const auto quantile = [&](double share) {
    const double place = share * static_cast<double>(samples_us.size() - 1);
    const double below = samples_us[static_cast<std::size_t>(place)];
    return below + (place - std::floor(place)) * (samples_us[static_cast<std::size_t>(std::ceil(place))] - below);
  };
  const double median = quantile(0.5);
  if (median <= 0) skip("too short for the GPU's timer");
  return {"ok",
          {{"time_us", median},
           {"spread_percent", std::round(1e4 * (quantile(0.75) - quantile(0.25)) / median) / 100},
           {"samples", static_cast<double>(samples_us.size())}}};
}

}  // namespace ringcast::measure
