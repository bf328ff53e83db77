#include "sim/workload/framework.h"

#include "sim/core/facts.h"

namespace ringcast {
namespace {

constexpr std::pair<const char*, bool Framework::*> kHabits[] = {
    {"idealised", &Framework::idealised},
    {"joins_projections", &Framework::joins_projections},
    {"fuses_accumulation", &Framework::fuses_accumulation},
    {"fuses_experts", &Framework::fuses_experts},
    {"splits_experts", &Framework::splits_experts},
    {"frees_gradients", &Framework::frees_gradients},
    {"recomputes_last_gemm", &Framework::recomputes_last_gemm},
    {"ends_count_as_layers", &Framework::ends_count_as_layers},
    {"prefill_is_forward", &Framework::prefill_is_forward},
    {"waits_for_routing", &Framework::waits_for_routing},
    {"uses_sdpa", &Framework::uses_sdpa},
    {"decodes_as_graph", &Framework::decodes_as_graph}};

constexpr std::pair<const char*, bool Framework::Overlaps::*> kOverlaps[] = {
    {"tensor_backward", &Framework::Overlaps::tensor_backward},
    {"tensor_all", &Framework::Overlaps::tensor_all},
    {"pipeline_sends", &Framework::Overlaps::pipeline_sends},
    {"weight_gather", &Framework::Overlaps::weight_gather},
    {"expert_weights", &Framework::Overlaps::expert_weights}};

// Sets the flags that `list` names.
template <class Flags, class Holder>
void read_flags(const JsonView& list, const Flags& flags, Holder& holder) {
  std::vector<std::string_view> names;
  for (const auto& flag : flags) names.emplace_back(flag.first);
  for (const JsonView& word : list.items()) holder.*flags[word_among(word, "word", names)].second = true;
}

}  // namespace

Framework load_framework(const std::string& name) {
  const Fact& fact = load_fact("frameworks", name);
  const JsonView root = fact.root();
  root.allow_only({"version", "like", "note", "fusion", "compiled_fusion", "attention", "scaling", "gradient_dtype",
                   "master_weights", "habits", "overlaps", "most_prefill_tokens", "usable_memory", "terms",
                   "measured"});
  const auto fusion_named = [](const std::string& text) { return &load_fusion(text); };
  Framework framework{.name = fact.name,
                      .fusion = parse_word(root["fusion"], fusion_named),
                      .scaling = static_cast<Scaling>(word_among(root["scaling"], "scaling", kScalingNames))};
  if (const auto value = root.find("compiled_fusion")) framework.compiled_fusion = parse_word(*value, fusion_named);
  for (const JsonView& word : root.items_under("attention"))
    framework.attention.push_back(static_cast<AttentionLibrary>(word_among(word, "library", kAttentionLibraryNames)));
  if (const auto value = root.find("gradient_dtype")) framework.gradient_type = parse_word(*value, parse_data_type);
  if (const auto value = root.find("master_weights")) framework.master_weights = value->boolean();
  if (const auto value = root.find("most_prefill_tokens")) framework.most_prefill_tokens = value->integer(1, INT64_MAX);
  if (const auto value = root.find("usable_memory")) framework.usable_memory = model_number(*value, "ratio");
  read_flags(root["habits"], kHabits, framework);
  read_flags(root["overlaps"], kOverlaps, framework.overlaps);
  read_step_terms(root["terms"], framework.terms);
  // What was measured on one framework does not vouch for another that is like it.
  if (const auto value = fact.own().find("measured")) framework.measured = read_measured_steps(*value);
  return framework;
}

Framework default_framework() { return load_framework(default_fact("framework")); }

}  // namespace ringcast
