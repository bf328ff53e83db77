// What running a point of a scenario gives, whatever its workload: plain values with named fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/core/json.h"
#include "sim/core/trust.h"
#include "sim/core/units.h"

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

struct Result {
  std::string label;             // "1 GiB": results of two points are compared where their labels are equal
  std::optional<Duration> time;  // absent only if it is infeasible
  Fields fields;                 // besides time_us
  Trust trust;
  std::string detail;      // lines that explain it
  std::string infeasible;  // why it could not run on the real machine; such a point ranks last
};

struct PointOutcome {
  std::string description;  // of the system and the workload, in one line
  std::vector<Result> results;
  Warnings warnings;
  std::string error;     // if not empty, the point failed and has no results
  bool crashed = false;  // the error is not the input's fault
};

// One line of JSON, as part files store it. Reading gives back every bit, or nothing if the line
// is cut short or damaged.
std::string outcome_line(std::size_t point, const PointOutcome& outcome);
std::optional<std::pair<std::size_t, PointOutcome>> parse_outcome_line(std::string_view line);

}  // namespace ringcast
