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
  const auto experts = scratch_file("experts.json", R"({"num_local_experts": 8})");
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

TEST(WhereDoesTheShapeComeFrom, AGuessIsAWarning) {
  const std::string shape = R"("n_layer": 2, "n_embd": 768, "n_head": 12, "n_inner": 1024, "vocab_size": 64)";
  const auto warnings_of = [&](const std::string& more) {
    Warnings warnings;
    from_config("{" + shape + ", " + more + "}", warnings);
    return join(warnings, "\n");
  };
  EXPECT_THAT(warnings_of(R"("model_type": "falcon_mamba")"), HasSubstr("'falcon_mamba' is not known"));
  EXPECT_THAT(warnings_of(R"("model_type": "mistral", "sliding_window": 512)"), HasSubstr("window of 512"));
  EXPECT_EQ(warnings_of(R"("model_type": "qwen2", "sliding_window": 512, "use_sliding_window": false)"), "");
  EXPECT_THAT(error_of([&] { warnings_of(R"("kv_lora_rank": 512)"); }), HasSubstr("latent attention"));
  Warnings warnings;
  EXPECT_EQ(from_config("{" + shape + R"(, "model_type": "falcon", "multi_query": true})", warnings).kv_heads, 1);
  EXPECT_THAT(error_of([&] { from_config(R"({"name": "x"})", warnings); }), HasSubstr("is not a Hugging Face"));
}

}  // namespace
}  // namespace ringcast::test
