// In the order in which they apply: MSCCL++ and MSCCL, the direct kernels, the direct and hierarchical forms of small
// collectives, a tuner file, a tree with LL by size, and then the cheapest estimate, whose protocol a table of sizes
// may still replace. The user's override replaces the result.
#include "sim/collective/algorithms/choice.h"

#include <cmath>

#include "sim/collective/algorithms/algorithms.h"

namespace ringcast {
namespace {

constexpr double kMscclppAlignment = 32;

bool is_point_to_point(Collective collective) {
  using enum Collective;
  return collective == alltoall || collective == gather || collective == scatter || collective == sendrecv;
}

Choice make_choice(const Communicator& communicator, const Call& call, Algorithm algorithm, Protocol protocol,
                   Reason reason) {
  return {algorithm, protocol, spec_of(algorithm).channels(communicator, call, protocol), reason};
}

// LL128 relies on 128-byte stores arriving whole, so the libraries enable it only on paths known to keep that.
bool is_enabled(const Communicator& communicator, const Call& call, Protocol protocol) {
  return communicator.variables().allowed_protocols(call.collective).has(protocol) &&
         (protocol != Protocol::ll128 || communicator.rules().ll128.holds(situation_of(communicator, call)));
}

// As RCCL does Tree with Simple on one MI300 node, whoever asks for it.
bool is_ruled_out(const Communicator& communicator, const Call& call, Algorithm algorithm, Protocol protocol) {
  const auto estimate = spec_of(algorithm).estimate;
  return !is_enabled(communicator, call, protocol) || (estimate != nullptr && !estimate(communicator, call, protocol));
}

bool is_restricted(const Communicator& communicator, const Call& call) {
  const Variables& variables = communicator.variables();
  return variables.allowed_algorithms(call.collective).restricted ||
         variables.allowed_protocols(call.collective).restricted;
}

Choice direct_choice(const Communicator& communicator, const Call& call, Reason reason) {
  const Bytes message = is_in_blocks(call.collective) ? call.size / communicator.size() : call.size;
  const bool ll = message.value <= communicator.rules().send_ll_bytes(communicator.situation) &&
                  communicator.variables().allowed_protocols(call.collective).has(Protocol::ll);
  return make_choice(communicator, call, Algorithm::direct, ll ? Protocol::ll : Protocol::simple, reason);
}

bool mscclpp_takes(const Communicator& communicator, const Call& call) {
  const Variables& variables = communicator.variables();
  const LibraryRules& rules = communicator.rules();
  return variables.mscclpp.value_or(rules.mscclpp.holds(communicator.situation)) && call.launch == Launch::graph &&
         (call.collective == Collective::all_reduce || call.collective == Collective::all_gather) &&
         std::fmod(call.size.value, kMscclppAlignment) == 0 &&
         call.size <= variables.mscclpp_threshold.value_or(bytes(rules.mscclpp_most_bytes(communicator.situation)));
}

bool takes(const BuiltInProgram& program, const Call& call) {
  return program.collective == call.collective && call.size >= program.smallest && call.size <= program.largest &&
         std::fmod(call.size / size_of(call.type), program.elements) == 0 && (program.in_place || !call.in_place) &&
         call.uneven.empty();
}

// MSCCL needs a process for each GPU. It ignores NCCL_ALGO, but a user who sets that is asking about those algorithms.
std::optional<Choice> msccl_choice(const Communicator& communicator, const Call& call) {
  const Variables& variables = communicator.variables();
  const LibraryRules& rules = communicator.rules();
  if (!rules.msccl_fits.holds(communicator.situation) || !(communicator.situation.matched || variables.force_msccl) ||
      call.launch == Launch::single_process || is_restricted(communicator, call)) {
    return std::nullopt;
  }
  if (mscclpp_takes(communicator, call)) {
    const Algorithm algorithm = call.collective == Collective::all_reduce ? Algorithm::all_pairs : Algorithm::direct;
    return make_choice(communicator, call, algorithm, Protocol::ll, Reason::mscclpp);
  }
  if (!variables.msccl.value_or(rules.msccl.holds(communicator.situation) || variables.force_msccl))
    return std::nullopt;
  for (const BuiltInProgram& program : rules.msccl_programs) {
    if (takes(program, call) && can_run(communicator, call, program.algorithm, program.protocol)) {
      return make_choice(communicator, call, program.algorithm, program.protocol, Reason::msccl);
    }
  }
  return std::nullopt;
}

// RCCL's "DDA" kernels read their peers' memory directly. They take no call within a group, which is how one process
// drives several GPUs.
std::optional<Choice> direct_kernel_choice(const Communicator& communicator, const Call& call) {
  constexpr double kAlignment = 16;
  const Variables& variables = communicator.variables();
  const LibraryRules& rules = communicator.rules();
  const Situation situation = situation_of(communicator, call);
  const auto most = rules.direct_kernel_most_bytes.find(situation);
  const bool is_float = call.type == DataType::fp32 || call.type == DataType::fp16 || call.type == DataType::bf16;
  const bool one_shot =
      call.collective == Collective::all_reduce && call.size.value <= rules.one_shot_most_bytes.find(situation);
  if (!most || call.size > variables.direct_kernel_threshold.value_or(bytes(*most)) || !variables.direct_kernels ||
      !is_float || std::fmod(call.size.value, kAlignment * (one_shot ? 1 : communicator.size())) != 0 ||
      call.launch == Launch::single_process || variables.allowed_algorithms(call.collective).restricted ||
      !call.uneven.empty()) {
    return std::nullopt;
  }
  const Algorithm algorithm = one_shot                                    ? Algorithm::one_shot
                              : call.collective == Collective::all_reduce ? Algorithm::all_pairs
                                                                          : Algorithm::direct;
  return make_choice(communicator, call, algorithm, Protocol::simple, Reason::direct_kernel);
}

// The library decides on these before it looks at NCCL_ALGO.
std::optional<Choice> small_gather_choice(const Communicator& communicator, const Call& call) {
  const Variables& variables = communicator.variables();
  const LibraryRules& rules = communicator.rules();
  const Situation situation = situation_of(communicator, call);
  if (call.collective == Collective::reduce_scatter && rules.direct_reduce_scatter.holds(situation) &&
      variables.direct_reduce_scatter) {
    return direct_choice(communicator, call, Reason::direct_reduce_scatter);
  }
  if (call.collective != Collective::all_gather) return std::nullopt;
  if (rules.hierarchical_all_gather.holds(situation) && variables.hierarchical_all_gather &&
      runs(Algorithm::hierarchical, communicator, call)) {
    return make_choice(communicator, call, Algorithm::hierarchical, Protocol::simple, Reason::hierarchical_all_gather);
  }
  const auto most = rules.direct_all_gather_most_bytes.find(situation);
  if (!most || call.size.value > *most || !variables.direct_all_gather ||
      communicator.size() % rules.direct_all_gather_rank_multiple.count(situation) != 0) {
    return std::nullopt;
  }
  return direct_choice(communicator, call, Reason::direct_all_gather);
}

// A tuner takes the buffers of a captured graph for registered ones.
std::optional<Choice> tuner_choice(const Communicator& communicator, const Call& call) {
  for (const TunerRule& rule : communicator.variables().tuner) {
    if (rule.collective != call.collective || call.size < rule.smallest || call.size > rule.largest ||
        !rule.algorithm || !rule.is_for(communicator.node_count(), communicator.size()) ||
        rule.registered == (call.launch != Launch::graph) ||
        !tuner_can_pick(communicator, call, *rule.algorithm, rule.protocol)) {
      continue;
    }
    Choice choice = make_choice(communicator, call, *rule.algorithm, rule.protocol, Reason::tuner);
    choice.source = rule.place.text();
    if (rule.channels) choice.channels = std::min(*rule.channels, communicator.channels.collective);
    return choice;
  }
  return std::nullopt;
}

Choice cheapest_choice(const Communicator& communicator, const Call& call) {
  const Allowed& allowed = communicator.variables().allowed_algorithms(call.collective);
  std::vector<Choice> choices = possible_choices(communicator, call);
  const auto is_wanted = [&](const Choice& choice) {
    const auto alias = spec_of(choice.algorithm).also_named;
    return allowed.names(choice.algorithm) || (alias && allowed.names(*alias)) ||
           (allowed.has(choice.algorithm) && choice.library_estimate);
  };
  if (call.collective == Collective::all_reduce && std::ranges::none_of(choices, is_wanted))
    fail("NCCL_ALGO and NCCL_PROTO allow nothing that can run all_reduce on these GPUs");
  std::erase_if(choices, [&](const Choice& c) { return is_ruled_out(communicator, call, c.algorithm, c.protocol); });
  const bool any_wanted = std::ranges::any_of(choices, is_wanted);
  std::erase_if(choices, [&](const Choice& c) { return any_wanted ? !is_wanted(c) : c.algorithm != Algorithm::ring; });
  if (choices.empty()) return make_choice(communicator, call, Algorithm::ring, Protocol::simple, Reason::fallback);
  // An algorithm that the library has no estimate for takes its protocol from the ring's.
  const auto cost = [&](const Choice& choice) {
    return choice.library_estimate ? choice.library_estimate
                                   : spec_of(Algorithm::ring).estimate(communicator, call, choice.protocol);
  };
  Choice best = *std::min_element(choices.begin(), choices.end(),
                                  [&](const Choice& a, const Choice& b) { return cost(a) < cost(b); });
  if (is_restricted(communicator, call))
    best.reason = best.library_estimate ? Reason::restricted_estimate : Reason::named_by_variable;
  if (!any_wanted) best.reason = Reason::fallback;
  return best;
}

std::optional<Protocol> protocol_by_size(const Communicator& communicator, const Call& call) {
  if (communicator.variables().allowed_protocols(call.collective).restricted) return std::nullopt;
  const LibraryRules& rules = communicator.rules();
  const Situation situation = situation_of(communicator, call);
  const auto is_within = [&](const Rule& most) { return call.size.value <= most.find(situation).value_or(-1); };
  if (situation.nodes > 1 && rules.ll128.holds(situation) && is_within(rules.ll128_most_bytes) &&
      call.size.value >= rules.ll128_least_bytes(situation)) {
    return Protocol::ll128;
  }
  if (is_within(rules.ll_most_bytes)) return Protocol::ll;
  return rules.simple_otherwise.holds(situation) ? std::optional(Protocol::simple) : std::nullopt;
}

Choice default_choice(const Communicator& communicator, const Call& call) {
  if (auto choice = msccl_choice(communicator, call)) return *choice;
  if (auto choice = direct_kernel_choice(communicator, call)) return *choice;
  if (is_point_to_point(call.collective)) return direct_choice(communicator, call, Reason::sends);
  if (auto choice = small_gather_choice(communicator, call)) return *choice;
  if (auto choice = tuner_choice(communicator, call)) return *choice;
  if (communicator.rules().tree_with_ll.holds(situation_of(communicator, call)) && !is_restricted(communicator, call))
    return make_choice(communicator, call, Algorithm::tree, Protocol::ll, Reason::tree_by_size);
  Choice cheapest = cheapest_choice(communicator, call);
  const auto protocol = protocol_by_size(communicator, call);
  if (!protocol || *protocol == cheapest.protocol || !can_run(communicator, call, cheapest.algorithm, *protocol))
    return cheapest;
  Choice choice = make_choice(communicator, call, cheapest.algorithm, *protocol, Reason::size_table);
  choice.library_estimate = cheapest.library_estimate;
  return choice;
}

}  // namespace

std::vector<Choice> possible_choices(const Communicator& communicator, const Call& call) {
  std::vector<Choice> choices;
  for (const AlgorithmSpec* spec : algorithm_specs()) {
    if (!runs(spec->algorithm, communicator, call)) continue;
    for (const Protocol protocol : kProtocols) {
      if (!spec->protocols.has(protocol)) continue;
      choices.push_back(make_choice(communicator, call, spec->algorithm, protocol, Reason::estimate));
      if (spec->estimate != nullptr) choices.back().library_estimate = spec->estimate(communicator, call, protocol);
    }
  }
  return choices;
}

bool tuner_can_pick(const Communicator& communicator, const Call& call, Algorithm algorithm, Protocol protocol) {
  return can_run(communicator, call, algorithm, protocol) && !is_ruled_out(communicator, call, algorithm, protocol) &&
         communicator.variables().allowed_algorithms(call.collective).has(algorithm);
}

bool asks_tuner(const Choice& choice) { return choice.reason <= Reason::tuner && choice.reason != Reason::overridden; }

Choice choose_as_library(const Communicator& communicator, const Call& call) {
  if (communicator.size() == 1) return {Algorithm::direct, Protocol::simple, 1, Reason::one_rank};
  Choice choice = default_choice(communicator, call);
  const Variables& variables = communicator.variables();
  if ((!variables.override_algorithm && !variables.override_protocol) || is_point_to_point(call.collective))
    return choice;
  const Algorithm algorithm = variables.override_algorithm.value_or(choice.algorithm);
  const Protocol protocol = variables.override_protocol.value_or(choice.protocol);
  // A program or a direct kernel that lacks the protocol keeps its own.
  if (!variables.override_algorithm && choice.reason > Reason::tuner &&
      !can_run(communicator, call, algorithm, protocol))
    return choice;
  if (!can_run(communicator, call, algorithm, protocol)) {
    fail("RCCL_OVERRIDE_ALGO and RCCL_OVERRIDE_PROTO ask for {} with {}, which cannot run {} on these GPUs",
         name_of(algorithm), name_of(protocol), name_of(call.collective));
  }
  return make_choice(communicator, call, algorithm, protocol, Reason::overridden);
}

}  // namespace ringcast
