// The tensor-parallel collectives, and their overlap in the backward pass, are Megatron's (Korthikanti and others,
// arXiv 2205.05198).
#include "sim/workload/transformer/tape.h"

#include <numeric>
#include <ranges>

namespace ringcast {
namespace {

using Runs = Piece::Runs;
using Kind = TapeEntry::Kind;
using Kernels = std::vector<Kernel>;

// Without empty pieces, and with neighbours of one name joined, unless a collective must end between them.
Pieces tidied(const Pieces& pieces) {
  Pieces tidy;
  for (const Piece& piece : pieces) {
    if (!piece.call && piece.kernels.empty()) continue;
    const bool awaits = tidy.size() > 1 && tidy[tidy.size() - 2].runs == Runs::beside_next;
    if (!piece.call && !tidy.empty() && tidy.back().name == piece.name && !awaits) {
      append(tidy.back().kernels, piece.kernels);
    } else {
      tidy.push_back(piece);
    }
  }
  return tidy;
}

bool is_beside_layer(const Piece& piece) { return piece.runs == Runs::beside_layer; }

// Beside another micro-batch a dispatch need not wait for its own layer's work, which stands in for the other's. In
// training the other runs the opposite pass, so most dispatches meet the backward pass, which is twice as long.
void pair_up(ModelUnit& unit, bool trains) {
  if (std::ranges::none_of(unit.forward, is_beside_layer)) return;
  unit.paired_forward = unit.forward;
  unit.paired_backward = unit.backward;
  const auto calls =
      std::ranges::stable_partition(unit.paired_forward, is_beside_layer).begin() - unit.paired_forward.begin();
  if (trains) {
    const auto first = unit.paired_forward.begin();
    unit.paired_backward.insert(unit.paired_backward.end(), first + calls / 2, first + calls);
    unit.paired_forward.erase(first + calls / 2, first + calls);
  }
  std::ranges::stable_partition(unit.paired_backward, is_beside_layer);
  for (Pieces* alone : {&unit.forward, &unit.backward}) {
    // The two legs of a fused dispatch still run at once.
    for (Piece& piece : *alone) {
      if (is_beside_layer(piece)) piece.runs = piece.axis.stride > 1 ? Runs::beside_next : Runs::in_turn;
    }
  }
}

}  // namespace

UnitTape::UnitTape(const Transformer& transformer)
    : model(transformer),
      mesh(mesh_of(model)),
      type(model.activation_type()),
      tokens(model.tokens()),
      own_tokens(model.sequence_parallel ? share_of(tokens, model.tp) : tokens) {}

void UnitTape::passes(const std::string& name, SmallWork work, double rows, double width) {
  const Recipe& recipe = model.fusion()[work];
  add({{{name, kernels_of(recipe.forward, type, rows, width)}},
       {{name + " backward", kernels_of(recipe.backward, type, rows, width)}},
       recipe.keeps * bytes_of(rows, width)});
}

void UnitTape::norm(double rows, std::int64_t width, std::int64_t weights) {
  passes("norm", model.rms_norm ? SmallWork::rms_norm : SmallWork::layer_norm, rows, width);
  hold(static_cast<double>(weights > 0 ? weights : width));
}

void UnitTape::hold(double parameters, bool of_experts) {
  unit_.parameters.at(of_experts ? 1 : 0) += parameters;
  if (model.lora == 0) unit_.trained.at(of_experts ? 1 : 0) += parameters;
}

void UnitTape::count_flops(double forward, bool has_frozen_weights) {
  unit_.flops += forward * (!model.trains() ? 1 : has_frozen_weights ? 2 : 3);
}

// A layer's weights have left every cache by the time that they are used again.
Gemm UnitTape::product(DataType in_type, bool trans_a, bool trans_b, std::int64_t m, std::int64_t n,
                       std::int64_t k) const {
  if (in_type != DataType::fp8) return {in_type, trans_a, trans_b, 1, m, n, k, CacheState::cold};
  // FP8 libraries take one layout only, which is why quantising also transposes.
  return {in_type, false, true, 1, m, n, k, CacheState::cold, model.scaling};
}

Pieces UnitTape::tensor_call(const char* name, Collective collective, Runs runs, Bytes size) const {
  return {call_piece(name, mesh.tensor, {collective, size, type}, runs)};
}

Pieces UnitTape::gathered(Runs runs, std::int64_t rows, double width) const {
  if (!model.sequence_parallel) return {};
  return tensor_call("tensor all-gather", Collective::all_gather, runs, bytes_of(rows, width));
}

Pieces UnitTape::summed(Runs runs, std::int64_t rows, double width) const {
  if (model.tp == 1) return {};
  if (!model.sequence_parallel)
    return tensor_call("tensor all-reduce", Collective::all_reduce, runs, bytes_of(rows, width));
  return tensor_call("tensor reduce-scatter", Collective::reduce_scatter, runs, bytes_of(rows, width));
}

// The first of several projections on one input gathers it, and sums its gradient.
TapeEntry UnitTape::projection(const Linear& linear, std::int64_t out, bool is_first) {
  const auto& [name, rows, in, outs, split, adapted, wide] = linear;
  const DataType in_type = wide ? type : model.dtype;
  Kernels forward{product(in_type, false, true, rows, out, in)};
  Kernels to_input{product(in_type, false, false, rows, in, out)}, to_weights;
  if (model.lora == 0) to_weights = {product(in_type, true, false, out, in, rows)};
  hold(static_cast<double>(in) * out);
  count_flops(2.0 * rows * in * out, model.lora > 0);
  if (adapted && model.lora > 0) {
    const std::int64_t rank = model.lora;
    const Kernel added = array_pass(type, static_cast<double>(rows) * out, 2, 1);
    append(forward, {product(type, false, true, rows, rank, in), product(type, false, true, rows, out, rank), added});
    append(to_input, {product(type, false, false, rows, rank, out), product(type, false, false, rows, in, rank),
                      array_pass(type, static_cast<double>(rows) * in, 2, 1)});
    to_weights = {product(type, true, false, out, rank, rows), product(type, true, false, rank, in, rows)};
    for (Parameters* count : {&unit_.parameters, &unit_.trained}) (*count)[0] += static_cast<double>(rank) * (in + out);
  }
  if (!is_first) to_input.push_back(array_pass(type, static_cast<double>(rows) * in, 2, 1));

  const bool is_narrow = in_type != type;
  const bool gathers = split == Linear::Split::columns && is_first;
  const std::int64_t own_rows =
      split == Linear::Split::columns && model.sequence_parallel ? share_of(rows, model.tp) : rows;
  const Recipe& quantize = model.fusion()[SmallWork::quantize];
  TapeEntry entry{.result = bytes_of(rows, out), .kind = Kind::product};
  if (is_narrow && is_first) entry.forward = {{"quantise", kernels_of(quantize.forward, type, own_rows, in)}};
  if (is_narrow) entry.backward = {{"quantise", kernels_of(quantize.backward, type, rows, out)}};
  const double stored = quantize.forward.empty() || model.lora > 0 ? 1 : size_of(in_type) / size_of(type);
  if (is_first && !to_weights.empty()) entry.kept = bytes_of(own_rows, in) * stored;

  const auto& overlaps = model.framework.overlaps;
  const Runs with_own = overlaps.tensor_all && model.sequence_parallel ? Runs::beside_next : Runs::in_turn;
  const Runs with_other = overlaps.tensor_backward && !to_weights.empty() ? Runs::beside_next : Runs::in_turn;
  if (gathers) append(entry.forward, gathered(with_own, rows, in * stored));
  const Pieces sum = split == Linear::Split::rows ? summed(with_own, rows, out) : Pieces{};
  entry.forward.push_back({name, forward});
  entry.forward.insert(entry.forward.end() - (with_own == Runs::in_turn ? 0 : 1), sum.begin(), sum.end());

  if (split == Linear::Split::rows) append(entry.backward, gathered(with_own, rows, out * stored));
  if (gathers && !to_weights.empty()) append(entry.backward, gathered(with_other, rows, in * stored));
  const bool apart = split == Linear::Split::columns;
  entry.backward.push_back({name + (apart ? " input gradient" : " backward"), to_input});
  if (gathers) append(entry.backward, summed(with_other, rows, in));
  entry.backward.push_back({name + (apart ? " weight gradient" : " backward"), to_weights});
  return entry;
}

void UnitTape::linear(const Linear& linear) {
  const std::vector joined{std::accumulate(linear.outs.begin(), linear.outs.end(), std::int64_t{0})};
  const auto& outs = model.framework.joins_projections ? joined : linear.outs;
  for (std::size_t i = 0; i < outs.size(); ++i) add(projection(linear, outs[i], i == 0));
}

// Sets what is kept, and returns what is run again. Per operation, attention and every second product are saved, as in
// torchtitan.
Pieces UnitTape::recomputation(Transformer::Recompute recompute) {
  using enum Transformer::Recompute;
  std::size_t end = entries_.size();
  if (recompute == full && !model.framework.recomputes_last_gemm && !model.output_norms) {
    while (end > 0 && entries_[end - 1].kind != Kind::product) --end;
    --end;
  }
  if (recompute >= per_op) unit_.kept = bytes_of(own_tokens, model.hidden);
  Pieces again;
  int products = 0;
  for (const TapeEntry& entry : std::span(entries_).first(end)) {
    const bool is_saved = entry.kind == Kind::attention || (entry.kind == Kind::product && ++products % 2 == 1);
    if (recompute == none || (recompute == selective && entry.kind != Kind::scores)) {
      unit_.kept += entry.kept;
    } else if (recompute == per_op && is_saved) {
      unit_.kept += entry.result;
    } else {
      append(again, entry.forward);
    }
  }
  for (Piece& piece : again) piece.name += piece.call ? "" : " recomputed";
  return again;
}

ModelUnit UnitTape::finish(const std::string& name, Transformer::Recompute recompute) {
  unit_.name = name;
  for (const TapeEntry& entry : entries_) {
    append(unit_.forward, entry.forward);
    unit_.working += entry.kept;
  }
  if (model.trains()) {
    unit_.backward = recomputation(recompute);
    for (const auto& entry : std::views::reverse(entries_)) append(unit_.backward, entry.backward);
    unit_.working = std::max(Bytes{}, unit_.working - unit_.kept);
  }
  unit_.forward = tidied(unit_.forward);
  unit_.backward = tidied(unit_.backward);
  pair_up(unit_, model.trains());
  return std::move(unit_);
}

}  // namespace ringcast
