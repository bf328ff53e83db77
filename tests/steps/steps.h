// Predicts steps from JSON written in a test.
#pragma once

#include <nlohmann/json.hpp>

#include "sim/predict/transformer.h"
#include "tests/support/support.h"

namespace ringcast::test {

inline StepResult ops_on(const SystemOptions& options, const std::string& ops) {
  const Json workload = parse_json(ops, "ops");
  return predict_ops(System(options), {workload, "ops"});
}

inline Transformer transformer_of(const Json& workload, int ranks) {
  Warnings warnings;
  return laid_out(read_transformer({workload, "model"}, "", warnings), ranks, warnings);
}

inline StepResult transformer_on(const SystemOptions& options, const Json& workload) {
  const System system(options);
  Warnings warnings;
  StepResult step =
      predict_transformer(system, placed_on(system, read_transformer({workload, "model"}, "", warnings), warnings));
  step.warnings.insert(step.warnings.end(), warnings.begin(), warnings.end());
  return step;
}

// The shape of Llama 3 8B.
inline Json llama(const Json& changes = Json::object()) {
  Json model{{"layers", 32},  {"hidden", 4096},  {"ffn", 14336}, {"heads", 32},
             {"kv_heads", 8}, {"vocab", 128256}, {"seq", 2048}};
  model.update(changes);
  return model;
}

inline StepResult llama_on(const SystemOptions& options, const Json& changes) {
  return transformer_on(options, llama(changes));
}

inline std::int64_t calls_of(const StepResult& step, Collective collective) {
  std::int64_t count = 0;
  for (const CallTotal& call : step.calls) count += call.collective == collective ? call.count : 0;
  return count;
}

// All that the step's tasks of that name do, in order.
template <class Work>
std::vector<Work> work_named(const StepResult& result, const std::string& name) {
  std::vector<Work> found;
  for (const Task& task : result.step->tasks) {
    if (task.name == name && std::holds_alternative<Work>(task.work)) found.push_back(std::get<Work>(task.work));
  }
  return found;
}

// When the first operation of that name ran.
inline OperationTime time_of(const StepResult& result, const std::string& name) {
  for (std::size_t operation = 0; operation < result.times.size(); ++operation) {
    if (result.step->task_of(operation).name == name) return result.times[operation];
  }
  ADD_FAILURE() << "no operation " << name;
  return {};
}

}  // namespace ringcast::test
