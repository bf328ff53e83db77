// The traffic between ranks that hold the same weights: gathers of sharded weights, and reductions of gradients.
#pragma once

#include "sim/workload/transformer/pipeline_schedule.h"
#include "sim/workload/transformer/units.h"
#include "sim/workload/transformer/writer.h"

namespace ringcast {

class DataTraffic {
 public:
  DataTraffic(const Transformer& model, Step& step, RankGroupWriter& writer);

  bool gathers_in(const PipelinePass& pass) const;
  bool reduces_in(const PipelinePass& pass) const;

  // Every unit that `gather` will be called for, in that order.
  void expect(const ModelUnit& unit, const Parameters& parameters) { expected_.emplace_back(&unit, parameters); }
  // Starts the gathers of the next unit and of those prefetched, and waits for the first.
  void gather();
  // The unit's gradients join a bucket, which is reduced once it is full.
  void reduce(const ModelUnit& unit);
  void flush_buckets();
  // Runs the optimiser once all gradients are there.
  void update(const Parameters& trained);

 private:
  int start(const std::string& name, const MeshAxis& axis, Collective collective, Bytes size);
  std::optional<int> start_gather(std::size_t index, std::size_t set);
  void flush_bucket(std::size_t set);
  bool overlaps(std::size_t set) const;

  const Transformer& model_;
  Mesh mesh_;
  Step& step_;
  RankGroupWriter& writer_;
  std::map<std::tuple<std::string, double, int>, int> tasks_;
  std::vector<std::pair<const ModelUnit*, Parameters>> expected_;
  std::vector<std::optional<int>> gathers_;  // of each expected unit so far: the last of its calls
  std::size_t used_ = 0;
  std::array<Bytes, 2> buckets_;
  std::optional<int> last_call_;
};

}  // namespace ringcast
