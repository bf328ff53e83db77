#include "sim/predict/step.h"

#include "sim/core/text.h"
#include "sim/predict/step_replay.h"
#include "sim/predict/step_trust.h"
#include "sim/workload/framework.h"
#include "sim/workload/ops.h"

namespace ringcast {
namespace {

constexpr double kNotableSlowdown = 0.02;  // of the step

StepContext context_for(const System& system, const Step& step, const std::string& recorded_on, const System* held,
                        Warnings& warnings) {
  const StepModel model = read_step_model(system.model);
  return {system, model, {system, step, recorded_on}, {system, step.detail, held, warnings}};
}

std::optional<Flip> find_flip(const System& system, const Step& step, const std::string& recorded_on,
                              Duration time) try {
  const auto before =
      step.groupings.empty() || !system.what_ifs.change.library_sees ? nullptr : system_before_what_ifs(system);
  if (!before) return std::nullopt;
  const auto time_on = [&](const System& hardware, const System* held) {
    Warnings already_given;
    StepContext context = context_for(hardware, step, recorded_on, held, already_given);
    return replay_step(step, context).span;
  };
  const Duration time_before = time_on(*before, nullptr);
  if (!points_the_wrong_way(system, time_before, time)) return std::nullopt;
  const Duration held = time_on(system, before.get());
  return held == time ? std::nullopt : std::optional(flip_by_what_ifs(system, time_before, held));
} catch (const InputError&) {
  return std::nullopt;  // the step runs only with the what-ifs, so nothing compares
}

}  // namespace

std::string_view name_of(WorkKind kind) {
  return kind == WorkKind::compute ? "compute" : kind == WorkKind::communication ? "communication" : "wait";
}

Duration StepSummary::critical_time(WorkKind kind) const {
  Duration total;
  for (const WorkTotal& work : critical_path) total += work.kind == kind ? work.time : Duration{};
  return total;
}

StepResult predict_step(const System& system, Step step, const std::string& recorded_on) {
  StepResult result{{.ranks = step.rank_groups}, system.warnings, std::make_shared<const Step>(std::move(step))};
  StepContext context = context_for(system, *result.step, recorded_on, nullptr, result.warnings);
  const StepReplay replay = replay_step(*result.step, context);
  result.time = replay.span;
  result.engine = replay.engine;
  result.flip = find_flip(system, *result.step, recorded_on, result.time);
  result.times = replay.times;
  for (std::size_t operation = 0; operation < result.times.size(); ++operation)
    result.times[operation].alone = replay.alone(operation);
  result.rank_groups = time_uses(replay);
  for (std::size_t rank_group = 0; rank_group < result.rank_groups.size(); ++rank_group) {
    if (result.rank_groups[rank_group].idle + result.time * 1e-9 < result.rank_groups[result.busiest_rank_group].idle)
      result.busiest_rank_group = rank_group;
  }
  if (result.step->sustained) result.sustained_factor = context.kernels.sustained_factor();
  trace_critical_path(replay, result);
  total_work(replay, context, result);
  result.link_times.resize(system.link_shares.size());
  if (!result.link_times.empty()) add_link_times(replay, context, 1, result.link_times);
  if (!context.model.overlap_measured &&
      result.rank_groups[result.busiest_rank_group].slowdown > result.time * kNotableSlowdown)
    result.trust.reason += "; the overlap slowdown uses terms measured on another GPU, not validated on this one";
  result.trust = with_band_of_parts(result);
  return result;
}

// The same GPU of every unchanged node is placed alike.
StepResult predict_ops(const System& system, const JsonView& workload) {
  RankKinds kinds{.by_hardware = system.first_alike_ranks()};
  for (const GpuId id : system.ranks)
    kinds.by_place.push_back(system.cluster.blueprint().machine_of[id.node] * kMostGpusPerNode + id.gpu);
  Step step = read_ops(workload, kinds);
  const Framework framework = default_framework();
  step.terms = terms_in_model(system.model, framework.name, framework.terms);
  return predict_step(system, std::move(step));
}

StepResult predict_trace(const System& system, const TraceRequest& request) {
  Warnings warnings;
  TracedStep traced = lower_trace(request, system.ranks.size(), warnings);
  StepResult result = predict_step(system, std::move(traced.step), request.recorded_on);
  result.recorded_span = traced.recorded_span;
  for (const std::string& warning : warnings) warn(result.warnings, "{}", warning);
  if (keeps_times_of_another_gpu(system, request, traced)) {
    warn(result.warnings,
         "kernels keep their times from the {}, though the system has other GPUs; 'recorded_on' scales them",
         printable(traced.product));
  }
  result.trust = trust_in_trace(system, request, traced, result);
  return result;
}

}  // namespace ringcast
