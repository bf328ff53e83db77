#include "sim/report/text/choice_text.h"

#include <nlohmann/json.hpp>

#include "sim/core/text.h"
#include "sim/report/text/table.h"

namespace ringcast {

std::string to_string(const Choice& choice) {
  return fmt::format("{}, {}, {}", name_of(choice.algorithm), name_of(choice.protocol),
                     counted(choice.channels, "channel"));
}

std::string reason_text(const Choice& choice, const std::string& library) {
  switch (choice.reason) {
    case Reason::estimate:
      return library + "'s own estimate is lowest for it";
    case Reason::restricted_estimate:
      return library + "'s own estimate is lowest for it among those that NCCL_ALGO and NCCL_PROTO allow";
    case Reason::fallback:
      return "NCCL_ALGO and NCCL_PROTO allow nothing that " + library + " will run here, so it falls back on a ring";
    case Reason::size_table:
      return library + "'s own estimate picks the algorithm, and its table of sizes the protocol";
    case Reason::tree_by_size:
      return library + " runs a tree with LL at this size, whatever it estimates";
    case Reason::named_by_variable:
      return "NCCL_ALGO asks for it";
    case Reason::overridden:
      return "RCCL_OVERRIDE_ALGO or RCCL_OVERRIDE_PROTO asks for it";
    case Reason::tuner:
      return "the tuner rule at " + choice.source;
    case Reason::sends:
      return "it is a group of sends and receives";
    case Reason::direct_all_gather:
      return library + " sends a small all-gather straight to every peer";
    case Reason::direct_reduce_scatter:
      return library + " sends the blocks of a small reduce-scatter straight to their owners";
    case Reason::hierarchical_all_gather:
      return library + " gathers a small message across nodes first, and then within them";
    case Reason::direct_kernel:
      return library + "'s direct kernels (DDA) take this size on one node of eight GPUs";
    case Reason::msccl:
      return fmt::format("{}'s built-in MSCCL program takes this size on such a mesh", library);
    case Reason::mscclpp:
      return "MSCCL++ takes small messages under graph capture";
    case Reason::msccl_file:
      return fmt::format("the MSCCL program {} takes it", choice.source);
    case Reason::one_rank:
      break;
  }
  return "one rank only copies its buffer";
}

std::string flip_text(const Flip& flip, Duration time, const Choice* choice) {
  const std::string other = flip.smaller
                                ? "at " + to_string(*flip.smaller)
                                : "without " + (flip.without.empty() ? "the what-ifs" : printable(flip.without));
  if (flip.unseen) {
    return fmt::format(
        "{} against {} {}, only as hops that share a link meet at other times; do not count on the difference",
        to_string(time), to_string(flip.other_time), other);
  }
  std::string cause = "the library plans its collectives otherwise";
  if (choice != nullptr && flip.other_choice) {
    cause = choice->runs_as(*flip.other_choice) ? "the library takes other routes"
                                                : fmt::format("the library changes from ({}) to ({})",
                                                              to_string(*flip.other_choice), to_string(*choice));
  }
  std::string held = "its earlier choice cannot run here";
  if (flip.held_time) {
    const char* routes = time < flip.other_time ? ", on the links that are left" : ", on its new routes";
    held = "with its choice held, " + to_string(*flip.held_time) + (flip.rerouted ? routes : "");
  }
  return fmt::format("{} against {} {}, as {}; {}", to_string(time), to_string(flip.other_time), other, cause, held);
}

Json choice_json(const Choice& choice) {
  return {
      {"algorithm", name_of(choice.algorithm)}, {"protocol", name_of(choice.protocol)}, {"channels", choice.channels}};
}

Json flip_json(const Flip& flip, Duration time, const Choice* choice) {
  Json against = flip.other_choice ? choice_json(*flip.other_choice) : Json::object();
  against["time_us"] = six_places(flip.other_time.us());
  if (flip.smaller) against["bytes"] = std::llround(flip.smaller->value);
  return {{"cause", flip.smaller  ? "size"
                    : flip.unseen ? "timing"
                                  : "what_if"},
          {"against", against},
          {"held_time_us", flip.held_time ? Json(six_places(flip.held_time->us())) : Json()},
          {"text", flip_text(flip, time, choice)}};
}

}  // namespace ringcast
