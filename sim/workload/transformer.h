// The `transformer` workload: a decoder-only model, and how one step of it is laid out on the GPUs.
#pragma once

#include <filesystem>

#include "sim/core/data_type.h"
#include "sim/core/json.h"
#include "sim/workload/framework.h"

namespace ringcast {

struct Transformer {
  enum class Mode { train, prefill, decode };
  enum class Sharding { none, optimizer, fsdp };
  enum class Recompute { none, selective, full };

  Framework framework;
  Mode phase = Mode::train;
  std::int64_t layers = 0, hidden = 0, ffn = 0, heads = 0, kv_heads = 0, head_dim = 0, vocab = 0;
  bool gated = true;  // SwiGLU, or else GELU
  bool flash = true;
  bool windowed = false;  // its attention spans less than the sequence, which is not modelled
  bool dropout = false;
  bool tied_embeddings = false;
  DataType dtype = DataType::bf16;
  std::int64_t seq = 0, micro_batch = 0, global_batch = 0;  // a batch of 0 is left to `laid_out`

  // Ranks count through a tensor group first, then through the data-parallel copies, then through the stages.
  int tp = 1, dp = 1, pp = 1, interleave = 1;
  Sharding sharding = Sharding::none;
  Recompute recompute = Recompute::none;
  bool sequence_parallel = false;
  bool master_weights = false;  // the optimiser works on fp32 copies
  int prefetch = 1;             // how many layers ahead FSDP gathers
  Bytes bucket = mib(25);       // gradients are reduced once this much is ready

  bool trains() const { return phase == Mode::train; }
  bool shards_weights() const { return sharding == Sharding::fsdp && dp > 1; }
  int micro_batches() const { return global_batch / (micro_batch * dp); }
  std::int64_t new_tokens() const { return phase == Mode::decode ? 1 : seq; }  // of one sequence
  std::int64_t tokens() const { return micro_batch * new_tokens(); }           // of one micro-batch
  // Only the GEMMs of an 8-bit model work in 8 bits.
  DataType activation_type() const { return size_of(dtype) < bytes(2) ? DataType::bf16 : dtype; }
  // Chunk c is on stage c modulo pp. Where the layers do not divide, the first chunks take one more.
  int chunks() const { return pp * interleave; }
  int layers_in(int chunk) const { return layers / chunks() + (chunk < layers % chunks() ? 1 : 0); }
};

// A Hugging Face "config" is looked for from `folder`.
Transformer read_transformer(const JsonView& workload, const std::filesystem::path& folder, Warnings& warnings);

// With `dp` and the batch set for that many ranks. Fails unless the layout divides them.
Transformer laid_out(Transformer model, int ranks, Warnings& warnings);

}  // namespace ringcast
