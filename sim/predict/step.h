// Predicts a whole step, with kernels and collectives on the same resources, and says where its time goes.
#pragma once

#include <memory>

#include "sim/core/trust.h"
#include "sim/engine/replay.h"
#include "sim/predict/system.h"
#include "sim/workload/trace.h"
#include "sim/workload/transformer_totals.h"

namespace ringcast {

// What a rank group's GPU does in the step. The first four add up to the step's time.
struct TimeUse {
  Duration compute;   // what its kernels would take with nothing beside them
  Duration slowdown;  // what they take beyond that
  Duration exposed;   // collectives with no kernel beside them
  Duration idle;
  Duration hidden;  // collectives beside kernels
};

enum class WorkKind { compute, communication, wait };
std::string_view name_of(WorkKind kind);

struct WorkTotal {
  std::string name;
  WorkKind kind = WorkKind::compute;
  std::int64_t count = 0;
  Duration time;
  std::string limit;  // of a kernel
};

// All calls of one collective. The times are sums.
struct CallTotal {
  std::string name;
  Collective collective = Collective::all_reduce;
  Bytes size;
  int ranks = 0;  // of one group
  std::string choice, limit;
  std::int64_t count = 0;
  Duration alone, time, recorded;
  Trust trust;
};

struct OperationTime {
  Duration arrival;  // before it waits for the other ranks of a collective
  Duration start, end;
  Duration alone;  // what it would take with nothing beside it
  bool critical = false;
};

struct TransformerFigures {
  Transformer model;
  double parameters = 0;
  double tokens_per_second = 0;
  double flop_utilisation = 0;
  double rated_flop_rate = 0;     // of one GPU
  std::vector<MemoryUse> memory;  // by stage
  std::vector<Bytes> capacity;    // by stage

  int tightest_stage() const;
  bool fits() const { return memory[tightest_stage()].total() <= capacity[tightest_stage()]; }
};

struct StepResult {
  Duration time;  // from the start of the first work on a GPU to the end of the last
  std::vector<TimeUse> rank_groups;
  int busiest_rank_group = 0;
  std::vector<WorkTotal> critical_path;  // by name, longest first; adds up to `time`
  std::vector<WorkTotal> kernels;        // of the busiest rank group, each alone, longest first
  std::vector<CallTotal> calls;          // of the busiest rank group, longest first
  double sustained_factor = 1;           // that matrix kernels include
  Trust trust;
  Warnings warnings;  // the system's too

  std::shared_ptr<const Step> step;
  std::vector<OperationTime> times;  // by operation

  std::optional<TransformerFigures> transformer;
  std::optional<Duration> recorded_span;  // of a trace

  Duration critical_time(WorkKind kind) const;
};

// `recorded_on` is the model of the GPU that the step's recorded kernels ran on; by default the system's.
StepResult predict_step(const System& system, Step step, const std::string& recorded_on = "");

StepResult predict_ops(const System& system, const JsonView& workload);
StepResult predict_transformer(const System& system, const Transformer& model);
StepResult predict_trace(const System& system, const TraceRequest& request);

}  // namespace ringcast
