// What running a point of a scenario gives, whatever its workload: plain values with named fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/core/json.h"
#include "sim/device/kernel_cost.h"
#include "sim/predict/step_summary.h"

namespace ringcast {

using FieldValue = std::variant<std::monostate, bool, std::int64_t, double, std::string>;

// Its name is a key in JSON, a column in CSV, and what `where`, `expect` and `rank` address.
struct Field {
  std::string name;
  FieldValue value;
  bool headline = false;  // text tables show it too
};
using Fields = std::vector<Field>;

const FieldValue* find_field(const Fields& fields, std::string_view name);
std::optional<double> number_of(const FieldValue& value);
// With at least `digits` significant digits, and no exponent at ordinary magnitudes.
std::string text_of(const FieldValue& value, int digits = 9);
Json json_of(const FieldValue& value);
// An array or an object becomes text, as "0,2,5".
FieldValue field_value_of(const Json& json);

struct CollectiveExplanation {
  TimeSplit split;
  Choice choice;
  std::string library;  // RCCL or NCCL
  Limit limit;
  Engine engine = Engine::sum;
};

struct KernelExplanation {
  Duration launch;
  std::vector<KernelDemand> demands;
};

// Each list of the step keeps its first kMostExplained entries, and counts the rest.
inline constexpr std::size_t kMostExplained = 64;
struct StepExplanation {
  StepSummary step;
  std::size_t more_critical = 0, more_kernels = 0, more_calls = 0;
};

using Explanation = std::variant<std::monostate, CollectiveExplanation, KernelExplanation, StepExplanation>;

struct Result {
  std::string label;             // "1 GiB": results of two points are compared where their labels are equal
  std::optional<Duration> time;  // absent only if it is infeasible
  Fields fields;                 // besides time_us
  Trust trust;
  std::optional<Flip> flip;
  Explanation explanation;
  std::string infeasible;  // why it could not run on the real machine; such a point ranks last
};

// Of a single collective; otherwise null.
inline const Choice* choice_of(const Result& result) {
  const auto* call = std::get_if<CollectiveExplanation>(&result.explanation);
  return call != nullptr ? &call->choice : nullptr;
}

struct PointOutcome {
  std::string description;  // of the system and the workload, in one line
  std::vector<Result> results;
  Warnings warnings;
  std::string error;     // if not empty, the point failed and has no results
  bool crashed = false;  // the error is not the input's fault
};

}  // namespace ringcast
