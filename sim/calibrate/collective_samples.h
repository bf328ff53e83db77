// Measured points with the library's choice for each already made, so that trying other costs only folds them again.
#pragma once

#include <memory>

#include "sim/calibrate/calibrate.h"
#include "sim/predict/collective_plan.h"
#include "sim/predict/system.h"

namespace ringcast {

class CollectiveSamples {
 public:
  CollectiveSamples(const CalibrationInput& input, Warnings& warnings);

  struct Series {
    std::string name;
    std::size_t first = 0;  // of its residuals
    std::vector<Duration> measured;
    std::optional<CalibratedSeries> coverage;  // nothing for link rates
    std::vector<Bytes> sizes;
  };
  const std::vector<Series>& series() const { return series_; }

  // The facts that the fit starts from. There must be a series.
  const NodeModel& node() const { return groups_[0]->system.node_types[0]; }

  // log(predicted / measured) of every point, series after series.
  std::vector<double> residuals(const CollectiveCosts& costs) const;

 private:
  struct Group {
    explicit Group(const SystemOptions& options) : system(options), communicator(system.communicator()) {}
    System system;
    Communicator communicator;
  };
  struct Point {
    const Group* group = nullptr;
    Call call;
    Choice choice;
  };
  // One hop, or a GPU's way to or from its CPU.
  struct RatePoint {
    const Group* group = nullptr;
    std::vector<int> links;
    bool both_ways = false;
  };

  const Group& group_for(const SystemOptions& options, Warnings& warnings);
  void add_link_rates(const std::vector<LinkRate>& rates, const SystemOptions& options, Warnings& warnings);

  std::vector<std::unique_ptr<Group>> groups_;
  std::vector<Series> series_;
  std::vector<Point> points_;
  std::vector<RatePoint> rates_;
};

}  // namespace ringcast
