// A scenario's "expect" entries: which results each one is about, and what it demands of their fields.
#pragma once

#include "sim/compare/check/check.h"

namespace ringcast {

// What one field must be: any of `values`, or within the bounds.
struct Demand {
  std::string field;
  Place place;
  std::vector<FieldValue> values;
  std::optional<double> least, most;
  double share = 0, margin = 0;  // a number may differ by this part of it, or by this amount
};

struct Expectation {
  Place place;
  std::string name, source;
  std::vector<Demand> where, demands;
};

std::vector<Expectation> read_expectations(const Scenario& scenario);

// Adds a case for each demand on each result that it is about. Fails if there is no such result or field.
void check_expectation(const Expectation& expectation, const Scenario& scenario, const std::vector<ResultRow>& rows,
                       std::vector<CheckCase>& cases);

}  // namespace ringcast
