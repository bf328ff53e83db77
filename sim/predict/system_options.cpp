#include "sim/predict/system_options.h"

#include "sim/core/rank_list.h"
#include "sim/core/text.h"

namespace ringcast {

NodeTypeOption parse_node_type(const std::string& text) {
  constexpr std::string_view kModelKey = ",model=";
  const auto equals = text.find('='), model = text.rfind(kModelKey);
  if (equals == std::string::npos || equals == 0 || equals + 1 >= std::min(model, text.size())) {
    fail("'{}' is not a node type; write NODES=TOPOLOGY or NODES=TOPOLOGY,model=MODEL, such as 2-3=mi325x-8", text);
  }
  return {text.substr(0, equals), std::string(trim(text.substr(0, model).substr(equals + 1))),
          model == std::string::npos ? "" : text.substr(model + kModelKey.size())};
}

std::vector<int> select_gpus(const Machine& machine, const std::string& gpus) {
  std::vector<int> all = all_gpus(machine);
  if (gpus.find_first_of(",-", 1) != std::string::npos) return parse_rank_list(gpus, "a GPU in gpus", all.size());
  if (!gpus.empty()) all.resize(parse_integer(gpus, "gpus, as a count,", 1, all.size()));
  return all;
}

}  // namespace ringcast
