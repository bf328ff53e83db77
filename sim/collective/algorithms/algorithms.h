// The algorithms. Each has a file of its own, which holds all that is particular to it.
#pragma once

#include "sim/collective/algorithms/call.h"
#include "sim/collective/algorithms/schedule.h"
#include "sim/collective/library/communicator.h"

namespace ringcast {

template <class Enum>
class EnumSet {
 public:
  constexpr EnumSet() = default;
  constexpr EnumSet(std::initializer_list<Enum> members) {
    for (const Enum member : members) bits_ |= 1U << static_cast<unsigned>(member);
  }
  constexpr bool has(Enum value) const { return (bits_ >> static_cast<unsigned>(value) & 1U) != 0; }

 private:
  unsigned bits_ = 0;
};

struct AlgorithmSpec {
  Algorithm algorithm = Algorithm::ring;
  EnumSet<Collective> collectives;
  EnumSet<Protocol> protocols{Protocol::ll, Protocol::ll128, Protocol::simple};
  EnumSet<DataType> refused_types;  // of what it adds up
  bool (*fits)(const Communicator&, Collective) = [](const Communicator&, Collective) { return true; };
  int (*channels)(const Communicator&, const Call&, Protocol) = nullptr;
  // The library's own, which steers its choice. It gives nothing where the library rules the protocol out. Without one,
  // the algorithm runs only where another rule or the user asks for it.
  std::optional<Duration> (*estimate)(const Communicator&, const Call&, Protocol) = nullptr;
  Schedule (*schedule)(const Communicator&, const Call&, const Choice&) = nullptr;
  std::optional<Algorithm> also_named;  // in NCCL_ALGO
  bool to_every_peer = false;           // a rank has work for each of the others, and not only for its neighbours
  EnumSet<Collective> unmeasured;       // no shipped fit has seen it run these
};

extern const AlgorithmSpec kRing, kTree, kDirect, kAllPairs, kNvls, kNvlsTree, kHierarchical, kPat, kOneShot;

// All but `msccl`, which a file describes.
std::span<const AlgorithmSpec* const> algorithm_specs();
const AlgorithmSpec& spec_of(Algorithm algorithm);

// Whether the algorithm exists for this collective on these GPUs.
bool runs(Algorithm algorithm, const Communicator& communicator, Collective collective);
// The same, for the type of its data too.
bool runs(Algorithm algorithm, const Communicator& communicator, const Call& call);
bool can_run(const Communicator& communicator, const Call& call, Algorithm algorithm, Protocol protocol);

// What the library's rules may ask about the call.
Situation situation_of(const Communicator& communicator, const Call& call, Protocol protocol = Protocol::simple);
// Whether a shipped fit has seen such a choice run.
bool is_measured(const Choice& choice, Collective collective);

Schedule build_schedule(const Communicator& communicator, const Call& call, const Choice& choice);

}  // namespace ringcast
