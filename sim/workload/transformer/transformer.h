// The `transformer` workload: a decoder-only model, and how one step of it is laid out on the GPUs.
#pragma once

#include <compare>
#include <filesystem>

#include "sim/core/json.h"
#include "sim/workload/framework.h"

namespace ringcast {

constexpr std::int64_t share_of(std::int64_t whole, std::int64_t parts) { return (whole + parts - 1) / parts; }

struct LayerKind {
  bool experts = false;  // in place of a dense MLP
  bool slides = false;   // its attention spans only the model's window

  auto operator<=>(const LayerKind&) const = default;
};

// The model itself, however it is run.
struct ModelShape {
  std::vector<LayerKind> layer_kinds;  // one for each layer
  std::int64_t layers = 0, hidden = 0, ffn = 0, heads = 0, kv_heads = 0, head_dim = 0, vocab = 0, window = 0;
  std::int64_t experts = 0, top_k = 0, expert_ffn = 0, shared_ffn = 0;
  std::int64_t q_lora_rank = 0, kv_lora_rank = 0, qk_nope_dim = 0, qk_rope_dim = 0, v_head_dim = 0;
  bool gated = true;  // SwiGLU, or else GELU
  bool gelu_by_formula = false;
  bool rms_norm = true;  // or else layer norm
  bool qk_norm = false;
  bool output_norms = false;  // after attention and after the MLP too
  bool clamps_experts = false;
  bool caps_logits = false;
  bool rotary = false;
  bool dropout = false;
  bool tied_embeddings = false;

  bool has_latent_attention() const { return kv_lora_rank > 0; }
  bool has_experts() const { return std::ranges::any_of(layer_kinds, &LayerKind::experts); }
};

struct Transformer : ModelShape {
  enum class Mode { train, prefill, decode, generate };
  enum class Sharding { none, optimizer, fsdp };
  enum class Recompute { none, selective, per_op, full };
  enum class Dispatch { alltoall, fused };

  Framework framework;
  bool guessed_framework = false;  // a Hugging Face config came without one
  bool compile = false;
  bool as_graph = false;  // the host launches the whole step at once
  Mode phase = Mode::train;
  bool of_generation = false;  // it is the prefill or the decoding of a `generate`
  bool flash = true;
  DataType dtype = DataType::bf16;
  std::optional<DataType> kv_dtype, expert_dtype;
  Scaling scaling = Scaling::block;
  std::int64_t seq = 0, output_len = 0, micro_batch = 0, global_batch = 0;  // a batch of 0 is left to `laid_out`
  std::int64_t lora = 0;

  int tp = 1, cp = 1, dp = 1, pp = 1, interleave = 1;
  int ep = 0, shard_ranks = 0;    // 0 is left to `laid_out`
  int domain_ranks = 1;           // that NVLink or xGMI joins
  std::vector<int> chunk_layers;  // chunk c is on stage c modulo pp; empty is left to `laid_out`
  Sharding sharding = Sharding::none;
  Recompute recompute = Recompute::none;
  std::optional<std::int64_t> recompute_layers;
  Dispatch dispatch = Dispatch::alltoall;
  bool dispatch_overlap = false;
  double capacity_factor = 0;  // 0 drops no token
  double imbalance = 1;        // the most popular expert's tokens over the mean
  bool sequence_parallel = false;
  bool master_weights = false;  // the optimiser works on fp32 copies
  int prefetch = 1;             // how many layers ahead FSDP gathers
  Bytes bucket = mib(25);       // gradients are reduced once this much is ready

  const Fusion& fusion() const { return compile ? *framework.compiled_fusion : *framework.fusion; }
  bool trains() const { return phase == Mode::train; }
  bool keeps_cache() const {
    return !trains() && (of_generation || phase != Mode::prefill || !framework.prefill_is_forward);
  }
  bool splits_experts() const { return framework.splits_experts && !trains() && ep <= 1 && !sequence_parallel; }
  // The ranks of a tensor group all hold every token and, together, all experts. So nothing need be dispatched.
  bool has_experts_in_place() const { return tp > 1 && !sequence_parallel && (ep == tp || splits_experts()); }
  bool dispatches() const { return ep > 1 && !has_experts_in_place(); }
  int micro_batches() const { return (global_batch / dp + micro_batch - 1) / micro_batch; }
  std::int64_t new_tokens() const { return phase == Mode::decode ? 1 : seq; }  // of one sequence
  std::int64_t tokens() const { return micro_batch * new_tokens() / cp; }      // of one micro-batch on one rank
  // Only the GEMMs of an 8-bit model work in 8 bits.
  DataType activation_type() const { return size_of(dtype) < bytes(2) ? DataType::bf16 : dtype; }
  DataType gradient_type() const { return framework.gradient_type.value_or(activation_type()); }
  int chunks() const { return pp * interleave; }
};

inline constexpr std::array<std::string_view, 4> kPhaseNames{"train", "prefill", "decode", "generate"};

// A Hugging Face "config" is looked for from `folder`.
Transformer read_transformer(const JsonView& workload, const std::filesystem::path& folder, Warnings& warnings);
std::vector<std::string> transformer_keys();

// With all set that was left open, for that many ranks. Fails unless the layout divides them.
Transformer laid_out(Transformer model, int ranks, Warnings& warnings);

// A server decodes all of a copy's sequences at once, in one part for each stage.
std::int64_t decoded_together(const Transformer& model);

// The two parts of a `generate` that is laid out: all its prompts, and one token for every sequence of `length`.
Transformer prefill_of(Transformer model);
Transformer decoding_of(Transformer model, std::int64_t length);

}  // namespace ringcast
