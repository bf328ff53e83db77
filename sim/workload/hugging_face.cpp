// A config.json leaves much to its model_type, so known families are listed, and a guess about another is a warning.
#include <nlohmann/json.hpp>

#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/workload/transformer_keys.h"

namespace ringcast {
namespace {

struct ModelFamily {
  std::string_view prefix;  // of model_type
  bool gated;
  bool tied;  // unless the config says
};

constexpr ModelFamily kModelFamilies[] = {
    {"llama", true, false},     {"mistral", true, false},   {"qwen2", true, false},     {"qwen3", true, false},
    {"phi3", true, false},      {"olmo", true, false},      {"granite", true, false},   {"stablelm", true, false},
    {"gemma", true, true},      {"cohere", true, true},     {"gpt_neox", false, false}, {"gptj", false, false},
    {"phi", false, false},      {"nemotron", false, false}, {"gpt2", false, true},      {"gpt_bigcode", false, true},
    {"opt", false, true},       {"bloom", false, true},     {"falcon", false, true},    {"mpt", false, true},
    {"starcoder2", false, true}};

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

void refuse_other_designs(const JsonView& config) {
  for (const auto& [key, value] : config.members()) {
    if (key == "ffn_config" && value.is_object()) refuse_other_designs(value);
    if (contains(key, "experts") && value.is_number() && value.number() > 1)
      fail_at(value.place(), "this is a mixture of experts, and 'transformer' is dense; describe it with 'ops'");
  }
  if (const auto rank = first_set(config, {"kv_lora_rank"}))
    fail_at(rank->place(), "'transformer' has no latent attention; describe it with 'ops'");
  if (flag_in(config, "is_encoder_decoder", false))
    fail_at(config.place(), "this model has an encoder, and 'transformer' is a decoder; describe it with 'ops'");
}

void read_family(const JsonView& config, Transformer& model, Warnings& warnings) {
  const auto text_of = [&](const std::vector<std::string>& keys) {
    const auto value = first_set(config, keys);
    return value ? lower(value->text()) : "";
  };
  const std::string type = text_of({"model_type"});
  // A version or "_text" may follow the family's name; any other ending is another design.
  for (const ModelFamily& family : kModelFamilies) {
    const std::string rest = type.substr(std::min(type.size(), family.prefix.size()));
    if (!type.starts_with(family.prefix) || !(rest.empty() || to_integer(rest) || rest.ends_with("_text"))) continue;
    std::tie(model.gated, model.tied_embeddings) = std::pair(family.gated, family.tied);
    return;
  }
  const std::string activation = text_of({"hidden_act", "hidden_activation", "activation_function"});
  model.gated = activation == "silu" || activation == "swish" || contains(activation, "glu");
  model.tied_embeddings = !model.gated;
  warn(warnings,
       "{}: the model_type '{}' is not known, so it is taken as a dense decoder with {}; check the count of parameters",
       config.place().file, printable(type), model.gated ? "a gated MLP" : "a plain MLP");
}

}  // namespace

std::optional<std::int64_t> read_hugging_face(const std::filesystem::path& path, Transformer& model,
                                              Warnings& warnings) {
  const Json document = parse_json(read_text(path, mib(16)), path.string());
  const JsonView root(document, path.string());
  const JsonView config = first_set(root, {"text_config"}).value_or(root);
  refuse_other_designs(config);
  for (const ShapeKey& key : shape_keys()) {
    if (const auto value = first_set(config, key.in_config)) model.*key.member = value->integer(key.least, key.most);
  }
  if (model.layers == 0 && model.hidden == 0)
    fail_at(root.place(), "is not a Hugging Face config.json: it has no num_hidden_layers and no hidden_size");
  read_family(config, model, warnings);
  for (const JsonView& holder : {root, config}) {
    if (const auto tied = first_set(holder, {"tie_word_embeddings"})) model.tied_embeddings = tied->boolean();
    if (const auto type = first_set(holder, {"torch_dtype", "dtype"})) model.dtype = parse_word(*type, parse_data_type);
  }
  if (flag_in(config, "multi_query", false) && !flag_in(config, "new_decoder_architecture", false)) model.kv_heads = 1;
  if (first_set(root, {"quantization_config"}))
    warn(warnings, "{}: quantization_config is not read; 'dtype' sets the type of the weights", path.string());
  const auto window = first_set(config, {"sliding_window"});
  if (!window || !flag_in(config, "use_sliding_window", true)) return std::nullopt;
  return window->integer(1, INT64_MAX);
}

}  // namespace ringcast
