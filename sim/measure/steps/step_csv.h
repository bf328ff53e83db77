// Measured steps: a CSV with a transformer's keys and a system's as its columns, and the time of one step.
#pragma once

#include <map>
#include <memory>

#include "sim/core/json.h"
#include "sim/core/units.h"

namespace ringcast {

struct MeasuredStep {
  Place place;
  Duration time;
  std::string name;                           // from the column `run`, if there is one
  std::map<std::string, std::string> system;  // topology, nodes, gpus, launch and set, where the row has them
  std::shared_ptr<const Json> transformer;    // every other cell that is filled
};

struct InputFile;
struct Measurements;

bool is_step_csv(const InputFile& file);
void read_step_csv(const InputFile& file, Measurements& into);

}  // namespace ringcast
