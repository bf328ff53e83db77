// The workloads "ops", "transformer" and "trace": one result, the whole step.
#include <nlohmann/json.hpp>

#include "sim/core/text.h"
#include "sim/predict/transformer.h"
#include "sim/scenario/step_row.h"
#include "sim/scenario/workload.h"

namespace ringcast {
namespace {

PointOutcome step_outcome(const std::string& what, const System& system, const StepResult& step) {
  return {fmt::format("{} on {}", what, system.description()), {step_row(system, step)}, step.warnings};
}

PointWorkload step_workload(const std::string& what, const StepPredictor& predict) {
  return {.request = predict, .run = [=](const SystemOptions& options, bool) {
            const System system(options);
            return step_outcome(what, system, predict(system));
          }};
}

std::string transformer_text(const Transformer& model, double parameters) {
  constexpr std::array phases{"a training step", "a prefill", "one decoded token", "a generation"};
  return fmt::format("{} of a transformer with {:.3g} billion parameters in {}{}",
                     phases.at(static_cast<int>(model.phase)), parameters / 1e9, name_of(model.dtype),
                     model.framework.idealised ? "" : " under " + model.framework.name);
}

// A layout that does not divide or does not fit is not worth a replay.
std::optional<Result> row_if_infeasible(const System& system, Transformer model) {
  try {
    Warnings ignored;
    model = placed_on(system, model, ignored);
  } catch (const InputError& error) {
    return Result{.fields = system_fields(system), .infeasible = error.what()};
  }
  const TransformerFigures figures = untimed_figures(system, model);
  return figures.fits() ? std::nullopt : std::optional(untimed_row(system, figures));
}

}  // namespace

PointWorkload read_ops_workload(const JsonView& value, InputFiles& /*files*/) {
  const auto list = std::make_shared<const Json>(value.json());
  return step_workload("operations", [list, place = value.place().text()](const System& system) {
    return predict_ops(system, JsonView(*list, place));
  });
}

PointWorkload read_trace_workload(const JsonView& value, InputFiles& files) {
  const TraceRequest request = read_trace_request(value, files.folder);
  files.paths.insert(files.paths.end(), request.files.begin(), request.files.end());
  if (const auto groups = value.find("groups"); groups && !groups->is_object()) files.add(groups->text());
  const std::string what = request.files.size() == 1
                               ? "the trace " + std::filesystem::path(request.files[0]).filename().string()
                               : "the traces of " + counted(request.files.size(), "rank");
  return step_workload(what, [request](const System& system) { return predict_trace(system, request); });
}

PointWorkload read_transformer_workload(const JsonView& value, InputFiles& files) {
  Warnings read_warnings;
  const Transformer model = read_transformer(value, files.folder, read_warnings);
  if (const auto config = value.find("config")) files.add(config->text());
  const auto predict = [=, place = value.place()](const System& system) {
    Warnings warnings = read_warnings;
    StepResult step = predict_transformer(system, at_place(place, [&] { return placed_on(system, model, warnings); }));
    step.warnings.insert(step.warnings.end(), warnings.begin(), warnings.end());
    return step;
  };
  const auto run = [=](const SystemOptions& options, bool in_sweep) {
    const System system(options);
    if (const auto dropped = in_sweep ? row_if_infeasible(system, model) : std::nullopt)
      return PointOutcome{system.description(), {*dropped}, read_warnings};
    const StepResult step = predict(system);
    return step_outcome(transformer_text(model, step.transformer->parameters), system, step);
  };
  return {.request = StepPredictor(predict), .run = run};
}

}  // namespace ringcast
