// The kernels are those of eager PyTorch, less what the framework fuses. The tensor-parallel collectives, and their
// overlap in the backward pass, are Megatron's (Korthikanti and others, arXiv 2205.05198).
#include "sim/workload/transformer_units.h"

#include <cmath>

namespace ringcast {
namespace {

using Kernels = std::vector<Kernel>;
using Pieces = std::vector<Piece>;

template <class Item>
std::vector<Item> chained(std::initializer_list<std::vector<Item>> lists) {
  std::vector<Item> all;
  for (const auto& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

std::int64_t share_of(std::int64_t whole, std::int64_t parts) { return (whole + parts - 1) / parts; }

// A linear layer, as one rank holds it.
struct Linear {
  std::int64_t in = 0, out = 0;

  double weights() const { return static_cast<double>(in) * out; }
};

class UnitBuilder {
 public:
  explicit UnitBuilder(const Transformer& model)
      : m_(model),
        type_(model.activation_type()),
        tokens_(model.tokens()),
        own_tokens_(model.sequence_parallel ? share_of(tokens_, model.tp) : tokens_),
        heads_(model.heads / model.tp),
        ffn_(share_of(model.ffn, model.tp)),
        qkv_{model.hidden, (heads_ + 2 * local_kv_heads(model)) * model.head_dim},
        projection_{heads_ * model.head_dim, model.hidden},
        up_{model.hidden, ffn_ * (model.gated ? 2 : 1)},
        down_{ffn_, model.hidden},
        logits_{model.hidden, share_of(model.vocab, model.tp)} {}

  ModelUnit layer() const {
    ModelUnit unit{"layer", qkv_.weights() + projection_.weights() + up_.weights() + down_.weights() + 2.0 * m_.hidden};
    unit.forward = chained<Piece>(
        {block_forward("attention", chained<Kernel>({{forward(qkv_)}, attention_forward(), {forward(projection_)}})),
         block_forward("mlp", chained<Kernel>({{forward(up_)}, activation_forward(), {forward(down_)}}))});
    const bool selective = m_.recompute == Transformer::Recompute::selective;
    const bool full = m_.recompute == Transformer::Recompute::full;
    // Flash attention keeps no scores, so selective recomputation has nothing to drop from it.
    unit.backward = chained<Piece>(
        {full ? recomputed(unit.forward) : Pieces{}, block_backward("mlp", up_, activation_backward(), down_),
         selective && !m_.flash ? recomputed({{"attention scores", attention_forward()}}) : Pieces{},
         block_backward("attention", qkv_, attention_backward(), projection_)});

    // Kept: each norm's input and output, the inputs of the other linear layers and of the activation, and masks.
    const double element = size_of(type_).value;
    const double residual = own_tokens_ * static_cast<double>(m_.hidden);
    const double inner = tokens_ * static_cast<double>(qkv_.out + projection_.in + ffn_ * (m_.gated ? 4 : 2));
    const Bytes plain = bytes((4 * residual + inner) * element + (m_.dropout ? 2 * residual : 0));
    const Bytes scores = bytes(m_.flash ? 0 : score_rows() * m_.seq * (m_.dropout ? 2 * element + 1 : element));
    unit.kept = full ? bytes(residual * element) : selective ? plain : plain + scores;
    unit.working = m_.trains() ? plain + scores - unit.kept : plain + scores;
    return unit;
  }

  ModelUnit embedding() const {
    const double rows = tokens_ * static_cast<double>(m_.hidden);
    const bool shared = m_.tied_embeddings && m_.pp == 1;
    return {
        "embedding", shared ? 0 : logits_.weights(),
        chained<Piece>({{{"embedding", {pass(rows, 1, 1)}}}, summed(false)}),
        chained<Piece>({gathered(false), {{"embedding backward", {pass(logits_.weights(), 1, 1), pass(rows, 2, 1)}}}})};
  }

  // Inference needs the logits of each sequence's last token only. The loss is taken in fp32.
  ModelUnit output() const {
    const std::int64_t rows = m_.trains() ? tokens_ : m_.micro_batch;
    const double logits = static_cast<double>(rows) * logits_.out;
    const Kernel cast = pass(logits, 1, 2);
    ModelUnit unit{"output", logits_.weights() + m_.hidden};
    unit.forward = chained<Piece>(
        {{{"norm", {norm(1)}}},
         gathered(false),
         {{"output",
           {product(false, true, rows, logits_.out, logits_.in), cast, softmax(DataType::fp32, rows, logits_.out, 1)}}},
         m_.tp > 1 ? Pieces{{"loss all-reduce", {}, Collective::all_reduce, bytes(8.0 * rows)}} : Pieces{}});
    unit.backward = chained<Piece>({{{"loss backward", {softmax(DataType::fp32, rows, logits_.out, 2), cast}}},
                                    first_linear_backward("output", logits_)});
    unit.working = logits * (size_of(type_) + bytes(8));
    return unit;
  }

 private:
  Kernel pass(double elements, int inputs, int outputs) const { return array_pass(type_, elements, inputs, outputs); }
  Kernel residual_pass(int inputs) const { return pass(own_tokens_ * static_cast<double>(m_.hidden), inputs, 1); }
  Kernel norm(int inputs) const {
    return Streaming{Streaming::Op::norm, type_, own_tokens_, m_.hidden, inputs, 1, CacheState::cold};
  }
  static Kernel softmax(DataType type, double rows, std::int64_t length, int inputs) {
    return Streaming{Streaming::Op::softmax, type, static_cast<std::int64_t>(rows), length, inputs, 1,
                     CacheState::cold};
  }

  // A layer's weights have left every cache by the time that they are used again.
  Kernel product(bool trans_a, bool trans_b, std::int64_t m, std::int64_t n, std::int64_t k) const {
    return Gemm{m_.dtype, trans_a, trans_b, 1, m, n, k, CacheState::cold};
  }
  Kernel forward(Linear linear) const { return product(false, true, tokens_, linear.out, linear.in); }
  Kernel input_gradient(Linear linear) const { return product(false, false, tokens_, linear.in, linear.out); }
  Kernel weight_gradient(Linear linear) const { return product(true, false, linear.out, linear.in, tokens_); }

  Pieces tensor_call(const char* name, Collective collective, bool beside_next) const {
    return {{name,
             {},
             collective,
             tokens_ * static_cast<double>(m_.hidden) * size_of(type_),
             beside_next && m_.framework.overlaps_tensor_backward}};
  }
  Pieces gathered(bool beside_next) const {
    return m_.sequence_parallel ? tensor_call("tensor all-gather", Collective::all_gather, beside_next) : Pieces{};
  }
  Pieces summed(bool beside_next) const {
    if (m_.sequence_parallel) return tensor_call("tensor reduce-scatter", Collective::reduce_scatter, beside_next);
    return m_.tp > 1 ? tensor_call("tensor all-reduce", Collective::all_reduce, beside_next) : Pieces{};
  }

  static Pieces recomputed(Pieces pieces) {
    for (Piece& piece : pieces) piece.name += piece.collective ? "" : " recomputed";
    return pieces;
  }

  Pieces block_forward(const std::string& name, const Kernels& kernels) const {
    return chained<Piece>(
        {{{"norm", {norm(1)}}}, gathered(false), {{name, kernels}}, summed(false), {{"residual", {residual_pass(2)}}}});
  }

  // The layer after a norm: its input is gathered again, and its input's gradient summed, beside its two GEMMs.
  Pieces first_linear_backward(const std::string& name, Linear linear) const {
    const Kernel norm_weights =
        Streaming{Streaming::Op::reduction, type_, m_.hidden, own_tokens_, 2, 1, CacheState::cold};
    return chained<Piece>({gathered(true),
                           {{name + " input gradient", {input_gradient(linear)}}},
                           summed(true),
                           {{name + " weight gradient", {weight_gradient(linear)}},
                            {"norm backward", {norm(2), norm_weights, residual_pass(2)}}}});
  }

  Pieces block_backward(const std::string& name, Linear first, const Kernels& middle, Linear last) const {
    return chained<Piece>(
        {m_.dropout ? Pieces{{"dropout backward", {residual_pass(1)}}} : Pieces{},
         gathered(false),
         {{name + " backward", chained<Kernel>({{input_gradient(last), weight_gradient(last)}, middle})}},
         first_linear_backward(name, first)});
  }

  Kernels activation_forward() const {
    const double elements = tokens_ * static_cast<double>(ffn_);
    if (m_.gated && m_.framework.fuses_gated_activation) return {pass(elements, 2, 1)};
    return m_.gated ? Kernels{pass(elements, 1, 1), pass(elements, 2, 1)} : Kernels{pass(elements, 1, 1)};
  }

  // Gated: both factors of the product, the activation, and joining the two halves.
  Kernels activation_backward() const {
    if (m_.gated && m_.framework.fuses_gated_activation) return {pass(tokens_ * static_cast<double>(ffn_), 3, 2)};
    const Kernel each = pass(tokens_ * static_cast<double>(ffn_), 2, 1);
    return m_.gated ? Kernels{each, each, each, pass(tokens_ * static_cast<double>(up_.out), 1, 1)} : Kernels{each};
  }

  double score_rows() const { return tokens_ * static_cast<double>(heads_); }
  Kernel flash(bool backward) const {
    return Attention{type_,       m_.micro_batch, heads_,  local_kv_heads(m_), m_.new_tokens(), m_.seq,
                     m_.head_dim, true,           backward};
  }
  Kernel per_head(bool trans_a, bool trans_b, std::int64_t m, std::int64_t n, std::int64_t k) const {
    return Gemm{type_, trans_a, trans_b, m_.micro_batch * heads_, m, n, k};
  }
  // It moves a mask of bytes beside the scores.
  Kernels score_dropout() const {
    const double with_mask = 1 + 0.5 / size_of(type_).value;
    return m_.dropout ? Kernels{pass(score_rows() * m_.seq * with_mask, 1, 1)} : Kernels{};
  }

  Kernels attention_forward() const {
    if (m_.flash) return {flash(false)};
    const std::int64_t queries = m_.new_tokens();
    return chained<Kernel>(
        {{per_head(false, true, queries, m_.seq, m_.head_dim), softmax(type_, score_rows(), m_.seq, 1)},
         score_dropout(),
         {per_head(false, false, queries, m_.head_dim, m_.seq), pass(score_rows() * m_.head_dim, 1, 1)}});
  }

  // The three gradients are joined, and put back in the order of the tokens.
  Kernels attention_backward() const {
    const Kernel rearranged = pass(tokens_ * static_cast<double>(qkv_.out), 1, 1);
    if (m_.flash) return {flash(true), rearranged, rearranged};
    const Kernel to_keys = per_head(true, false, m_.seq, m_.head_dim, m_.seq);
    return chained<Kernel>({{per_head(false, true, m_.seq, m_.seq, m_.head_dim), to_keys},
                            score_dropout(),
                            {softmax(type_, score_rows(), m_.seq, 2),
                             per_head(false, false, m_.seq, m_.head_dim, m_.seq), to_keys, rearranged, rearranged}});
  }

  const Transformer& m_;
  DataType type_;
  std::int64_t tokens_, own_tokens_, heads_, ffn_;
  Linear qkv_, projection_, up_, down_, logits_;
};

}  // namespace

std::int64_t local_kv_heads(const Transformer& model) { return share_of(model.kv_heads, model.tp); }

Kernel array_pass(DataType type, double elements, int inputs, int outputs) {
  constexpr double kLongestRow = 4096;
  const auto rows = static_cast<std::int64_t>(std::clamp(std::ceil(elements / kLongestRow), 1.0, 1e18));
  const auto length = static_cast<std::int64_t>(std::clamp(elements, 1.0, kLongestRow));
  return Streaming{Streaming::Op::elementwise, type, rows, length, inputs, outputs, CacheState::cold};
}

// Adam reads the weight, its gradient and two moments, and writes three. With master weights the gradients are first
// widened and their norm taken, and the new weights are narrowed again.
std::vector<Kernel> optimizer_kernels(const Transformer& model, double parameters) {
  const DataType narrow = model.activation_type();
  if (!model.master_weights) return {array_pass(narrow, parameters, 4, 3)};
  return {array_pass(narrow, parameters, 1, 2), array_pass(DataType::fp32, parameters, 1, 1),
          array_pass(DataType::fp32, parameters, 4, 3), array_pass(narrow, parameters, 2, 1)};
}

ModelUnits units_of(const Transformer& model) {
  const UnitBuilder builder(model);
  return {builder.embedding(), builder.layer(), builder.output()};
}

std::vector<const ModelUnit*> ModelUnits::of_chunk(const Transformer& model, int chunk) const {
  std::vector<const ModelUnit*> units(model.layers_in(chunk), &layer);
  if (model.vocab > 0 && chunk == 0) units.insert(units.begin(), &embedding);
  if (model.vocab > 0 && chunk == model.chunks() - 1) units.push_back(&output);
  return units;
}

double ModelUnits::parameters_of_stage(const Transformer& model, int stage) const {
  double parameters = 0;
  for (int chunk = stage; chunk < model.chunks(); chunk += model.pp) {
    for (const ModelUnit* unit : of_chunk(model, chunk)) parameters += unit->parameters;
  }
  return parameters;
}

}  // namespace ringcast
