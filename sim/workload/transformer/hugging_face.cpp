// A config.json leaves much to its model_type, so known families are listed, and a guess about another is a warning.
// The traits and defaults are those of the classes in transformers 5.17.
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/workload/transformer/keys.h"

namespace ringcast {
namespace {

enum Trait {
  kGated = 1,
  kTied = 2,  // unless the config says
  kLayerNorm = 4,
  kNoRotary = 8,
  kQkNorm = 16,
  kOutputNorms = 32,
  kSinks = 64,
  kClamped = 128
};

struct ModelFamily {
  std::string_view model_type;
  int traits = 0;
  const char* defaults = "{}";  // for keys that published files leave out
};

constexpr const char* kQwenDefaults = R"({"use_sliding_window": false, "max_window_layers": 28})";
constexpr const char* kGpt2Defaults = R"({"activation_function": "gelu_new", "resid_pdrop": 0.1})";

// A family's versions are in rising order.
constexpr ModelFamily kModelFamilies[] = {
    {"llama", kGated},
    {"mistral", kGated},
    {"mixtral", kGated},
    {"qwen2", kGated, kQwenDefaults},
    {"qwen2_moe", kGated, kQwenDefaults},
    {"qwen3", kGated | kQkNorm, R"({"use_sliding_window": false, "max_window_layers": 28, "head_dim": 128})"},
    {"qwen3_moe", kGated | kQkNorm, R"({"use_sliding_window": false})"},
    {"gemma", kGated | kTied, R"({"head_dim": 256})"},
    {"gemma2", kGated | kTied | kOutputNorms,
     R"({"head_dim": 256, "sliding_window": 4096, "sliding_window_pattern": 2, "final_logit_softcapping": 30})"},
    {"gemma3", kGated | kTied | kOutputNorms | kQkNorm,
     R"({"head_dim": 256, "sliding_window": 4096, "sliding_window_pattern": 6, "vocab_size": 262208,
         "num_attention_heads": 8, "num_key_value_heads": 4})"},
    {"olmoe", kGated | kQkNorm},
    {"olmo", kGated},
    {"olmo2", kGated | kQkNorm},
    {"olmo3", kGated | kQkNorm},
    {"deepseek", kGated},
    {"deepseek_v2", kGated},
    {"deepseek_v3", kGated},
    {"gpt_oss", kGated | kSinks | kClamped, R"({"head_dim": 64, "sliding_window": 128, "sliding_window_pattern": 2})"},
    {"phi", kLayerNorm},
    {"phi3", kGated},
    {"granite", kGated},
    {"stablelm", kGated | kLayerNorm},
    {"cohere", kGated | kTied | kLayerNorm},
    {"gpt_neox", kLayerNorm},
    {"gptj", kLayerNorm},
    {"nemotron", kLayerNorm},
    {"falcon", kTied | kLayerNorm},
    {"starcoder2", kTied | kLayerNorm},
    {"gpt2", kTied | kLayerNorm | kNoRotary, kGpt2Defaults},
    {"gpt_bigcode", kTied | kLayerNorm | kNoRotary},
    {"opt", kTied | kLayerNorm | kNoRotary},
    {"bloom", kTied | kLayerNorm | kNoRotary},
    {"mpt", kTied | kLayerNorm | kNoRotary}};

std::optional<JsonView> first_set(const JsonView& config, const std::vector<std::string>& keys) {
  for (const std::string& key : keys) {
    if (auto value = config.find(key); value && !value->json().is_null()) return value;
  }
  return std::nullopt;
}

bool flag_in(const JsonView& config, const char* key, bool usual) {
  const auto value = first_set(config, {key});
  return value ? value->boolean() : usual;
}

std::int64_t count_in(const JsonView& config, const char* key, std::int64_t usual) {
  const auto value = first_set(config, {key});
  return value ? value->integer(0, INT32_MAX) : usual;
}

std::string text_in(const JsonView& config, const std::vector<std::string>& keys) {
  const auto value = first_set(config, keys);
  return value ? lower(value->text()) : "";
}

std::string activation_in(const JsonView& config) {
  return text_in(config, {"hidden_act", "hidden_activation", "activation_function"});
}

std::string_view without_version(std::string_view type) {
  return type.substr(0, type.find_last_not_of("0123456789") + 1);
}

// A version that is not known is taken as the latest before it. Any ending but "_text" is another design.
ModelFamily family_in(const JsonView& config, Warnings& warnings) {
  std::string type = text_in(config, {"model_type"});
  if (type.ends_with("_text")) type.resize(type.rfind('_'));
  for (const ModelFamily& family : std::views::reverse(kModelFamilies)) {
    if (without_version(family.model_type) != without_version(type) || family.model_type > type) continue;
    if (family.model_type != type) {
      warn(warnings, "{}: the model_type '{}' is not known, so it is taken as {}; check the count of parameters",
           config.place().file, printable(type), family.model_type);
    }
    return family;
  }
  const std::string activation = activation_in(config);
  const bool gated = activation == "silu" || activation == "swish" || contains(activation, "glu");
  warn(warnings,
       "{}: the model_type '{}' is not known, so it is taken as a decoder with {}; check the count of parameters",
       config.place().file, printable(type), gated ? "a gated MLP" : "a plain MLP");
  return {"", gated ? kGated : kTied | kLayerNorm};
}

void refuse_other_designs(const JsonView& config, const Transformer& model) {
  for (const auto& [key, value] : config.members()) {
    if (key == "ffn_config" && value.is_object()) refuse_other_designs(value, model);
    if (contains(key, "experts") && value.is_number() && value.number() > 1 && model.experts == 0)
      fail_at(value.place(),
              "this way to describe a mixture of experts is not known; give the shape by keys, without 'config'");
    if (key == "interleave_moe_layer_step" || key == "attention_chunk_size" || key == "index_topk" ||
        key.starts_with("mamba_") || key.starts_with("linear_num_"))
      fail_at(value.place(), "'transformer' has no layer of this design; describe the model with 'ops'");
  }
  if (flag_in(config, "is_encoder_decoder", false))
    fail_at(config.place(), "this model has an encoder, and 'transformer' is a decoder; describe it with 'ops'");
}

std::function<bool(std::int64_t)> sliding_layers(const JsonView& config) {
  std::vector<bool> listed;
  for (const JsonView& type :
       first_set(config, {"layer_types"}) ? config["layer_types"].items() : std::vector<JsonView>{}) {
    listed.push_back(type.text() == "sliding_attention");
    if (!listed.back() && type.text() != "full_attention")
      fail_at(type.place(), "'transformer' has no layer of the type '{}'; describe the model with 'ops'",
              printable(type.text()));
  }
  if (!listed.empty()) return [listed](std::int64_t layer) -> bool { return listed[layer % listed.size()]; };
  const std::int64_t every = count_in(config, "sliding_window_pattern", 0),
                     first = count_in(config, "max_window_layers", 0);
  return [=](std::int64_t layer) { return layer >= first && (every == 0 || (layer + 1) % every != 0); };
}

std::function<bool(std::int64_t)> expert_layers(const JsonView& config) {
  std::set<std::int64_t> dense;
  if (const auto listed = first_set(config, {"mlp_only_layers"})) {
    for (const JsonView& layer : listed->items()) dense.insert(layer.integer(0, INT32_MAX));
  }
  const std::int64_t first = count_in(config, "first_k_dense_replace", 0);
  const std::int64_t every = std::max<std::int64_t>(1, count_in(config, "decoder_sparse_step", 1));
  const std::int64_t each = std::max<std::int64_t>(1, count_in(config, "moe_layer_freq", 1));
  return [=](std::int64_t layer) {
    return layer >= first && layer % each == 0 && (layer + 1) % every == 0 && !dense.contains(layer);
  };
}

void take_traits(int traits, const JsonView& config, Transformer& model) {
  const auto has = [&](Trait trait) { return (traits & trait) != 0; };
  model.gated = has(kGated);
  model.tied_embeddings = has(kTied);
  model.rms_norm = !has(kLayerNorm);
  model.rotary = !has(kNoRotary);
  model.qk_norm = has(kQkNorm);
  model.output_norms = has(kOutputNorms);
  model.clamps_experts = has(kClamped);
  model.caps_logits = first_set(config, {"final_logit_softcapping"}).has_value();
  model.flash = !has(kSinks) || !model.framework.uses_sdpa;
  model.gelu_by_formula = activation_in(config) == "gelu_new" || activation_in(config) == "gelu_fast";
  const auto dropout = first_set(config, {"resid_pdrop", "hidden_dropout"});
  model.dropout = dropout && dropout->number() > 0;
}

// A server runs a checkpoint as it is stored. Training starts from wider weights.
void read_quantization(const JsonView& quantization, Transformer& model, Warnings& warnings) {
  const std::string method =
      model.trains() || !model.framework.fuses_experts ? "" : text_in(quantization, {"quant_method"});
  if (method == "mxfp4" && model.experts > 0) {
    model.expert_dtype = DataType::fp4;
  } else if (method == "fp8") {
    model.dtype = DataType::fp8;
    if (first_set(quantization, {"weight_block_size"})) model.scaling = Scaling::block;
  } else {
    warn(warnings, "{}: its method '{}' is not read here; 'dtype' sets the type of the weights",
         quantization.place().text(), printable(text_in(quantization, {"quant_method"})));
  }
}

}  // namespace

LayerPattern read_hugging_face(const std::filesystem::path& path, Transformer& model, Warnings& warnings) {
  const Json document = parse_json(read_text(path, mib(16)), path.string());
  const JsonView root(document, path.string());
  const JsonView written = first_set(root, {"text_config"}).value_or(root);
  if (!first_set(written, shape_keys()[0].in_config) && !first_set(written, shape_keys()[1].in_config))
    fail_at(root.place(), "is not a Hugging Face config.json: it has no num_hidden_layers and no hidden_size");
  const ModelFamily family = family_in(written, warnings);
  Json completed = Json::parse(family.defaults);
  completed.update(written.json());
  const JsonView config(completed, path.string(), root.find("text_config") ? "text_config" : "");

  for (const ShapeKey& key : shape_keys()) {
    if (const auto value = first_set(config, key.in_config)) model.*key.member = value->integer(key.least, key.most);
  }
  refuse_other_designs(config, model);
  take_traits(family.traits, config, model);
  if (model.shared_ffn == 0) model.shared_ffn = count_in(config, "n_shared_experts", 0) * model.expert_ffn;
  if (!flag_in(config, "use_sliding_window", true)) model.window = 0;
  if (flag_in(config, "multi_query", false) && !flag_in(config, "new_decoder_architecture", false)) model.kv_heads = 1;
  for (const JsonView& holder : {root, config}) {
    if (const auto tied = first_set(holder, {"tie_word_embeddings"})) model.tied_embeddings = tied->boolean();
    if (const auto type = first_set(holder, {"torch_dtype", "dtype"})) model.dtype = parse_word(*type, parse_data_type);
  }
  if (const auto quantization = first_set(root, {"quantization_config"}))
    read_quantization(*quantization, model, warnings);
  return {expert_layers(config), sliding_layers(config)};
}

}  // namespace ringcast
