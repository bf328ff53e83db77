#include "sim/report/html/step_section.h"

#include "sim/report/html/timeline_drawing.h"
#include "sim/report/text/result_text.h"

namespace ringcast {
namespace {

constexpr std::size_t kLongestWorkAsBars = 10;

// The longest by name, and the rest together by their kind.
Bars critical_path_bars(const StepSummary& step) {
  Bars bars{"Critical path: the work that sets the step's end",
            Bars::kTime,
            {{"compute", Fill::solid}, {"communication", Fill::hatched}, {"host and gaps", Fill::blank}}};
  for (const WorkTotal& work : step.critical_path) {
    if (bars.rows.size() <= kLongestWorkAsBars)
      bars.rows.push_back(
          {bars.rows.size() < kLongestWorkAsBars ? work_name(work.name) : "the rest of the table", {0, 0, 0}});
    bars.rows.back().values[static_cast<int>(work.kind)] += work.time.us();
  }
  return bars;
}

// The step without its other work, so that its use of time is that within its repeats.
StepResult repeats_alone(const System& system, Step step) {
  std::erase_if(step.operations,
                [&](const Operation& each) { return !std::holds_alternative<Repeat>(step.tasks[each.task].work); });
  step.dependencies.clear();
  return step.operations.empty() ? StepResult{} : predict_step(system, std::move(step));
}

}  // namespace

Bars time_use_bars(std::string title) {
  return {std::move(title),
          Bars::kTime,
          {{"compute", Fill::solid},
           {"overlap slowdown", Fill::pale},
           {"exposed communication", Fill::hatched},
           {"idle", Fill::blank}}};
}

Bars::Row time_use_row(std::string name, const TimeUse& use) {
  return {std::move(name), {use.compute.us(), use.slowdown.us(), use.exposed.us(), use.idle.us()}};
}

void add_step_timeline(const System& system, const StepPredictor& predict, Page& page) {
  const StepResult result = predict(system);

  const bool generates = result.transformer && result.transformer->generation;
  draw_timeline(generates ? "Timeline of the prefill, up to the first token" : "Timeline", result,
                repeats_alone(system, *result.step), page);
}

void add_step_totals(const StepExplanation& explanation, Page& page) {
  const StepSummary& step = explanation.step;
  Bars rank_groups = time_use_bars("Time by rank");
  for (std::size_t group = 0; group < step.rank_groups.size(); ++group)
    rank_groups.rows.push_back(time_use_row(ranks_text(step.ranks[group]), step.rank_groups[group]));
  page.chart(rank_groups);
  page.chart(critical_path_bars(step));
  const auto add = [&](const std::string& title, const Table& table, std::size_t unlisted, bool is_open) {
    if (table.size() < 2) return;
    page.section(title, is_open, [&] {
      page.table(table);
      if (unlisted > 0) page.paragraph(fmt::format("{} shorter ones are not listed.", unlisted));
    });
  };
  add("Collectives" + of_busiest_ranks(step), calls_table(step), explanation.more_calls, true);
  add("Time by rank", rank_groups_table(step), 0, false);
  add("Critical path", work_table(step, step.critical_path), explanation.more_critical, false);
  add("Kernels" + of_busiest_ranks(step) + ", each alone", work_table(step, step.kernels), explanation.more_kernels,
      false);
}

}  // namespace ringcast
