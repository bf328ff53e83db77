#include "sim/compare/diagnose/peers.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/connected_components.hpp>
#include <cmath>
#include <set>

#include "sim/core/host_list.h"
#include "sim/core/statistics.h"

namespace ringcast {
namespace {

constexpr std::size_t kFewestPeers = 3;
// A straggler is slower than the median by at least this, and by so many robust standard deviations of the runs.
constexpr double kLeastStraggling = 0.05, kStragglerDeviations = 4;
constexpr double kLagging = 1.25;
// "A little outside": the limit times this, and never what NVLS or a NIC of four would cost.
constexpr double kLittleOutside = 1.15, kMostExcused = 1.25;

// How much longer ECMP alone may make one run of many: the whole width of its hashings, from their mean.
double unlucky_hashing(const RunDiagnosis& run) {
  const Hashings& hashings = run.judgement.sizes.back().predicted.hashings;
  return std::exp(hashings.below + 2 * hashings.above);
}

}  // namespace

void compare_peers(const std::vector<RunDiagnosis*>& runs) {
  if (runs.size() < kFewestPeers) return;
  // On the largest sizes that the runs have, which vary least.
  const JudgedRange& top = runs[0]->judgement.ranges.back();
  const std::vector<JudgedSize>& sizes = runs[0]->judgement.sizes;
  std::vector<std::vector<double>> ratios(runs.size());
  for (std::size_t size = 0; size < sizes.size(); ++size) {
    if (sizes[size].range != top.range) continue;
    std::vector<double> times;
    times.reserve(runs.size());
    // On a fabric, runs of one kind may lie differently, and so be due other times.
    for (const RunDiagnosis* run : runs) times.push_back(run->judgement.sizes[size].ratio());
    const double median = lower_median(times);
    for (std::size_t run = 0; run < runs.size(); ++run) ratios[run].push_back(times[run] / median);
  }
  std::vector<double> deviations;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    runs[run]->over_peers = lower_median(ratios[run]);
    deviations.push_back(std::abs(*runs[run]->over_peers - 1));
  }
  std::vector<double> over_median;
  over_median.reserve(runs.size());
  for (const RunDiagnosis* run : runs) over_median.push_back(*run->over_peers);
  std::ranges::sort(over_median);
  for (RunDiagnosis* run : runs) run->over_fastest = *run->over_peers / over_median[runs.size() / 8];
  const double least = top.range == SizeRange::large ? kLeastStraggling : std::min(top.limit - 1, 0.5);
  const double limit = 1 + std::max(least, kStragglerDeviations * 1.4826 * lower_median(deviations));
  for (RunDiagnosis* run : runs) run->straggles = *run->over_peers > limit * unlucky_hashing(*run);
}

std::optional<std::string> excuse_alike_runs(const std::vector<RunDiagnosis*>& runs) {
  const auto is_excusable = [](const RunDiagnosis* run) {
    const auto is_near = [](const JudgedRange& range) {
      return range.ratio <= range.limit * kLittleOutside &&
             (range.range != SizeRange::large || range.ratio <= std::max(kMostExcused, range.limit * 1.05));
    };
    return run->judgement.health == Health::slow && !run->straggles && run->seen.empty() &&
           std::ranges::any_of(run->judgement.ranges, &JudgedRange::slow) &&
           std::ranges::all_of(run->judgement.ranges, is_near);
  };
  std::set<std::string> labels;
  for (const RunDiagnosis* run : runs) labels.insert(run_label(run->hosts, run->place));
  if (labels.size() < kFewestPeers) return std::nullopt;
  std::vector<double> ratios;
  for (RunDiagnosis* run : runs) {
    // Where the band's edge cuts through a fleet, those just past it are no different from the others.
    if (!is_excusable(run) || !(run->over_peers <= 1 + kLeastStraggling)) continue;
    ratios.push_back(
        std::ranges::find_if(run->judgement.ranges.rbegin(), run->judgement.ranges.rend(), &JudgedRange::slow)->ratio);
    run->leave_undecided("a little outside the model's band, like the other hosts");
  }
  if (ratios.empty()) return std::nullopt;
  return fmt::format(
      "{} runs of {} take {:.0f}% longer than predicted, and agree with the others. That is likelier to be the model's "
      "error than a fault in each; 'ringcast calibrate' on a host that you trust, or --tolerance, would decide.",
      ratios.size(), name_of(runs[0]->request.collective), (lower_median(ratios) - 1) * 100);
}

bool lags(const RunDiagnosis& run) { return run.straggles || run.over_fastest > kLagging * unlucky_hashing(run); }

std::vector<std::vector<std::string>> find_islands(const std::vector<RunDiagnosis*>& runs) {
  if (runs[0]->judgement.ranges.back().range == SizeRange::small) return {};
  std::map<std::string, std::size_t> numbers;
  const auto number = [&](const RunDiagnosis* run, int end) {
    return numbers.try_emplace(run->hosts[end], numbers.size()).first->second;
  };
  boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS> fast;
  std::vector<RunDiagnosis*> slow;
  for (RunDiagnosis* run : runs) {
    if (run->hosts.size() != 2) continue;
    const std::size_t first = number(run, 0), second = number(run, 1);
    while (boost::num_vertices(fast) < numbers.size()) boost::add_vertex(fast);
    if (run->over_fastest > kLagging * unlucky_hashing(*run)) {
      slow.push_back(run);
    } else {
      boost::add_edge(first, second, fast);
    }
  }
  std::vector<std::size_t> group(numbers.size());
  std::vector<std::vector<std::string>> groups(boost::connected_components(fast, group.data()));
  for (const auto& [host, each] : numbers) groups[group[each]].push_back(host);
  // A host that is slow with everyone is a group of one, and is to blame by itself.
  std::erase_if(slow, [&](const RunDiagnosis* run) {
    const std::size_t first = group[number(run, 0)], second = group[number(run, 1)];
    return first == second || groups[first].size() < 2 || groups[second].size() < 2;
  });
  // One slow pair between two groups may be chance, as in a ring of pairs.
  const auto ends = [&](const RunDiagnosis* run) { return std::set{group[number(run, 0)], group[number(run, 1)]}; };
  std::map<std::set<std::size_t>, int> crossings;
  for (const RunDiagnosis* run : slow) ++crossings[ends(run)];
  std::erase_if(slow, [&](const RunDiagnosis* run) { return crossings[ends(run)] < 2; });
  std::set<std::size_t> parted;
  for (RunDiagnosis* run : slow) {
    run->straggles = run->crosses_islands = true;
    parted.merge(ends(run));
  }
  std::vector<std::vector<std::string>> islands;
  for (const std::size_t each : parted) std::ranges::sort(islands.emplace_back(groups[each]), host_comes_before);
  std::ranges::stable_sort(islands, std::greater{}, [](const auto& island) { return island.size(); });
  return islands;
}

}  // namespace ringcast
