#include "sim/api/specs.h"

namespace ringcast {

SystemOptions options_of(const SystemSpec& spec) {
  const auto unless_one = [](int count) { return count == 1 ? "" : std::to_string(count); };
  SystemOptions options{.topology = spec.topology,
                        .nodes = unless_one(spec.nodes),
                        .node_types = spec.node_types,
                        .scale_up = spec.scale_up_by_block ? "block" : unless_one(spec.scale_up),
                        .gpus = spec.gpus,
                        .ranks = spec.ranks,
                        .network = spec.network,
                        .transport = spec.transport,
                        .model = spec.model,
                        .launch = spec.launch,
                        .library = spec.library,
                        .set = spec.set,
                        .env_file = spec.env_file,
                        .hosts = spec.hosts,
                        .placement = spec.placement};
  options.tuner = spec.tuner;
  options.graph = spec.graph;
  options.msccl = spec.msccl;
  for (const auto& [name, value] : spec.env) options.env.push_back(fmt::format("{}={}", name, value));
  return options;
}

std::vector<Bytes> sizes_of(const std::vector<std::uint64_t>& bytes) {
  std::vector<Bytes> sizes;
  sizes.reserve(bytes.size());
  for (const std::uint64_t size : bytes) sizes.push_back(parse_size(std::to_string(size)));
  return sizes;
}

}  // namespace ringcast
