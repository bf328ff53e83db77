#include "sim/predict/system_options.h"

#include "sim/core/rank_list.h"
#include "sim/core/text.h"
#include "sim/topology/fabric/network.h"

namespace ringcast {

NodeTypeOption parse_node_type(const std::string& text) {
  const auto after = [&](std::size_t first, std::size_t end) {
    return std::string(trim(text.substr(0, end).substr(first)));
  };
  const auto equals = text.find('='), last_equals = text.rfind('='), comma = text.rfind(',', last_equals);
  const bool has_model =
      comma != std::string::npos && comma > equals && lower(after(comma + 1, last_equals)) == "model";
  NodeTypeOption type{after(0, equals), after(equals + 1, has_model ? comma : text.size()),
                      has_model ? after(last_equals + 1, text.size()) : ""};
  if (equals == std::string::npos || type.nodes.empty() || type.topology.empty()) {
    fail("'{}' is not a node type; write NODES=TOPOLOGY or NODES=TOPOLOGY,model=MODEL, such as 2-3=mi325x-8", text);
  }
  return type;
}

std::vector<std::string> input_files(const SystemOptions& options) {
  std::vector<std::string> files = options.msccl;
  files.insert(files.end(), {options.topology, options.model, options.graph, options.tuner, options.env_file,
                             options.hosts, network_file_in(options.network)});
  for (const std::string& text : options.node_types) {
    const NodeTypeOption type = parse_node_type(text);
    files.insert(files.end(), {type.topology, type.model});
  }
  return files;
}

std::vector<int> select_gpus(const Machine& machine, const std::string& gpus) {
  std::vector<int> all = all_gpus(machine);
  if (gpus.find_first_of(",-", 1) != std::string::npos) return parse_rank_list(gpus, "a GPU in gpus", all.size());
  if (!gpus.empty()) all.resize(parse_integer(gpus, "gpus, as a count,", 1, all.size()));
  return all;
}

}  // namespace ringcast
