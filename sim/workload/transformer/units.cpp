#include "sim/workload/transformer/units.h"

#include <map>

#include "sim/workload/transformer/blocks.h"

namespace ringcast {
namespace {

using Recompute = Transformer::Recompute;

void end_block(UnitTape& tape) {
  if (tape.model.output_norms) tape.norm(tape.own_tokens, tape.model.hidden);
  if (tape.model.dropout) tape.passes("dropout", SmallWork::dropout, tape.own_tokens, tape.model.hidden);
  tape.passes("residual", SmallWork::residual, tape.own_tokens, tape.model.hidden);
}

ModelUnit layer_unit(const Transformer& model, LayerKind kind, Recompute recompute) {
  UnitTape tape(model);
  tape.norm(tape.own_tokens, model.hidden);
  add_attention(tape, kind.slides);
  end_block(tape);
  tape.norm(tape.own_tokens, model.hidden);
  if (kind.experts) {
    add_experts(tape);
  } else {
    add_mlp(tape, "mlp", model.ffn);
  }
  end_block(tape);
  return tape.finish(kind.experts ? "expert layer" : "layer", recompute);
}

ModelUnit embedding_unit(const Transformer& model) {
  UnitTape tape(model);
  const double rows = static_cast<double>(tape.tokens) * model.hidden;
  const double table = static_cast<double>(share_of(model.vocab, model.tp)) * model.hidden;
  TapeEntry entry{.forward = {{"embedding", kernels_of(model.fusion()[SmallWork::embedding].forward, tape.type,
                                                       tape.tokens, model.hidden)}}};
  append(entry.forward, tape.summed({}, tape.tokens, model.hidden));
  if (model.lora == 0) {
    entry.backward = tape.gathered({}, tape.tokens, model.hidden);
    entry.backward.push_back(
        {"embedding backward", {array_pass(tape.type, table, 1, 1), array_pass(tape.type, rows, 2, 1)}});
  }
  tape.add(entry);
  if (!model.tied_embeddings || model.pp > 1) tape.hold(table);
  ModelUnit unit = tape.finish("embedding", Recompute::none);
  unit.is_wide = !model.framework.idealised;
  return unit;
}

// A server needs the logits of each sequence's last token only.
ModelUnit output_unit(const Transformer& model) {
  UnitTape tape(model);
  const std::int64_t rows = model.keeps_cache() ? model.micro_batch : tape.tokens;
  const std::int64_t words = share_of(model.vocab, model.tp);
  tape.norm(tape.own_tokens, model.hidden);
  tape.linear({.name = "output",
               .rows = rows,
               .in = model.hidden,
               .outs = {words},
               .split = Linear::Split::columns,
               .wide = !model.framework.idealised});
  if (model.caps_logits) tape.passes("output", SmallWork::soft_cap, rows, words);
  if (model.trains() || model.keeps_cache()) {
    tape.passes(model.trains() ? "loss" : "output", model.trains() ? SmallWork::loss : SmallWork::sampling, rows,
                words);
  } else {
    tape.add({.kept = tape.bytes_of(rows, words)});
  }
  if (model.tp > 1) {
    tape.add({.forward = {call_piece(model.trains() ? "loss all-reduce" : "sampling all-reduce", tape.mesh.tensor,
                                     {Collective::all_reduce, bytes(8.0 * rows), tape.type})}});
  }
  ModelUnit unit = tape.finish("output", Recompute::none);
  unit.is_wide = !model.framework.idealised;
  unit.working += std::exchange(unit.kept, {});  // its backward pass follows at once
  return unit;
}

// Recomputed layers are spread evenly over the model.
Recompute recomputation_of(const Transformer& model, std::int64_t layer) {
  if (model.recompute != Recompute::full || !model.recompute_layers) return model.recompute;
  const auto among_first = [&](std::int64_t layers) {
    return share_of(layers * *model.recompute_layers, model.layers);
  };
  return among_first(layer + 1) > among_first(layer) ? Recompute::full : Recompute::none;
}

}  // namespace

ModelUnits::ModelUnits(const Transformer& model) : stages_(model.pp) {
  std::map<std::pair<LayerKind, Recompute>, const ModelUnit*> known;
  std::int64_t layer = 0;
  for (const int count : model.chunk_layers) {
    UnitList& units = chunks_.emplace_back();
    for (; std::ssize(units) < count; ++layer) {
      const std::pair kind(model.layer_kinds[layer], recomputation_of(model, layer));
      if (!known.contains(kind)) known[kind] = &distinct_.emplace_back(layer_unit(model, kind.first, kind.second));
      units.push_back(known[kind]);
    }
  }
  if (model.vocab == 0) return;
  chunks_.front().insert(chunks_.front().begin(), &distinct_.emplace_back(embedding_unit(model)));
  chunks_.back().push_back(&distinct_.emplace_back(output_unit(model)));
}

UnitList ModelUnits::of_stage(int stage) const {
  UnitList units;
  for (std::size_t chunk = stage; chunk < chunks_.size(); chunk += stages_) append(units, chunks_[chunk]);
  return units;
}

Parameters total_of(const UnitList& units, Parameters ModelUnit::*which) {
  Parameters total{};
  for (const ModelUnit* unit : units) total = {total[0] + (unit->*which)[0], total[1] + (unit->*which)[1]};
  return total;
}

}  // namespace ringcast
