// Whether the logs of a node or a fleet are normal, and if not, why.
#pragma once

#include <string>
#include <vector>

#include "predict.h"

namespace ringcast {
inline namespace v1 {

struct DiagnoseSpec {
  std::vector<std::string> logs{};  // files, or folders of them
  std::string expect{};             // a reference topology
  std::string collective{};         // of logs that do not name theirs
  std::string tolerance{};          // such as "10%", in place of the model's band
};

struct HostFinding {
  std::string name;
  std::string verdict;             // "healthy", "undecided", "slow", "missing" or "failed"
  std::string kind;                // of its cause, such as "slow_link"; empty if there is none
  std::string cause, check, cure;  // in words
};

struct Findings {
  bool passed = false;
  std::vector<HostFinding> hosts;
  std::vector<std::string> warnings;
  std::string json;  // everything, as `ringcast diagnose --format json` prints it
};

// The system's topology may be empty if a dump is among the logs, and its `hosts` are those to expect. Throws Error.
Findings diagnose_logs(const SystemSpec& system, const DiagnoseSpec& spec);

}  // namespace v1
}  // namespace ringcast
