#include "sim/predict/step.h"

#include "sim/core/text.h"
#include "sim/predict/step_replay.h"
#include "sim/predict/step_trust.h"
#include "sim/workload/ops.h"
#include "sim/workload/transformer_step.h"

namespace ringcast {
namespace {

constexpr double kNotableSlowdown = 0.02;  // of the step

StepLayout layout_of(const Transformer& model) {
  const DataType optimizer_type = model.master_weights ? DataType::fp32 : model.activation_type();
  return {model.tp,
          model.dp,
          model.pp,
          model.micro_batches(),
          model.micro_batch,
          model.seq,
          model.global_batch,
          model.global_batch * model.new_tokens(),
          model.trains() ? std::optional(optimizer_type) : std::nullopt,
          model.master_weights};
}

TransformerFigures figures_of(const System& system, const Transformer& model, const StepResult& result) {
  TransformerFigures figures{.layout = layout_of(model),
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

StepContext context_for(const System& system, const Step& step, const std::string& recorded_on, const System* held,
                        Warnings& warnings) {
  const StepModel model = read_step_model(system.model);
  return {system, model, {system, model, step, recorded_on}, {system, step.detail, held, warnings}};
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

int TransformerFigures::tightest_stage() const {
  int tightest = 0;
  for (int stage = 1; stage < layout.pp; ++stage) {
    if (memory[stage].total() / capacity[stage] > memory[tightest].total() / capacity[tightest]) tightest = stage;
  }
  return tightest;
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
    result.trust.reason += "; the overlap slowdown uses terms measured on an H100, not validated on this GPU";
  return result;
}

// The same GPU of every unchanged node is placed alike.
StepResult predict_ops(const System& system, const JsonView& workload) {
  RankKinds kinds;
  std::vector<const Gpu*> distinct;
  for (const GpuId id : system.ranks) {
    const Gpu& gpu = system.cluster.gpu(id).hardware;
    const auto same = std::ranges::find_if(distinct, [&](const Gpu* other) { return other == &gpu || *other == gpu; });
    kinds.by_hardware.push_back(static_cast<int>(same - distinct.begin()));
    if (same == distinct.end()) distinct.push_back(&gpu);
    kinds.by_place.push_back(system.cluster.blueprint().machine_of[id.node] * kMostGpusPerNode + id.gpu);
  }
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
