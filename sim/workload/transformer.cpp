// Reads a transformer's keys over those of a Hugging Face config.json, and checks that the layout divides.
#include "sim/workload/transformer.h"

#include <numeric>

#include "sim/core/text.h"
#include "sim/workload/step.h"
#include "sim/workload/transformer_keys.h"

namespace ringcast {
namespace {

template <class Value>
void read_word(const JsonView& workload, const char* key, const std::vector<std::string_view>& words, Value& value) {
  const auto found = workload.find(key);
  if (found) value = static_cast<Value>(parse_word(*found, [&](const auto& text) { return choose(text, key, words); }));
}

void read_settings(const JsonView& workload, Transformer& model) {
  const auto flag = [&](const char* key, bool usual) { return workload.find(key) ? workload[key].boolean() : usual; };
  const auto count = [&](const char* key, int least) {
    return workload.find(key) ? static_cast<int>(workload[key].integer(least, kMostRanks)) : 1;
  };
  model.framework =
      workload.find("framework") ? parse_word(workload["framework"], load_framework) : default_framework();
  read_word(workload, "phase", {"train", "prefill", "decode"}, model.phase);
  read_word(workload, "mlp", {"gelu", "swiglu"}, model.gated);
  read_word(workload, "attention", {"unfused", "flash"}, model.flash);
  read_word(workload, "sharding", {"none", "optimizer", "fsdp"}, model.sharding);
  read_word(workload, "recompute", {"none", "selective", "full"}, model.recompute);
  if (const auto type = workload.find("dtype")) model.dtype = parse_word(*type, parse_data_type);
  if (const auto bucket = workload.find("bucket")) model.bucket = parse_word(*bucket, parse_size);
  model.tp = count("tp", 1);
  model.pp = count("pp", 1);
  model.interleave = count("interleave", 1);
  model.prefetch = count("prefetch", 0);
  model.sequence_parallel = flag("sequence_parallel", false) && model.tp > 1;
  model.tied_embeddings = flag("tied_embeddings", model.tied_embeddings);
  model.dropout = flag("dropout", !model.flash) && model.trains();
  // Plain PyTorch keeps the optimiser's state in the weights' type. FSDP and Megatron keep fp32, and fp16 needs it.
  const bool plain =
      model.dtype == DataType::bf16 && model.sharding == Transformer::Sharding::none && model.tp == 1 && model.pp == 1;
  model.master_weights = flag("master_weights", !plain) && size_of(model.dtype) < bytes(4);
}

bool is_floating(DataType type) { return !name_of(type).starts_with("int"); }

void complete_shape(Transformer& model) {
  for (const auto& [name, value] :
       {std::pair("layers", model.layers), {"hidden", model.hidden}, {"heads", model.heads}, {"seq", model.seq}}) {
    if (value == 0) fail("needs '{}'", name);
  }
  if (model.trains() && !is_floating(model.dtype)) fail("a model cannot be trained in {}", name_of(model.dtype));
  if (model.ffn == 0 && model.gated) fail("needs 'ffn'");
  if (model.ffn == 0) model.ffn = 4 * model.hidden;
  if (model.kv_heads == 0) model.kv_heads = model.heads;
  if (model.heads % model.kv_heads != 0) fail("kv_heads {} does not divide the {} heads", model.kv_heads, model.heads);
  if (model.head_dim == 0 && model.hidden % model.heads != 0)
    fail("{} heads do not divide hidden {}; give head_dim", model.heads, model.hidden);
  if (model.head_dim == 0) model.head_dim = model.hidden / model.heads;
}

}  // namespace

const std::vector<ShapeKey>& shape_keys() {
  using T = Transformer;
  constexpr std::int64_t kLargestDimension = 1 << 24;
  static const std::vector<ShapeKey> keys{
      {"layers", &T::layers, 1, 4096, {"num_hidden_layers", "n_layer", "n_layers", "num_layers"}},
      {"hidden", &T::hidden, 1, kLargestDimension, {"hidden_size", "n_embd", "n_embed", "d_model"}},
      {"ffn", &T::ffn, 1, kLargestDimension, {"intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size"}},
      {"heads", &T::heads, 1, 4096, {"num_attention_heads", "n_head", "n_heads"}},
      {"kv_heads", &T::kv_heads, 1, 4096, {"num_key_value_heads", "num_kv_heads"}},
      {"head_dim", &T::head_dim, 1, 4096, {"head_dim"}},
      {"vocab", &T::vocab, 0, kLargestDimension, {"vocab_size"}},
      {"seq", &T::seq, 1, kLargestDimension, {}},
      {"micro_batch", &T::micro_batch, 1, kLargestDimension, {}},
      {"global_batch", &T::global_batch, 1, kLargestDimension, {}}};
  return keys;
}

Transformer laid_out(Transformer model, int ranks, Warnings& warnings) {
  const std::int64_t copy = std::int64_t{model.tp} * model.pp;
  if (ranks % copy != 0) fail("tp {} x pp {} does not divide the {}", model.tp, model.pp, counted(ranks, "GPU"));
  model.dp = ranks / copy;
  if (model.heads % model.tp != 0) fail("tp {} does not divide the {} heads of attention", model.tp, model.heads);
  if (model.kv_heads % model.tp != 0 && model.tp % model.kv_heads != 0)
    fail("tp {} neither divides the {} kv_heads nor is a multiple of them", model.tp, model.kv_heads);
  // A server decodes all of its sequences at once, in one part for each stage.
  const std::int64_t of_copy =
      model.phase == Transformer::Mode::decode ? std::max<std::int64_t>(1, model.global_batch / model.dp) : 1;
  if (model.micro_batch == 0) model.micro_batch = of_copy / std::gcd(of_copy, model.pp);
  if (model.global_batch == 0) model.global_batch = model.micro_batch * model.dp;
  if (model.global_batch % (model.micro_batch * model.dp) != 0) {
    fail("micro_batch {} x {} data-parallel copies does not divide global_batch {}", model.micro_batch, model.dp,
         model.global_batch);
  }
  if (model.pp == 1) model.interleave = 1;
  if (std::int64_t{model.pp} * model.interleave > model.layers)
    fail("pp {} x interleave {} is more than the {}", model.pp, model.interleave, counted(model.layers, "layer"));
  if (model.interleave > 1 && model.micro_batches() % model.pp != 0)
    fail("an interleaved pipeline needs pp {} to divide the {} micro-batches", model.pp, model.micro_batches());
  if (static_cast<double>(model.micro_batches()) * model.chunks() > kMostOperations / 4.0)
    fail("{} micro-batches are past the limit of {} operations", model.micro_batches(), kMostOperations);
  if (model.layers % model.chunks() != 0)
    warn(warnings, "{} layers do not divide into {} chunks; the first chunks take one more", model.layers,
         model.chunks());
  return model;
}

Transformer read_transformer(const JsonView& workload, const std::filesystem::path& folder, Warnings& warnings) {
  std::vector<std::string> keys = split(
      "config framework phase mlp attention dtype dropout tied_embeddings tp pp interleave sharding recompute "
      "sequence_parallel "
      "master_weights prefetch bucket",
      " ");
  for (const ShapeKey& key : shape_keys()) keys.emplace_back(key.name);
  if (const auto copies = workload.find("dp"))
    fail_at(copies->place(), "data parallelism takes the ranks that tp and pp leave, so it is not given");
  workload.allow_only(keys);

  Transformer model;
  std::optional<std::int64_t> window;
  if (const auto config = workload.find("config"))
    window = at_place(config->place(), [&] { return read_hugging_face(folder / config->text(), model, warnings); });
  for (const ShapeKey& key : shape_keys()) {
    if (const auto value = workload.find(key.name)) model.*key.member = value->integer(key.least, key.most);
  }
  read_settings(workload, model);
  at_place(workload.place(), [&] { complete_shape(model); });
  if (workload.find("config") && !workload.find("vocab") && model.vocab == 0)
    warn(warnings, "the config has no vocab_size, so the embedding and the output layer are left out; give 'vocab'");
  if (!workload.find("dtype") && model.dtype == DataType::fp32)
    warn(warnings, "the config stores its weights in fp32, so the model runs in that; most are run with 'dtype' bf16");
  model.windowed = window && *window < model.seq;
  if (model.windowed)
    warn(warnings, "the sliding window of {} tokens is not modelled; attention spans all {}", *window, model.seq);
  return model;
}

}  // namespace ringcast
