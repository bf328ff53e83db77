#include "sim/predict/step_trust.h"

#include <cmath>

#include "sim/core/text.h"

namespace ringcast {
namespace {

// The share of a step, hidden or not, from which doubtful collectives make it doubtful.
constexpr double kTellingCalls = 0.1;
// Of the time that kernels lose beside collectives: the worst error in the runs that the overlap terms were set on.
constexpr double kOverlapDoubt = 0.4;

// The rest are judgements.
constexpr double kRunToRun = 0.03;
constexpr double kProfiledHostDoubt = 0.4;  // a profiler slows the host, so its gaps are more often shorter
constexpr double kOtherGpuDoubt = 0.7, kUnnamedGpuDoubt = 0.3, kOtherSystemDoubt = 0.05;

template <class Doubtful>
std::string doubt_in_calls(const StepResult& step, const Doubtful& doubtful) {
  Duration total;
  std::string chief;
  for (const CallTotal& call : step.calls) {
    if (!doubtful(call.trust)) continue;
    total += call.time;
    if (chief.empty()) chief = fmt::format("for its {}, {}", name_of(call.collective), call.trust.reason);
  }
  return total > step.time * kTellingCalls ? chief : "";
}

Doubts doubts_of_parts(const StepResult& step) {
  Doubts doubts;
  doubts.add(kRunToRun, kRunToRun);
  doubts.add(step.kernel_doubt);
  add_communication_doubts(step, doubts);
  return doubts;
}

// Of one rank group, on average.
Duration kept_communication(const Step& step) {
  Duration kept;
  for (const Operation& operation : step.operations) {
    const auto* timed = std::get_if<Timed>(&step.tasks[operation.task].work);
    if (timed != nullptr && timed->kind == Timed::Kind::communication) kept += operation.time;
  }
  return kept / static_cast<double>(step.rank_groups.size());
}

// Such as "mi300x" or "h100": the first word with a digit in it.
std::string board_in(const std::string& product) {
  for (const std::string& word : split(lower(product), " -")) {
    if (word.find_first_of("0123456789") != std::string::npos) return word;
  }
  return "";
}

}  // namespace

void Doubts::add(double above, double below, const std::string& reason) {
  above_ = std::hypot(above_, above);
  below_ = std::hypot(below_, below);
  if (!reason.empty()) chief_ = std::max(chief_, {std::max(above, below), reason});
}

void Doubts::add(const PathDoubt& doubt, const std::string& reason) {
  add(std::log1p(doubt.above), -std::log1p(-std::min(doubt.below, 0.99)), reason);
}

Trust Doubts::applied_to(Trust trust) const {
  trust = with_band(trust, below_, above_);
  if (chief_.second.empty()) return trust;
  trust.reason = trust.basis == Basis::calibrated ? chief_.second : chief_.second + "; " + trust.reason;
  trust.basis = std::max(trust.basis, Basis::extrapolated);
  return trust;
}

// A hidden collective costs nothing until the calls of its name outlast the whole step.
void add_communication_doubts(const StepResult& step, Doubts& doubts) {
  if (step.time == Duration{}) return;
  PathDoubt doubt = step.call_doubt;
  for (const CallTotal& call : step.calls)
    doubt.above = std::max(doubt.above, call.time / step.time * (1 + call.trust.band.value_or(0)) - 1);
  doubts.add(doubt, doubt_in_calls(step, [](const Trust& trust) { return trust.rough; }));
  const double lost = kOverlapDoubt * (step.rank_groups[step.busiest_rank_group].slowdown / step.time);
  doubts.add({lost, lost});
}

Trust with_band_of_parts(const StepResult& step) { return doubts_of_parts(step).applied_to(step.trust); }

bool keeps_times_of_another_gpu(const System& system, const TraceRequest& request, const TracedStep& traced) {
  if (!request.recorded_on.empty() || traced.arch.empty()) return false;
  const Gpu& gpu = system.gpu(0);
  const std::string board = board_in(traced.product);
  return !gpu.arch.starts_with(traced.arch) || (!board.empty() && board != board_in(gpu.product));
}

Trust trust_in_trace(const System& system, const TraceRequest& request, const TracedStep& traced,
                     const StepResult& step) {
  Doubts doubts = doubts_of_parts(step);
  const auto share = [&](Duration part) { return step.percent_of_time(part) / 100; };
  const auto add = [&](double doubt, const std::string& reason) { doubts.add(doubt, doubt, reason); };
  const double computing = share(step.critical_time(WorkKind::compute)),
               waiting = share(step.critical_time(WorkKind::wait));
  if (request.recorded_on.empty() && traced.arch.empty())
    add(kUnnamedGpuDoubt * computing, "kernels keep their times, and the trace does not say from which GPU");
  if (keeps_times_of_another_gpu(system, request, traced))
    add(kOtherGpuDoubt * computing, "the kernels were recorded on another kind of GPU");
  if (!system.options.set.empty() || traced.recorded_ranks.value_or(request.files.size()) != std::ssize(system.ranks)) {
    add(kOtherSystemDoubt, "the system is not the recorded one");
    if (const Duration kept = kept_communication(*step.step); kept > Duration{}) {
      add(kOtherGpuDoubt * std::min(1.0, share(kept)),
          "the system is not the recorded one, and kernels that communicate keep their times");
    }
  }
  add(0, doubt_in_calls(step, [](const Trust& each) { return each.basis != Basis::calibrated; }));
  doubts.add(kProfiledHostDoubt * waiting / 2, kProfiledHostDoubt * waiting);
  Trust trust = doubts.applied_to(step.trust);
  if (waiting > 0.5) {
    trust.reason +=
        fmt::format("; the host and its profiler set {:.0f}% of the time, which faster GPUs or links cannot shorten",
                    100 * waiting);
  }
  return trust;
}

}  // namespace ringcast
