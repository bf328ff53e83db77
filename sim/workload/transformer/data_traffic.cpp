#include "sim/workload/transformer/data_traffic.h"

namespace ringcast {
namespace {

constexpr std::array<const char*, 2> kWeightSets{"", "expert "};

bool has_groups(const Transformer& model, const Mesh& mesh, MeshAxis WeightAxes::*axis) {
  return (mesh.weights[0].*axis).size > 1 || (model.has_experts() && (mesh.weights[1].*axis).size > 1);
}

}  // namespace

DataTraffic::DataTraffic(const Transformer& model, Step& step, RankGroupWriter& writer)
    : model_(model), mesh_(mesh_of(model)), step_(step), writer_(writer) {}

// Without a pipeline FSDP gathers and reduces in every pass; with one, only in the first and the last.
bool DataTraffic::gathers_in(const PipelinePass& pass) const {
  const bool is_first = pass.micro_batch == 0 && !pass.backward;
  const bool wanted = model_.sharding == Transformer::Sharding::fsdp
                          ? is_first || model_.pp == 1
                          : is_first && model_.trains() && model_.framework.overlaps.weight_gather;
  return wanted && has_groups(model_, mesh_, &WeightAxes::shard);
}

bool DataTraffic::reduces_in(const PipelinePass& pass) const {
  return pass.backward && (gathers_in(pass) || pass.micro_batch == model_.micro_batches() - 1) &&
         (has_groups(model_, mesh_, &WeightAxes::shard) || has_groups(model_, mesh_, &WeightAxes::replica));
}

bool DataTraffic::overlaps(std::size_t set) const { return set == 0 || model_.framework.overlaps.expert_weights; }

int DataTraffic::start(const std::string& name, const MeshAxis& axis, Collective collective, Bytes size) {
  const auto make = [&] { return Task{name, writer_.along(axis, {collective, size, model_.activation_type()})}; };
  last_call_ = writer_.start(axis.name, step_.task_for(tasks_, {name, size.value, axis.stride}, make));
  return *last_call_;
}

std::optional<int> DataTraffic::start_gather(std::size_t index, std::size_t set) {
  const auto& [unit, parameters] = expected_[index];
  const MeshAxis& axis = mesh_.weights.at(set).shard;
  if (axis.size == 1 || parameters.at(set) == 0) return std::nullopt;
  return start((set == 0 ? unit->name + " " : kWeightSets[1]) + "weights all-gather", axis, Collective::all_gather,
               parameters.at(set) * size_of(model_.dtype));
}

// A sharded optimiser has room for all the weights, so it gathers as far ahead as it can.
void DataTraffic::gather() {
  const std::size_t ahead = model_.sharding == Transformer::Sharding::fsdp ? model_.prefetch : expected_.size();
  if (const auto unhidden = overlaps(1) ? std::nullopt : start_gather(used_, 1)) writer_.await(*unhidden);
  while (gathers_.size() < std::min(expected_.size(), used_ + 1 + ahead)) {
    const auto dense = start_gather(gathers_.size(), 0);
    const auto experts = overlaps(1) ? start_gather(gathers_.size(), 1) : std::nullopt;
    gathers_.push_back(experts ? experts : dense);
  }
  if (const auto own = gathers_[used_++]) writer_.await(*own);
}

void DataTraffic::reduce(const ModelUnit& unit) {
  for (const std::size_t set : {1, 0}) {
    buckets_.at(set) += unit.trained.at(set) * size_of(model_.gradient_type());
    if (model_.sharding == Transformer::Sharding::fsdp || buckets_.at(set) >= model_.bucket) flush_bucket(set);
  }
}

void DataTraffic::flush_buckets() {
  for (const std::size_t set : {1, 0}) flush_bucket(set);
}

// Under hybrid sharding each shard is then summed with its replicas.
void DataTraffic::flush_bucket(std::size_t set) {
  const Bytes size = std::exchange(buckets_.at(set), {});
  const auto& [shard, replica] = mesh_.weights.at(set);
  if (size == Bytes{} || shard.size * replica.size == 1) return;
  const auto name = [&](const char* call, Bytes of) {
    return fmt::format("{}gradients {} ({})", kWeightSets.at(set), call, to_string(of));
  };
  if (shard.size > 1) start(name("reduce-scatter", size), shard, Collective::reduce_scatter, size);
  if (replica.size > 1)
    start(name("all-reduce", size / shard.size), replica, Collective::all_reduce, size / shard.size);
  if (!overlaps(set)) writer_.await(*last_call_);
}

void DataTraffic::update(const Parameters& trained) {
  const double own = trained[0] / mesh_.weights[0].shard.size + trained[1] / mesh_.weights[1].shard.size;
  const Recipe& adam = model_.fusion()[model_.master_weights ? SmallWork::master_adam : SmallWork::adam];
  if (last_call_) writer_.await(*last_call_);
  const std::vector<Kernel> kernels = kernels_of(adam.forward, model_.activation_type(), own, 1);
  writer_.run(step_.add(Task{"optimiser", Compute{kernels}}), std::ssize(kernels));
  if (model_.sharding != Transformer::Sharding::optimizer || model_.framework.overlaps.weight_gather) return;
  for (const std::size_t set : {0, 1}) {
    const MeshAxis& axis = mesh_.weights.at(set).shard;
    if (axis.size == 1 || trained.at(set) == 0) continue;
    writer_.await(start(fmt::format("{}weights all-gather", kWeightSets.at(set)), axis, Collective::all_gather,
                        trained.at(set) * size_of(model_.dtype)));
  }
}

}  // namespace ringcast
