// The amounts here are judgements. docs/accuracy.md says how often the bands that they make hold machines left out of
// the fit. A real machine is more often slower than its model than faster, so most are lopsided.
#include "sim/predict/collective_gaps.h"

#include <cmath>

#include "sim/collective/algorithms/algorithms.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// Runs tell the latencies only of sizes up to this many times smaller than their own.
constexpr double kLatencyReach = 16;
constexpr double kBelowForEachDoubling = 0.02, kAboveForEachDoubling = 0.045;

using Series = const CalibratedSeries&;

bool has_dead_gpu_link(const Communicator& communicator) {
  return std::ranges::any_of(communicator.types, [](const auto& type) {
    return std::ranges::any_of(type->machine->links, [](const Link& link) { return link.down && link.is_fabric(); });
  });
}

void add_unmeasured_parts(const NodeModel& node, const Communicator& communicator, const Call& call,
                          std::vector<Gap>& gaps) {
  const CollectiveModel& model = node.collectives;
  const auto was_fitted = [&](const auto& matches) { return std::ranges::any_of(model.series, matches); };
  const bool on_its_medium = was_fitted([&](Series series) { return series.medium == communicator.medium(); });
  const bool measured_here = model.is_of_a_site && on_its_medium;
  if (model.series.empty())
    gaps.emplace_back(
        "no collective was measured on this GPU: link rates are the datasheet's, and efficiencies and latencies are "
        "borrowed",
        0.12, 0.2, true);
  if (node.is_borrowed())
    gaps.emplace_back(fmt::format("the model was not fitted on {}", node.gpu.arch), 0.3, 0.3, true);
  if (communicator.situation.partitioned && !measured_here)
    gaps.emplace_back("its GPUs are partitions (CPX mode), of which no run was fitted", 0.7, 0.6, true);
  if (node.network.driver == NetworkDriver::sockets && communicator.node_count() > 1 &&
      model.transport != node.network.name)
    gaps.emplace_back("the nodes are joined by TCP sockets, of which no sweep was fitted", 0.2, 0.2, true);
  if ((communicator.staged || !communicator.situation.gdr) &&
      !(measured_here && communicator.variables().gdr_level >= PathType::pxb))
    gaps.emplace_back("data is staged in host memory, where hosts with the same GPUs differ up to sixfold", 0.1, 0.4,
                      true);
  if (communicator.types[0]->machine->rates_are_assumed && !model.is_of_a_site &&
      (communicator.node_count() > 1 || communicator.medium() != "fabric"))
    gaps.emplace_back("the topology is no dump, so the rates of its PCIe links and NICs are assumed", 0.2, 0.6, true);
  if (model.inherits_fits) gaps.emplace_back("the model was fitted on another product", 0.1, 0.1, true);
  if (!model.series.empty() && !on_its_medium)
    gaps.emplace_back(fmt::format("the model was not fitted on GPUs joined by {}", communicator.medium()), 0.1, 0.2,
                      true);
  const auto reaches = [&](Series series) {
    return (series.nodes > 1) != (communicator.node_count() > 1)
               ? false
               : series.smallest < kLargeMessage || call.size * kLatencyReach >= series.smallest;
  };
  if (was_fitted([&](Series series) { return (series.nodes > 1) == (communicator.node_count() > 1); }) &&
      !was_fitted(reaches))
    gaps.emplace_back("no run of such small sizes was fitted, so the latencies are uncertain", 0.2, 0.2, true);
}

void add_uncertain_plans(const Communicator& communicator, const Call& call, const Choice& choice,
                         std::vector<Gap>& gaps) {
  const char* other_routes = "the library's own search plans such a machine, and may find other routes";
  if (communicator.size() != communicator.node_count() * communicator.situation.local_ranks)
    gaps.emplace_back("no job with unequal numbers of GPUs on its nodes was measured", 0.1, 0.3, true);
  if (has_dead_gpu_link(communicator)) gaps.emplace_back(other_routes, 0.15, 0.4, true);
  if (is_searched_poorly(communicator, call.collective) && call.size >= mib(1))
    gaps.emplace_back(other_routes, 0, std::log(communicator.situation.rings * 1.25), true);
  if (!is_measured(choice, call.collective))
    gaps.emplace_back("no measurement of this algorithm was fitted", kUnmeasuredAlgorithm, kUnmeasuredAlgorithm, true);
  if (is_nvls(choice.algorithm) &&
      choice.channels < communicator.rules().of(Algorithm::nvls).channels.count(communicator.situation))
    gaps.emplace_back("NVLS was measured only on all its channels", 0.1, 0.2, true);
}

// The first property in which no fitted series is left that matches.
void add_nearest_series(const NodeModel& node, const Communicator& communicator, const Call& call,
                        std::vector<Gap>& gaps) {
  const int gpus = communicator.situation.local_ranks, nodes = communicator.node_count();
  std::vector<const CalibratedSeries*> near;
  int most_nodes = 2;
  for (const CalibratedSeries& series : node.collectives.series) {
    near.push_back(&series);
    most_nodes = std::max(most_nodes, series.nodes);
  }
  const auto narrow = [&](const std::string& what, double amount, const auto& matches) {
    if (std::erase_if(near, [&](const CalibratedSeries* series) { return !matches(*series); }) > 0 && near.empty())
      gaps.emplace_back("the model was not fitted on " + what, amount, amount * 1.5);
  };
  if (const double doublings = std::log2(static_cast<double>(nodes) / most_nodes); doublings > 0)
    gaps.emplace_back("the model was not fitted on " + counted(nodes, "node"), kBelowForEachDoubling * doublings,
                      kAboveForEachDoubling * doublings);
  narrow(counted(nodes, "node"), 0.05, [&](Series series) {
    return series.medium == communicator.medium() && (series.nodes > 1) == (nodes > 1) && series.nodes >= nodes;
  });
  narrow("the transport " + node.network.name, 0.1, [&](Series series) {
    return nodes == 1 || corrects_network(node.collectives) || series.transport.empty() ||
           series.transport == node.network.name;
  });
  narrow("a host like " + node.host.name, 0.08,
         [&](Series series) { return series.host.empty() || series.host == node.host.name; });
  narrow(counted(gpus, "GPU") + " a node", 0.08, [&](Series series) { return series.gpus == gpus; });
  narrow(std::string(name_of(call.collective)) + " on such a system", 0.07,
         [&](Series series) { return series.collective == call.collective; });
  narrow("this size", 0.08,
         [&](Series series) { return call.size >= series.smallest * 0.99 && call.size <= series.largest * 4; });
}

// On more ranks, the sizes of a range of outliers may grow with the job.
void add_outliers(const NodeModel& node, const Communicator& communicator, const Call& call, std::vector<Gap>& gaps) {
  Gap gap{"the site's runs were irregular at such sizes, which no parameter explains", 0, 0};
  for (const CalibratedSeries& series : node.collectives.series) {
    if (series.collective != call.collective || (series.nodes > 1) != (communicator.node_count() > 1)) continue;
    const double larger = std::max(1.0, static_cast<double>(communicator.size()) / series.nodes / series.gpus);
    for (const OutlierRange& range : series.outliers) {
      if (call.size < range.smallest || call.size > range.largest * larger) continue;
      gap.above = std::max(gap.above, std::log(range.ratio));
      gap.below = std::max(gap.below, -std::log(range.ratio));
    }
  }
  if (gap.above + gap.below > 0) gaps.push_back(gap);
}

}  // namespace

Gap::Gap(std::string_view reason, double below, double above, bool rough)
    : reason(reason), below(below), above(above), rough(rough) {}

bool is_searched_poorly(const Communicator& communicator, Collective collective) {
  return communicator.rules().searches_poorly.holds(communicator.situation) &&
         runs(Algorithm::ring, communicator, collective) && communicator.variables().graph_file.empty();
}

std::vector<Gap> gaps_in_the_network(const System& system, const CollectivePlan& plan) {
  // Fabrics for GPUs are seldom narrower than 2:1.
  constexpr double kLikelyOversubscription = 2;
  std::vector<Gap> gaps;
  const double if_narrow =
      kLikelyOversubscription * (plan.uplink_time(system.cluster) / plan.back_to_back(plan.time_in_step()));
  if (system.cluster.blueprint().network.uplinks_are_assumed() && if_narrow > 1)
    gaps.emplace_back("Slurm's file does not tell the uplinks; give the network's oversubscription", 0,
                      std::log(if_narrow), true);
  if (plan.hashings.below + plan.hashings.above > 0.02)
    gaps.emplace_back("under ECMP each start of the job hashes its flows anew, and no such fabric was measured",
                      plan.hashings.below, plan.hashings.above);
  return gaps;
}

std::vector<Gap> gaps_to_the_fit(const System& system, const NodeModel& node, const Communicator& communicator,
                                 const Call& call, const Choice& choice) {
  std::vector<Gap> gaps;
  add_unmeasured_parts(node, communicator, call, gaps);
  add_uncertain_plans(communicator, call, choice, gaps);
  add_outliers(node, communicator, call, gaps);
  add_nearest_series(node, communicator, call, gaps);
  if (system.node_types.size() > 1) gaps.emplace_back("no cluster of several node types was measured", 0.04, 0.1);
  const char* changed = "the system differs from the measured ones by its what-ifs, variables or network";
  if (system.library.variables.unmodelled) gaps.emplace_back(changed, 0.05, 0.1);
  if (system.cluster.blueprint().network.kind != Network::Kind::non_blocking) gaps.emplace_back(changed, 0.02, 0.15);
  if (!system.options.set.empty() || system.library.variables != Variables{}) gaps.emplace_back(changed, 0.03, 0.04);
  if (system.library.version.minor > newest_version(system.library.version.library).minor)
    gaps.emplace_back("the library is newer than any whose rules are known", 0.1, 0.05);
  if (system.library.version.minor < oldest_version(system.library.version.library).minor)
    gaps.emplace_back("the library is older than any whose rules are known", 0.05, 0.15);
  return gaps;
}

}  // namespace ringcast
