#include "sim/core/files.h"
#include "sim/core/text.h"
#include "tests/steps/steps.h"

namespace ringcast::test {
namespace {

TEST(WhereDoesTheShapeComeFrom, AHuggingFaceConfig) {
  const auto config =
      scratch_file("config.json", R"({"model_type": "llama", "num_hidden_layers": 32, "hidden_size": 4096,
    "intermediate_size": 14336, "num_attention_heads": 32, "num_key_value_heads": 8, "vocab_size": 128256,
    "hidden_act": "silu", "rope_scaling": null, "head_dim": null, "torch_dtype": "float16"})");
  const Transformer model = transformer_of({{"config", config.string()}, {"seq", 512}}, 1);
  EXPECT_EQ(parameter_count(model), 8030261248.0);
  EXPECT_EQ(model.dtype, DataType::fp16);
  EXPECT_EQ(transformer_of({{"config", config.string()}, {"seq", 512}, {"layers", 2}}, 1).layers, 2);
  const auto experts = scratch_file("experts.json", R"({"n_layers": 2, "ffn_config": {"moe_num_experts": 8}})");
  EXPECT_THAT(error_of([&] { transformer_of({{"config", experts.string()}}, 1); }), HasSubstr("mixture of experts"));
}

Transformer from_config(const std::string& config, Warnings& warnings) {
  const Json workload{{"config", scratch_file("model.json", config).string()}, {"seq", 1024}};
  return laid_out(read_transformer({workload, "model"}, "", warnings), 1, warnings);
}

// 12 x (12 x 768^2 + 2 x 768) + 50257 x 768 + 768: GPT-2 without its biases and its table of positions.
TEST(WhereDoesTheShapeComeFrom, AKnownFamilyTiesItsEmbeddingsUnasked) {
  Warnings warnings;
  const Transformer gpt2 = from_config(
      R"({"model_type": "gpt2", "n_layer": 12, "n_embd": 768, "n_head": 12, "vocab_size": 50257})", warnings);
  EXPECT_EQ(parameter_count(gpt2), 123551232.0);
  EXPECT_TRUE(warnings.empty());
}

// Biases are not counted, and come to under a thousandth.
TEST(WhereDoesTheShapeComeFrom, EachFamilyHasItsParametersAndItsKindsOfLayer) {
  const Json families = parse_json(read_text(source_path("tests/data/model-families.json")), "families");
  for (const auto& [name, known] : families.items()) {
    Warnings warnings;
    const Transformer model = from_config(known["config"].dump(), warnings);
    EXPECT_NEAR(parameter_count(model) / known["parameters"].get<double>(), 1, 5e-4) << name;
    EXPECT_EQ(std::ranges::count_if(model.layer_kinds, &LayerKind::slides), known["sliding_layers"]) << name;
    EXPECT_EQ(std::ranges::count_if(model.layer_kinds, &LayerKind::experts), known["expert_layers"]) << name;
    EXPECT_EQ(join(warnings, ""), "") << name;
  }
}

TEST(WhereDoesTheShapeComeFrom, AServerRunsACheckpointAsItIsQuantised) {
  const auto config = scratch_file("oss.json", R"({"model_type": "gpt_oss", "num_hidden_layers": 2, "hidden_size": 2880,
    "intermediate_size": 2880, "num_attention_heads": 64, "num_local_experts": 32, "num_experts_per_tok": 4, "vocab_size": 64,
    "layer_types": ["full_attention", "sliding_attention"], "quantization_config": {"quant_method": "mxfp4"}})");
  const Transformer served =
      transformer_of({{"config", config.string()}, {"seq", 512}, {"framework", "vllm"}, {"phase", "decode"}}, 1);
  EXPECT_EQ(served.expert_dtype, DataType::fp4);
  EXPECT_TRUE(served.layer_kinds[1].slides);
  EXPECT_FALSE(transformer_of({{"config", config.string()}, {"seq", 512}}, 1).expert_dtype);
}

TEST(WhereDoesTheShapeComeFrom, AGuessIsAWarning) {
  const std::string shape = R"("n_layer": 2, "n_embd": 768, "n_head": 12, "n_inner": 1024, "vocab_size": 64)";
  const auto warnings_of = [&](const std::string& more) {
    Warnings warnings;
    from_config("{" + shape + ", " + more + "}", warnings);
    return join(warnings, "\n");
  };
  EXPECT_THAT(warnings_of(R"("model_type": "falcon_mamba")"), HasSubstr("'falcon_mamba' is not known"));
  EXPECT_EQ(warnings_of(R"("model_type": "qwen2", "sliding_window": 512, "use_sliding_window": false)"), "");
  EXPECT_THAT(error_of([&] { warnings_of(R"("layer_types": ["linear_attention"])"); }),
              HasSubstr("'linear_attention'"));
  Warnings warnings;
  EXPECT_EQ(from_config("{" + shape + R"(, "model_type": "falcon", "multi_query": true})", warnings).kv_heads, 1);
  EXPECT_THAT(error_of([&] { from_config(R"({"name": "x"})", warnings); }), HasSubstr("is not a Hugging Face"));
}

std::string small_config(const std::string& type) {
  return R"({"num_hidden_layers": 4, "hidden_size": 1024, "intermediate_size": 4096, "num_attention_heads": 8,
    "vocab_size": 1000, "model_type": ")" +
         type + "\"}";
}

TEST(WhereDoesTheShapeComeFrom, ANewVersionIsTakenAsTheLatestKnownAndSaysSo) {
  Warnings none, warnings;
  EXPECT_EQ(parameter_count(from_config(small_config("phi4"), warnings)),
            parameter_count(from_config(small_config("phi3"), none)));
  EXPECT_THAT(join(warnings, ""), HasSubstr("'phi4' is not known, so it is taken as phi3"));
  EXPECT_TRUE(none.empty());
}

TEST(WhereDoesTheShapeComeFrom, AWindowThatIsGivenHoldsInEveryLayer) {
  const std::string config = scratch_file("qwen.json", small_config("qwen3"));
  const Transformer model = transformer_of({{"config", config}, {"seq", 512}, {"window", 64}}, 1);
  EXPECT_EQ(std::ranges::count_if(model.layer_kinds, &LayerKind::slides), 4);
}

}  // namespace
}  // namespace ringcast::test
