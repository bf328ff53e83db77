// Attention with grouped or latent keys and values: fused, unfused, or round a ring of context-parallel ranks.
#include "sim/workload/transformer/blocks.h"

namespace ringcast {
namespace {

constexpr const char* kAttention = "attention";
constexpr const char* kAttentionBackward = "attention backward";

Bytes keys_and_values(const UnitTape& tape, const Attention& shape, double positions) {
  return tape.bytes_of(positions * shape.kv_heads, static_cast<double>(shape.head_dim + tape.model.v_head_dim));
}

Attention backward_of(Attention shape) {
  shape.backward = true;
  return shape;
}

// Each rank has two parts of every sequence, mirrored so that all have equal work under the mask. In the first of cp
// turns it attends to its own keys. In each other it has half of a square to do, while the next keys travel. Backward,
// their gradients travel with them, and take one more hop home. A window reaches only the nearest parts.
void add_ring(UnitTape& tape, const Attention& own, TapeEntry& entry) {
  const std::int64_t half = own.seq_q / 2;
  const auto turns = std::min<std::int64_t>(tape.model.cp, 1 + share_of(own.window.value_or(INT32_MAX), half));
  Attention other = own;
  other.seq_kv = std::min(half, share_of(own.window.value_or(INT32_MAX), 2));
  if (own.window) other.seq_q = std::min(own.seq_q, 2 * *own.window);
  other.causal = false;
  other.window.reset();
  const Bytes block = keys_and_values(tape, own, static_cast<double>(tape.tokens));
  const auto pass_on = [&](double blocks, Piece::Runs runs) {
    return call_piece("context send", tape.mesh.context, {Collective::sendrecv, block * blocks, tape.type}, runs);
  };
  const Recipe& merge = tape.model.fusion()[SmallWork::merge];
  for (std::int64_t turn = 0; turn < turns; ++turn) {
    const bool is_last = turn + 1 == turns;
    if (!is_last) entry.forward.push_back(pass_on(1, Piece::Runs::beside_next));
    entry.forward.push_back({kAttention, {turn == 0 ? own : other}});
    entry.backward.push_back(pass_on((is_last ? 0 : 1) + (turn == 0 ? 0 : 1), Piece::Runs::beside_next));
    entry.backward.push_back({kAttentionBackward, {backward_of(turn == 0 ? own : other)}});
    if (turn == 0) continue;
    const auto width = static_cast<double>(own.heads * tape.model.v_head_dim);
    entry.forward.push_back({"context merge", kernels_of(merge.forward, tape.type, tape.tokens, width)});
    entry.backward.push_back({"context merge", kernels_of(merge.backward, tape.type, tape.tokens, width)});
  }
  entry.backward.push_back(pass_on(1, Piece::Runs::in_turn));
}

// The scores are whole matrices in memory, whatever the mask. Dropout moves a mask of bytes beside them.
void add_unfused(UnitTape& tape, const Attention& shape) {
  const std::int64_t queries = shape.seq_q, keys = shape.seq_kv, values = tape.model.v_head_dim;
  const std::int64_t rows = tape.tokens * shape.heads;
  const auto per_head = [&](bool trans_a, bool trans_b, std::int64_t m, std::int64_t n, std::int64_t k) -> Kernel {
    return Gemm{tape.type, trans_a, trans_b, shape.batch * shape.heads, m, n, k};
  };
  const auto softmax = [&](int inputs) -> Kernel {
    return Streaming{Streaming::Op::softmax, tape.type, rows, keys, inputs, 1, CacheState::cold};
  };
  const double element = size_of(tape.type).value, scores = static_cast<double>(rows) * keys;
  std::vector<Kernel> forward{per_head(false, true, queries, keys, shape.head_dim), softmax(1),
                              per_head(false, false, queries, values, keys),
                              array_pass(tape.type, static_cast<double>(rows) * values, 1, 1)};
  std::vector<Kernel> backward{
      per_head(false, true, queries, keys, values), per_head(true, false, keys, values, queries), softmax(2),
      per_head(false, false, queries, shape.head_dim, keys), per_head(true, false, keys, shape.head_dim, queries)};
  for (auto* kernels : {&forward, &backward}) {
    if (tape.model.dropout) kernels->push_back(array_pass(tape.type, scores * (1 + 0.5 / element), 1, 1));
  }
  tape.add({.forward = {{kAttention, forward}},
            .backward = {{kAttentionBackward, backward}},
            .kept = bytes(scores * (tape.model.dropout ? 2 * element + 1 : element)),
            .kind = TapeEntry::Kind::scores});
  tape.passes(kAttention, SmallWork::scores, rows, keys);
}

// `shape` has the heads, their widths and the window.
void add_scores(UnitTape& tape, Attention shape) {
  const Transformer& model = tape.model;
  const std::int64_t seen = std::min(model.seq, shape.window.value_or(model.seq));
  tape.count_flops(2.0 * tape.tokens * seen * shape.heads * (model.head_dim + model.v_head_dim), false);
  shape.dtype = tape.type;
  shape.batch = model.micro_batch;
  shape.seq_q = model.new_tokens() / model.cp;
  shape.seq_kv = model.seq / model.cp;
  shape.causal = true;
  if (model.phase == Transformer::Mode::decode) {
    // Decoding costs what it reads of the cache, so a narrow cache is priced as a shorter one.
    const double narrowing = size_of(model.kv_dtype.value_or(tape.type)) / size_of(tape.type);
    shape.seq_kv = std::max<std::int64_t>(1, std::llround(seen * narrowing));
  }
  const bool decodes = model.phase == Transformer::Mode::decode;
  const bool masked = model.framework.uses_sdpa && model.flash && !decodes && model.cp == 1 &&
                      (model.compile || shape.window.value_or(INT64_MAX) <= model.seq);
  if (decodes || masked || seen == model.seq) shape.window.reset();
  if (masked) {
    shape.causal = false;
    shape.kv_heads = shape.heads;
    tape.passes(kAttention, SmallWork::mask, static_cast<double>(tape.tokens) * shape.heads, model.seq);
  }

  const auto inputs =
      static_cast<double>(shape.heads * model.head_dim + shape.kv_heads * (model.head_dim + model.v_head_dim));
  tape.passes(kAttention, SmallWork::head_layout, tape.tokens, inputs);
  TapeEntry entry{.kept = tape.bytes_of(tape.tokens, inputs)};
  if (model.flash) {
    entry.result = tape.bytes_of(tape.tokens, static_cast<double>(shape.heads * model.v_head_dim));
    entry.kind = TapeEntry::Kind::attention;
  }
  if (model.cp > 1) {
    add_ring(tape, shape, entry);
  } else if (model.flash) {
    entry.forward = {{kAttention, {shape}}};
    entry.backward = {{kAttentionBackward, {backward_of(shape)}}};
  }
  tape.add(entry);
  if (!model.flash) add_unfused(tape, shape);
}

// Returns the elements that it caches for each position.
std::int64_t add_grouped(UnitTape& tape, Attention shape) {
  const Transformer& model = tape.model;
  shape.kv_heads = share_of(model.kv_heads, model.tp);
  const std::int64_t queries = shape.heads * model.head_dim, keys = shape.kv_heads * model.head_dim;
  const std::int64_t values = shape.kv_heads * model.v_head_dim;
  tape.linear({kAttention, tape.tokens, model.hidden, {queries, keys, values}, Linear::Split::columns, true});
  for (const std::int64_t width : {queries, keys}) {
    if (model.qk_norm) tape.norm(tape.tokens, width, model.head_dim);
  }
  if (model.rotary) tape.passes("rotary", SmallWork::rotary, tape.tokens, static_cast<double>(queries + keys));
  add_scores(tape, shape);
  return keys + values;
}

// DeepSeek's: keys and values are made from one short vector for each position, which is all that is cached. Decoding
// folds their projections into the queries and the result, and attends to those vectors themselves.
std::int64_t add_latent(UnitTape& tape, Attention shape) {
  const Transformer& model = tape.model;
  const std::int64_t heads = shape.heads, latent = model.kv_lora_rank, cached = latent + model.qk_rope_dim;
  Linear down{kAttention, tape.own_tokens, model.hidden, {cached}, Linear::Split::none, true};
  if (model.q_lora_rank > 0) down.outs.push_back(model.q_lora_rank);
  tape.linear(down);
  tape.norm(tape.own_tokens, latent);
  if (model.q_lora_rank > 0) tape.norm(tape.own_tokens, model.q_lora_rank);
  const std::int64_t query_source = model.q_lora_rank > 0 ? model.q_lora_rank : model.hidden;
  tape.linear({kAttention, tape.tokens, query_source, {heads * model.head_dim}, Linear::Split::columns, true});
  if (model.rotary && model.qk_rope_dim > 0)
    tape.passes("rotary", SmallWork::rotary, tape.tokens, static_cast<double>((heads + 1) * model.qk_rope_dim));

  const std::int64_t expanded = heads * (model.qk_nope_dim + model.v_head_dim);
  if (model.phase == Transformer::Mode::decode && model.flash) {
    const auto folded = [&](std::int64_t out, std::int64_t in) -> Kernel {
      return Gemm{tape.type, false, true, heads, tape.tokens, out, in, CacheState::cold};
    };
    tape.add({.forward = {{kAttention, {folded(latent, model.qk_nope_dim), folded(model.v_head_dim, latent)}}}});
    tape.hold(static_cast<double>(latent) * expanded);
    tape.count_flops(2.0 * tape.tokens * latent * expanded, false);
    shape.head_dim = cached;
    shape.head_dim_v = latent;
  } else {
    tape.linear({kAttention, tape.tokens, latent, {expanded}, Linear::Split::columns, true});
    // Each head's queries and keys are put together from their two parts.
    const Kernel joined = array_pass(tape.type, 2.0 * tape.tokens * heads * model.head_dim, 1, 1);
    tape.add({{{kAttention, {joined}}}, {{kAttentionBackward, {joined}}}});
    shape.kv_heads = heads;
  }
  add_scores(tape, shape);
  return cached;
}

}  // namespace

void add_attention(UnitTape& tape, bool slides) {
  const Transformer& model = tape.model;
  Attention shape{.heads = model.heads / model.tp, .head_dim = model.head_dim};
  if (model.v_head_dim != model.head_dim) shape.head_dim_v = model.v_head_dim;
  if (slides) shape.window = model.window;
  const std::int64_t cached = model.has_latent_attention() ? add_latent(tape, shape) : add_grouped(tape, shape);
  tape.linear({kAttention, tape.tokens, shape.heads * model.v_head_dim, {model.hidden}, Linear::Split::rows, true});
  const auto positions = static_cast<double>(std::min(model.seq, shape.window.value_or(model.seq)));
  if (model.phase == Transformer::Mode::decode)
    tape.passes("cache", SmallWork::cache, positions * model.micro_batch, cached);
  if (model.keeps_cache()) tape.cache(positions / model.cp * cached * size_of(model.kv_dtype.value_or(tape.type)));
}

}  // namespace ringcast
