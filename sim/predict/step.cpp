#include "sim/predict/step.h"

#include "sim/core/text.h"
#include "sim/predict/step_replay.h"
#include "sim/predict/step_trust.h"
#include "sim/workload/ops.h"
#include "sim/workload/transformer_step.h"

namespace ringcast {
namespace {

constexpr double kNotableSlowdown = 0.02;  // of the step

TransformerFigures figures_of(const System& system, const Transformer& model, const StepResult& result) {
  TransformerFigures figures{.model = model,
                             .parameters = parameter_count(model),
                             .tokens_per_second = model.global_batch * model.new_tokens() / result.time.value};
  double peak = 0;
  for (int stage = 0; stage < model.pp; ++stage) {
    const std::vector<int>& rank_group = result.step->rank_groups[stage];
    figures.memory.push_back(memory_of(model, stage));
    figures.capacity.push_back(system.gpu(rank_group[0]).memory);
    for (const int rank : rank_group) {
      figures.capacity.back() = std::min(figures.capacity.back(), system.gpu(rank).memory);
      peak += rated_flop_rate(system.gpu(rank), model.dtype);
    }
  }
  figures.rated_flop_rate = peak / system.ranks.size();
  figures.flop_utilisation = model_flops(model) / result.time.value / peak;
  return figures;
}

}  // namespace

std::string_view name_of(WorkKind kind) {
  return kind == WorkKind::compute ? "compute" : kind == WorkKind::communication ? "communication" : "wait";
}

Duration StepResult::critical_time(WorkKind kind) const {
  Duration total;
  for (const WorkTotal& work : critical_path) total += work.kind == kind ? work.time : Duration{};
  return total;
}

int TransformerFigures::tightest_stage() const {
  int tightest = 0;
  for (int stage = 1; stage < model.pp; ++stage) {
    if (memory[stage].total() / capacity[stage] > memory[tightest].total() / capacity[tightest]) tightest = stage;
  }
  return tightest;
}

StepResult predict_step(const System& system, Step step, const std::string& recorded_on) {
  StepResult result{.warnings = system.warnings, .step = std::make_shared<const Step>(std::move(step))};
  const StepModel model = read_step_model(system.model);
  StepContext context{system, model, {system, model, recorded_on}, {system, result.warnings}};
  const StepReplay replay = replay_step(*result.step, context);
  result.time = replay.span;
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
  if (!model.overlap_measured &&
      result.rank_groups[result.busiest_rank_group].slowdown > result.time * kNotableSlowdown)
    result.trust.reason += "; the overlap slowdown uses terms measured on an H100, not validated on this GPU";
  return result;
}

// The same GPU of every unchanged node is alike.
StepResult predict_ops(const System& system, const JsonView& workload) {
  std::vector<int> kinds;
  kinds.reserve(system.ranks.size());
  for (const auto [node, gpu] : system.ranks) kinds.push_back(system.cluster.machine_of[node] * kMostGpusPerNode + gpu);
  return predict_step(system, read_ops(workload, kinds));
}

StepResult predict_transformer(const System& system, const Transformer& model) {
  StepResult result = predict_step(system, lower_transformer(model));
  result.transformer = figures_of(system, model, result);
  result.trust = trust_in_transformer(system, model, result);
  return result;
}

StepResult predict_trace(const System& system, const TraceRequest& request) {
  Warnings warnings;
  TracedStep traced = lower_trace(request, system.ranks.size(), warnings);
  StepResult result = predict_step(system, std::move(traced.step), request.recorded_on);
  result.recorded_span = traced.recorded_span;
  result.warnings.insert(result.warnings.end(), warnings.begin(), warnings.end());
  if (request.recorded_on.empty() && !traced.product.empty() && !system.gpu(0).arch.starts_with(traced.arch)) {
    warn(result.warnings,
         "kernels keep their times from the {}, though the system's GPUs are {}; 'recorded_on' scales them",
         printable(traced.product), system.gpu(0).arch);
  }
  result.trust = trust_in_trace(system, request, traced, result);
  return result;
}

}  // namespace ringcast
