// Predicts steps from JSON written in a test.
#pragma once

#include <nlohmann/json.hpp>

#include "sim/predict/step.h"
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

// When the first operation of that name ran.
inline OperationTime time_of(const StepResult& result, const std::string& name) {
  for (std::size_t operation = 0; operation < result.times.size(); ++operation) {
    if (result.step->task_of(operation).name == name) return result.times[operation];
  }
  ADD_FAILURE() << "no operation " << name;
  return {};
}

}  // namespace ringcast::test
