// The measured points of one system, with the library's choice and schedule for each already made, so that trying other
// costs only folds them again.
#pragma once

#include <memory>

#include "sim/predict/call_sketch.h"
#include "sim/predict/collectives.h"
#include "sim/predict/copies.h"

namespace ringcast {

class SampledSystem {
 public:
  explicit SampledSystem(const SystemOptions& options) : system(options), communicator(system.communicator()) {}

  struct Series {
    std::string name;
    std::optional<CalibratedSeries> coverage;  // nothing for copies
    std::size_t first = 0, end = 0;            // of its points
  };
  struct Point {
    Bytes size;
    Duration measured;
    double weight = 1;  // every series weighs the same, however many sizes it has
  };

  void add_series(std::string name, const CollectiveRequest& request, const std::map<Bytes, Duration>& times);
  // Those that no other copy shared a link with, as a series for each kind of path.
  void add_copies(const std::vector<LinkRate>& rates);

  // Folds every call with these costs.
  void fold(const CollectiveCosts& costs);
  // log(predicted / measured) of every point: exact with the costs last folded, and close with others near them.
  std::vector<double> residuals(const CollectiveCosts& costs) const;

  // The same by folding again, where the job is small enough for that.
  std::vector<double> exact_residuals(const CollectiveCosts& costs) const;

  const NodeModel& node() const { return system.node_types[0]; }

  const System system;
  const Communicator communicator;
  std::vector<Series> series;
  std::vector<Point> points;

 private:
  struct SampledCall {
    std::size_t point = 0;
    Call call;
    Choice choice;
    Schedule schedule;
    std::optional<CallSketch> sketch;
  };
  struct SampledCopy {
    std::size_t point = 0;
    Leg leg;
    bool both_ways = false;
  };

  void close_series(Series added);

  std::vector<SampledCall> calls_;
  std::vector<SampledCopy> copies_;
};

// Gathers runs by their system and their call. Repeats of a size count once, at their median.
class RunGatherer {
 public:
  void add(const SystemOptions& options, const CollectiveRequest& request, const CollectiveRun& run);
  // A dense sweep, or one of a very large job, is thinned.
  std::vector<std::unique_ptr<SampledSystem>> sampled() const;

 private:
  struct Gathered {
    SystemOptions options;
    CollectiveRequest request;
    CollectiveRun first;
    std::map<Bytes, std::vector<double>> times;
  };
  std::vector<Gathered> gathered_;
};

}  // namespace ringcast
