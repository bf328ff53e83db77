// The "collectives" section of a model: its GPU's costs, any corrections to the host's and the network's, and the runs
// that they were fitted on.
#pragma once

#include "sim/core/collective.h"
#include "sim/device/collective_costs.h"
#include "sim/device/model_file.h"

namespace ringcast {

// Sizes whose times no parameter explains. `ratio` is their measured time over the predicted.
struct OutlierRange {
  Bytes smallest, largest;
  double ratio = 1;
};

// A series that the model was fitted on.
struct CalibratedSeries {
  Collective collective = Collective::all_reduce;
  int nodes = 1;
  int gpus = 1;
  std::string medium;  // what joined the GPUs of a node: fabric, pcie, staged or scale-up links
  Bytes smallest, largest;
  std::string host, transport;  // where they mattered, and are known
  std::vector<OutlierRange> outliers;
};
Json series_json(const CalibratedSeries& series);

// Sizes below this are bound by latency, and have a residual of their own.
inline constexpr Bytes kLargeMessage = mib(4);

struct CollectiveModel {
  std::string library;                      // the default, such as rccl-2.27
  std::string tuning;                       // the family of planning constants that the library uses for this GPU
  std::string transport;                    // assumed where the dump does not say
  CostValues values;                        // all of the GPU's, and any corrections to the host's and the network's
  std::vector<CostShift> joint_doubts;      // these replace the doubts of the parameters that they name
  std::vector<CalibratedSeries> series;     // empty in a datasheet model
  std::vector<std::string> fitted_without;  // algorithms that its fit did not know, and that it therefore never runs
  std::string former_rules;                 // its fit knew the library by these, in facts/former/
  bool is_of_a_site = false;                // fitted on one site's runs, four fifths of which lie within these:
  double small_band = 0, large_band = 0;
  bool inherits_fits = false;  // from another product of its architecture
};

// Whether it holds figures of its own site's network.
bool corrects_network(const CollectiveModel& model);

CollectiveModel read_collective_model(const ModelFile& model);

}  // namespace ringcast
