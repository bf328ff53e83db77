#include "sim/collective/algorithms/algorithms.h"

namespace ringcast {

// In the order of the enumeration.
std::span<const AlgorithmSpec* const> algorithm_specs() {
  static constexpr std::array specs{&kRing,     &kTree,         &kDirect, &kAllPairs, &kNvls,
                                    &kNvlsTree, &kHierarchical, &kPat,    &kOneShot};
  static_assert(specs.size() == static_cast<std::size_t>(Algorithm::msccl));
  return specs;
}

const AlgorithmSpec& spec_of(Algorithm algorithm) {
  static const AlgorithmSpec from_file{.algorithm = Algorithm::msccl};
  return algorithm == Algorithm::msccl ? from_file : *algorithm_specs()[static_cast<std::size_t>(algorithm)];
}

bool runs(Algorithm algorithm, const Communicator& communicator, Collective collective) {
  const AlgorithmSpec& spec = spec_of(algorithm);
  return spec.collectives.has(collective) && spec.fits(communicator, collective) &&
         std::ranges::count(communicator.library.withheld, name_of(algorithm)) == 0;
}

bool runs(Algorithm algorithm, const Communicator& communicator, const Call& call) {
  const bool is_refused = call.collective != Collective::all_gather && spec_of(algorithm).refused_types.has(call.type);
  return !is_refused && runs(algorithm, communicator, call.collective);
}

bool can_run(const Communicator& communicator, const Call& call, Algorithm algorithm, Protocol protocol) {
  return spec_of(algorithm).protocols.has(protocol) && runs(algorithm, communicator, call);
}

Situation situation_of(const Communicator& communicator, const Call& call, Protocol protocol) {
  Situation situation = communicator.situation;
  situation.ll128_asked = communicator.variables().allowed_protocols(call.collective).restricted;
  situation.collective = call.collective;
  situation.protocol = protocol;
  situation.launch = call.launch;
  situation.size = call.size;
  situation.type = call.type;
  return situation;
}

bool is_measured(const Choice& choice, Collective collective) {
  return choice.algorithm != Algorithm::msccl && choice.reason != Reason::direct_kernel &&
         !spec_of(choice.algorithm).unmeasured.has(collective);
}

Schedule build_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  if (call.size.value == 0 || (communicator.size() == 1 && call.in_place)) return {};
  if (communicator.size() == 1)
    return {{"copy", Protocol::simple, call.size, LocalWork{call.size, communicator.compute_units}}};
  return spec_of(choice.algorithm).schedule(communicator, call, choice);
}

}  // namespace ringcast
