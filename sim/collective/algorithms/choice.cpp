// In the order in which they apply: the user's override, MSCCL++ and MSCCL, RCCL's direct all-gather, a tuner file, and
// then the cheapest estimate, whose protocol RCCL may still replace by size.
#include "sim/collective/algorithms/choice.h"

#include <cmath>

#include "sim/collective/algorithms/algorithms.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr int kNvlsChannels = 16;

bool is_point_to_point(Collective collective) {
  using enum Collective;
  return collective == alltoall || collective == gather || collective == scatter || collective == sendrecv;
}

bool uses_nvls(Algorithm algorithm) { return algorithm == Algorithm::nvls || algorithm == Algorithm::nvls_tree; }

// Channels are dropped until each thread has enough to do, and each channel 16 KiB of traffic.
int channels_for(const Communicator& communicator, const Call& call, Algorithm algorithm, Protocol protocol) {
  if (algorithm == Algorithm::direct || algorithm == Algorithm::all_pairs) return communicator.p2p_channels;
  if (uses_nvls(algorithm))
    return std::min({kNvlsChannels, communicator.library.max_channels.value_or(kNvlsChannels),
                     communicator.gpu(0).hardware.compute_units});
  if (algorithm == Algorithm::hierarchical) return hierarchical_channels(communicator);
  const bool rccl_blocks = communicator.library.rccl && communicator.nodes() > 1 && is_in_blocks(call.collective);
  double per_thread = protocol == Protocol::simple ? 64 : 8;
  if (algorithm == Algorithm::ring && protocol == Protocol::ll)
    per_thread = (rccl_blocks ? 16 : 8) * communicator.size();
  if (rccl_blocks && protocol == Protocol::ll128) per_thread = 64.0 * communicator.size();
  const int threads = communicator.library.rccl && protocol == Protocol::ll ? 256 : communicator.tuning.threads;
  const double busy =
      std::max<double>(call.size.value / (threads * per_thread), communicator.library.min_channels.value_or(1));
  const Bytes traffic =
      call.size * (call.collective == Collective::all_reduce ? 2 : 1) * (protocol == Protocol::ll ? 4 : 1);
  return static_cast<int>(std::clamp<double>(std::min(busy, std::ceil(traffic / kib(16))), 1, communicator.channels));
}

Choice make_choice(const Communicator& communicator, const Call& call, Algorithm algorithm, Protocol protocol,
                   std::string reason) {
  return {algorithm, protocol, channels_for(communicator, call, algorithm, protocol), std::move(reason)};
}

bool can_run(const Communicator& communicator, const Call& call, Algorithm algorithm, Protocol protocol) {
  if (uses_nvls(algorithm) && protocol != Protocol::simple) return false;
  if ((algorithm == Algorithm::direct || algorithm == Algorithm::all_pairs) && protocol == Protocol::ll128)
    return false;
  return runs(algorithm, communicator, call.collective);
}

// LL128 relies on 128-byte stores arriving whole, so the libraries enable it only on paths known to keep that.
bool ll128_by_default(const Communicator& communicator) {
  if (!communicator.tuning.ll128 || communicator.worst_path > PathType::nvb || !communicator.gdr) return false;
  return !communicator.library.rccl ||
         (communicator.nodes() > 1 && communicator.is_matched_mesh() && communicator.library.version >= 222);
}

const Allowed& allowed_algorithms(const Communicator& communicator, const Call& call) {
  return communicator.library.algorithms.at(static_cast<std::size_t>(call.collective));
}

const Allowed& allowed_protocols(const Communicator& communicator, const Call& call) {
  return communicator.library.protocols.at(static_cast<std::size_t>(call.collective));
}

bool is_enabled(const Communicator& communicator, const Call& call, Protocol protocol) {
  const Allowed& allowed = allowed_protocols(communicator, call);
  return allowed.has(protocol) && (protocol != Protocol::ll128 || allowed.restricted || ll128_by_default(communicator));
}

Choice direct_choice(const Communicator& communicator, const Call& call, std::string reason) {
  const Bytes message = is_in_blocks(call.collective) ? call.size / communicator.size() : call.size;
  const bool small = message <= (communicator.library.rccl ? kib(8) * communicator.p2p_channels_per_peer : kib(16));
  const bool ll = small && allowed_protocols(communicator, call).has(Protocol::ll);
  return make_choice(communicator, call, Algorithm::direct, ll ? Protocol::ll : Protocol::simple, std::move(reason));
}

std::optional<Choice> msccl_choice(const Communicator& communicator, const Call& call) {
  const Library& library = communicator.library;
  const bool eligible = communicator.is_matched_mesh() || (library.force_msccl && communicator.size() == 8);
  // MSCCL needs a process for each GPU. It ignores NCCL_ALGO, but a user who sets that is asking about those
  // algorithms.
  if (!library.rccl || !eligible || communicator.nodes() > 1 || call.launch == Launch::single_process ||
      allowed_algorithms(communicator, call).restricted || allowed_protocols(communicator, call).restricted) {
    return std::nullopt;
  }
  const bool all_reduce = call.collective == Collective::all_reduce;
  const auto choice = [&](Protocol protocol, const char* reason) {
    return make_choice(communicator, call, all_reduce ? Algorithm::all_pairs : Algorithm::direct, protocol, reason);
  };
  if (library.mscclpp.value_or(library.version >= 221 && library.version <= 226) && call.launch == Launch::graph &&
      (all_reduce || call.collective == Collective::all_gather) && std::fmod(call.size.value, 32) == 0 &&
      call.size <= library.mscclpp_threshold.value_or(library.version >= 228 ? mib(16) : mib(1))) {
    return choice(Protocol::ll, "MSCCL++ takes small messages under graph capture");
  }
  if (!library.msccl.value_or(library.version < 228 || library.force_msccl)) return std::nullopt;
  const double elements = call.size / size_of(call.type);
  if (all_reduce && call.size < kib(512) && std::fmod(elements, 256) == 0) {
    return choice(Protocol::ll, "MSCCL's all-pairs program takes an eight-GPU mesh, with LL below 512 KiB");
  }
  if (all_reduce && call.size >= kib(512) && call.size <= mib(20) && std::fmod(elements, 512) == 0) {
    return choice(Protocol::simple, "MSCCL's all-pairs program takes an eight-GPU mesh up to 20 MiB");
  }
  if (call.collective == Collective::alltoall && !call.in_place && call.size <= mib(43) && call.uneven.empty()) {
    return choice(call.size <= kib(512) ? Protocol::ll : Protocol::simple,
                  "MSCCL's all-to-all program takes an eight-GPU mesh up to 43 MiB");
  }
  return std::nullopt;
}

bool all_gather_goes_direct(const Communicator& communicator, const Call& call) {
  const int nodes = communicator.nodes();
  const bool grows = communicator.tuning.name == "gfx950" && nodes > 1;
  const Bytes most = grows ? mib(nodes < 64 ? 2 * nodes : 0) : communicator.tuning.direct_all_gather_most;
  return call.collective == Collective::all_gather && communicator.library.direct_all_gather &&
         communicator.library.version >= 226 && communicator.size() % 8 == 0 && call.size <= most &&
         !allowed_algorithms(communicator, call).restricted && communicator.tuning.mi300_rules;
}

std::optional<Choice> tuner_choice(const Communicator& communicator, const Call& call) {
  for (const TunerRule& rule : communicator.library.tuner) {
    if (rule.collective != call.collective || call.size < rule.smallest || call.size > rule.largest ||
        !rule.algorithm || rule.nodes.value_or(communicator.nodes()) != communicator.nodes() ||
        rule.ranks.value_or(communicator.size()) != communicator.size() ||
        !can_run(communicator, call, *rule.algorithm, rule.protocol) ||
        !is_enabled(communicator, call, rule.protocol) ||
        !allowed_algorithms(communicator, call).has(*rule.algorithm)) {
      continue;
    }
    Choice choice =
        make_choice(communicator, call, *rule.algorithm, rule.protocol, "the tuner rule at " + rule.place.text());
    if (rule.channels) choice.channels = std::min(*rule.channels, communicator.channels);
    return choice;
  }
  return std::nullopt;
}

Choice cheapest_choice(const Communicator& communicator, const Call& call) {
  const Allowed& allowed = allowed_algorithms(communicator, call);
  std::vector<Choice> choices = possible_choices(communicator, call);
  std::erase_if(choices, [&](const Choice& choice) { return !is_enabled(communicator, call, choice.protocol); });
  for (Choice& choice : choices) {
    choice.library_estimate = library_estimate(communicator, call, choice.algorithm, choice.protocol);
  }
  const auto is_wanted = [&](const Choice& choice) {
    return allowed.names(choice.algorithm) || (allowed.has(choice.algorithm) && choice.library_estimate) ||
           (allowed.names(Algorithm::nvls) && uses_nvls(choice.algorithm));
  };
  const bool any_wanted = std::any_of(choices.begin(), choices.end(), is_wanted);
  if (!any_wanted && call.collective == Collective::all_reduce) {
    fail("NCCL_ALGO and NCCL_PROTO allow nothing that can run all_reduce on these GPUs");
  }
  std::erase_if(choices, [&](const Choice& c) { return any_wanted ? !is_wanted(c) : c.algorithm != Algorithm::ring; });
  if (choices.empty()) fail("NCCL_PROTO allows no protocol that can run {}", name_of(call.collective));
  // An algorithm that the library has no estimate for takes its protocol from the ring's.
  const auto cost = [&](const Choice& choice) {
    return choice.library_estimate ? choice.library_estimate
                                   : library_estimate(communicator, call, Algorithm::ring, choice.protocol);
  };
  Choice best = *std::min_element(choices.begin(), choices.end(),
                                  [&](const Choice& a, const Choice& b) { return cost(a) < cost(b); });
  const bool restricted = allowed.restricted || allowed_protocols(communicator, call).restricted;
  best.reason = fmt::format("{}'s own estimate is lowest for it{}", communicator.library.rccl ? "RCCL" : "NCCL",
                            restricted ? " among those that NCCL_ALGO and NCCL_PROTO allow" : "");
  if (!best.library_estimate) best.reason = "NCCL_ALGO asks for it";
  return best;
}

std::optional<Protocol> protocol_by_size(const Communicator& communicator, const Call& call) {
  const Tuning& tuning = communicator.tuning;
  if (!tuning.mi300_rules || communicator.library.version < 226 || allowed_protocols(communicator, call).restricted) {
    return std::nullopt;
  }
  const Bytes compared = call.collective == Collective::all_reduce ? call.size : call.size / communicator.size();
  if (communicator.nodes() == 1) {
    const bool small = call.collective == Collective::reduce_scatter && compared <= tuning.reduce_scatter_ll_most;
    return small ? std::optional(Protocol::ll) : std::nullopt;
  }
  for (const ProtocolRange& range : tuning.ranges) {
    if (range.collective != call.collective) continue;
    const double most = range.ll128_most * (communicator.nodes() > 2 ? range.factor_beyond_two_nodes : 1);
    if (ll128_by_default(communicator) && compared.value >= range.ll128_least && compared.value <= most) {
      return Protocol::ll128;
    }
    return compared.value <= range.ll_most ? Protocol::ll : Protocol::simple;
  }
  return std::nullopt;
}

Choice default_choice(const Communicator& communicator, const Call& call) {
  if (auto choice = msccl_choice(communicator, call)) return *choice;
  if (is_point_to_point(call.collective))
    return direct_choice(communicator, call, "it is a group of sends and receives");
  if (all_gather_goes_direct(communicator, call)) {
    return direct_choice(communicator, call, "RCCL sends a small all-gather straight to every peer");
  }
  if (auto choice = tuner_choice(communicator, call)) return *choice;
  Choice choice = cheapest_choice(communicator, call);
  const auto protocol = protocol_by_size(communicator, call);
  if (protocol && *protocol != choice.protocol && can_run(communicator, call, choice.algorithm, *protocol)) {
    choice.protocol = *protocol;
    choice.channels = channels_for(communicator, call, choice.algorithm, *protocol);
    choice.reason = "RCCL's own estimate picks the algorithm, and its table of sizes the protocol";
  }
  return choice;
}

}  // namespace

std::vector<Choice> possible_choices(const Communicator& communicator, const Call& call) {
  std::vector<Choice> choices;
  for (std::size_t index = 0; index < kAlgorithmNames.size(); ++index) {
    for (const Protocol protocol : kProtocols) {
      const auto algorithm = static_cast<Algorithm>(index);
      if (can_run(communicator, call, algorithm, protocol)) {
        choices.push_back(make_choice(communicator, call, algorithm, protocol, ""));
      }
    }
  }
  return choices;
}

Choice choose_as_library(const Communicator& communicator, const Call& call) {
  if (communicator.size() == 1) return {Algorithm::direct, Protocol::simple, 1, "one rank only copies its buffer"};
  Choice choice = default_choice(communicator, call);
  const Library& library = communicator.library;
  if ((!library.override_algorithm && !library.override_protocol) || is_point_to_point(call.collective)) return choice;
  const Algorithm algorithm = library.override_algorithm.value_or(choice.algorithm);
  const Protocol protocol = library.override_protocol.value_or(choice.protocol);
  if (!can_run(communicator, call, algorithm, protocol)) {
    fail("RCCL_OVERRIDE_ALGO and RCCL_OVERRIDE_PROTO ask for {} with {}, which cannot run {} on these GPUs",
         name_of(algorithm), name_of(protocol), name_of(call.collective));
  }
  return make_choice(communicator, call, algorithm, protocol, "RCCL_OVERRIDE_ALGO or RCCL_OVERRIDE_PROTO asks for it");
}

std::string to_string(const Choice& choice) {
  return fmt::format("{}, {}, {}", name_of(choice.algorithm), name_of(choice.protocol),
                     counted(choice.channels, "channel"));
}

}  // namespace ringcast
