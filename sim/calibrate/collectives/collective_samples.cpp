#include "sim/calibrate/collectives/collective_samples.h"

#include <cmath>
#include <ranges>

#include "sim/collective/algorithms/algorithms.h"
#include "sim/collective/algorithms/choice.h"
#include "sim/core/interruption.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// The errors of a series' sizes go together, so its small ones and its large ones each count as at most this many.
constexpr double kIndependentPoints = 6;
// A fold costs some microseconds for each rank and size.
constexpr double kMostRanksTimesSizes = 80'000;
constexpr int kMostRanksTimesSizesForSlopes = 1500;
constexpr double kClosestSizes = 1.3;

// From the largest size down, each at least `spacing` times the next.
std::map<Bytes, Duration> median_times(const std::map<Bytes, std::vector<double>>& times, double spacing) {
  std::map<Bytes, Duration> medians;
  for (const auto& [size, all] : std::views::reverse(times)) {
    if (medians.empty() || size * spacing <= medians.begin()->first) medians[size] = seconds(quantile(all, 0.5));
  }
  return medians;
}

std::string name_of_copies(const Machine& machine, const CopyEnds& ends, const Leg& leg) {
  const char* between = !ends.to ? "to host memory" : !ends.from ? "from host memory" : "between GPUs";
  return fmt::format("copies {} ({})", between, name_of(leg.path.type, machine.fabric));
}

}  // namespace

void SampledSystem::close_series(Series added) {
  added.end = points.size();
  const std::span own = std::span(points).subspan(added.first);
  const auto large = std::ranges::count_if(own, [](const Point& point) { return point.size >= kLargeMessage; });
  for (Point& point : own)
    point.weight = std::min(1.0, kIndependentPoints / (point.size >= kLargeMessage ? large : std::ssize(own) - large));
  series.push_back(std::move(added));
}

void SampledSystem::add_series(std::string name, const CollectiveRequest& request,
                               const std::map<Bytes, Duration>& times) {
  const int nodes = communicator.node_count();
  const bool needs_host = !communicator.situation.fabric || communicator.staged;
  Series added{std::move(name),
               CalibratedSeries{request.collective, nodes, static_cast<int>(communicator.nodes[0].ranks.size()),
                                std::string(communicator.medium()), times.begin()->first, times.rbegin()->first,
                                needs_host ? node().host.name : "", nodes > 1 ? node().network.name : ""},
               points.size()};
  for (const auto& [size, time] : times) {
    const Call call{request.collective, moved_size(request.collective, size, request.type, communicator.size()),
                    request.type,       request.root,
                    request.in_place,   system.launch};
    const Choice choice = choose_as_library(communicator, call);
    calls_.push_back({points.size(), call, choice, build_schedule(communicator, call, choice)});
    points.push_back({size, time});
  }
  close_series(std::move(added));
}

// TransferBench's rates from host memory are those of the CPU's threads, and tell nothing of a link.
void SampledSystem::add_copies(const std::vector<LinkRate>& rates) {
  const Machine& machine = system.cluster.machine(0);
  std::map<std::string, std::vector<std::pair<Leg, const LinkRate*>>> by_name;
  for (const LinkRate& rate : rates) {
    const bool is_of_the_cpu = !rate.numa && (!rate.from || (!rate.to && rate.traffic != LinkRate::Traffic::one_way));
    if (is_of_the_cpu || rate.rate.value == 0) continue;
    const CopyEnds ends = ends_of(rate, machine);
    const Leg leg = leg_of_copy(machine, ends);
    if (is_predictable(leg, rate.traffic)) by_name[name_of_copies(machine, ends, leg)].emplace_back(leg, &rate);
  }
  for (const auto& [name, copies] : by_name) {
    Series added{name, {}, points.size()};
    for (const auto& [leg, rate] : copies) {
      copies_.push_back({points.size(), leg, rate->traffic != LinkRate::Traffic::one_way});
      points.push_back({gib(1), gib(1) / rate->rate});
    }
    close_series(std::move(added));
  }
}

void SampledSystem::fold(const CollectiveCosts& costs) {
  const HopCosts hops(communicator, system.hardware().with({&costs, 1}));
  LinkLoads loads(hops.hardware);
  for (SampledCall& each : calls_)
    each.sketch.emplace(hops, each.call, plan_collective(hops, each.call, each.choice, each.schedule, loads));
}

std::vector<double> SampledSystem::residuals(const CollectiveCosts& costs) const {
  check_interruption();
  const HopCosts hops(communicator, system.hardware().with({&costs, 1}));
  std::vector<double> residuals(points.size());
  const auto set = [&](std::size_t point, Duration time) {
    residuals[point] = std::log(time / points[point].measured);
  };
  for (const SampledCall& each : calls_) set(each.point, each.sketch->time(hops));
  for (const SampledCopy& each : copies_)
    set(each.point, gib(1) / copy_rate(hops.hardware, each.leg, each.both_ways).rate);
  return residuals;
}

std::vector<double> SampledSystem::exact_residuals(const CollectiveCosts& costs) const {
  std::vector<double> found = residuals(costs);
  if (communicator.size() * std::ssize(calls_) > kMostRanksTimesSizesForSlopes) return found;
  const HopCosts hops(communicator, system.hardware().with({&costs, 1}));
  LinkLoads loads(hops.hardware);
  for (const SampledCall& each : calls_) {
    const CollectivePlan plan = plan_collective(hops, each.call, each.choice, each.schedule, loads);
    found[each.point] = std::log(plan.back_to_back(plan.time_in_step()) / points[each.point].measured);
  }
  return found;
}

void RunGatherer::add(const SystemOptions& options, const CollectiveRequest& request, const CollectiveRun& run) {
  const auto call_of = [](const CollectiveRequest& each) {
    return std::tuple(each.collective, each.type, each.root, each.in_place);
  };
  auto known = std::ranges::find_if(gathered_, [&](const Gathered& each) {
    return call_of(each.request) == call_of(request) && each.options == options;
  });
  if (known == gathered_.end()) known = gathered_.insert(known, {options, request, run});
  for (const CollectivePoint& point : run.points) known->times[point.size].push_back(point.time.value);
}

std::vector<std::unique_ptr<SampledSystem>> RunGatherer::sampled() const {
  std::vector<std::unique_ptr<SampledSystem>> systems;
  for (const Gathered& each : gathered_) {
    auto known =
        std::ranges::find_if(systems, [&](const auto& sampled) { return sampled->system.options == each.options; });
    if (known == systems.end()) known = systems.insert(known, std::make_unique<SampledSystem>(each.options));
    SampledSystem& sampled = **known;
    const Communicator& communicator = sampled.communicator;
    if (each.request.root >= communicator.size())
      fail_at(each.first.place, "the root, {}, is not one of its ranks", each.request.root);

    const double affordable = std::max(3.0, kMostRanksTimesSizes / communicator.size() / gathered_.size());
    const double range = each.times.rbegin()->first.value / std::max(1.0, each.times.begin()->first.value);
    std::string name =
        fmt::format("{} {}x{} {} {}", name_of(each.request.collective), communicator.node_count(),
                    communicator.nodes[0].ranks.size(), name_of(sampled.system.launch), sampled.system.library.name());
    for (const std::string& variable : each.first.env) name += each.first.env.size() < 3 ? " " + variable : "";
    const double spacing = std::ssize(each.times) <= std::min(affordable, 48.0)
                               ? 1
                               : std::max(kClosestSizes, std::pow(range, 1 / affordable));
    sampled.add_series(std::move(name), each.request, median_times(each.times, spacing));
  }
  return systems;
}

}  // namespace ringcast
