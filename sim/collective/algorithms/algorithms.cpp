#include "sim/collective/algorithms/algorithms.h"

namespace ringcast {
namespace {

bool has_nvls(const Communicator& communicator) {
  const auto gpus = communicator.hosts[0].ranks.size();
  return communicator.tuning.nvls_efficiency > 0 && communicator.library.nvls && communicator.library.version >= 217 &&
         communicator.nvswitch && communicator.gdr && gpus > 2 &&
         std::all_of(communicator.sites.begin(), communicator.sites.end(),
                     [&](const Site& site) { return site.gpus.size() == gpus; });
}

struct AlgorithmEntry {
  Algorithm algorithm;
  Schedule (*schedule)(const Communicator&, const Call&, const Choice&);
  std::vector<Collective> collectives;
  bool (*fits)(const Communicator&) = [](const Communicator&) { return true; };
};

const AlgorithmEntry* find_algorithm(Algorithm algorithm) {
  using enum Collective;
  static const std::vector<AlgorithmEntry> table{
      {Algorithm::ring, ring_schedule, {all_reduce, all_gather, reduce_scatter, broadcast, reduce}},
      {Algorithm::tree, tree_schedule, {all_reduce}},
      {Algorithm::direct, direct_schedule, {all_gather, alltoall, gather, scatter, sendrecv}},
      {Algorithm::all_pairs, all_pairs_schedule, {all_reduce}},
      {Algorithm::nvls,
       nvls_schedule,
       {all_reduce},
       [](const Communicator& c) { return has_nvls(c) && c.nodes() == 1; }},
      {Algorithm::nvls_tree,
       nvls_schedule,
       {all_reduce},
       [](const Communicator& c) { return has_nvls(c) && c.nodes() > 1; }},
      {Algorithm::hierarchical, hierarchical_schedule, {all_reduce}, has_equal_hives},
  };
  const auto found =
      std::find_if(table.begin(), table.end(), [&](const auto& row) { return row.algorithm == algorithm; });
  return found == table.end() ? nullptr : &*found;
}

}  // namespace

bool runs(Algorithm algorithm, const Communicator& communicator, Collective collective) {
  const AlgorithmEntry* entry = find_algorithm(algorithm);
  return entry != nullptr && std::count(entry->collectives.begin(), entry->collectives.end(), collective) > 0 &&
         entry->fits(communicator);
}

Schedule build_schedule(const Communicator& communicator, const Call& call, const Choice& choice) {
  if (call.size.value == 0 || (communicator.size() == 1 && call.in_place)) return {};
  if (communicator.size() == 1) {
    return {{"copy", Protocol::simple, call.size, LocalWork{call.size, communicator.gpu(0).hardware.compute_units}}};
  }
  return find_algorithm(choice.algorithm)->schedule(communicator, call, choice);
}

Bytes buffer_step(const Communicator& communicator, Protocol protocol) {
  if (protocol == Protocol::simple) return communicator.library.buffer / kBufferSteps;
  if (!communicator.library.rccl) return kib(protocol == Protocol::ll ? 32 : 562.5);
  return kib(protocol == Protocol::ll ? 16 : 49.0 * communicator.tuning.threads / 256);
}

Phase pipeline_phase(const Communicator& communicator, std::string name, Protocol protocol, Bytes chunk,
                     Bytes per_channel, Pipeline pipeline) {
  // LL and LL128 forward each word as it arrives, which many small chunks stand for.
  if (protocol != Protocol::simple) {
    constexpr int kPieces = 16;
    const Bytes step = buffer_step(communicator, protocol);
    chunk = std::clamp(per_channel / kPieces, bytes(64), std::min(step, kib(32)));
    pipeline.slots = static_cast<int>(step / chunk * kBufferSteps);
  }
  return {std::move(name), protocol, chunk, std::move(pipeline)};
}

Bytes halved(Bytes chunk, Bytes per_channel, std::initializer_list<Halving> rules) {
  for (const Halving& rule : rules) {
    while (per_channel / chunk < rule.chunks && chunk > rule.smallest) chunk = chunk / 2;
  }
  return chunk;
}

}  // namespace ringcast
