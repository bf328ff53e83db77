// A scenario file: a base, its variants and a sweep, which together span a list of points. Nothing here runs them.
#pragma once

#include <memory>

#include "sim/scenario/workload.h"

namespace ringcast {

inline constexpr int kScenarioVersion = 1;
inline constexpr std::size_t kMostPoints = 1'000'000;
inline constexpr Bytes kLargestScenario = mib(32);

// One key of "sweep".
struct Axis {
  std::string path;  // "system.nodes"
  std::string name;  // "nodes"; the path where two axes would share a name
  std::vector<FieldValue> values;
};

// How points are compared.
struct RankRule {
  std::string by = "time_us";
  bool highest_first = false;
  std::vector<std::size_t> within;  // points compete only with those that have the same values on these axes
  bool stated = false;              // the scenario names `by`
};

struct Scenario {
  std::string file;
  std::string title;
  std::vector<std::string> variants;  // "base" first
  std::vector<Axis> axes;
  RankRule rank;
  Warnings warnings;
  std::vector<std::string> inputs;  // the files that its points name
  std::shared_ptr<const Json> document;

  JsonView root() const { return {*document, file}; }
  // Points are numbered variant by variant; within a variant the last axis moves fastest.
  std::size_t point_count() const;
};

// Where a point stands in its scenario.
struct Coordinates {
  std::size_t variant = 0;
  std::vector<std::size_t> steps;  // along each axis
};
Coordinates coordinates_of(const Scenario& scenario, std::size_t point);

// The field "variant", then one for each axis.
Fields point_fields(const Scenario& scenario, std::size_t point);
// "slow-nic, nodes=4"
std::string point_name(const Scenario& scenario, std::size_t point);

struct Point {
  SystemOptions system;
  PointWorkload workload;
  InputFiles files;
};

// Reads every variant, and every value of every axis, so that a mistake is found before anything runs.
Scenario read_scenario(const std::string& file);
// Errors name `file`, and the paths in the text are relative to its folder.
Scenario parse_scenario(std::string_view text, const std::string& file);

Point expand_point(const Scenario& scenario, std::size_t point);

}  // namespace ringcast
