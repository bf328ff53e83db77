// A step on the engine, and what is read off its timeline.
#pragma once

#include "sim/predict/step.h"
#include "sim/predict/step_calls.h"
#include "sim/predict/step_kernels.h"

namespace ringcast {

// What all replays of one prediction share.
struct StepContext {
  const System& system;
  StepModel model;
  KernelPrices kernels;
  CallPrices calls;
};

struct StepReplay {
  // One task on one queue.
  struct Priced {
    WorkKind kind = WorkKind::wait;
    Duration delay, work;  // with nothing beside it; a Timed task's are for each second that its operation gives
    const CallPrice* call = nullptr;
    const StepReplay* body = nullptr;
    Trust trust;  // unless it is a call
  };

  const Step& step;
  std::vector<StepReplay> bodies;
  std::vector<int> pacing_ranks;  // by rank group
  std::vector<Dependency> edges;
  std::vector<Priced> prices;
  std::vector<int> price_of;  // by operation
  std::vector<OperationTime> times;
  Duration span;
  Engine engine = Engine::sum;

  const Priced& price(int operation) const { return prices[price_of[operation]]; }
  Duration alone(int operation) const;
};

StepReplay replay_step(const Step& step, StepContext& context);

std::vector<TimeUse> time_uses(const StepReplay& replay);

// Sets the result's critical path and its trust, and marks the operations on the path.
void trace_critical_path(const StepReplay& replay, StepResult& result);

// Adds, by link, how long it is busy in `times` runs of the step.
void add_link_times(const StepReplay& replay, const StepContext& context, double times, std::vector<Duration>& busy);

// Sets the result's kernels and calls, for its busiest rank group.
void total_work(const StepReplay& replay, StepContext& context, StepResult& result);

}  // namespace ringcast
