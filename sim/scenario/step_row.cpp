#include "sim/scenario/step_row.h"

#include "sim/core/text.h"
#include "sim/scenario/workload.h"

namespace ringcast {
namespace {

std::string step_limit(const StepSummary& step) {
  std::vector<std::string> parts;
  for (const auto& [kind, name] : {std::pair(WorkKind::compute, "kernels"),
                                   {WorkKind::communication, "collectives"},
                                   {WorkKind::wait, "host and gaps"}}) {
    const double share = step.percent_of_time(step.critical_time(kind));
    if (share >= 0.05) parts.push_back(fmt::format("{:.1f}% {}", share, name));
  }
  if (step.calls.empty()) return join(parts, ", ");
  const CallTotal& call = step.calls[0];
  return fmt::format("{}; {} of {} takes {}, limited by {}", join(parts, ", "), name_of(call.collective),
                     to_string(call.size), to_string(call.time / call.count), to_string(call.limit));
}

void add_transformer_figures(const TransformerFigures& figures, Result& row) {
  const StepLayout& layout = figures.layout;
  const int stage = figures.tightest_stage();
  const double memory = figures.memory[stage].total() / gib(1);
  const auto timed = [&](double rate) { return row.time ? FieldValue(rate) : FieldValue(); };
  row.fields.insert(row.fields.end(), {{"tp", std::int64_t{layout.tp}},
                                       {"pp", std::int64_t{layout.pp}},
                                       {"dp", std::int64_t{layout.dp}, true},
                                       {"global_batch", layout.global_batch},
                                       {"tokens", layout.tokens},
                                       {"tokens_per_s", timed(figures.tokens_per_second), true},
                                       {"mfu_percent", timed(100 * figures.flop_utilisation), !figures.generation},
                                       {"memory_GiB", memory, true},
                                       {"parameters", static_cast<std::int64_t>(figures.parameters)}});
  if (layout.optimizer_type)
    row.fields.push_back({"optimizer_dtype", std::string(name_of(*layout.optimizer_type)), true});
  if (!figures.fits())
    row.infeasible = fmt::format("needs {:.1f} GiB on a GPU with {:.1f}", memory, figures.capacity[stage] / gib(1));
}

// These come last, as a CSV's earlier columns keep their places.
void add_later_figures(const TransformerFigures& figures, Result& row) {
  const StepLayout& layout = figures.layout;
  const double gpus = static_cast<double>(layout.tp) * layout.cp * layout.dp * layout.pp;
  row.fields.insert(row.fields.end(), {{"cp", std::int64_t{layout.cp}}, {"ep", std::int64_t{layout.ep}}});
  if (row.time) row.fields.push_back({"tokens_per_s_per_gpu", figures.tokens_per_second / gpus});
  if (figures.generation) {
    row.fields.insert(row.fields.end(), {{"ttft_us", figures.generation->first_token.us(), true},
                                         {"tpot_us", figures.generation->per_token.us(), true}});
  }
  if (figures.largest_batch) row.fields.push_back({"largest_batch", *figures.largest_batch, true});
}

// Returns how many it dropped.
template <class Item>
std::size_t keep_first(std::vector<Item>& items) {
  const std::size_t count = items.size();
  items.resize(std::min(count, kMostExplained));
  items.shrink_to_fit();
  return count - items.size();
}

StepExplanation explanation_of(StepSummary step) {
  const std::size_t critical = keep_first(step.critical_path), kernels = keep_first(step.kernels),
                    calls = keep_first(step.calls);
  return {std::move(step), critical, kernels, calls};
}

}  // namespace

Result step_row(const System& system, const StepSummary& step) {
  const TimeUse& use = step.rank_groups[step.busiest_rank_group];
  const bool headline = !step.transformer;
  Result row{"", step.time, system_fields(system), step.trust, step.flip, explanation_of(step)};
  if (step.transformer) add_transformer_figures(*step.transformer, row);
  row.fields.insert(row.fields.end(), {{"compute_us", use.compute.us(), headline},
                                       {"slowdown_us", use.slowdown.us(), headline},
                                       {"exposed_us", use.exposed.us(), headline},
                                       {"idle_us", use.idle.us(), headline},
                                       {"hidden_us", use.hidden.us()}});
  for (const WorkKind kind : {WorkKind::compute, WorkKind::communication, WorkKind::wait})
    row.fields.push_back({fmt::format("critical_{}_us", name_of(kind)), step.critical_time(kind).us()});
  row.fields.push_back({"limit", step_limit(step)});
  if (step.recorded_span) row.fields.push_back({"recorded_us", step.recorded_span->us()});
  add_held_time(row);
  if (step.transformer) add_later_figures(*step.transformer, row);
  return row;
}

Result untimed_row(const System& system, const TransformerFigures& figures) {
  Result row{.fields = system_fields(system)};
  add_transformer_figures(figures, row);
  add_later_figures(figures, row);
  return row;
}

}  // namespace ringcast
