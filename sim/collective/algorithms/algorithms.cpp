#include "sim/collective/algorithms/algorithms.h"

namespace ringcast {

// In the order of the enumeration.
std::span<const AlgorithmSpec* const> algorithm_specs() {
  static constexpr std::array specs{&kRing, &kTree, &kDirect, &kAllPairs, &kNvls, &kNvlsTree, &kHierarchical, &kPat};
  static_assert(specs.size() == static_cast<std::size_t>(Algorithm::msccl));
  return specs;
}

const AlgorithmSpec& spec_of(Algorithm algorithm) {
  static const AlgorithmSpec from_file{.algorithm = Algorithm::msccl, .measured = false};
  return algorithm == Algorithm::msccl ? from_file : *algorithm_specs()[static_cast<std::size_t>(algorithm)];
}

bool runs(Algorithm algorithm, const Communicator& communicator, Collective collective) {
  const AlgorithmSpec& spec = spec_of(algorithm);
  return spec.collectives.has(collective) && spec.fits(communicator) &&
         std::ranges::count(communicator.library.withheld, name_of(algorithm)) == 0;
}

bool runs(Algorithm algorithm, const Communicator& communicator, const Call& call) {
  return !spec_of(algorithm).refused_types.has(call.type) && runs(algorithm, communicator, call.collective);
}

bool can_run(const Communicator& communicator, const Call& call, Algorithm algorithm, Protocol protocol) {
  return spec_of(algorithm).protocols.has(protocol) && runs(algorithm, communicator, call);
}

Schedule build_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  if (call.size.value == 0 || (communicator.size() == 1 && call.in_place)) return {};
  if (communicator.size() == 1)
    return {{"copy", Protocol::simple, call.size, LocalWork{call.size, communicator.compute_units}}};
  return spec_of(choice.algorithm).schedule(communicator, call, choice);
}

}  // namespace ringcast
