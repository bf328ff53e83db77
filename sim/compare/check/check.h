// Holds a scenario's results against its "expect" entries and its stored baseline.
#pragma once

#include "sim/scenario/ranking.h"

namespace ringcast {

// One field of one result against one demand.
struct CheckCase {
  std::string demand;  // "expect[0]", an entry's own name, or "baseline"
  std::string result;  // "slow-nic, nodes=2, 1 GiB"
  std::string field;
  std::string got, wanted;
  std::string off_by;  // "+7.1%"; may be empty
  std::string source;
  bool passed = true;
};

struct ScenarioCheck {
  std::string file;
  std::vector<CheckCase> cases;
  std::vector<std::string> notes;
  Warnings warnings;
  std::vector<std::string> errors;  // why it could not be checked
  bool crashed = false;
  bool updated = false;  // its baseline was written

  int misses() const;
};

struct CheckOptions {
  std::string baseline;   // replaces the scenario's baseline file
  std::string tolerance;  // replaces its tolerance
  bool update = false;
  RunOptions run;
};

// The files, with each folder replaced by its *.json files. Baselines and the schema, which a wildcard also matches,
// are left out.
std::vector<std::string> scenario_files(const std::vector<std::string>& paths);

// A mistake in the file, or a failing point, is returned among the errors so that other files still get checked.
ScenarioCheck check_scenario(const std::string& file, const CheckOptions& options);

// A field's value for a diff: a time with its unit, and other numbers to five digits.
std::string checked_text(const std::string& field, const FieldValue& value);

}  // namespace ringcast
