// Where the time of a step goes.
#pragma once

#include "sim/core/trust.h"
#include "sim/engine/replay.h"
#include "sim/predict/choice_flip.h"
#include "sim/predict/limit.h"
#include "sim/workload/transformer/totals.h"

namespace ringcast {

// Starts the names of a generation's work before its first token.
inline constexpr std::string_view kPrefillPrefix = "prefill: ";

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
  Choice choice;
  Limit limit;
  std::int64_t count = 0;
  Duration alone, time, recorded;
  Trust trust;
};

struct StepLayout {
  int tp = 1, cp = 1, ep = 1, dp = 1, pp = 1;
  std::int64_t micro_batches = 1, micro_batch = 1, seq = 1, global_batch = 1;
  std::int64_t tokens = 0;                 // new ones, in the whole step
  std::optional<DataType> optimizer_type;  // if it trains
  bool master_weights = false;
};

// Of a `generate`, whose time is `first_token` and then `per_token` for each further one.
struct GenerationTimes {
  Duration first_token, per_token;
  std::int64_t output_len = 1;
};

struct TransformerFigures {
  StepLayout layout;
  std::optional<GenerationTimes> generation;
  std::optional<std::int64_t> largest_batch;  // whose KV cache fits
  double parameters = 0;
  double tokens_per_second = 0;
  double flop_utilisation = 0;
  double rated_flop_rate = 0;     // of one GPU
  std::vector<MemoryUse> memory;  // by stage
  std::vector<Bytes> capacity;    // by stage: what the framework can fill

  int tightest_stage() const;
  bool fits() const { return memory[tightest_stage()].total() <= capacity[tightest_stage()]; }
};

struct StepSummary {
  Duration time;                        // from the start of the first work on a GPU to the end of the last
  std::vector<std::vector<int>> ranks;  // by rank group
  std::vector<TimeUse> rank_groups;
  int busiest_rank_group = 0;
  std::vector<WorkTotal> critical_path;  // by name, longest first; adds up to `time`
  std::vector<WorkTotal> kernels;        // of the busiest rank group, each alone, longest first
  std::vector<CallTotal> calls;          // of the busiest rank group, longest first
  double sustained_factor = 1;           // that matrix kernels include
  Engine engine = Engine::sum;
  Trust trust;
  std::optional<Flip> flip;
  std::optional<TransformerFigures> transformer;
  std::optional<Duration> recorded_span;  // of a trace

  Duration critical_time(WorkKind kind) const;
  double percent_of_time(Duration part) const { return time == Duration{} ? 0 : 100 * (part / time); }
};

}  // namespace ringcast
