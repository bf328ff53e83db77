#include "sim/scenario/timeline.h"

#include "sim/predict/collective_timeline.h"
#include "sim/predict/step_timeline.h"
#include "sim/scenario/ranking.h"

namespace ringcast {

std::vector<TraceSpan> run_timeline(const ScenarioRun& run) {
  if (const std::vector<std::size_t> points = timed_points(run); !points.empty()) {
    const Point point = expand_point(run.scenario, points[0]);
    if (const auto* predict = std::get_if<StepPredictor>(&point.workload.request)) {
      return step_timeline((*predict)(System(point.system)));
    }
    if (const auto* request = std::get_if<CollectiveRequest>(&point.workload.request)) {
      const System system(point.system);
      return collective_timeline(system, *request, predict_collective(system, *request));
    }
  }
  fail("--timeline needs a collective, ops, transformer or trace workload that ran");
}

}  // namespace ringcast
