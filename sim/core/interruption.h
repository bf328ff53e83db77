// Lets a caller end long work early, as Python does on Ctrl-C. Loops that may run for long call check_interruption.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <vector>

namespace ringcast {

// Not a std::exception, so that nothing takes it for a failure of the work.
struct Interrupted {};

// While it lives, `asked` says whether this thread's work must end. It is called often, so it must be cheap.
class InterruptionScope {
 public:
  explicit InterruptionScope(std::function<bool()> asked);
  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;
  ~InterruptionScope();

 private:
  std::function<bool()> asked_;
  const std::function<bool()>* outer_;
};

// How long a thread may wait for another between two checks.
inline constexpr std::chrono::milliseconds kLongestWait{50};

// Throws Interrupted if that is asked.
void check_interruption();

// Threads that work for this one. Whatever they still do when this object ends is interrupted.
class SideThreads {
 public:
  ~SideThreads() { ended_ = true; }

  void start(std::function<void()> work);
  // Throws what the first of them threw, in the order of starting.
  void wait();

 private:
  std::atomic<bool> ended_ = false;
  std::vector<std::future<void>> threads_;
};

}  // namespace ringcast
