#include "sim/predict/step_trust.h"

#include <cmath>

#include "sim/core/text.h"
#include "sim/device/step_model.h"

namespace ringcast {
namespace {

// The share of a step, hidden or not, from which doubtful collectives make it doubtful.
constexpr double kTellingCalls = 0.1;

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

std::string unlike_any_measured_step(const System& system, const Transformer& model, const StepResult& step) {
  for (const auto& [name, width] : {std::pair("hidden", model.hidden), {"ffn", model.ffn}, {"vocab", model.vocab}}) {
    if (width % 8 != 0)
      return fmt::format("{} is no multiple of 8; unless it is padded, its GEMMs can take several times as long", name);
  }
  if (size_of(model.dtype) != bytes(2)) return fmt::format("no step in {} was measured", name_of(model.dtype));
  double kernels = 0;
  for (const WorkTotal& kernel : step.kernels) kernels += kernel.count;
  if (system.launch != Launch::graph && step.time < model.framework.host_time_per_kernel * kernels)
    return "the kernels are so short that the host sets the pace, unless it launches them as a graph";
  if (model.windowed) return "its sliding window is not modelled";
  if (!system.options.set.empty()) return "no step was measured under a what-if";
  if (system.node_types.size() > 1) return "no step was measured on several node types";
  if (system.model.arch() != system.gpu(0).arch || system.gpu(0).inherits_fits)
    return "the measured steps ran on another GPU";
  return doubt_in_calls(step, [](const Trust& trust) { return trust.rough; });
}

}  // namespace

Trust trust_in_transformer(const System& system, const Transformer& model, const StepResult& step) {
  if (const std::string gap = unlike_any_measured_step(system, model, step); !gap.empty())
    return doubted(step.trust, gap);
  const auto measured = read_step_model(system.model).measured;
  if (!measured) return doubted(step.trust, "the model holds no measured step of this GPU");
  const bool larger =
      static_cast<int>(system.ranks.size()) > measured->ranks || model.tp > measured->tp || model.pp > measured->pp;
  Trust trust = larger ? doubted(step.trust, fmt::format("the measured steps reach only {} GPUs, tp {} and pp {}",
                                                         measured->ranks, measured->tp, measured->pp))
                       : step.trust;
  // Measured steps vouch for the kernels in them that were not fitted by themselves.
  trust.basis = std::min(trust.basis, Basis::extrapolated);
  // ECMP moves a step by no more than it moves the calls on its critical path.
  double by_hashing = 0;
  for (const CallTotal& call : step.calls)
    by_hashing += call.hashing_spread * (std::min(call.time, step.critical_time(WorkKind::communication)) / step.time);
  trust.band = measured->band * (larger ? 2 : 1);
  if (by_hashing > 0) trust.band = std::round(std::hypot(*trust.band, by_hashing) * 1e4) / 1e4;
  return trust;
}

Trust trust_in_trace(const System& system, const TraceRequest& request, const TracedStep& traced,
                     const StepResult& step) {
  Trust trust = step.trust;
  const int ranks = system.ranks.size();
  if (request.recorded_on.empty() && traced.arch.empty()) {
    trust = doubted(trust, "kernels keep their times, and the trace does not say from which GPU");
  } else if (request.recorded_on.empty() && !system.gpu(0).arch.starts_with(traced.arch)) {
    trust = doubted(trust, "the kernels were recorded on another kind of GPU");
  } else if (!system.options.set.empty() || traced.recorded_ranks.value_or(request.files.size()) != ranks) {
    trust = doubted(trust, "the system is not the recorded one");
  } else if (const std::string doubt =
                 doubt_in_calls(step, [](const Trust& each) { return each.basis != Basis::calibrated; });
             !doubt.empty()) {
    trust = doubted(trust, doubt);
  }
  if (const double waiting = step.critical_time(WorkKind::wait) / step.time; waiting > 0.5)
    trust.reason +=
        fmt::format("; the host and its profiler set {:.0f}% of the time, which faster GPUs or links cannot shorten",
                    100 * waiting);
  return trust;
}

}  // namespace ringcast
