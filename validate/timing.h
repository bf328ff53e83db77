// Timing with the GPU's own events. A sample is the mean of a batch of launches queued back to back, and a point's time
// is the median sample.
#pragma once

#include <functional>
#include <memory>
#include <type_traits>
#include <vector>

#include "kernels.h"

namespace ringcast::measure {

// These belong to the device that is current when they are made.
using Stream = std::shared_ptr<std::remove_pointer_t<hipStream_t>>;
using Event = std::shared_ptr<std::remove_pointer_t<hipEvent_t>>;
Stream make_stream();
Event make_event();
double microseconds_between(const Event& start, const Event& end);

struct TimingWindow {
  double warm_up_us;
  double measure_us;
};

inline constexpr TimingWindow kShortWindow{15e3, 25e3};
// Matrix units reach the power limit, and the clock then hunts up and down: on an H100 by a fifth, every 0.85 s.
inline constexpr TimingWindow kSustainedWindow{200e3, 850e3};

// One GPU, as the kernel points use it.
class Bench {
 public:
  explicit Bench(int device);

  int device() const { return device_; }
  const hipDeviceProp_t& properties() const { return properties_; }
  hipStream_t stream() const { return stream_.get(); }
  Signals& signals() const { return *signals_; }
  Signals* device_signals() const { return device_signals_; }

  // The GPU's time for one `launch`. Where the host cannot queue launches as fast as they run, each batch waits behind
  // a gate until all of it is queued, so the host's speed is not in the figure.
  Outcome time(const std::function<void()>& launch, const TimingWindow& window);

 private:
  struct Pace {
    double device_us;
    double host_us;
  };
  Pace gated_batch(const std::function<void()>& launch, int launches);
  std::vector<double> unbroken_batches(const std::function<void()>& launch, int launches, int samples);

  int device_;
  hipDeviceProp_t properties_{};
  Stream stream_;
  std::shared_ptr<Signals> signals_;
  Signals* device_signals_ = nullptr;
  unsigned ticket_ = 0;
};

// The median, and the interquartile range as a percentage of it.
Outcome summarise(std::vector<double> samples_us);

}  // namespace ringcast::measure
