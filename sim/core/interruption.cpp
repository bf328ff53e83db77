#include "sim/core/interruption.h"

#include <utility>

namespace ringcast {
namespace {

thread_local const std::function<bool()>* innermost_scope = nullptr;

}  // namespace

InterruptionScope::InterruptionScope(std::function<bool()> asked)
    : asked_(std::move(asked)), outer_(std::exchange(innermost_scope, &asked_)) {}

InterruptionScope::~InterruptionScope() { innermost_scope = outer_; }

void check_interruption() {
  if (innermost_scope != nullptr && (*innermost_scope)()) throw Interrupted();
}

void SideThreads::start(std::function<void()> work) {
  threads_.push_back(std::async(std::launch::async, [this, work = std::move(work)] {
    const InterruptionScope scope([this] { return ended_.load(); });
    work();
  }));
}

void SideThreads::wait() {
  for (std::future<void>& thread : threads_) {
    while (thread.wait_for(kLongestWait) != std::future_status::ready) check_interruption();
    thread.get();
  }
}

}  // namespace ringcast
