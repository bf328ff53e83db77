#include "sim/scenario/stored_outcome.h"

#include <nlohmann/json.hpp>

template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& stored, const std::optional<Value>& value) { stored = value ? json(*value) : json(); }
  static void from_json(const json& stored, std::optional<Value>& value) {
    if (!stored.is_null()) value = stored.get<Value>();
  }
};

// The index of the alternative, and its value.
template <class... Values>
struct nlohmann::adl_serializer<std::variant<std::monostate, Values...>> {
  using Variant = std::variant<std::monostate, Values...>;

  static void to_json(json& stored, const Variant& value) {
    stored = json::array({value.index()});
    ((std::holds_alternative<Values>(value) ? stored.push_back(json(std::get<Values>(value))) : void()), ...);
  }
  static void from_json(const json& stored, Variant& value) {
    const auto wanted = stored.at(0).get<std::size_t>();
    std::size_t index = 0;
    ((++index == wanted ? void(value = stored.at(1).get<Values>()) : void()), ...);
  }
};

namespace ringcast {

template <class Unit>
void to_json(nlohmann::json& stored, const Quantity<Unit>& quantity) {
  stored = quantity.value;
}
template <class Unit>
void from_json(const nlohmann::json& stored, Quantity<Unit>& quantity) {
  quantity.value = stored.get<double>();
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Field, name, value, headline)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trust, basis, band, reason, below, rough)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Choice, algorithm, protocol, channels, reason, source, library_estimate)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Flip, smaller, without, other_time, other_choice, held_time, rerouted, unseen)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Limit, kind, count, links, pcie_switch)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimeSplit, launch, latency, transfer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CollectiveExplanation, split, choice, library, limit, engine)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelDemand, resource, time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelExplanation, launch, demands)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimeUse, compute, slowdown, exposed, idle, hidden)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WorkTotal, name, kind, count, time, limit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallTotal, name, collective, size, ranks, choice, limit, count, alone, time,
                                   recorded, trust)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MemoryUse, weights, gradients, optimizer, activations, kv_cache)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepLayout, tp, cp, ep, dp, pp, micro_batches, micro_batch, seq, global_batch,
                                   tokens, optimizer_type, master_weights)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GenerationTimes, first_token, per_token, output_len)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TransformerFigures, layout, generation, largest_batch, parameters, tokens_per_second,
                                   flop_utilisation, rated_flop_rate, memory, capacity)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepSummary, time, ranks, rank_groups, busiest_rank_group, critical_path, kernels,
                                   calls, sustained_factor, engine, trust, flip, transformer, recorded_span)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepExplanation, step, more_critical, more_kernels, more_calls)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Result, label, time, fields, trust, flip, explanation, infeasible)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PointOutcome, description, results, warnings, error, crashed)

std::string outcome_line(std::size_t point, const PointOutcome& outcome) {
  nlohmann::json stored = outcome;
  stored["point"] = point;
  return stored.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

std::optional<std::pair<std::size_t, PointOutcome>> parse_outcome_line(std::string_view line) {
  try {
    const auto stored = nlohmann::json::parse(line);
    return std::pair(stored.at("point").get<std::size_t>(), stored.get<PointOutcome>());
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace ringcast
