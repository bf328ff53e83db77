// Why a run of rccl-tests or nccl-tests did not finish, or must not be believed.
#pragma once

#include "sim/measure/collectives/evidence.h"

namespace ringcast {

struct RunFailure {
  enum class Kind { crashed, stopped, wrong_results, not_joined };

  Kind kind = Kind::crashed;
  Quote quote;         // the line that shows it; without text if there is none
  std::string detail;  // how far the run got, or what was wrong
};

std::string_view name_of(RunFailure::Kind kind);

// The error in a line that the tests or their launcher print, if any.
std::optional<Quote> error_in(const LogLine& line, const std::string& file);

struct FailureAccount {
  Quote quote;            // the first real error
  std::string reason;     // in a few words, the same for all runs that failed alike
  std::string advice;     // what to look at
  bool is_local = false;  // the fault is on the host of `quote`, which did not merely notice it
};

// The library's own first warning says more than the error that the tests end with.
FailureAccount account_for(const RunFailure& failure, const LogEvidence& evidence);

}  // namespace ringcast
