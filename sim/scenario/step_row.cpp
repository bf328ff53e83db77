#include "sim/scenario/step_row.h"

#include "sim/core/rank_list.h"
#include "sim/core/text.h"
#include "sim/scenario/workload.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostStepLines = 8;  // of each list
constexpr std::size_t kLongestWorkName = 96;

std::string work_name(const std::string& name) {
  return fmt::format("{}{}", printable(name.substr(0, kLongestWorkName)), name.size() > kLongestWorkName ? "..." : "");
}

std::string part_text(Duration part) { return part == Duration{} ? "0" : to_string(part); }
double percent_of(Duration part, Duration whole) { return whole == Duration{} ? 0 : 100 * (part / whole); }
std::string gib_text(Bytes size) { return fmt::format("{:.1f}", size / gib(1)); }

template <class Item, class Line>
std::string listed(const std::string& heading, const std::vector<Item>& items, const Line& line) {
  if (items.empty()) return "";
  std::string text = "\n" + heading + "\n";
  for (std::size_t i = 0; i < std::min(items.size(), kMostStepLines); ++i) text += line(items[i]) + "\n";
  return text + (items.size() > kMostStepLines ? fmt::format("  and {} more\n", items.size() - kMostStepLines) : "");
}

std::string step_limit(const StepResult& step) {
  std::vector<std::string> parts;
  for (const auto& [kind, name] : {std::pair(WorkKind::compute, "kernels"),
                                   {WorkKind::communication, "collectives"},
                                   {WorkKind::wait, "host and gaps"}}) {
    const double share = percent_of(step.critical_time(kind), step.time);
    if (share >= 0.05) parts.push_back(fmt::format("{:.1f}% {}", share, name));
  }
  if (step.calls.empty()) return join(parts, ", ");
  const CallTotal& call = step.calls[0];
  return fmt::format("{}; {} of {} takes {}, limited by {}", join(parts, ", "), name_of(call.collective),
                     to_string(call.size), to_string(call.time / call.count), call.limit);
}

// Rank groups whose times read alike share a line.
std::string rank_groups_text(const StepResult& step) {
  constexpr const char* kColumns = "  {:>9}  {:>9}  {:>9}  {:>9}  {:>9}  ";
  std::vector<std::pair<std::string, std::vector<int>>> lines;
  for (std::size_t rank_group = 0; rank_group < step.rank_groups.size(); ++rank_group) {
    const TimeUse& use = step.rank_groups[rank_group];
    const std::string cells = fmt::format(kColumns, part_text(use.compute), part_text(use.slowdown),
                                          part_text(use.exposed), part_text(use.idle), part_text(use.hidden));
    auto line = std::find_if(lines.begin(), lines.end(), [&](const auto& each) { return each.first == cells; });
    if (line == lines.end()) line = lines.insert(line, {cells, {}});
    line->second.insert(line->second.end(), step.step->rank_groups[rank_group].begin(),
                        step.step->rank_groups[rank_group].end());
  }
  for (auto& line : lines) std::sort(line.second.begin(), line.second.end());
  if (lines.size() == 1 && step.rank_groups[0].hidden == Duration{}) return "";
  return listed("time by rank\n" + fmt::format(kColumns, "compute", "slowdown", "exposed", "idle", "hidden") + "ranks",
                lines, [](const auto& line) { return line.first + rank_list_text(line.second); });
}

std::string call_line(const CallTotal& call) {
  const Duration each = call.time / call.count;
  const std::string alone = to_string(call.alone / call.count);
  return fmt::format("  {:>9}  {} x {}: {} on {}, {} each{}{}; {}; limited by {}", to_string(call.time), call.count,
                     work_name(call.name), to_string(call.size), counted(call.ranks, "rank"), to_string(each),
                     alone == to_string(each) ? "" : " (" + alone + " alone)",
                     call.recorded == Duration{} ? "" : " (" + to_string(call.recorded / call.count) + " recorded)",
                     call.choice, call.limit);
}

std::string lists_text(const StepResult& step) {
  const auto work_line = [&](const WorkTotal& work) {
    return fmt::format("  {:>9}  {:>5.1f}%  {} x {}{}", to_string(work.time), percent_of(work.time, step.time),
                       work.count, work_name(work.name), work.limit.empty() ? "" : "; limited by " + work.limit);
  };
  const std::string of_busiest =
      step.rank_groups.size() > 1 ? " of " + ranks_text(step.step->rank_groups[step.busiest_rank_group]) : "";
  return rank_groups_text(step) + listed("critical path", step.critical_path, work_line) +
         listed("collectives" + of_busiest, step.calls, call_line) +
         listed("kernels" + of_busiest + ", each alone", step.kernels, work_line);
}

void add_transformer_figures(const TransformerFigures& figures, Result& row) {
  const Transformer& model = figures.model;
  const int stage = figures.tightest_stage();
  const MemoryUse& memory = figures.memory[stage];
  row.fields.insert(row.fields.end(), {{"tp", std::int64_t{model.tp}},
                                       {"pp", std::int64_t{model.pp}},
                                       {"dp", std::int64_t{model.dp}, true},
                                       {"global_batch", model.global_batch},
                                       {"tokens", model.global_batch * model.new_tokens()},
                                       {"tokens_per_s", figures.tokens_per_second, true},
                                       {"mfu_percent", 100 * figures.flop_utilisation, true},
                                       {"memory_GiB", memory.total() / gib(1), true},

                                       {"parameters", static_cast<std::int64_t>(figures.parameters)}});
  if (model.trains()) {
    row.fields.push_back({"optimizer_dtype",
                          std::string(name_of(model.master_weights ? DataType::fp32 : model.activation_type())), true});
  }
  if (!figures.fits())
    row.infeasible =
        fmt::format("needs {} GiB on a GPU with {}", gib_text(memory.total()), gib_text(figures.capacity[stage]));
  row.detail +=
      fmt::format("layout  tp {} x dp {} x pp {}; each copy runs {} x {} of {}\n", model.tp, model.dp, model.pp,
                  model.micro_batches(), counted(model.micro_batch, "sequence"), counted(model.seq, "token"));
  row.detail += fmt::format("flops   {:.1f}% of a GPU's rated {:.0f} TFLOP/s, with attention counted unmasked\n",
                            100 * figures.flop_utilisation, figures.rated_flop_rate / 1e12);
  const std::string held = model.trains() ? fmt::format("gradients {} + {}optimiser {}", gib_text(memory.gradients),
                                                        model.master_weights ? "fp32 " : "", gib_text(memory.optimizer))
                                          : "KV cache " + gib_text(memory.kv_cache);
  row.detail += fmt::format("memory  {} of {} GiB{} = weights {} + {} + activations {}\n", gib_text(memory.total()),
                            gib_text(figures.capacity[stage]), model.pp > 1 ? fmt::format(" on stage {}", stage) : "",
                            gib_text(memory.weights), held, gib_text(memory.activations));
  if (model.pp == 1) return;
  std::vector<std::string> stages;
  stages.reserve(figures.memory.size());
  for (const MemoryUse& each : figures.memory) stages.push_back(gib_text(each.total()));
  row.detail += fmt::format("        by stage: {}\n", join(stages, " "));
}

}  // namespace

Result step_row(const System& system, const StepResult& step) {
  const TimeUse& use = step.rank_groups[step.busiest_rank_group];
  const bool headline = !step.transformer;
  Result row{"", step.time, system_fields(system), step.trust};
  row.detail = fmt::format("time    {} = compute {} + overlap slowdown {} + exposed communication {} + idle {}\n",
                           to_string(step.time), part_text(use.compute), part_text(use.slowdown),
                           part_text(use.exposed), part_text(use.idle));
  if (step.transformer) add_transformer_figures(*step.transformer, row);
  row.fields.insert(row.fields.end(), {{"compute_us", use.compute.us(), headline},
                                       {"slowdown_us", use.slowdown.us(), headline},
                                       {"exposed_us", use.exposed.us(), headline},
                                       {"idle_us", use.idle.us(), headline},
                                       {"hidden_us", use.hidden.us()}});
  for (const WorkKind kind : {WorkKind::compute, WorkKind::communication, WorkKind::wait})
    row.fields.push_back({fmt::format("critical_{}_us", name_of(kind)), step.critical_time(kind).us()});
  row.fields.push_back({"limit", step_limit(step)});
  if (step.recorded_span) {
    row.fields.push_back({"recorded_us", step.recorded_span->us()});
    row.detail += fmt::format("trace   the same work took {} when it was recorded\n", to_string(*step.recorded_span));
  }
  if (step.sustained_factor > 1) {
    row.detail += fmt::format(
        "clock   matrix kernels take {:.0f}% longer than in a burst, at the power limit of the slowest GPU\n",
        100 * (step.sustained_factor - 1));
  }
  if (step.trust.basis == Basis::calibrated) row.detail += fmt::format("trust   {}\n", printable(step.trust.reason));
  row.detail += lists_text(step);
  return row;
}

}  // namespace ringcast
