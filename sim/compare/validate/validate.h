// Validation from end to end: plan a scenario's points, measure them, compare, and correct the model.
#pragma once

#include "sim/compare/validate/validation.h"

namespace ringcast {

// As typed. Empty means the default.
struct ValidationRequest {
  std::string scenario;  // without one, every row of `measured` is compared
  std::string measured;  // a finished run; without one, the points are measured now
  std::string output;    // of that measuring
  std::string model;
  std::string topology;
  std::vector<std::string> set;  // how the machine differs from the model and the topology
  std::string tolerance;
  std::string launcher;
  std::string program;
  std::string calibrated;  // where the corrected model goes
};

// Returns the number of points written.
std::size_t write_validation_plan(const ValidationRequest& request, const std::string& path, Warnings& warnings);

// Throws NoGpu if it must measure and cannot.
Validation validate(const ValidationRequest& request);

}  // namespace ringcast
