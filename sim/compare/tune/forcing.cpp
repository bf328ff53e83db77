#include "sim/compare/tune/forcing.h"

#include "sim/core/text.h"

namespace ringcast {

std::vector<std::string> variables_for(const Setting& setting) {
  std::vector variables{"NCCL_ALGO=" + upper(folded(name_of(setting.algorithm))),
                        "NCCL_PROTO=" + upper(name_of(setting.protocol))};
  for (const char* end : {"MIN", "MAX"}) {
    if (setting.channels) variables.push_back(fmt::format("NCCL_{}_NCHANNELS={}", end, *setting.channels));
  }
  return variables;
}

const Communicator& ForcedSystems::under(const std::vector<std::string>& variables) {
  auto& [system, communicator] = known_[variables];
  if (system) return *communicator;
  SystemOptions options = base_.options;
  options.env.insert(options.env.end(), variables.begin(), variables.end());
  system = std::make_unique<System>(options);
  return communicator.emplace(system->communicator());
}

}  // namespace ringcast
