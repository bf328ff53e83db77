// A time limit. A hung collective or driver call cannot be cancelled safely, so the limit's action ends the process.
#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <thread>

namespace ringcast::measure {

// Runs `expired` on another thread unless it is destroyed within `seconds`.
class Watchdog {
 public:
  Watchdog(double seconds, std::function<void()> expired)
      : thread_([seconds, expired = std::move(expired), done = done_.get_future()] {
          if (done.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::timeout) expired();
        }) {}
  ~Watchdog() {
    done_.set_value();
    thread_.join();
  }

 private:
  std::promise<void> done_;
  std::thread thread_;
};

}  // namespace ringcast::measure
