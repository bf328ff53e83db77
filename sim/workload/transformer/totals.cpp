#include "sim/workload/transformer/totals.h"

#include <cmath>
#include <ranges>

#include "sim/workload/transformer/pipeline_schedule.h"
#include "sim/workload/transformer/units.h"

namespace ringcast {
namespace {

using Sharding = Transformer::Sharding;

Transformer on_one_gpu(Transformer model) {
  model.tp = model.cp = model.ep = model.pp = model.interleave = model.shard_ranks = 1;
  model.micro_batch = 1;
  model.sequence_parallel = false;
  model.chunk_layers = {static_cast<int>(model.layers)};
  return model;
}

// The most that the stage keeps for backward passes still to come, and what its largest unit needs while it runs.
Bytes peak_activations(const Transformer& model, const ModelUnits& units, int stage) {
  std::vector<Bytes> kept(model.interleave);
  Bytes working, held, peak;
  for (int turn = 0; turn < model.interleave; ++turn) {
    for (const ModelUnit* unit : units.of_chunk(turn * model.pp + stage)) {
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

// Gradients that were freed come back unit by unit as the activations go, so the peak is somewhere on that way.
void lower_to_peak_of_backward(const UnitList& units, MemoryUse& use) {
  const Parameters all = total_of(units, &ModelUnit::trained);
  const Bytes each = use.gradients / std::max(1.0, all[0] + all[1]);
  Bytes gradients, kept;
  for (const ModelUnit* unit : units) kept += unit->kept;
  use.gradients = use.activations = {};
  for (const ModelUnit* unit : std::views::reverse(units)) {
    gradients += each * (unit->trained[0] + unit->trained[1]);
    if (gradients + kept + unit->working > use.gradients + use.activations)
      std::tie(use.gradients, use.activations) = std::pair(gradients, kept + unit->working);
    kept = kept - unit->kept;
  }
}

MemoryUse memory_of_stage(const Transformer& model, const ModelUnits& all, int stage) {
  const UnitList units = all.of_stage(stage);
  const Parameters parameters = total_of(units, &ModelUnit::parameters), trained = total_of(units, &ModelUnit::trained);
  const Bytes element = size_of(model.activation_type());
  const bool widens = model.trains() && model.lora == 0 && !model.framework.idealised;
  const Bytes weight = widens ? element : size_of(model.dtype);
  MemoryUse use{.activations = peak_activations(model, all, stage)};
  for (const std::size_t set : {0, 1}) {
    const int sharers = mesh_of(model).weights.at(set).shard.size;
    // In a pipeline, FSDP keeps whole weights and gradients from the first micro-batch to the last.
    const bool resharded = model.sharding == Sharding::fsdp && sharers > 1 && model.pp == 1;
    double layer = 0;
    for (const ModelUnit* unit : units) {
      if (resharded && unit->name.ends_with("layer")) layer = std::max(layer, unit->parameters.at(set));
      if (unit->is_wide) use.weights += unit->parameters.at(set) / (resharded ? sharers : 1) * (element - weight);
    }
    const double gathered = layer * std::min<std::int64_t>(1 + model.prefetch, model.layers);
    use.weights += (parameters.at(set) / (resharded ? sharers : 1) + gathered) *
                   (set == 1 && model.expert_dtype ? size_of(*model.expert_dtype) : weight);
    if (!model.trains()) continue;
    use.gradients += (trained.at(set) / (resharded ? sharers : 1) + (model.lora > 0 ? 0 : layer)) * element;
    use.optimizer += trained.at(set) / sharers * (model.master_weights ? bytes(12) : 2 * element);
  }
  if (model.trains() && model.framework.frees_gradients && model.micro_batches() == 1 && model.pp == 1)
    lower_to_peak_of_backward(units, use);
  for (const ModelUnit* unit : units)
    use.kv_cache += unit->cache * (static_cast<double>(model.global_batch) / model.dp);
  return use;
}

}  // namespace

// A generation has its prefill's activations, and the cache of its last token.
std::vector<MemoryUse> memory_of(const Transformer& model) {
  const bool generates = model.phase == Transformer::Mode::generate;
  const Transformer start = generates ? prefill_of(model) : model;
  const ModelUnits units(start);
  std::vector<MemoryUse> memory;
  memory.reserve(model.pp);
  for (int stage = 0; stage < model.pp; ++stage) memory.push_back(memory_of_stage(start, units, stage));
  if (!generates) return memory;
  Transformer end = decoding_of(model, model.seq + model.output_len);
  end.global_batch = model.global_batch;
  const ModelUnits last(end);
  const double in_one_chunk = std::min(1.0, static_cast<double>(model.framework.most_prefill_tokens) / model.seq);
  for (int stage = 0; stage < model.pp; ++stage) {
    memory[stage].kv_cache = memory_of_stage(end, last, stage).kv_cache;
    memory[stage].activations = memory[stage].activations * in_one_chunk;
  }
  return memory;
}

// Activations grow with the batch, unless the framework limits its prefill. Then they are those of that limit.
std::int64_t largest_batch(const Transformer& model, const std::vector<Bytes>& capacity) {
  Transformer one = model;
  one.micro_batch = 1;
  one.global_batch = model.dp;
  const std::vector<MemoryUse> memory = memory_of(one);
  const double together =
      model.phase == Transformer::Mode::generate
          ? std::max(1.0, std::floor(static_cast<double>(model.framework.most_prefill_tokens) / model.seq))
          : INFINITY;
  double most = INT32_MAX;
  for (int stage = 0; stage < model.pp; ++stage) {
    const MemoryUse& use = memory[stage];
    const Bytes room = capacity[stage] - use.weights;
    double count = room / (use.kv_cache + use.activations);
    if (count > together) count = (room - use.activations * together) / use.kv_cache;
    most = std::min(most, count);
  }
  return static_cast<std::int64_t>(std::max(0.0, most)) * model.dp;
}

double parameter_count(const Transformer& model) {
  Transformer whole = on_one_gpu(model.phase == Transformer::Mode::generate ? prefill_of(model) : model);
  whole.lora = 0;
  const Parameters count = total_of(ModelUnits(whole).of_chunk(0), &ModelUnit::parameters);
  return count[0] + count[1];
}

double model_flops(const Transformer& model) {
  if (model.phase == Transformer::Mode::generate) {
    const Transformer decoding = decoding_of(model, model.seq + model.output_len / 2);
    return model_flops(prefill_of(model)) +
           model_flops(decoding) / decoding.global_batch * model.global_batch * (model.output_len - 1);
  }
  const ModelUnits units(on_one_gpu(model));
  double flops = 0;
  for (const ModelUnit* unit : units.of_chunk(0)) flops += unit->flops;
  return flops * model.global_batch;
}

}  // namespace ringcast
