#include "sim/predict/collective_trust.h"

#include <cmath>

#include "sim/collective/algorithms/algorithms.h"
#include "sim/core/text.h"
#include "sim/predict/call_sketch.h"
#include "sim/predict/collective_gaps.h"
#include "sim/predict/tuner_warnings.h"

namespace ringcast {
namespace {

// What the parameters leave unexplained, in the logarithm of the time at the ends of the band.
struct Residual {
  double below = 0, above = 0;
};
// Where latencies and channels set the time; where a link that was measured on this site does; and on other sites where
// a GPU's own links do, or the host's and the network's, which are more often worse than better.
constexpr Residual kOffLinks{0.1, 0.14}, kOnMeasuredLinks{0.02, 0.02}, kOnFabric{0.045, 0.05},
    kOnOtherLinks{0.06, 0.14};

Residual residual_of(const CollectiveModel& model, const HopCosts& costs, const Call& call,
                     const CollectivePlan& plan) {
  const Duration total = plan.back_to_back(plan.time_in_step());
  Residual on_links;
  double rest = 1;
  for (const FoldedPhase& phase : plan.phases) {
    if (phase.busiest.empty()) continue;
    const LinkKind kind =
        costs.hardware.cluster.links()[std::ranges::max(phase.busiest, {}, &std::pair<int, Duration>::second).first]
            .kind;
    const bool is_gpus_own = kind == LinkKind::xgmi || kind == LinkKind::nvlink || kind == LinkKind::memory;
    const Residual own = model.is_of_a_site ? kOnMeasuredLinks : is_gpus_own ? kOnFabric : kOnOtherLinks;
    const double share = std::min(rest, phase.link_time / total);
    on_links = {on_links.below + share * own.below, on_links.above + share * own.above};
    rest -= share;
  }
  const double measured = std::log1p(call.size < kLargeMessage ? model.small_band : model.large_band);
  return {std::max(measured, on_links.below + rest * kOffLinks.below),
          std::max(measured, on_links.above + rest * kOffLinks.above)};
}

Trust trust_by_model(const System& system, const NodeModel& node, const HopCosts& costs, const Call& call,
                     const CollectivePlan& plan) {
  const Residual residual = residual_of(node.collectives, costs, call, plan);
  double below = residual.below * residual.below, above = residual.above * residual.above;
  for (const auto [plus, minus] : responses_to(node.doubts, kBandDeviations, costs, call, plan)) {
    below += std::pow(std::min({plus, minus, 0.0}), 2);
    above += std::pow(std::max({plus, minus, 0.0}), 2);
  }
  std::vector<Gap> gaps = gaps_in_the_network(system, plan);
  for (Gap& gap : gaps_to_the_fit(system, node, costs.communicator, call, plan.choice)) gaps.push_back(std::move(gap));
  std::ranges::stable_partition(gaps, &Gap::rough);
  for (const Gap& gap : gaps) {
    below += gap.below * gap.below;
    above += gap.above * gap.above;
  }
  const Basis basis = node.collectives.series.empty() ? Basis::datasheet
                      : gaps.empty()                  ? Basis::calibrated
                                                      : Basis::extrapolated;
  return with_band({.basis = basis,
                    .reason = gaps.empty() ? "fitted on measurements of such a system" : gaps[0].reason,
                    .rough = std::ranges::any_of(gaps, &Gap::rough)},
                   std::sqrt(below), std::sqrt(above));
}

}  // namespace

// The least trusted of the node types that take part speaks for all.
Trust trust_in(const System& system, const HopCosts& costs, const Call& call, const CollectivePlan& plan) {
  std::vector<bool> seen(system.node_types.size());
  std::optional<Trust> least;
  const auto doubt = [](const Trust& trust) { return std::pair(trust.basis, trust.band); };
  for (const Communicator::Rank& rank : costs.communicator.ranks) {
    const int type = system.cluster.machine(rank.id.node).type;
    if (seen[type]) continue;
    seen[type] = true;
    Trust trust = trust_by_model(system, system.node_types[type], costs, call, plan);
    if (!least || doubt(trust) > doubt(*least)) least = std::move(trust);
  }
  return *least;
}

double doubt_in_gain(const System& system, const HopCosts& costs, const Call& call, const CollectivePlan& plan,
                     const CollectivePlan& other) {
  const NodeModel& node = system.node_types[system.cluster.machine(costs.communicator.ranks[0].id.node).type];
  const auto own = responses_to(node.doubts, kBandDeviations, costs, call, plan);
  const auto others = responses_to(node.doubts, kBandDeviations, costs, call, other);
  double squares = 0;
  for (std::size_t i = 0; i < own.size(); ++i)
    squares += std::pow(std::max({others[i].plus - own[i].plus, others[i].minus - own[i].minus, 0.0}), 2);
  for (const CollectivePlan* each : {&plan, &other}) {
    squares += std::pow(residual_of(node.collectives, costs, call, *each).below, 2);
    // Each is a mean of only so many hashings.
    squares += std::pow(each->hashings.above, 2) / std::max(1, each->hashings.count);
    if (!is_measured(each->choice, call.collective)) squares += kUnmeasuredAlgorithm * kUnmeasuredAlgorithm;
  }
  return std::exp(std::sqrt(squares));
}

ChoiceDoubt doubt_in_choice(const System& system, const HopCosts& costs, const Call& call, const CollectivePlan& plan) {
  // Of what sets a system apart from the fitted ones, this much is taken to favour one choice over another.
  constexpr double kUnevenShare = 0.3;
  const NodeModel& node = system.node_types[system.cluster.machine(costs.communicator.ranks[0].id.node).type];
  ChoiceDoubt doubt;
  for (const Response& response : responses_to(node.doubts, kBandDeviations, costs, call, plan))
    doubt.slopes.push_back(response.slope() / kBandDeviations);
  Choice usual = plan.choice;
  usual.algorithm = Algorithm::ring;
  const auto size_of_gaps = [&](const Choice& choice) {
    double size = 0;
    for (const Gap& gap : gaps_to_the_fit(system, node, costs.communicator, call, choice))
      size = std::hypot(size, gap.above);
    return size / kBandDeviations;
  };
  doubt.shared = size_of_gaps(usual);
  const double of_algorithm =
      std::sqrt(std::max(0.0, std::pow(size_of_gaps(plan.choice), 2) - doubt.shared * doubt.shared));
  const double hashing = plan.hashings.above / std::sqrt(std::max(1, plan.hashings.count));
  doubt.own = std::hypot(std::hypot(residual_of(node.collectives, costs, call, plan).below, hashing) / kBandDeviations,
                         kUnevenShare * doubt.shared, of_algorithm);
  return doubt;
}

void warn_of_library_limits(const Communicator& communicator, const Call& call, const Choice& choice,
                            Warnings& warnings) {
  warn_of_uncovered_call(communicator, choice, warnings);
  for (const auto& [text, rule] : communicator.rules().warnings) {
    if (communicator.size() > 1 && rule.holds(situation_of(communicator, call, choice.protocol)))
      warn(warnings, "{}", text);
  }
  const Allowed& protocols = communicator.variables().allowed_protocols(call.collective);
  if (choice.reason == Reason::fallback &&
      (call.collective == Collective::all_reduce || !protocols.has(choice.protocol))) {
    warn(warnings, "{} will not run what NCCL_ALGO and NCCL_PROTO ask for on these GPUs, so it runs a ring with {}{}",
         communicator.rules().title, name_of(choice.protocol),
         protocols.has(choice.protocol) || !protocols.has(Protocol::ll128)
             ? ""
             : "; LL128 may need RCCL_LL128_FORCE_ENABLE=1");
  }
  if (communicator.staged && !communicator.situation.pcie_p2p && !communicator.variables().p2p_level &&
      communicator.variables().p2p) {
    warn(warnings,
         "this GPU's stock driver has no P2P, so data is staged in host memory; for a patched driver, give --env "
         "NCCL_P2P_LEVEL=SYS");
  }
  if (is_searched_poorly(communicator, call.collective)) {
    warn(warnings,
         "these rings are the best that the links allow; on 5 to 7 GPUs of a mesh RCCL is known to do worse, down to "
         "one link's rate "
         "(give its graph dump with --graph)");
  }
  if (communicator.worst_path >= PathType::phb && communicator.situation.rings > 2 &&
      communicator.variables().graph_file.empty()) {
    warn(
        warnings,
        "these {} rings all cross a CPU; the library's own search often finds fewer (give its graph dump with --graph)",
        communicator.situation.rings);
  }
  if (!communicator.variables().cross_nic && communicator.node_count() > 1 && communicator.node_count() % 2 == 1) {
    warn(warnings, "with an odd number of nodes one hop of a ring may change rails, which NCCL_CROSS_NIC=0 forbids");
  }
}

}  // namespace ringcast
