#include "sim/predict/collective_trust.h"

#include <cmath>

#include "sim/collective/algorithms/algorithms.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// Independent measurements of one kind of machine differ by about this much, so no band is narrower.
constexpr double kSmallSizeSpread = 0.25;
constexpr double kLargeSizeSpread = 0.03;
constexpr double kClusterSpread = 0.08;
// Runs tell the latencies only of sizes up to this many times smaller than their own.
constexpr double kLatencyReach = 16;

bool is_searched_poorly(const Communicator& communicator, Collective collective) {
  return communicator.rules().searches_poorly.holds(communicator.situation) &&
         runs(Algorithm::ring, communicator, collective) && communicator.variables().graph_file.empty();
}

bool has_dead_gpu_link(const Communicator& communicator) {
  return std::any_of(communicator.types.begin(), communicator.types.end(), [](const auto& type) {
    const auto& links = type->machine->links;
    return std::any_of(links.begin(), links.end(), [](const Link& link) { return link.down && link.is_fabric(); });
  });
}

bool is_bound_by_channels(const CollectivePlan& plan) {
  Duration bound;
  for (const FoldedPhase& phase : plan.phases)
    bound += phase.channel_time() > phase.link_time ? phase.channel_time() : Duration{};
  return bound > plan.time_in_step() / 2;
}

// Why no measurement can give a band, if so.
std::string incomparable(const NodeModel& model, const Communicator& communicator, const Call& call) {
  if (communicator.staged || !communicator.situation.gdr)
    return "data is staged in host memory, where hosts with the same GPUs differ up to sixfold";
  if (model.file.arch() != model.gpu.arch && is_shipped_model(model.file.name))
    return fmt::format("the model was not fitted on {}", model.gpu.arch);
  if (model.collectives.inherits_fits) return "the model was fitted on another product";
  if (communicator.size() != communicator.node_count() * communicator.situation.local_ranks)
    return "no job with unequal numbers of GPUs on its nodes was measured";
  std::optional<Bytes> smallest, smallest_as_spread;
  for (const CalibratedSeries& series : model.collectives.series) {
    if (series.medium != communicator.medium()) continue;
    smallest = std::min(smallest.value_or(series.smallest), series.smallest);
    if ((series.nodes > 1) == (communicator.node_count() > 1))
      smallest_as_spread = std::min(smallest_as_spread.value_or(series.smallest), series.smallest);
  }
  if (!smallest) return fmt::format("the model was not fitted on GPUs joined by {}", communicator.medium());
  if (const Bytes least = smallest_as_spread.value_or(*smallest);
      least >= kLargeMessage && call.size * kLatencyReach < least)
    return fmt::format("no run below {} was fitted, so the latencies are uncertain", to_string(least));
  if (has_dead_gpu_link(communicator) || is_searched_poorly(communicator, call.collective))
    return "the library's own search plans such a machine, and may find other routes";
  return "";
}

// What sets the call apart from the fitted runs; empty if nothing does.
std::string difference_from_fit(const System& system, const NodeModel& node, const Communicator& communicator,
                                const Call& call) {
  const int gpus = communicator.situation.local_ranks;
  std::vector<CalibratedSeries> near = node.collectives.series;
  std::string gap;
  const auto narrow = [&](const std::string& what, const auto& matches) {
    std::erase_if(near, [&](const CalibratedSeries& series) { return !matches(series); });
    if (near.empty() && gap.empty()) gap = "the model was not fitted on " + what;
  };
  using Series = const CalibratedSeries&;
  narrow(counted(communicator.node_count(), "node"), [&](Series series) {
    return series.medium == communicator.medium() && (series.nodes > 1) == (communicator.node_count() > 1) &&
           series.nodes >= communicator.node_count();
  });
  narrow(counted(gpus, "GPU") + " a node", [&](Series series) { return series.gpus == gpus; });
  narrow(std::string(name_of(call.collective)) + " on such a system",
         [&](Series series) { return series.collective == call.collective; });
  narrow("this size",
         [&](Series series) { return call.size >= series.smallest * 0.99 && call.size <= series.largest * 4; });
  if (!gap.empty()) return gap;
  if (system.node_types.size() > 1) return "no cluster of several node types was measured";
  if (communicator.node_count() > 1 && node.transport != node.collectives.transport &&
      !corrects_network(node.collectives))
    return fmt::format("the model was fitted over {}, not {}", node.collectives.transport, node.transport);
  const bool changed = !system.options.set.empty() || system.library.variables != Variables{} ||
                       system.cluster.blueprint().network.kind != Network::Kind::non_blocking;
  return changed ? "the system differs from the measured ones by its what-ifs, variables or network" : "";
}

Trust trust_by_model(const System& system, const NodeModel& node, const Communicator& communicator, const Call& call,
                     const CollectivePlan& plan) {
  const CollectiveModel& model = node.collectives;
  if (model.series.empty()) {
    return {Basis::datasheet,
            {},
            "no collective was measured on this GPU: link rates are the datasheet's, and efficiencies and latencies "
            "are borrowed"};
  }
  const auto without_band = [&](const std::string& gap) {
    const char* channels = "; its channels set the time, and their count and rate are uncertain there";
    return Trust{Basis::extrapolated, {}, gap + (is_bound_by_channels(plan) ? channels : "")};
  };
  if (const std::string gap = incomparable(node, communicator, call); !gap.empty()) return without_band(gap);
  if (!spec_of(plan.choice.algorithm).measured) return without_band("no measurement of this algorithm was fitted");
  if (is_nvls(plan.choice.algorithm) &&
      plan.choice.channels < communicator.rules().of(Algorithm::nvls).channels.count(communicator.situation))
    return without_band("NVLS was measured only on all its channels, so fewer may be slower than this");
  const double band =
      call.size < kLargeMessage
          ? std::max(model.small_band, kSmallSizeSpread)
          : std::max(model.large_band, communicator.node_count() > 1 ? kClusterSpread : kLargeSizeSpread);
  const std::string gap = difference_from_fit(system, node, communicator, call);
  if (gap.empty()) return {Basis::calibrated, band, "fitted on measurements of such a system"};
  return is_bound_by_channels(plan) ? without_band(gap) : Trust{Basis::extrapolated, 2 * band, gap};
}

}  // namespace

// The least trusted of the node types that take part speaks for all.
Trust trust_in(const System& system, const Communicator& communicator, const Call& call, const CollectivePlan& plan) {
  std::vector<bool> seen(system.node_types.size());
  std::optional<Trust> least;
  const auto doubt = [](const Trust& trust) { return std::pair(trust.basis, trust.band.value_or(INFINITY)); };
  for (const Communicator::Rank& rank : communicator.ranks) {
    const int type = system.cluster.machine(rank.id.node).type;
    if (seen[type]) continue;
    seen[type] = true;
    Trust trust = trust_by_model(system, system.node_types[type], communicator, call, plan);
    if (!least || doubt(trust) > doubt(*least)) least = std::move(trust);
  }
  return *least;
}

void warn_of_library_limits(const Communicator& communicator, Collective collective, Warnings& warnings) {
  if (is_searched_poorly(communicator, collective)) {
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
