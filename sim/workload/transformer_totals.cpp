#include "sim/workload/transformer_totals.h"

#include "sim/workload/pipeline_schedule.h"
#include "sim/workload/transformer_units.h"

namespace ringcast {
namespace {

Transformer on_one_gpu(Transformer model) {
  model.tp = model.pp = model.interleave = model.micro_batch = 1;
  return model;
}

// The most that the stage keeps for backward passes still to come, and what its largest unit needs while it runs.
Bytes peak_activations(const Transformer& model, const ModelUnits& units, int stage) {
  std::vector<Bytes> kept(model.interleave);
  Bytes working, held, peak;
  for (int turn = 0; turn < model.interleave; ++turn) {
    for (const ModelUnit* unit : units.of_chunk(model, turn * model.pp + stage)) {
      kept[turn] += unit->kept;
      working = std::max(working, unit->working);
    }
  }
  if (!model.trains()) return working;
  for (const PipelinePass& pass : pipeline_passes(stage, model.pp, model.interleave, model.micro_batches(), true)) {
    held += kept[pass.chunk / model.pp] * (pass.backward ? -1 : 1);
    peak = std::max(peak, held);
  }
  return peak + working;
}

}  // namespace

MemoryUse memory_of(const Transformer& model, int stage) {
  const ModelUnits units = units_of(model);
  const double parameters = units.parameters_of_stage(model, stage);
  const Bytes element = size_of(model.activation_type());
  // In a pipeline, FSDP keeps whole weights and gradients from the first micro-batch to the last.
  const bool resharded = model.shards_weights() && model.pp == 1;
  const double held = parameters / (resharded ? model.dp : 1);
  const double gathered = resharded ? units.layer.parameters : 0;

  MemoryUse use{
      .weights = (held + gathered * std::min<std::int64_t>(1 + model.prefetch, model.layers)) * size_of(model.dtype),
      .activations = peak_activations(model, units, stage)};
  if (model.trains()) {
    const double updated = parameters / (model.sharding == Transformer::Sharding::none ? 1 : model.dp);
    use.gradients = (held + gathered) * element;
    use.optimizer = updated * (model.master_weights ? bytes(12) : 2 * element);
    return use;
  }
  const double positions = static_cast<double>(model.global_batch) / model.dp * model.seq;
  for (int chunk = stage; chunk < model.chunks(); chunk += model.pp)
    use.kv_cache += positions * 2 * model.layers_in(chunk) * local_kv_heads(model) * model.head_dim * element;
  return use;
}

double parameter_count(const Transformer& model) {
  const Transformer whole = on_one_gpu(model);
  return units_of(whole).parameters_of_stage(whole, 0);
}

double model_flops(const Transformer& model) {
  const double matrices = units_of(on_one_gpu(model)).layer.parameters - 2.0 * model.hidden;
  const double for_token = model.layers * (2 * matrices + 4.0 * model.seq * model.heads * model.head_dim);
  const double logits = 2.0 * model.hidden * model.vocab * (model.trains() ? model.seq : 1);
  return (model.trains() ? 3 : 1) * (for_token * model.new_tokens() + logits) * model.global_batch;
}

}  // namespace ringcast
