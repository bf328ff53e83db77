#include "sim/predict/step_timeline.h"

namespace ringcast {
namespace {

std::string category_of(const Task& task) {
  if (std::holds_alternative<Communication>(task.work)) return "collective";
  const auto* timed = std::get_if<Timed>(&task.work);
  if (timed == nullptr || timed->kind == Timed::Kind::kernel) return "kernel";
  return timed->kind == Timed::Kind::wait ? "wait" : "collective";
}

}  // namespace

std::vector<TraceSpan> step_timeline(const StepResult& result) {
  const Step& step = *result.step;
  std::vector<TraceSpan> path, spans;
  for (std::size_t operation = 0; operation < result.times.size(); ++operation) {
    const OperationTime& time = result.times[operation];
    const Queue& queue = step.queues[step.operations[operation].queue];
    const Task& task = step.task_of(operation);
    const Duration start = std::max(Duration{}, time.start);  // the host may start before the step does
    if (time.end <= start) continue;
    TraceSpan span{
        ranks_text(step.rank_groups[queue.rank_group]), queue.name, task.name, category_of(task), start, time.end};
    if (time.arrival < time.start)
      spans.push_back({span.process, span.track, "waiting for other ranks", "wait", time.arrival, start});
    if (const auto* call = std::get_if<Communication>(&task.work))
      span.arguments.emplace_back("bytes", call->size.value);
    if (time.alone < (time.end - time.start) * 0.999) span.arguments.emplace_back("alone_us", time.alone.us());
    if (time.critical)
      path.push_back(
          {"critical path", "operations", task.name, span.category, start, time.end, {{"on", span.process}}});
    spans.push_back(std::move(span));
  }
  path.insert(path.end(), std::make_move_iterator(spans.begin()), std::make_move_iterator(spans.end()));
  return path;
}

}  // namespace ringcast
