// Many nodes' runs against each other. Nodes of one delivery agree more closely than any model, so a node can straggle
// within the model's band.
#include <cmath>
#include <set>

#include "sim/compare/diagnose/diagnose.h"
#include "sim/core/statistics.h"

namespace ringcast {
namespace {

constexpr std::size_t kFewestPeers = 3;
// A straggler is slower than the median by at least this, and by so many robust standard deviations of the runs.
constexpr double kLeastStraggling = 0.05, kOddDeviations = 4;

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
    for (const RunDiagnosis* run : runs) times.push_back(run->judgement.sizes[size].measured.value);
    const double median = lower_median(times);
    for (std::size_t run = 0; run < runs.size(); ++run) ratios[run].push_back(times[run] / median);
  }
  std::vector<double> deviations;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    runs[run]->over_peers = lower_median(ratios[run]);
    deviations.push_back(std::abs(*runs[run]->over_peers - 1));
  }
  const double least = top.range == SizeRange::large ? kLeastStraggling : std::min(top.limit - 1, 0.5);
  const double limit = 1 + std::max(least, kOddDeviations * 1.4826 * lower_median(deviations));
  for (RunDiagnosis* run : runs) run->straggles = *run->over_peers > limit;
}

std::vector<std::string> find_stragglers(const std::vector<RunDiagnosis>& runs) {
  const auto names_of = [](const RunDiagnosis& run) {
    return run.hosts.empty() ? std::vector{run.place.file} : run.hosts;
  };
  // A sound run clears its hosts only for runs of its own kind: one node's says nothing of its NICs.
  const auto kind_of = [](const RunDiagnosis& run) {
    return std::tuple(run.request.collective, run.system->cluster.nodes(), run.system->ranks.size());
  };
  std::map<decltype(kind_of(runs[0])), std::set<std::string>> cleared;
  for (const RunDiagnosis& run : runs) {
    if (run.failed()) continue;
    for (const std::string& name : names_of(run)) cleared[kind_of(run)].insert(name);
  }
  std::vector<std::vector<std::string>> suspects;
  std::map<std::string, int> failures;
  for (const RunDiagnosis& run : runs) {
    const auto sound = cleared.find(kind_of(run));
    if (!run.failed() || sound == cleared.end()) continue;
    std::vector<std::string>& names = suspects.emplace_back(names_of(run));
    std::erase_if(names, [&](const std::string& name) { return sound->second.contains(name); });
    for (const std::string& name : names) ++failures[name];
  }
  // Of a failed run's hosts, those that fail most often take the blame.
  std::set<std::string> stragglers;
  for (const std::vector<std::string>& names : suspects) {
    int most = 0;
    for (const std::string& name : names) most = std::max(most, failures[name]);
    std::copy_if(names.begin(), names.end(), std::inserter(stragglers, stragglers.end()),
                 [&](const std::string& name) { return failures[name] == most; });
  }
  return {stragglers.begin(), stragglers.end()};
}

}  // namespace ringcast
