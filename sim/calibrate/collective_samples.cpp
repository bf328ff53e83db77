#include "sim/calibrate/collective_samples.h"

#include <cmath>
#include <map>

#include "sim/calibrate/least_squares.h"
#include "sim/collective/algorithms/choice.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/predict/measured_system.h"
#include "sim/topology/host/topology_xml.h"

namespace ringcast {
namespace {

// Repeats of a size count once, at their median.
std::map<Bytes, Duration> median_times(const CollectiveRun& run) {
  std::map<Bytes, std::vector<double>> times;
  for (const CollectivePoint& point : run.points) times[point.size].push_back(point.time.value);
  std::map<Bytes, Duration> medians;
  for (const auto& [size, all] : times) medians[size] = seconds(quantile(all, 0.5));
  return medians;
}

SystemOptions measured_options(const CalibrationInput& input) {
  SystemOptions options = input.request.system;
  options.topology = input.request.topology;
  options.model = input.base.name;
  options.set = input.request.set;
  return options;
}

}  // namespace

const CollectiveSamples::Group& CollectiveSamples::group_for(const SystemOptions& options, Warnings& warnings) {
  const auto known =
      std::find_if(groups_.begin(), groups_.end(), [&](const auto& group) { return group->system.options == options; });
  if (known != groups_.end()) return **known;
  groups_.push_back(std::make_unique<Group>(options));
  for (const std::string& warning : groups_.back()->system.warnings) warn(warnings, "{}", warning);
  return *groups_.back();
}

CollectiveSamples::CollectiveSamples(const CalibrationInput& input, Warnings& warnings) {
  if (input.request.topology.empty())
    fail("collective measurements need --topology: the machine that they were made on");
  const SystemOptions options = measured_options(input);
  const Machine machine = read_machine(options.topology, warnings);
  for (const CollectiveRun& run : input.measurements.collectives) {
    const CollectiveRequest request = request_for_run(run, input.request.collective, warnings);
    const Group& group = group_for(options_for_run(run, options, machine, warnings), warnings);
    const Communicator& communicator = group.communicator;
    if (request.root >= communicator.size()) fail_at(run.place, "the root, {}, is not one of its ranks", request.root);
    const int gpus = static_cast<int>(communicator.nodes[0].ranks.size());
    Series series{fmt::format("{} {}x{} {} {}", name_of(request.collective), communicator.node_count(), gpus,
                              name_of(group.system.launch), group.system.library.name()),
                  points_.size()};
    for (const std::string& variable : run.env) series.name += run.env.size() < 3 ? " " + variable : "";
    for (const auto& [size, time] : median_times(run)) {
      const Call call{request.collective, moved_size(request.collective, size, request.type, communicator.size()),
                      request.type,       request.root,
                      request.in_place,   group.system.launch};
      points_.push_back({&group, call, choose_as_library(communicator, call)});
      series.sizes.push_back(size);
      series.measured.push_back(time);
    }
    series.coverage = {request.collective,   communicator.node_count(), gpus, std::string(communicator.medium()),
                       series.sizes.front(), series.sizes.back()};
    series_.push_back(std::move(series));
  }
  if (!input.measurements.link_rates.empty()) add_link_rates(input.measurements.link_rates, options, warnings);
}

// A GPU's writes to its own CPU's memory tell the PCIe rate. Rates that the host's reads or its sockets limit do not.
void CollectiveSamples::add_link_rates(const std::vector<LinkRate>& rates, const SystemOptions& options,
                                       Warnings& warnings) {
  const Group& group = group_for(options, warnings);
  const NodeType& node = *group.communicator.types[0];
  Series series{"TransferBench link rates", points_.size()};
  const auto position = [&](const LinkRate& rate, int device) {
    const auto found = std::find(node.gpus.begin(), node.gpus.end(), node.machine->gpu_numbered(device));
    if (found == node.gpus.end()) fail_at(rate.place, "{} has no GPU with device number {}", options.topology, device);
    return found - node.gpus.begin();
  };
  for (const LinkRate& rate : rates) {
    if (!rate.from || rate.rate.value == 0 || (!rate.to && rate.traffic != LinkRate::Traffic::one_way)) continue;
    const auto from = position(rate, *rate.from);
    const int device = node.machine->gpus[node.gpus[from]].device;
    const auto cpu = node.machine->cpu_of(device);
    const Path path = rate.to ? node.transports.peer[from][position(rate, *rate.to)].path
                              : paths_from(*node.machine, device)[cpu.value_or(device)];
    // With every pair at work, only a link of a pair's own has one user.
    const bool shared =
        rate.traffic == LinkRate::Traffic::all_pairs && (path.type != PathType::fabric || path.links.size() > 1);
    if (shared || path.links.empty()) continue;
    rates_.push_back({&group, path.links, rate.traffic != LinkRate::Traffic::one_way});
    series.measured.push_back(gib(1) / rate.rate);
    series.sizes.push_back(gib(1));
  }
  if (!series.measured.empty()) series_.push_back(std::move(series));
}

std::vector<double> CollectiveSamples::residuals(const CollectiveCosts& costs) const {
  const auto hardware_of = [&](const Group& group) {
    return Hardware{group.system.cluster, group.system.router, {&costs, 1}};
  };
  std::vector<Duration> predicted;
  for (const Point& point : points_) {
    const HopCosts hops(point.group->communicator, hardware_of(*point.group));
    LinkLoads loads(hops.hardware);
    const CollectivePlan plan = plan_collective(hops, point.call, point.choice, loads);
    predicted.push_back(plan.back_to_back(plan.time_in_step()));
  }
  for (const RatePoint& rate : rates_) {
    const Hardware hardware = hardware_of(*rate.group);
    Duration slowest;
    for (const int link : rate.links) {
      const double back = rate.both_ways ? reverse_share(hardware.cluster.links()[link].kind, costs) : 0;
      slowest = std::max(slowest, gib(1 + back) / hardware.capacity(link));
    }
    predicted.push_back(slowest);
  }
  std::vector<double> residuals;
  for (const Series& each : series_) {
    for (const Duration measured : each.measured) residuals.push_back(std::log(predicted[residuals.size()] / measured));
  }
  return residuals;
}

}  // namespace ringcast
