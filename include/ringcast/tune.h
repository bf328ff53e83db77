// Algorithms, protocols and channels that beat the library's own choice.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "predict.h"

namespace ringcast {
inline namespace v1 {

struct TuneSpec {
  std::vector<std::string> collectives{};  // default all_reduce, all_gather and reduce_scatter
  std::vector<std::uint64_t> bytes{};      // default each doubling from 8 bytes to 8 GiB
  std::string dtype{};
  std::string workload{};  // a scenario file of a step or a trace, in place of the system and all the above
  std::vector<std::string> measured{};  // logs and measurement files to decide by
  std::string within{};                 // such as "2%": among settings this close to the best, the fewest channels win
  std::string output{}, conf{}, plan{}, commands{};  // files to write, as with the options of those names
};

struct CallSetting {
  std::string algorithm, protocol;
  int channels = 0;
  double time_us = 0;
};

struct CallAdvice {
  std::string collective;
  std::uint64_t bytes = 0;
  int ranks = 0;
  CallSetting advised, by_default;  // the same unless it is changed
  bool changed = false;
  bool measured = false;  // the comparison was, and is not only predicted
};

struct TuningAdvice {
  std::vector<CallAdvice> results;
  std::string tuner_csv;
  std::vector<std::string> warnings;
  std::string json;  // everything, as `ringcast tune --format json` prints it
};

// Throws Error.
TuningAdvice tune_settings(const SystemSpec& system, const TuneSpec& spec);

}  // namespace v1
}  // namespace ringcast
