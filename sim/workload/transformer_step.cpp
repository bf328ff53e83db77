// Lowers a transformer to operations, stage by stage. Layers that run beside data-parallel traffic are listed one by
// one; all others are repeats of one layer, which keeps a step of thousands of passes small.
#include "sim/workload/transformer_step.h"

#include <map>
#include <tuple>

#include "sim/workload/pipeline_schedule.h"
#include "sim/workload/transformer_units.h"

namespace ringcast {
namespace {

// Adds operations for one rank group, to a step or to a body.
class RankGroupWriter {
 public:
  RankGroupWriter(const Transformer& model, Step& step, int rank_group)
      : model_(model), step_(step), rank_group_(rank_group) {}

  // A name stands for the same work each time, so `work` is called only once.
  template <class Work>
  int add(const char* queue, const std::string& name, const Work& work) {
    const auto [task, is_new] = tasks_.try_emplace(name, step_.tasks.size());
    if (is_new) step_.add(Task{name, work()});
    const auto [known, first_use] = queues_.try_emplace(queue);
    if (first_use) known->second = step_.queue({rank_group_, queue});
    return step_.add(Operation{task->second, known->second});
  }

  // On the compute queue, after all that `await` was given.
  template <class Work>
  int run(const std::string& name, const Work& work) {
    last_ = add("compute", name, work);
    for (const int before : std::exchange(awaited_, {})) step_.dependencies.push_back({before, *last_});
    return *last_;
  }

  // On another queue, once the compute queue has come this far.
  template <class Work>
  int start(const char* queue, const std::string& name, const Work& work) {
    const int operation = add(queue, name, work);
    if (last_) step_.dependencies.push_back({*last_, operation});
    return operation;
  }

  void await(int operation) { awaited_.push_back(operation); }

  Communication call(Collective collective, Bytes size, int members, int stride) const {
    const std::vector<int>& ranks = step_.rank_groups[rank_group_];
    return {collective, size, model_.activation_type(),
            step_.grouping(strided_groups(ranks[0], ranks.size(), members, stride))};
  }

  void run(const std::vector<Piece>& pieces) {
    std::optional<int> beside;
    for (const Piece& piece : pieces) {
      const auto tensor_call = [&] { return call(*piece.collective, piece.size, model_.tp, 1); };
      if (piece.beside_next) {
        beside = start("tensor", piece.name, tensor_call);
      } else if (piece.collective) {
        run(piece.name, tensor_call);
      } else {
        run(piece.name, [&] { return Compute{piece.kernels}; });
        if (beside) await(*std::exchange(beside, std::nullopt));
      }
    }
  }

 private:
  const Transformer& model_;
  Step& step_;
  int rank_group_;
  std::map<std::string, int> tasks_;
  std::map<std::string_view, int> queues_;
  std::optional<int> last_;
  std::vector<int> awaited_;
};

// The two ends of the transfer into a pass: by micro-batch, chunk and direction.
using Handovers = std::map<std::tuple<int, int, bool>, Dependency>;

class StageWriter {
 public:
  StageWriter(const Transformer& model, const ModelUnits& units, int stage, Step& step, Handovers& handovers)
      : m_(model), units_(units), stage_(stage), step_(step), handovers_(handovers), rank_group_(model, step, stage) {}

  void write() {
    const auto passes = pipeline_passes(stage_, m_.pp, m_.interleave, m_.micro_batches(), m_.trains());
    for (const PipelinePass& pass : passes) {
      for (const ModelUnit* unit : gathers(pass) ? units_in(pass) : Units{}) to_gather_.push_back(unit);
    }
    for (const PipelinePass& pass : passes) write(pass);
    if (m_.trains()) update_weights();
  }

 private:
  using Units = std::vector<const ModelUnit*>;

  Units units_in(const PipelinePass& pass) const {
    Units units = units_.of_chunk(m_, pass.chunk);
    if (pass.backward) std::reverse(units.begin(), units.end());
    return units;
  }

  // Without a pipeline FSDP gathers and reduces in every pass; with one, only in the first and the last.
  bool gathers(const PipelinePass& pass) const {
    return m_.shards_weights() && (m_.pp == 1 || (pass.micro_batch == 0 && !pass.backward));
  }
  bool reduces(const PipelinePass& pass) const {
    return pass.backward && m_.dp > 1 && (gathers(pass) || pass.micro_batch == m_.micro_batches() - 1);
  }

  void write(const PipelinePass& pass) {
    const int direction = pass.backward ? -1 : 1;
    const auto exists = [&](int chunk) { return chunk >= 0 && chunk < m_.chunks(); };
    if (exists(pass.chunk - direction)) receive(pass);
    const bool listed = gathers(pass) || reduces(pass) || pass.micro_batch == 0;
    bool repeated = false;
    for (const ModelUnit* unit : units_in(pass)) {
      if (gathers(pass)) gather();
      if (listed || unit != &units_.layer) {
        rank_group_.run(pass.backward ? unit->backward : unit->forward);
      } else if (!std::exchange(repeated, true)) {
        repeat_layers(pass);
      }
      if (reduces(pass)) reduce(*unit);
    }
    if (reduces(pass)) flush_bucket();
    if (pass.backward && pass.micro_batch > 0) accumulate();
    if (exists(pass.chunk + direction)) send(pass, pass.chunk + direction);
  }

  void repeat_layers(const PipelinePass& pass) {
    const int layers = m_.layers_in(pass.chunk);
    rank_group_.run(fmt::format("{} layers {}", layers, pass.backward ? "backward" : "forward"), [&] {
      Step body{.rank_groups = {step_.rank_groups[stage_]}, .sustained = true};
      RankGroupWriter(m_, body, 0).run(pass.backward ? units_.layer.backward : units_.layer.forward);
      step_.bodies.push_back(std::move(body));
      return Repeat{static_cast<int>(step_.bodies.size()) - 1, layers};
    });
  }

  Bytes boundary_size() const { return m_.tokens() * static_cast<double>(m_.hidden) * size_of(m_.activation_type()); }

  // Each rank of a tensor group sends its share, and the stage is held until that has left.
  void send(const PipelinePass& pass, int next_chunk) {
    const auto transfer = [&] {
      Grouping pairs;
      for (std::size_t i = 0; i < step_.rank_groups[stage_].size(); ++i)
        pairs.push_back({step_.rank_groups[stage_][i], step_.rank_groups[next_chunk % m_.pp][i]});
      return Communication{.collective = Collective::sendrecv,
                           .size = boundary_size() / m_.tp,
                           .type = m_.activation_type(),
                           .grouping = step_.grouping(pairs),
                           .pairs = {{0, 1}}};
    };
    handovers_[{pass.micro_batch, next_chunk, pass.backward}].before =
        rank_group_.run(pass.backward ? "pipeline send back" : "pipeline send", transfer);
  }

  void receive(const PipelinePass& pass) {
    handovers_[{pass.micro_batch, pass.chunk, pass.backward}].after =
        rank_group_.run("pipeline receive", [] { return Timed{.kind = Timed::Kind::wait}; });
    if (m_.tp > 1 && !m_.sequence_parallel)
      rank_group_.run("pipeline all-gather",
                      [&] { return rank_group_.call(Collective::all_gather, boundary_size(), m_.tp, 1); });
  }

  int start_data_call(const std::string& name, Collective collective, Bytes size) {
    last_data_call_ = rank_group_.start("data", name, [&] { return rank_group_.call(collective, size, m_.dp, m_.tp); });
    return *last_data_call_;
  }

  // Starts the gathers of the next unit and of those prefetched, and waits for the first.
  void gather() {
    while (gathered_.size() < std::min(to_gather_.size(), used_ + 1 + m_.prefetch)) {
      const ModelUnit* unit = to_gather_[gathered_.size()];
      // An embedding without weights of its own uses the output's.
      const double parameters = unit->parameters > 0 ? unit->parameters : units_.output.parameters;
      gathered_.push_back(
          start_data_call(unit->name + " weights all-gather", Collective::all_gather, parameters * size_of(m_.dtype)));
    }
    rank_group_.await(gathered_[used_++]);
  }

  void reduce(const ModelUnit& unit) {
    bucket_ += unit.parameters * size_of(m_.activation_type());
    if (m_.shards_weights() || bucket_ >= m_.bucket) flush_bucket();
  }

  void flush_bucket() {
    const Bytes size = std::exchange(bucket_, {});
    if (size == Bytes{}) return;
    const bool whole = m_.sharding == Transformer::Sharding::none;
    const std::string name = fmt::format("gradients {} ({})", whole ? "all-reduce" : "reduce-scatter", to_string(size));
    start_data_call(name, whole ? Collective::all_reduce : Collective::reduce_scatter, size);
  }

  // Megatron's GEMMs add to the gradient themselves; PyTorch takes a pass of its own.
  void accumulate() {
    if (m_.tp > 1 || m_.pp > 1) return;
    const double parameters = units_.parameters_of_stage(m_, stage_) / (m_.shards_weights() ? m_.dp : 1);
    rank_group_.run("gradient accumulation",
                    [&] { return Compute{{array_pass(m_.activation_type(), parameters, 2, 1)}}; });
  }

  void update_weights() {
    const double parameters = units_.parameters_of_stage(m_, stage_);
    const double own = parameters / (m_.sharding == Transformer::Sharding::none ? 1 : m_.dp);
    if (last_data_call_) rank_group_.await(*last_data_call_);
    rank_group_.run("optimiser", [&] { return Compute{optimizer_kernels(m_, own)}; });
    if (m_.sharding == Transformer::Sharding::optimizer && m_.dp > 1)
      start_data_call("weights all-gather", Collective::all_gather, parameters * size_of(m_.dtype));
  }

  const Transformer& m_;
  const ModelUnits& units_;
  int stage_;
  Step& step_;
  Handovers& handovers_;
  RankGroupWriter rank_group_;
  Units to_gather_;
  std::vector<int> gathered_;
  std::size_t used_ = 0;
  Bytes bucket_;
  std::optional<int> last_data_call_;
};

}  // namespace

Step lower_transformer(const Transformer& model) {
  const int stage_size = model.tp * model.dp;
  Step step{.rank_groups = strided_groups(0, stage_size * model.pp, stage_size, 1),
            .sustained = true,
            .eager_slowdown = model.framework.eager_slowdown};
  const ModelUnits units = units_of(model);
  Handovers handovers;
  for (int stage = 0; stage < model.pp; ++stage) StageWriter(model, units, stage, step, handovers).write();
  for (const auto& entry : handovers) step.dependencies.push_back(entry.second);
  return step;
}

}  // namespace ringcast
