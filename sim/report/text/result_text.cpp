#include "sim/report/text/result_text.h"

#include "sim/core/rank_list.h"
#include "sim/core/text.h"
#include "sim/report/text/choice_text.h"
#include "sim/workload/step.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostStepLines = 8;  // of each list
constexpr std::size_t kLongestWorkName = 96;

std::string work_name(const std::string& name) {
  return fmt::format("{}{}", printable(name.substr(0, kLongestWorkName)), name.size() > kLongestWorkName ? "..." : "");
}

std::string part_text(Duration part) { return part == Duration{} ? "0" : to_string(part); }
std::string gib_text(Bytes size) { return fmt::format("{:.1f}", size / gib(1)); }

// `unlisted` more follow `items`.
template <class Item, class Line>
std::string listed(const std::string& heading, const std::vector<Item>& items, std::size_t unlisted, const Line& line) {
  if (items.empty()) return "";
  const std::size_t shown = std::min(items.size(), kMostStepLines), more = items.size() - shown + unlisted;
  std::string text = "\n" + heading + "\n";
  for (std::size_t i = 0; i < shown; ++i) text += line(items[i]) + "\n";
  return text + (more > 0 ? fmt::format("  and {} more\n", more) : "");
}

// Rank groups whose times read alike share a line.
std::string rank_groups_text(const StepSummary& step) {
  constexpr const char* kColumns = "  {:>9}  {:>9}  {:>9}  {:>9}  {:>9}  ";
  std::vector<std::pair<std::string, std::vector<int>>> lines;
  for (std::size_t group = 0; group < step.rank_groups.size(); ++group) {
    const TimeUse& use = step.rank_groups[group];
    const std::string cells = fmt::format(kColumns, part_text(use.compute), part_text(use.slowdown),
                                          part_text(use.exposed), part_text(use.idle), part_text(use.hidden));
    auto line = std::find_if(lines.begin(), lines.end(), [&](const auto& each) { return each.first == cells; });
    if (line == lines.end()) line = lines.insert(line, {cells, {}});
    line->second.insert(line->second.end(), step.ranks[group].begin(), step.ranks[group].end());
  }
  for (auto& line : lines) std::sort(line.second.begin(), line.second.end());
  if (lines.size() == 1 && step.rank_groups[0].hidden == Duration{}) return "";
  return listed("time by rank\n" + fmt::format(kColumns, "compute", "slowdown", "exposed", "idle", "hidden") + "ranks",
                lines, 0, [](const auto& line) { return line.first + rank_list_text(line.second); });
}

std::string call_line(const CallTotal& call) {
  const Duration each = call.time / call.count;
  const std::string alone = to_string(call.alone / call.count);
  return fmt::format("  {:>9}  {} x {}: {} on {}, {} each{}{}; {}; limited by {}", to_string(call.time), call.count,
                     work_name(call.name), to_string(call.size), counted(call.ranks, "rank"), to_string(each),
                     alone == to_string(each) ? "" : " (" + alone + " alone)",
                     call.recorded == Duration{} ? "" : " (" + to_string(call.recorded / call.count) + " recorded)",
                     to_string(call.choice), to_string(call.limit));
}

std::string lists_text(const StepExplanation& explanation) {
  const StepSummary& step = explanation.step;
  const auto work_line = [&](const WorkTotal& work) {
    return fmt::format("  {:>9}  {:>5.1f}%  {} x {}{}", to_string(work.time), step.percent_of_time(work.time),
                       work.count, work_name(work.name), work.limit.empty() ? "" : "; limited by " + work.limit);
  };
  const std::string of_busiest =
      step.rank_groups.size() > 1 ? " of " + ranks_text(step.ranks[step.busiest_rank_group]) : "";
  return rank_groups_text(step) + listed("critical path", step.critical_path, explanation.more_critical, work_line) +
         listed("collectives" + of_busiest, step.calls, explanation.more_calls, call_line) +
         listed("kernels" + of_busiest + ", each alone", step.kernels, explanation.more_kernels, work_line);
}

std::string transformer_lines(const TransformerFigures& figures) {
  const StepLayout& layout = figures.layout;
  const int stage = figures.tightest_stage();
  const MemoryUse& memory = figures.memory[stage];
  std::string text = fmt::format("layout  tp {}{} x dp {} x pp {}{}; each copy runs {} x {} of {}\n", layout.tp,
                                 layout.cp > 1 ? fmt::format(" x cp {}", layout.cp) : "", layout.dp, layout.pp,
                                 layout.ep > 1 ? fmt::format(", with ep {}", layout.ep) : "", layout.micro_batches,
                                 counted(layout.micro_batch, "sequence"), counted(layout.seq, "token"));
  if (const auto& times = figures.generation) {
    text += fmt::format("tokens  every sequence has its first after {}, and each of {} more after {}\n",
                        to_string(times->first_token), times->output_len - 1, to_string(times->per_token));
  }
  text += fmt::format("flops   {:.1f}% of a GPU's rated {:.0f} TFLOP/s, with attention counted unmasked\n",
                      100 * figures.flop_utilisation, figures.rated_flop_rate / 1e12);
  const std::string held = layout.optimizer_type
                               ? fmt::format("gradients {} + {}optimiser {}", gib_text(memory.gradients),
                                             layout.master_weights ? "fp32 " : "", gib_text(memory.optimizer))
                               : "KV cache " + gib_text(memory.kv_cache);
  text += fmt::format("memory  {} of {} GiB{} = weights {} + {} + activations {}\n", gib_text(memory.total()),
                      gib_text(figures.capacity[stage]), layout.pp > 1 ? fmt::format(" on stage {}", stage) : "",
                      gib_text(memory.weights), held, gib_text(memory.activations));
  if (layout.pp == 1) return text;
  std::vector<std::string> stages;
  stages.reserve(figures.memory.size());
  for (const MemoryUse& each : figures.memory) stages.push_back(gib_text(each.total()));
  return text + fmt::format("        by stage: {}\n", join(stages, " "));
}

std::string lines_of(const StepExplanation& explanation, Duration time) {
  const StepSummary& step = explanation.step;
  const TimeUse& use = step.rank_groups[step.busiest_rank_group];
  std::string text = fmt::format("time    {} = compute {} + overlap slowdown {} + exposed communication {} + idle {}\n",
                                 to_string(time), part_text(use.compute), part_text(use.slowdown),
                                 part_text(use.exposed), part_text(use.idle));
  if (step.transformer) text += transformer_lines(*step.transformer);
  if (step.recorded_span)
    text += fmt::format("trace   the same work took {} when it was recorded\n", to_string(*step.recorded_span));
  if (step.sustained_factor > 1) {
    text += fmt::format(
        "clock   matrix kernels take {:.0f}% longer than in a burst, at the power limit of the slowest GPU\n",
        100 * (step.sustained_factor - 1));
  }
  if (step.trust.basis == Basis::calibrated) text += fmt::format("trust   {}\n", printable(step.trust.reason));
  return text + lists_text(explanation);
}

std::string lines_of(const CollectiveExplanation& call, Duration time) {
  return fmt::format("time    {} = launch {} + latency {} + transfer {}\nchoice  {}: {}\nlimit   {}\n", to_string(time),
                     to_string(call.split.launch), to_string(call.split.latency), to_string(call.split.transfer),
                     to_string(call.choice), printable(reason_text(call.choice, call.library)),
                     printable(to_string(call.limit)));
}

std::string lines_of(const KernelExplanation& kernel, Duration time) {
  std::vector<std::string> demands;
  demands.reserve(kernel.demands.size());
  for (const KernelDemand& demand : kernel.demands)
    demands.push_back(fmt::format("{} {}", name_of(demand.resource), to_string(demand.time)));
  return fmt::format("time    {}, with a launch of {}\nalone   {}\n", to_string(time), to_string(kernel.launch),
                     join(demands, ", "));
}

std::string lines_of(std::monostate /*none*/, Duration /*time*/) { return ""; }

}  // namespace

std::string explanation_text(const Result& result) {
  return std::visit([&](const auto& explanation) { return lines_of(explanation, result.time.value_or(Duration{})); },
                    result.explanation);
}

std::string flip_text(const Result& result) {
  return result.flip ? flip_text(*result.flip, *result.time, choice_of(result)) : "";
}

}  // namespace ringcast
