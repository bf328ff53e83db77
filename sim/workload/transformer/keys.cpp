// Reads a transformer's keys over those of a Hugging Face config.json.
#include "sim/workload/transformer/keys.h"

#include "sim/core/collective.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::int64_t kMostLayers = 4096;

template <class Value>
void read_word(const JsonView& workload, const char* key, const std::vector<std::string_view>& words, Value& value) {
  if (const auto found = workload.find(key)) value = static_cast<Value>(word_among(*found, key, words));
}

void read_flag(const JsonView& workload, const char* key, bool& value) {
  if (const auto found = workload.find(key)) value = found->boolean();
}

void read_count(const JsonView& workload, const char* key, int least, int& value) {
  if (const auto found = workload.find(key)) value = static_cast<int>(found->integer(least, kMostRanks));
}

void read_factor(const JsonView& workload, const char* key, double least, double most, double& value) {
  const auto found = workload.find(key);
  if (!found) return;
  value = found->number();
  if (value < least || value > most) fail_at(found->place(), "must be from {} to {:g}", least, most);
}

void read_kernels_and_types(const JsonView& workload, Transformer& model, Warnings& warnings) {
  read_word(workload, "mlp", {"gelu", "swiglu"}, model.gated);
  read_word(workload, "attention", {"unfused", "flash"}, model.flash);
  if (!workload.find("config")) {
    model.rms_norm = model.gated;
    model.rotary = true;
  }
  if (model.framework.idealised) model.rotary = model.dropout = false;
  model.dropout |= !model.flash && model.framework.idealised;
  read_flag(workload, "rotary", model.rotary);
  read_flag(workload, "qk_norm", model.qk_norm);
  read_flag(workload, "dropout", model.dropout);
  model.dropout &= model.trains();
  read_flag(workload, "tied_embeddings", model.tied_embeddings);
  read_flag(workload, "compile", model.compile);
  if (model.compile && model.framework.compiled_fusion == nullptr) {
    warn(warnings, "'compile' is ignored: {} fuses its kernels without torch.compile", model.framework.name);
    model.compile = false;
  }
  if (const auto type = workload.find("dtype")) model.dtype = parse_word(*type, parse_data_type);
  if (const auto type = workload.find("kv_dtype")) model.kv_dtype = parse_word(*type, parse_data_type);
  if (const auto type = workload.find("expert_dtype")) model.expert_dtype = parse_word(*type, parse_matrix_type);
  read_word(workload, "scaling", {kScalingNames.begin(), kScalingNames.end()}, model.scaling);
}

void read_layout(const JsonView& workload, Transformer& model) {
  read_word(workload, "sharding", {"none", "optimizer", "fsdp"}, model.sharding);
  read_word(workload, "recompute", {"none", "selective", "per-op", "full"}, model.recompute);
  read_word(workload, "dispatch", {"alltoall", "fused"}, model.dispatch);
  if (const auto bucket = workload.find("bucket")) model.bucket = parse_word(*bucket, parse_size);
  if (const auto count = workload.find("recompute_layers")) model.recompute_layers = count->integer(0, model.layers);
  for (const auto& [key, count] : {std::pair("tp", &model.tp),
                                   {"cp", &model.cp},
                                   {"ep", &model.ep},
                                   {"pp", &model.pp},
                                   {"interleave", &model.interleave},
                                   {"shard_ranks", &model.shard_ranks}})
    read_count(workload, key, 1, *count);
  read_count(workload, "prefetch", 0, model.prefetch);
  for (const JsonView& count : workload.items_under("chunk_layers"))
    model.chunk_layers.push_back(static_cast<int>(count.integer(0, kMostLayers)));
  read_flag(workload, "dispatch_overlap", model.dispatch_overlap);
  read_flag(workload, "sequence_parallel", model.sequence_parallel);
  model.sequence_parallel &= model.tp > 1;
  const double most_load = model.experts > 0 ? static_cast<double>(model.experts) / model.top_k : kMostRanks;
  read_factor(workload, "capacity_factor", 0.01, kMostRanks, model.capacity_factor);
  read_factor(workload, "imbalance", 1, most_load, model.imbalance);
  // Plain PyTorch keeps the optimiser's state in the weights' type. FSDP and Megatron keep fp32, and fp16 needs it.
  const bool plain =
      model.dtype == DataType::bf16 && model.sharding == Transformer::Sharding::none && model.tp == 1 && model.pp == 1;
  model.master_weights = model.framework.master_weights.value_or(!plain);
  read_flag(workload, "master_weights", model.master_weights);
  model.master_weights &= size_of(model.dtype) < bytes(4);
}

void require(std::initializer_list<std::pair<const char*, std::int64_t>> values, std::string_view what = "") {
  for (const auto& [name, value] : values) {
    if (value == 0) fail("{}needs '{}'", what, name);
  }
}

void complete_attention(Transformer& model) {
  if (model.has_latent_attention() || model.q_lora_rank + model.qk_nope_dim + model.qk_rope_dim > 0) {
    require(
        {{"kv_lora_rank", model.kv_lora_rank}, {"qk_nope_dim", model.qk_nope_dim}, {"v_head_dim", model.v_head_dim}},
        "latent attention ");
    model.head_dim = model.qk_nope_dim + model.qk_rope_dim;
    model.kv_heads = model.heads;
  }
  if (model.kv_heads == 0) model.kv_heads = model.heads;
  if (model.heads % model.kv_heads != 0) fail("kv_heads {} does not divide the {} heads", model.kv_heads, model.heads);
  if (model.head_dim == 0 && model.hidden % model.heads != 0)
    fail("{} heads do not divide hidden {}; give head_dim", model.heads, model.hidden);
  if (model.head_dim == 0) model.head_dim = model.hidden / model.heads;
  if (model.v_head_dim == 0) model.v_head_dim = model.head_dim;
}

void complete_shape(Transformer& model, const LayerPattern& pattern) {
  require({{"layers", model.layers}, {"hidden", model.hidden}, {"heads", model.heads}, {"seq", model.seq}});
  if (model.phase == Transformer::Mode::generate) require({{"output_len", model.output_len}}, "the phase generate ");
  if (model.trains() && name_of(model.dtype).starts_with("int"))
    fail("a model cannot be trained in {}", name_of(model.dtype));
  if (model.trains() && model.expert_dtype) fail("'expert_dtype' is for inference; experts are trained in 'dtype'");
  for (std::int64_t layer = 0; layer < model.layers; ++layer)
    model.layer_kinds.push_back(
        {model.experts > 0 && pattern.has_experts(layer), model.window > 0 && pattern.slides(layer)});
  if (model.ffn == 0 && !model.gated) model.ffn = 4 * model.hidden;
  if (model.experts > 0) {
    if (model.expert_ffn == 0) model.expert_ffn = model.ffn;
    require({{"top_k", model.top_k}, {"expert_ffn", model.expert_ffn}}, "a mixture of experts ");
    if (model.top_k > model.experts) fail("top_k {} is more than the {} experts", model.top_k, model.experts);
  }
  if (!std::ranges::all_of(model.layer_kinds, &LayerKind::experts)) require({{"ffn", model.ffn}});
  complete_attention(model);
}

// A key that changes nothing is more often a mistake than not.
void warn_of_idle_keys(const JsonView& workload, const Transformer& model, Warnings& warnings) {
  const auto needs = [&](bool holds, std::string_view what, std::initializer_list<const char*> keys) {
    for (const char* key : keys) {
      if (!holds && workload.find(key)) warn(warnings, "'{}' is ignored without {}", key, what);
    }
  };
  needs(model.experts > 0, "'experts'",
        {"top_k", "expert_ffn", "capacity_factor", "imbalance", "expert_dtype", "shared_ffn", "dense_layers",
         "dispatch", "dispatch_overlap"});
  needs(!model.trains(), "a phase of inference", {"kv_dtype"});
  needs(model.phase == Transformer::Mode::generate, "the phase generate", {"output_len"});
  needs(model.recompute == Transformer::Recompute::full, "'recompute' full", {"recompute_layers"});
  needs(model.sharding != Transformer::Sharding::none, "'sharding'", {"shard_ranks"});
  needs(model.window > 0, "'window'", {"full_attention_every"});
}

}  // namespace

const std::vector<ShapeKey>& shape_keys() {
  using T = Transformer;
  constexpr std::int64_t kLargest = 1 << 24, kMostHeads = 4096;
  static const std::vector<ShapeKey> keys{
      {"layers", &T::layers, 1, kMostLayers, {"num_hidden_layers", "n_layer", "n_layers", "num_layers"}},
      {"hidden", &T::hidden, 1, kLargest, {"hidden_size", "n_embd", "n_embed", "d_model"}},
      {"ffn", &T::ffn, 1, kLargest, {"intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size"}},
      {"heads", &T::heads, 1, kMostHeads, {"num_attention_heads", "n_head", "n_heads"}},
      {"kv_heads", &T::kv_heads, 1, kMostHeads, {"num_key_value_heads", "num_kv_heads"}},
      {"head_dim", &T::head_dim, 1, kMostHeads, {"head_dim"}},
      {"vocab", &T::vocab, 0, kLargest, {"vocab_size"}},
      {"window", &T::window, 0, INT32_MAX, {"sliding_window"}},
      {"experts", &T::experts, 0, 4096, {"num_local_experts", "num_experts", "n_routed_experts"}},
      {"top_k", &T::top_k, 0, 4096, {"num_experts_per_tok", "experts_per_token"}},
      {"expert_ffn", &T::expert_ffn, 0, kLargest, {"moe_intermediate_size"}},
      {"shared_ffn", &T::shared_ffn, 0, kLargest, {"shared_expert_intermediate_size"}},
      {"q_lora_rank", &T::q_lora_rank, 0, kLargest, {"q_lora_rank"}},
      {"kv_lora_rank", &T::kv_lora_rank, 0, kMostHeads, {"kv_lora_rank"}},
      {"qk_nope_dim", &T::qk_nope_dim, 0, kMostHeads, {"qk_nope_head_dim"}},
      {"qk_rope_dim", &T::qk_rope_dim, 0, kMostHeads, {"qk_rope_head_dim"}},
      {"v_head_dim", &T::v_head_dim, 0, kMostHeads, {"v_head_dim"}},
      {"lora", &T::lora, 0, kMostHeads, {}},
      {"seq", &T::seq, 1, kLargest, {}},
      {"output_len", &T::output_len, 1, kLargest, {}},
      {"micro_batch", &T::micro_batch, 1, kLargest, {}},
      {"global_batch", &T::global_batch, 1, kLargest, {}}};
  return keys;
}

std::vector<std::string> transformer_keys() {
  std::vector<std::string> keys = split(
      "config framework compile phase mlp attention rotary qk_norm dropout tied_embeddings dense_layers "
      "full_attention_every dtype kv_dtype expert_dtype scaling tp cp ep pp interleave chunk_layers sharding "
      "shard_ranks recompute recompute_layers sequence_parallel dispatch dispatch_overlap capacity_factor imbalance "
      "master_weights prefetch bucket",
      " ");
  for (const ShapeKey& key : shape_keys()) keys.emplace_back(key.name);
  return keys;
}

Transformer read_transformer(const JsonView& workload, const std::filesystem::path& folder, Warnings& warnings) {
  if (const auto copies = workload.find("dp"))
    fail_at(copies->place(), "data parallelism takes the ranks that tp, cp and pp leave, so it is not given");
  workload.allow_only(transformer_keys());

  Transformer model;
  model.framework =
      workload.find("framework") ? parse_word(workload["framework"], load_framework) : default_framework();
  model.guessed_framework = workload.find("config") && !workload.find("framework");
  model.scaling = model.framework.scaling;
  read_word(workload, "phase", {kPhaseNames.begin(), kPhaseNames.end()}, model.phase);
  LayerPattern pattern;
  if (const auto config = workload.find("config"))
    pattern = at_place(config->place(), [&] { return read_hugging_face(folder / config->text(), model, warnings); });
  // A config whose layers do not slide has no pattern for a window that is given here.
  if (workload.find("window") && model.window == 0) pattern.slides = LayerPattern{}.slides;
  for (const ShapeKey& key : shape_keys()) {
    if (const auto value = workload.find(key.name)) model.*key.member = value->integer(key.least, key.most);
  }
  if (const auto count = workload.find("dense_layers"))
    pattern.has_experts = [dense = count->integer(0, kMostLayers)](std::int64_t layer) { return layer >= dense; };
  if (const auto count = workload.find("full_attention_every"))
    pattern.slides = [every = count->integer(1, kMostLayers)](std::int64_t layer) { return (layer + 1) % every != 0; };
  read_kernels_and_types(workload, model, warnings);
  at_place(workload.place(), [&] { complete_shape(model, pattern); });
  read_layout(workload, model);
  warn_of_idle_keys(workload, model, warnings);
  if (workload.find("config") && !workload.find("vocab") && model.vocab == 0)
    warn(warnings, "the config has no vocab_size, so the embedding and the output layer are left out; give 'vocab'");
  if (!workload.find("dtype") && model.dtype == DataType::fp32)
    warn(warnings, "the config stores its weights in fp32, so the model runs in that; most are run with 'dtype' bf16");
  return model;
}

}  // namespace ringcast
