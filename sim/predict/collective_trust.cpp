#include "sim/predict/collective_trust.h"

#include "sim/collective/algorithms/algorithms.h"
#include "sim/core/data_folder.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// Independent measurements of one kind of machine differ by about this much, so no band is narrower.
constexpr double kSmallSizeSpread = 0.25;
constexpr double kLargeSizeSpread = 0.03;
constexpr double kClusterSpread = 0.08;
// Runs tell the latencies only of sizes up to this many times smaller than their own.
constexpr double kLatencyReach = 16;

bool is_partial_mesh(const Communicator& communicator, Collective collective) {
  return communicator.library.rccl && communicator.full_mesh && communicator.nodes() == 1 && communicator.size() >= 5 &&
         communicator.size() <= 7 && runs(Algorithm::ring, communicator, collective) &&
         communicator.library.graph_file.empty();
}

bool has_dead_gpu_link(const Communicator& communicator) {
  return std::any_of(communicator.sites.begin(), communicator.sites.end(), [](const Site& site) {
    const auto& links = site.machine->links;
    return std::any_of(links.begin(), links.end(), [](const Link& link) { return link.down && link.is_fabric(); });
  });
}

bool is_bound_by_channels(const CollectivePlan& plan) {
  Duration bound;
  for (const Stream& stream : plan.streams)
    bound += stream.channel_time > stream.link_time ? stream.transfer : Duration{};
  return bound > plan.device_time() / 2;
}

// Why no measurement can give a band, if so.
std::string incomparable(const System& system, const Communicator& communicator, const Call& call) {
  if (communicator.staged || !communicator.gdr)
    return "data is staged in host memory, where hosts with the same GPUs differ up to sixfold";
  const std::string& arch = communicator.gpu(0).arch;
  if (system.model.arch() != arch && is_shipped("models", system.model.name))
    return fmt::format("the model was not fitted on {}", arch);
  std::optional<Bytes> smallest, smallest_as_spread;
  for (const CalibratedSeries& series : system.collectives.series) {
    if (series.medium != communicator.medium()) continue;
    smallest = std::min(smallest.value_or(series.smallest), series.smallest);
    if ((series.nodes > 1) == (communicator.nodes() > 1))
      smallest_as_spread = std::min(smallest_as_spread.value_or(series.smallest), series.smallest);
  }
  if (!smallest) return fmt::format("the model was not fitted on GPUs joined by {}", communicator.medium());
  if (const Bytes least = smallest_as_spread.value_or(*smallest);
      least >= kLargeMessage && call.size * kLatencyReach < least)
    return fmt::format("no run below {} was fitted, so the latencies are uncertain", to_string(least));
  if (has_dead_gpu_link(communicator) || is_partial_mesh(communicator, call.collective))
    return "the library's own search plans such a machine, and may find other routes";
  return "";
}

// What sets the call apart from the fitted runs; empty if nothing does.
std::string difference_from_fit(const System& system, const Communicator& communicator, const Call& call,
                                const Choice& choice) {
  const int gpus = static_cast<int>(communicator.hosts[0].ranks.size());
  std::vector<CalibratedSeries> near = system.collectives.series;
  std::string gap;
  const auto narrow = [&](const std::string& what, const auto& matches) {
    std::erase_if(near, [&](const CalibratedSeries& series) { return !matches(series); });
    if (near.empty() && gap.empty()) gap = "the model was not fitted on " + what;
  };
  using Series = const CalibratedSeries&;
  narrow(counted(communicator.nodes(), "node"), [&](Series series) {
    return series.medium == communicator.medium() && (series.nodes > 1) == (communicator.nodes() > 1) &&
           series.nodes >= communicator.nodes();
  });
  narrow(counted(gpus, "GPU") + " a node", [&](Series series) { return series.gpus == gpus; });
  narrow(std::string(name_of(call.collective)) + " on such a system",
         [&](Series series) { return series.collective == call.collective; });
  narrow("this size",
         [&](Series series) { return call.size >= series.smallest * 0.99 && call.size <= series.largest * 4; });
  if (!gap.empty()) return gap;
  if (choice.algorithm == Algorithm::hierarchical || choice.algorithm == Algorithm::msccl)
    return "no measurement of this algorithm was fitted";
  const bool changed = !system.options.set.empty() || !system.options.env.empty() || !system.options.tuner.empty() ||
                       system.cluster.network.kind != Network::Kind::non_blocking;
  return changed ? "the system differs from the measured ones by its what-ifs, variables or network" : "";
}

}  // namespace

Trust trust_in(const System& system, const Communicator& communicator, const Call& call, const CollectivePlan& plan) {
  const CollectiveModel& model = system.collectives;
  if (model.series.empty()) {
    return {Basis::datasheet,
            {},
            "no collective was measured on this GPU: link rates are the datasheet's, and efficiencies and latencies "
            "are borrowed"};
  }
  if (const std::string gap = incomparable(system, communicator, call); !gap.empty())
    return {Basis::extrapolated, {}, gap};
  const double band = call.size < kLargeMessage
                          ? std::max(model.small_band, kSmallSizeSpread)
                          : std::max(model.large_band, communicator.nodes() > 1 ? kClusterSpread : kLargeSizeSpread);
  const std::string gap = difference_from_fit(system, communicator, call, plan.choice);
  if (gap.empty()) return {Basis::calibrated, band, "fitted on measurements of such a system"};
  if (is_bound_by_channels(plan))
    return {Basis::extrapolated, {}, gap + "; its channels set the time, and their count and rate are uncertain there"};
  return {Basis::extrapolated, 2 * band, gap};
}

void warn_of_library_limits(const Communicator& communicator, Collective collective, Warnings& warnings) {
  if (is_partial_mesh(communicator, collective)) {
    warn(warnings,
         "these rings are the best that the links allow; on 5 to 7 GPUs of a mesh RCCL is known to do worse, down to "
         "one link's rate "
         "(give its graph dump with --graph)");
  }
  if (communicator.worst_path >= PathType::phb && communicator.ring_count > 2 &&
      communicator.library.graph_file.empty()) {
    warn(
        warnings,
        "these {} rings all cross a CPU; the library's own search often finds fewer (give its graph dump with --graph)",
        communicator.ring_count);
  }
  if (!communicator.library.cross_nic && communicator.nodes() > 1 && communicator.nodes() % 2 == 1) {
    warn(warnings, "with an odd number of nodes one hop of a ring may change rails, which NCCL_CROSS_NIC=0 forbids");
  }
}

}  // namespace ringcast
