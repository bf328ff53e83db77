#include "sim/report/text/result_text.h"

#include "sim/core/rank_list.h"
#include "sim/core/text.h"
#include "sim/report/text/choice_text.h"
#include "sim/workload/step.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostStepLines = 8;  // of each list
constexpr std::size_t kLongestWorkName = 96;

std::string part_text(Duration part) { return part == Duration{} ? "0" : to_string(part); }
std::string gib_text(Bytes size) { return fmt::format("{:.1f}", size / gib(1)); }

using Row = std::vector<std::string>;

// `unlisted` more follow the table's rows.
template <class Line>
std::string listed(const std::string& heading, const Table& table, std::size_t unlisted, const Line& line) {
  if (table.size() < 2) return "";
  const std::size_t shown = std::min(table.size() - 1, kMostStepLines), more = table.size() - 1 - shown + unlisted;
  std::string text = "\n" + heading + "\n";
  for (std::size_t i = 1; i <= shown; ++i) text += line(table[i]) + "\n";
  return text + (more > 0 ? fmt::format("  and {} more\n", more) : "");
}

std::string rank_group_line(const Row& row) {
  return fmt::format("  {:>9}  {:>9}  {:>9}  {:>9}  {:>9}  {}", row[0], row[1], row[2], row[3], row[4], row[5]);
}

std::string work_line(const Row& row) {
  return fmt::format("  {:>9}  {:>6}  {} x {}{}", row[0], row[1], row[2], row[3],
                     row[4].empty() ? "" : "; limited by " + row[4]);
}

std::string call_line(const Row& row) {
  const std::string &each = row[5], &alone = row[6], &recorded = row[7];
  return fmt::format("  {:>9}  {} x {}: {} on {}, {} each{}{}; {}; limited by {}", row[0], row[1], row[2], row[3],
                     row[4], each, alone == each ? "" : " (" + alone + " alone)",
                     recorded.empty() ? "" : " (" + recorded + " recorded)", row[8], row[9]);
}

std::string lists_text(const StepExplanation& explanation) {
  const StepSummary& step = explanation.step;
  const Table groups = rank_groups_table(step);
  const bool groups_tell = groups.size() > 2 || step.rank_groups[0].hidden != Duration{};
  return (groups_tell ? listed("time by rank\n" + rank_group_line(groups[0]), groups, 0, rank_group_line) : "") +
         listed("critical path", work_table(step, step.critical_path), explanation.more_critical, work_line) +
         listed("collectives" + of_busiest_ranks(step), calls_table(step), explanation.more_calls, call_line) +
         listed("kernels" + of_busiest_ranks(step) + ", each alone", work_table(step, step.kernels),
                explanation.more_kernels, work_line);
}

void add_transformer_facts(const TransformerFigures& figures, Table& facts) {
  const StepLayout& layout = figures.layout;
  const int stage = figures.tightest_stage();
  const MemoryUse& memory = figures.memory[stage];
  facts.push_back(
      {"layout", fmt::format("tp {}{} x dp {} x pp {}{}; each copy runs {} x {} of {}", layout.tp,
                             layout.cp > 1 ? fmt::format(" x cp {}", layout.cp) : "", layout.dp, layout.pp,
                             layout.ep > 1 ? fmt::format(", with ep {}", layout.ep) : "", layout.micro_batches,
                             counted(layout.micro_batch, "sequence"), counted(layout.seq, "token"))});
  if (const auto& times = figures.generation) {
    facts.push_back(
        {"tokens", fmt::format("every sequence has its first after {}, and each of {} more after {}",
                               to_string(times->first_token), times->output_len - 1, to_string(times->per_token))});
  }
  facts.push_back({"flops", fmt::format("{:.1f}% of a GPU's rated {:.0f} TFLOP/s, with attention counted unmasked",
                                        100 * figures.flop_utilisation, figures.rated_flop_rate / 1e12)});
  const std::string held = layout.optimizer_type
                               ? fmt::format("gradients {} + {}optimiser {}", gib_text(memory.gradients),
                                             layout.master_weights ? "fp32 " : "", gib_text(memory.optimizer))
                               : "KV cache " + gib_text(memory.kv_cache);
  facts.push_back(
      {"memory", fmt::format("{} of {} GiB{} = weights {} + {} + activations {}", gib_text(memory.total()),
                             gib_text(figures.capacity[stage]), layout.pp > 1 ? fmt::format(" on stage {}", stage) : "",
                             gib_text(memory.weights), held, gib_text(memory.activations))});
  if (layout.pp == 1) return;
  std::vector<std::string> stages;
  stages.reserve(figures.memory.size());
  for (const MemoryUse& each : figures.memory) stages.push_back(gib_text(each.total()));
  facts.push_back({"", "by stage: " + join(stages, " ")});
}

Table explained(const StepExplanation& explanation, Duration time) {
  const StepSummary& step = explanation.step;
  const TimeUse& use = step.rank_groups[step.busiest_rank_group];
  Table facts{{"time", fmt::format("{} = compute {} + overlap slowdown {} + exposed communication {} + idle {}",
                                   to_string(time), part_text(use.compute), part_text(use.slowdown),
                                   part_text(use.exposed), part_text(use.idle))}};
  if (step.transformer) add_transformer_facts(*step.transformer, facts);
  if (step.recorded_span)
    facts.push_back(
        {"trace", fmt::format("the same work took {} when it was recorded", to_string(*step.recorded_span))});
  if (step.sustained_factor > 1) {
    facts.push_back(
        {"clock",
         fmt::format("matrix kernels take {:.0f}% longer than in a burst, at the power limit of the slowest GPU",
                     100 * (step.sustained_factor - 1))});
  }
  if (step.trust.basis == Basis::calibrated) facts.push_back({"trust", step.trust.reason});
  return facts;
}

Table explained(const CollectiveExplanation& call, Duration time) {
  return {
      {"time", fmt::format("{} = launch {} + latency {} + transfer {}", to_string(time), to_string(call.split.launch),
                           to_string(call.split.latency), to_string(call.split.transfer))},
      {"choice", to_string(call.choice) + ": " + reason_text(call.choice, call.library)},
      {"limit", to_string(call.limit)}};
}

Table explained(const KernelExplanation& kernel, Duration time) {
  std::vector<std::string> demands;
  demands.reserve(kernel.demands.size());
  for (const KernelDemand& demand : kernel.demands)
    demands.push_back(fmt::format("{} {}", name_of(demand.resource), to_string(demand.time)));
  return {{"time", fmt::format("{}, with a launch of {}", to_string(time), to_string(kernel.launch))},
          {"alone", join(demands, ", ")}};
}

Table explained(std::monostate /*none*/, Duration /*time*/) { return {}; }

}  // namespace

std::string work_name(const std::string& name) { return printable(cut_to(name, kLongestWorkName + 3)); }

std::string of_busiest_ranks(const StepSummary& step) {
  return step.rank_groups.size() > 1 ? " of " + ranks_text(step.ranks[step.busiest_rank_group]) : "";
}

Table rank_groups_table(const StepSummary& step) {
  std::vector<std::pair<Row, std::vector<int>>> lines;
  for (std::size_t group = 0; group < step.rank_groups.size(); ++group) {
    const TimeUse& use = step.rank_groups[group];
    const Row cells{part_text(use.compute), part_text(use.slowdown), part_text(use.exposed), part_text(use.idle),
                    part_text(use.hidden)};
    auto line = std::find_if(lines.begin(), lines.end(), [&](const auto& each) { return each.first == cells; });
    if (line == lines.end()) line = lines.insert(line, {cells, {}});
    line->second.insert(line->second.end(), step.ranks[group].begin(), step.ranks[group].end());
  }
  Table table{{"compute", "slowdown", "exposed", "idle", "hidden", "ranks"}};
  for (auto& [cells, ranks] : lines) {
    std::sort(ranks.begin(), ranks.end());
    table.emplace_back(cells).push_back(rank_list_text(ranks));
  }
  return table;
}

Table work_table(const StepSummary& step, const std::vector<WorkTotal>& totals) {
  Table table{{"time", "share", "count", "work", "limited by"}};
  for (const WorkTotal& work : totals) {
    table.push_back({to_string(work.time), fmt::format("{:.1f}%", step.percent_of_time(work.time)),
                     std::to_string(work.count), work_name(work.name), work.limit});
  }
  return table;
}

Table calls_table(const StepSummary& step) {
  Table table{{"time", "count", "collective", "size", "on", "each", "alone", "recorded", "runs as", "limited by"}};
  for (const CallTotal& call : step.calls) {
    table.push_back({to_string(call.time), std::to_string(call.count), work_name(call.name), to_string(call.size),
                     counted(call.ranks, "rank"), to_string(call.time / call.count), to_string(call.alone / call.count),
                     call.recorded == Duration{} ? "" : to_string(call.recorded / call.count), to_string(call.choice),
                     to_string(call.limit)});
  }
  return table;
}

Table explanation_facts(const Result& result) {
  return std::visit([&](const auto& explanation) { return explained(explanation, result.time.value_or(Duration{})); },
                    result.explanation);
}

std::string explanation_text(const Result& result) {
  std::string text;
  for (const Row& fact : explanation_facts(result)) text += fmt::format("{:<8}{}\n", fact[0], printable(fact[1]));
  const auto* step = std::get_if<StepExplanation>(&result.explanation);
  return step != nullptr ? text + lists_text(*step) : text;
}

std::string flip_text(const Result& result) {
  return result.flip ? flip_text(*result.flip, *result.time, choice_of(result)) : "";
}

}  // namespace ringcast
