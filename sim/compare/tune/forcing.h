// A setting is measured by forcing it with the library's variables, so that no plugin is needed.
#pragma once

#include "sim/compare/tune/search.h"

namespace ringcast {

// NCCL_ALGO and NCCL_PROTO, and the limits on channels if the setting has a count.
std::vector<std::string> variables_for(const Setting& setting);

// The same system under more variables.
class ForcedSystems {
 public:
  explicit ForcedSystems(const System& system) : base_(system) {}

  const Communicator& under(const std::vector<std::string>& variables);

 private:
  const System& base_;
  std::map<std::vector<std::string>, std::pair<std::unique_ptr<System>, std::optional<Communicator>>> known_;
};

}  // namespace ringcast
