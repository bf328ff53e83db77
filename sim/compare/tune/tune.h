// From predictions, and from measurements where there are any, to settings that a user can deploy.
#pragma once

#include "sim/compare/tune/search.h"
#include "sim/measure/validation_file.h"
#include "sim/predict/collectives.h"

namespace ringcast {

inline constexpr double kUsualTuningTolerance = 0.02;

struct TuningRequest {
  SystemOptions system;
  std::vector<Collective> collectives;  // default all_reduce, all_gather and reduce_scatter
  std::vector<Bytes> sizes;             // default those of rccl-tests
  DataType type = DataType::fp32;
  std::string workload;       // a scenario of a step or a trace, in place of all the above
  std::string workload_text;  // if given, `workload` is only its name

  std::vector<std::string> measured;         // logs and measurement files
  double tolerance = kUsualTuningTolerance;  // within which of the best the fewest channels win
  bool wants_variables = false;
};

struct TunedCall {
  Collective collective = Collective::all_reduce;
  Bytes size;
  int nodes = 1, ranks = 1;
  Choice usual, advised;  // the same unless it is changed
  Duration default_time, time;
  bool changed = false;
  bool measured = false;  // both of them, at this size
  double doubt = 0;       // its band: the ratio of the two times may be off by a factor of 1 + doubt
  // Where the default stays: the fastest other choice, if that looks faster.
  std::optional<Choice> rival;
  Duration rival_time;
};

struct TunedRule : TunerRule {
  enum class Basis {
    predicted,
    measured,
    as_default,   // it repeats the library's own choice, for a plugin that needs every call covered
    other_groups  // likewise, and roughly, for groups that were not tuned
  };
  Basis basis = Basis::predicted;
  double least_gain = 0, most_gain = 0;  // shares of the default's time; of the step's, for a workload
  Bytes surest;                          // the size searched at which it gains most surely

  Setting setting() const { return {*algorithm, protocol, channels}; }
  bool holds(Bytes size) const { return smallest <= size && size <= largest; }
};

struct Tuning {
  std::string description, library, library_title;
  bool has_plugin = false, is_built_in = false, needs_every_rule = false;  // of the library, for a tuner CSV
  bool lacks_ll128 = false;                                                // it is off unless the user forces it
  std::vector<TunedCall> results;
  std::vector<TunedRule> rules;
  std::vector<std::string> variables;  // NAME=VALUE, if those serve every size
  std::vector<CallPoint> plan;         // what is still worth measuring
  std::size_t measured_points = 0, full_grid = 0;
  std::optional<std::pair<Duration, Duration>> step_times;  // of a workload: by default, and tuned
  Warnings warnings;
};

Tuning tune(const TuningRequest& request);

}  // namespace ringcast
