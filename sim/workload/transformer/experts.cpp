// A dense MLP, and a mixture of experts: a router, the dispatch of each token to its experts' ranks, the experts, and
// the combine that brings their results back. The rank that holds the most popular expert sets the pace.
#include <cmath>

#include "sim/workload/transformer/blocks.h"

namespace ringcast {
namespace {

SmallWork activation_of(const Transformer& model) {
  if (model.gated) return SmallWork::gated_activation;
  return model.gelu_by_formula ? SmallWork::gelu_formula : SmallWork::activation;
}

std::int64_t own_width(const Transformer& model) {
  return share_of(model.expert_ffn, model.splits_experts() ? model.tp : 1);
}

// Each expert's share of all picks. With a capacity, every expert is cut or padded to it.
struct ExpertShares {
  double popular = 0, other = 0;

  explicit ExpertShares(const Transformer& model) {
    const auto experts = static_cast<double>(model.experts);
    popular = (model.capacity_factor > 0 ? model.capacity_factor : model.imbalance) / experts;
    other = model.capacity_factor > 0 || experts == 1 ? popular : (1 - popular) / (experts - 1);
  }

  double of(double experts, bool with_popular) const { return experts * other + (with_popular ? popular - other : 0); }
};

// How often a token travels to experts that have `share` of the picks: for each pick, or once if any pick is theirs.
double copies_sent(const Transformer& model, double share, bool once) {
  if (!once || model.capacity_factor > 0) return model.top_k * share;
  const auto experts = static_cast<double>(model.experts);
  double none = 1;
  for (int pick = 0; pick < model.top_k; ++pick) none *= std::max(0.0, 1 - share * experts / (experts - pick));
  return 1 - none;
}

// One all-to-all along `axis`, whose members each stand for `experts`. A rank sends `tokens`, or gets them back.
Piece exchange(const UnitTape& tape, const MeshAxis& axis, double experts, Bytes tokens, bool back) {
  const Transformer& model = tape.model;
  const ExpertShares shares(model);
  const bool once = model.dispatch == Transformer::Dispatch::fused;
  const Bytes to_popular = tokens * copies_sent(model, shares.of(experts, true), once);
  const Bytes to_other = tokens * copies_sent(model, shares.of(experts, false), once);
  Communication call{Collective::alltoall, to_popular + to_other * (axis.size - 1), tape.type};
  if (model.imbalance > 1 && model.capacity_factor == 0) {
    call.uneven.assign(axis.size, std::vector(axis.size, to_other));
    for (int rank = 0; rank < axis.size; ++rank) (back ? call.uneven[0][rank] : call.uneven[rank][0]) = to_popular;
  }
  return call_piece(fmt::format("expert {}{}", back ? "combine" : "dispatch", axis.stride > 1 ? " between nodes" : ""),
                    axis, call);
}

// Fused kernels send a token once to each node, along its rail, and from there once to each GPU, in FP8 if the model
// is.
Pieces dispatch(const UnitTape& tape, std::int64_t tokens, bool back) {
  const Transformer& model = tape.model;
  const Mesh& mesh = tape.mesh;
  const bool fused = model.dispatch == Transformer::Dispatch::fused;
  const Bytes sent = static_cast<double>(tokens) * model.hidden * size_of(fused && !back ? model.dtype : tape.type);
  const double local = static_cast<double>(model.experts) / model.ep;
  Pieces legs;
  if (fused && mesh.expert_rail.size > 1 && mesh.expert_domain.size > 1) {
    legs = {exchange(tape, mesh.expert_rail, local * mesh.expert_domain.size, sent, back),
            exchange(tape, mesh.expert_domain, local, sent * mesh.expert_rail.size, back)};
    legs[0].runs = Piece::Runs::beside_next;
  } else {
    legs = {exchange(tape, mesh.expert, local, sent, back)};
  }
  for (Piece& leg : legs) leg.runs = model.dispatch_overlap ? Piece::Runs::beside_layer : leg.runs;
  return legs;
}

// The tokens of each of the busiest rank's experts, when `tokens` are routed in its group. A few tokens reach only
// some.
std::vector<std::int64_t> rows_of_experts(const Transformer& model, double tokens) {
  const ExpertShares shares(model);
  const double picks = tokens * model.top_k, local = static_cast<double>(model.experts) / model.ep;
  const double reached =
      model.capacity_factor > 0 ? 1 : 1 - std::pow(1 - std::min(1.0, model.top_k * shares.other), tokens);
  const double active = std::max(1.0, std::ceil(local * reached - 1e-6));
  const auto whole = [](double rows) { return std::max<std::int64_t>(1, std::llround(rows)); };
  std::vector rows(static_cast<std::size_t>(active), whole(picks * shares.other * local / active));
  rows[0] = whole(picks * (shares.other * local / active + shares.popular - shares.other));
  return rows;
}

void add_grouped_linear(UnitTape& tape, const std::vector<std::int64_t>& rows, double total, std::int64_t in,
                        std::int64_t out) {
  const Transformer& model = tape.model;
  const auto groups = std::ssize(rows);
  const auto mean = static_cast<std::int64_t>(std::ceil(total / groups));
  const auto grouped = [&](std::vector<std::int64_t> of_groups, std::int64_t m, std::int64_t n,
                           std::int64_t k) -> Kernel {
    Gemm gemm = tape.product(model.dtype, false, true, m, n, k);
    gemm.batch = groups;
    gemm.rows = std::move(of_groups);
    return gemm;
  };
  if (model.dtype != tape.type) {
    const Recipe& quantize = model.fusion()[SmallWork::quantize];
    tape.add({{{"quantise", kernels_of(quantize.forward, tape.type, total, in)}},
              {{"quantise", kernels_of(quantize.backward, tape.type, total, out)}}});
  }
  TapeEntry entry{.forward = {{"experts", {grouped(rows, mean, out, in)}}},
                  .backward = {{"experts backward", {grouped(rows, mean, in, out)}}},
                  .result = tape.bytes_of(total, out),
                  .kind = TapeEntry::Kind::product};
  if (model.lora == 0) {
    // Libraries pad each expert's tokens to whole rows of 16 bytes.
    entry.backward[0].kernels.push_back(grouped(std::vector(groups, out), out, in, share_of(mean, 16) * 16));
    entry.kept = total * in * size_of(model.dtype);
  }
  tape.add(entry);
}

void add_expert_kernels(UnitTape& tape, const std::vector<std::int64_t>& rows) {
  const Transformer& model = tape.model;
  double total = 0;
  for (const std::int64_t count : rows) total += static_cast<double>(count);
  if (!model.trains() && (model.framework.fuses_experts || model.expert_dtype)) {
    const std::int64_t top_k = std::min(share_of(model.top_k, model.ep), std::ssize(rows));
    Experts fused{model.dtype,
                  model.expert_dtype.value_or(model.dtype),
                  std::nullopt,
                  std::max<std::int64_t>(1, std::llround(total / top_k)),
                  model.experts / model.ep,
                  top_k,
                  model.hidden,
                  own_width(model)};
    if (fused.weight_dtype == DataType::fp8) fused.scaling = model.scaling;
    tape.add({.forward = {{"experts", {fused}}}, .kept = tape.bytes_of(total, 3.0 * own_width(model) + model.hidden)});
    return;
  }
  tape.passes("expert permutation", SmallWork::permute, total, model.hidden);
  add_grouped_linear(tape, rows, total, model.hidden, own_width(model) * (model.gated ? 2 : 1));
  tape.passes("experts", model.gated ? SmallWork::expert_activation : activation_of(model), total, own_width(model));
  if (model.clamps_experts) tape.passes("experts", SmallWork::clamp, total, own_width(model));
  add_grouped_linear(tape, rows, total, own_width(model), model.hidden);
}

}  // namespace

void add_mlp(UnitTape& tape, const std::string& name, std::int64_t width) {
  const Transformer& model = tape.model;
  const std::int64_t own = share_of(width, model.tp);
  tape.linear({name, tape.tokens, model.hidden, std::vector(model.gated ? 2 : 1, own), Linear::Split::columns});
  tape.passes(name, activation_of(model), tape.tokens, own);
  tape.linear({name, tape.tokens, own, {model.hidden}, Linear::Split::rows});
}

// Experts that are in place run on every token, and their results are summed. Otherwise each rank routes its share of
// the tokens.
void add_experts(UnitTape& tape) {
  const Transformer& model = tape.model;
  const bool holds_all = model.tp > 1 && !model.sequence_parallel;
  const bool in_place = model.has_experts_in_place();
  const std::int64_t routed = in_place ? tape.tokens : share_of(tape.tokens, model.tp);
  const double weights = (model.gated ? 3.0 : 2.0) * model.hidden * own_width(model);
  tape.hold(weights * model.experts / model.ep, true);
  tape.count_flops(2 * weights * routed * model.top_k, model.lora > 0);
  if (model.framework.waits_for_routing && model.capacity_factor == 0) tape.make_host_wait();

  tape.linear({.name = "router", .rows = routed, .in = model.hidden, .outs = {model.experts}, .wide = true});
  tape.passes("router", SmallWork::routing, routed, model.experts);
  const bool dispatches = model.dispatches();
  if (dispatches) {
    tape.add({dispatch(tape, routed, false), dispatch(tape, routed, true)});
    // A plain all-to-all needs the tokens sorted by rank first.
    if (model.dispatch == Transformer::Dispatch::alltoall)
      tape.passes("expert permutation", SmallWork::permute, static_cast<double>(routed) * model.top_k, model.hidden);
  }
  add_expert_kernels(tape, rows_of_experts(model, static_cast<double>(routed) * (in_place ? 1 : model.ep)));
  if (dispatches) tape.add({dispatch(tape, routed, true), dispatch(tape, routed, false)});

  if (holds_all && !(in_place && model.shared_ffn > 0)) {
    const Pieces joined =
        in_place ? tape.summed({}, tape.tokens, model.hidden)
                 : Pieces{call_piece("tensor all-gather", tape.mesh.tensor,
                                     {Collective::all_gather, tape.bytes_of(tape.tokens, model.hidden), tape.type})};
    tape.add({joined, joined});
  }
  if (model.shared_ffn > 0) add_mlp(tape, "shared experts", model.shared_ffn);
}

}  // namespace ringcast
