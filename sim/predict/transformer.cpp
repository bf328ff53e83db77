#include "sim/predict/transformer.h"

#include "sim/predict/transformer_trust.h"
#include "sim/workload/transformer/lowering.h"

namespace ringcast {
namespace {

StepLayout layout_of(const Transformer& model) {
  const DataType optimizer_type = model.master_weights ? DataType::fp32 : model.activation_type();
  const bool generates = model.phase == Transformer::Mode::generate;
  return {model.tp,
          model.cp,
          model.ep,
          model.dp,
          model.pp,
          model.micro_batches(),
          model.micro_batch,
          model.seq,
          model.global_batch,
          model.global_batch * (generates ? model.output_len : model.new_tokens()),
          model.trains() ? std::optional(optimizer_type) : std::nullopt,
          model.master_weights};
}

// Work of the two phases keeps apart, by the phase's name.
template <class Total>
void add_phase(std::vector<Total>& totals, std::vector<Total> more, std::int64_t times) {
  for (Total& total : totals) total.name = std::string(kPrefillPrefix) + total.name;
  for (Total& total : more) {
    total.count *= times;
    total.time = total.time * times;
    if constexpr (requires { total.alone; }) total.alone = total.alone * times;
    totals.push_back(std::move(total));
  }
  std::ranges::stable_sort(totals, std::greater(), &Total::time);
}

// The prefill's timeline stays.
void add_tokens(StepResult& whole, const StepResult& token, std::int64_t times) {
  const double later = token.time * times / (whole.time + token.time * times);
  const auto mixed = [&](PathDoubt first, PathDoubt rest) {
    return PathDoubt{std::lerp(first.above, rest.above, later), std::lerp(first.below, rest.below, later)};
  };
  whole.time += token.time * times;
  whole.kernel_doubt = mixed(whole.kernel_doubt, token.kernel_doubt);
  whole.call_doubt = mixed(whole.call_doubt, token.call_doubt);
  if (later > 0.5) whole.trust = token.trust;
  whole.engine = std::max(whole.engine, token.engine);
  for (std::size_t group = 0; group < whole.rank_groups.size(); ++group) {
    for (const auto part : {&TimeUse::compute, &TimeUse::slowdown, &TimeUse::exposed, &TimeUse::idle, &TimeUse::hidden})
      whole.rank_groups[group].*part += token.rank_groups[group].*part * times;
  }
  for (std::size_t link = 0; link < whole.link_times.size(); ++link)
    whole.link_times[link] += token.link_times[link] * times;
  add_phase(whole.critical_path, token.critical_path, times);
  add_phase(whole.kernels, token.kernels, times);
  add_phase(whole.calls, token.calls, times);
  for (const std::string& warning : token.warnings) warn(whole.warnings, "{}", warning);
}

// One part's way through the pipeline, while the other parts follow it round. The busiest stage must serve them all.
StepResult predict_token(const System& system, const Transformer& model, std::int64_t length) {
  const Transformer part = decoding_of(model, length);
  StepResult token = predict_step(system, lower_transformer(part));
  const Duration busy = token.time - token.rank_groups[token.busiest_rank_group].idle;
  const Duration queueing = busy * share_of(model.global_batch, part.global_batch) - token.time;
  if (queueing <= token.time * 1e-9) return token;
  token.time += queueing;
  token.critical_path.push_back({"the other parts of the batch", WorkKind::compute, 1, queueing});
  for (TimeUse& use : token.rank_groups) use.idle += queueing;
  return token;
}

// The prefill gives the first token. A further one takes time in proportion to the cache, so the middle one stands for
// all.
StepResult predict_generation(const System& system, const Transformer& model, TransformerFigures& figures) {
  StepResult whole = predict_step(system, lower_transformer(prefill_of(model)));
  const StepResult token = predict_token(system, model, model.seq + model.output_len / 2);
  figures.generation = {whole.time, token.time, model.output_len};
  if (model.output_len > 1) add_tokens(whole, token, model.output_len - 1);
  whole.flip.reset();  // it describes the prefill alone
  return whole;
}

}  // namespace

int TransformerFigures::tightest_stage() const {
  int tightest = 0;
  for (int stage = 1; stage < layout.pp; ++stage) {
    if (memory[stage].total() / capacity[stage] > memory[tightest].total() / capacity[tightest]) tightest = stage;
  }
  return tightest;
}

Transformer placed_on(const System& system, Transformer model, Warnings& warnings) {
  const std::vector<int>& domain_of = system.cluster.blueprint().domain_of;
  model.domain_ranks = static_cast<int>(std::ranges::count_if(
      system.ranks, [&](const GpuId& rank) { return domain_of[rank.node] == domain_of[system.ranks[0].node]; }));
  model.as_graph = system.launch == Launch::graph;
  model.framework.terms = terms_in_model(system.model, model.framework.name, model.framework.terms);
  return laid_out(std::move(model), static_cast<int>(system.ranks.size()), warnings);
}

TransformerFigures untimed_figures(const System& system, const Transformer& model) {
  TransformerFigures figures{
      .layout = layout_of(model), .parameters = parameter_count(model), .memory = memory_of(model)};
  const auto ranks = static_cast<int>(system.ranks.size());
  figures.capacity.assign(model.pp, bytes(INFINITY));
  for (int rank = 0; rank < ranks; ++rank) {
    Bytes& capacity = figures.capacity[rank / (ranks / model.pp)];
    capacity = std::min(capacity, system.gpu(rank).memory * model.framework.usable_memory);
    figures.rated_flop_rate += rated_flop_rate(system.gpu(rank), model.dtype) / ranks;
  }
  if (model.keeps_cache()) figures.largest_batch = largest_batch(model, figures.capacity);
  return figures;
}

StepResult predict_transformer(const System& system, const Transformer& model) {
  TransformerFigures figures = untimed_figures(system, model);
  const bool keeps_stages_busy = model.phase == Transformer::Mode::decode && !model.framework.idealised &&
                                 model.pp > 1 && model.interleave == 1 && model.micro_batch == decoded_together(model);
  StepResult result = model.phase == Transformer::Mode::generate ? predict_generation(system, model, figures)
                      : keeps_stages_busy                        ? predict_token(system, model, model.seq)
                                                                 : predict_step(system, lower_transformer(model));
  figures.tokens_per_second = figures.layout.tokens / result.time.value;
  figures.flop_utilisation = model_flops(model) / result.time.value / figures.rated_flop_rate / system.ranks.size();
  result.transformer = std::move(figures);
  result.trust = trust_in_transformer(system, model, result);
  return result;
}

}  // namespace ringcast
