#include "sim/workload/transformer/mesh.h"

#include <numeric>

namespace ringcast {

Mesh mesh_of(const Transformer& model) {
  const int stage = model.tp * model.cp * model.dp;
  const auto holders = [&](int stride, int sharers) {
    return WeightAxes{{"data", sharers, stride}, {"data", stage / stride / sharers, stride * sharers}};
  };
  // Experts are sharded over as wide a span of ranks as the dense weights are.
  const int expert_sharers = model.sharding == Transformer::Sharding::none
                                 ? 1
                                 : std::gcd(stage / model.ep, std::max(1, model.shard_ranks * model.tp / model.ep));
  const int in_domain = model.ep <= model.domain_ranks ? model.ep : std::gcd(model.ep, model.domain_ranks);
  return {{"tensor", model.tp, 1},
          {"context", model.cp, model.tp},
          {"experts", model.ep, 1},
          {"experts", in_domain, 1},
          {"experts between nodes", model.ep / in_domain, in_domain},
          {holders(model.tp, model.shard_ranks), holders(model.ep, expert_sharers)}};
}

}  // namespace ringcast
