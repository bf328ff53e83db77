// Lowers a transformer to operations, stage by stage. Layers that run beside data-parallel traffic are listed one by
// one; all others are repeats of one layer, which keeps a step of thousands of passes small.
#include "sim/workload/transformer/lowering.h"

#include "sim/core/text.h"
#include "sim/workload/transformer/data_traffic.h"

namespace ringcast {
namespace {

// The two ends of the transfer into a pass: by micro-batch, chunk and direction.
using Handovers = std::map<std::tuple<int, int, bool>, Dependency>;

Duration host_time_per_kernel(const Transformer& model) {
  const bool as_graph =
      model.as_graph || (model.framework.decodes_as_graph && model.phase == Transformer::Mode::decode);
  return microseconds(as_graph || model.framework.idealised ? 0 : model.framework.terms.host_us_per_kernel);
}

const Pieces& pieces_in(const ModelUnit& unit, const PipelinePass& pass) {
  if (pass.paired && !unit.paired_forward.empty()) return pass.backward ? unit.paired_backward : unit.paired_forward;
  return pass.backward ? unit.backward : unit.forward;
}

class StageWriter {
 public:
  StageWriter(const Transformer& model, const ModelUnits& units, int stage, Step& step, Handovers& handovers)
      : m_(model),
        units_(units),
        stage_(stage),
        step_(step),
        handovers_(handovers),
        writer_(step, stage, host_time_per_kernel(model)),
        traffic_(model, step, writer_),
        trained_(total_of(units.of_stage(stage), &ModelUnit::trained)) {}

  void write() {
    const auto passes = pipeline_passes(stage_, m_.pp, m_.interleave, m_.micro_batches(), m_.trains());
    for (const PipelinePass& pass : passes) {
      for (const ModelUnit* unit : traffic_.gathers_in(pass) ? units_in(pass) : UnitList{}) expect_gather(*unit);
    }
    for (const PipelinePass& pass : passes) write(pass);
    if (m_.trains()) traffic_.update(trained_);
    end_on_host();
  }

 private:
  UnitList units_in(const PipelinePass& pass) const {
    UnitList units = units_.of_chunk(pass.chunk);
    if (pass.backward) std::ranges::reverse(units);
    return units;
  }

  // A name stands for the same work each time, so `work` is called only once.
  template <class Work>
  int task_named(const std::string& name, const Work& work) {
    return step_.task_for(tasks_, name, [&] { return Task{name, work()}; });
  }

  // An embedding without weights of its own uses the output's. A sharded optimiser gathers only what it changed.
  void expect_gather(const ModelUnit& unit) {
    const ModelUnit& owner = unit.parameters[0] > 0 ? unit : *units_.of_chunk(m_.chunks() - 1).back();
    traffic_.expect(unit, m_.sharding == Transformer::Sharding::fsdp ? owner.parameters : unit.trained);
  }

  void write(const PipelinePass& pass) {
    const int direction = pass.backward ? -1 : 1;
    const auto exists = [&](int chunk) { return chunk >= 0 && chunk < m_.chunks(); };
    if (exists(pass.chunk - direction)) receive(pass);
    if (traffic_.gathers_in(pass) || traffic_.reduces_in(pass) || pass.micro_batch == 0) {
      list_units(pass);
    } else {
      repeat_units(pass);
    }
    if (pass.backward && pass.micro_batch > 0) accumulate();
    if (exists(pass.chunk + direction)) send(pass, pass.chunk + direction);
  }

  void list_units(const PipelinePass& pass) {
    for (const ModelUnit* unit : units_in(pass)) {
      if (traffic_.gathers_in(pass)) traffic_.gather();
      if (unit->host_waits && !pass.backward) writer_.make_host_wait();
      writer_.run(pieces_in(*unit, pass));
      if (traffic_.reduces_in(pass)) traffic_.reduce(*unit);
    }
    if (traffic_.reduces_in(pass)) traffic_.flush_buckets();
  }

  // Their order makes no difference, so all of one kind go together.
  void repeat_units(const PipelinePass& pass) {
    const UnitList units = units_in(pass);
    for (auto unit = units.begin(); unit != units.end(); ++unit) {
      const Pieces& pieces = pieces_in(**unit, pass);
      if (std::find(units.begin(), unit, *unit) != unit || pieces.empty()) continue;
      const auto count = static_cast<int>(std::count(unit, units.end(), *unit));
      const bool host_waits = (*unit)->host_waits && !pass.backward;
      const int task = step_.task_for(repeats_, {&pieces, count}, [&] {
        return Task{fmt::format("{} {}", counted(count, (*unit)->name), pass.backward ? "backward" : "forward"),
                    Repeat{body_of(pieces, host_waits), count}};
      });
      writer_.run(task, count * launches_in(pieces));
      if (host_waits) writer_.make_host_wait();
    }
  }

  int body_of(const Pieces& pieces, bool host_waits) {
    const auto [known, is_new] = bodies_.try_emplace(&pieces, step_.bodies.size());
    if (!is_new) return known->second;
    Step body{.rank_groups = {step_.rank_groups[stage_]}, .sustained = true};
    RankGroupWriter(body, 0, host_waits ? host_time_per_kernel(m_) : Duration{}).run(pieces);
    step_.bodies.push_back(std::move(body));
    return known->second;
  }

  Bytes boundary_size() const { return m_.tokens() * static_cast<double>(m_.hidden) * size_of(m_.activation_type()); }

  // Each rank of a tensor group sends its share. Unless the framework overlaps it, the stage is held until that has
  // left.
  void send(const PipelinePass& pass, int next_chunk) {
    const bool overlapped = m_.framework.overlaps.pipeline_sends && m_.interleave > 1;
    const int task = task_named(pass.backward ? "pipeline send back" : "pipeline send", [&] {
      Grouping pairs;
      for (std::size_t i = 0; i < step_.rank_groups[stage_].size(); ++i)
        pairs.push_back({step_.rank_groups[stage_][i], step_.rank_groups[next_chunk % m_.pp][i]});
      return Communication{.collective = Collective::sendrecv,
                           .size = boundary_size() / m_.tp,
                           .type = m_.activation_type(),
                           .grouping = step_.grouping(pairs),
                           .pairs = {{0, 1}}};
    });
    handovers_[{pass.micro_batch, next_chunk, pass.backward}].before =
        overlapped ? writer_.start("pipeline", task) : writer_.run(task);
  }

  void receive(const PipelinePass& pass) {
    handovers_[{pass.micro_batch, pass.chunk, pass.backward}].after =
        writer_.run(task_named("pipeline receive", [] { return Timed{.kind = Timed::Kind::wait}; }));
    writer_.make_host_wait();
    if (m_.tp == 1 || m_.sequence_parallel) return;
    writer_.run(task_named("pipeline all-gather", [&] {
      return writer_.along(mesh_of(m_).tensor, {Collective::all_gather, boundary_size(), m_.activation_type()});
    }));
  }

  // PyTorch takes a pass of its own to add to the gradient. Its tensor and pipeline parallelism are taken to be
  // Megatron's.
  void accumulate() {
    if (m_.framework.fuses_accumulation || m_.tp > 1 || m_.pp > 1) return;
    writer_.run(task_named("gradient accumulation", [&] {
      const Mesh mesh = mesh_of(m_);
      const auto own = [&](std::size_t set) {
        return trained_.at(set) / (m_.sharding == Transformer::Sharding::fsdp ? mesh.weights.at(set).shard.size : 1);
      };
      return Compute{{array_pass(m_.activation_type(), own(0) + own(1), 2, 1)}};
    }));
  }

  // It schedules, reads the loss or hands out the new tokens, and the GPU waits.
  void end_on_host() {
    const StepTerms& terms = m_.framework.terms;
    const Duration time = microseconds(terms.host_us_per_step + terms.host_us_per_sequence * m_.global_batch / m_.dp);
    if (time + host_time_per_kernel(m_) > Duration{})
      writer_.run(step_.add(Task{"host", Timed{.kind = Timed::Kind::wait}}), 0, time);
  }

  const Transformer& m_;
  const ModelUnits& units_;
  int stage_;
  Step& step_;
  Handovers& handovers_;
  RankGroupWriter writer_;
  DataTraffic traffic_;
  Parameters trained_;
  std::map<std::string, int> tasks_;
  std::map<std::pair<const Pieces*, int>, int> repeats_;
  std::map<const Pieces*, int> bodies_;
};

}  // namespace

Step lower_transformer(const Transformer& model) {
  const int stage_size = model.tp * model.cp * model.dp;
  Step step{.rank_groups = strided_groups(0, stage_size * model.pp, stage_size, 1),
            .sustained = true,
            .terms = model.framework.terms,
            .attention = model.framework.attention};
  const ModelUnits units(model);
  Handovers handovers;
  for (int stage = 0; stage < model.pp; ++stage) StageWriter(model, units, stage, step, handovers).write();
  for (const auto& entry : handovers) step.dependencies.push_back(entry.second);
  return step;
}

}  // namespace ringcast
