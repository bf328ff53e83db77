#include "sim/compare/diagnose/diagnosis_links.h"

#include <array>
#include <map>
#include <set>

#include "sim/compare/diagnose/diagnosis_times.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/predict/copies.h"

namespace ringcast {
namespace {

using Traffic = LinkRate::Traffic;

// The share of the normal rate below which an entry is slow. Healthy pairs lie within 3% of each other when timed one
// at a time. With all pairs at once, one sender's rates differ by up to 15%, and whole senders by up to 21%.
constexpr double kSlowAlone = 0.9, kSlowForItsSender = 0.8, kSlowAmongAllPairs = 0.7, kSlowToHost = 0.8;
// The same for a group's median against the model: a GPU link timed alone, and anything else.
constexpr double kGroupSlow = 0.75, kGroupSlowLoosely = 0.5;

struct TimedPair {
  std::optional<int> from, to;  // ranks; nothing for the host
  Bandwidth rate;
};

struct TimedGroup {
  Traffic traffic = Traffic::one_way;
  bool is_fabric = false, with_host = false;
  std::optional<Bandwidth> predicted;
  std::map<std::pair<std::optional<int>, std::optional<int>>, std::vector<double>> rates;
};

std::optional<Bandwidth> predicted_rate(const System& system, const Leg& leg, Traffic traffic) {
  if (!is_predictable(leg, traffic)) return std::nullopt;
  return copy_rate(system.hardware(), leg, traffic != Traffic::one_way).rate;
}

// By name and predicted rate.
using TimedGroups = std::map<std::pair<std::string, double>, TimedGroup>;

TimedGroups group_rates(const System& system, const std::vector<LinkRate>& rates) {
  constexpr std::array traffic_names{"one way", "both ways", "all pairs at once"};
  const Machine& machine = system.cluster.machine(0);
  TimedGroups groups;
  for (const LinkRate& rate : rates) {
    const auto [from, to, numa] = ends_of(rate, machine);
    const Leg leg = leg_of_copy(machine, {from, to});
    const Path& path = leg.path;
    const std::string ends = !to     ? "GPU to host"
                             : !from ? "host to GPU"
                                     : fmt::format("GPU to GPU ({})", name_of(path.type, machine.fabric));
    const auto predicted = predicted_rate(system, leg, rate.traffic);
    const std::pair key{ends + ", " + traffic_names.at(static_cast<int>(rate.traffic)),
                        predicted.value_or(Bandwidth{}).value};
    const TimedGroup empty{rate.traffic, path.type == PathType::fabric, !from || !to, predicted};
    groups.try_emplace(key, empty).first->second.rates[{from, to}].push_back(rate.rate.value);
  }
  return groups;
}

// A GPU reaches the memory of a far CPU more slowly, so its best rate with the host counts.
std::vector<TimedPair> timed_pairs(const TimedGroup& group) {
  std::vector<TimedPair> pairs;
  for (const auto& [ends, rates] : group.rates) {
    const double rate = group.with_host ? *std::max_element(rates.begin(), rates.end()) : lower_median(rates);
    pairs.push_back({ends.first, ends.second, {{rate}}});
  }
  return pairs;
}

// Of an even count the faster of the middle two, so that of two entries the slow one stands out.
Bandwidth normal_rate(const std::vector<TimedPair>& pairs, std::optional<int> sender = {}) {
  std::vector<double> negated;
  for (const TimedPair& pair : pairs) {
    if (!sender || pair.from == sender) negated.push_back(-pair.rate.value);
  }
  return {{-lower_median(negated)}};
}

bool is_slow_pair(const TimedPair& pair, const std::vector<TimedPair>& pairs, const TimedGroup& group) {
  if (group.traffic != Traffic::all_pairs) {
    return pair.rate < normal_rate(pairs) * (group.is_fabric ? kSlowAlone : kSlowToHost);
  }
  // Where pairs share PCIe links, their rates differ by design.
  return group.is_fabric && (pair.rate < normal_rate(pairs) * kSlowAmongAllPairs ||
                             pair.rate < normal_rate(pairs, pair.from) * kSlowForItsSender);
}

std::string pair_name(const TimedPair& pair) {
  if (!pair.from || !pair.to) return fmt::format("gpu{}-host", pair.from ? *pair.from : *pair.to);
  return fmt::format("gpu{}-gpu{}", std::min(*pair.from, *pair.to), std::max(*pair.from, *pair.to));
}

std::string gpu_in_common(const std::vector<SlowLink>& slow) {
  std::map<std::string, std::size_t> ends;
  for (const SlowLink& link : slow) {
    for (const std::string& end : split(link.name, "-")) {
      if (++ends[end] == slow.size() && slow.size() > 1 && end != "host") return end;
    }
  }
  return "";
}

}  // namespace

bool LinkDiagnosis::failed() const {
  return !slow.empty() || std::any_of(groups.begin(), groups.end(), [](const auto& group) { return group.all_slow; });
}

LinkDiagnosis diagnose_links(const System& system, const std::vector<LinkRate>& rates) {
  const Machine& machine = system.cluster.machine(0);
  std::set<std::pair<std::optional<int>, std::optional<int>>> untimed;
  for (const int from : all_gpus(machine)) {
    const std::vector<Path> paths = paths_from(machine, machine.gpus[from].device);
    for (const int to : all_gpus(machine)) {
      if (paths[machine.gpus[to].device].type == PathType::fabric) untimed.emplace(from, to);
    }
  }
  LinkDiagnosis diagnosis{rates.at(0).place.file};
  diagnosis.possible = untimed.size();
  std::map<std::string, SlowLink> slow;
  for (const auto& [key, group] : group_rates(system, rates)) {
    const std::vector<TimedPair> pairs = timed_pairs(group);
    LinkGroup summary{key.first, pairs.size(), pairs[0].rate, normal_rate(pairs), group.predicted};
    const bool is_strict = group.is_fabric && group.traffic != Traffic::all_pairs;
    summary.all_slow = group.predicted && (group.is_fabric || group.with_host) &&
                       summary.median < *group.predicted * (is_strict ? kGroupSlow : kGroupSlowLoosely);
    for (const TimedPair& pair : pairs) {
      untimed.erase({pair.from, pair.to});
      summary.slowest = std::min(summary.slowest, pair.rate);
      if (!is_slow_pair(pair, pairs, group)) continue;
      const SlowLink link{pair_name(pair), pair.rate, summary.median, group.is_fabric};
      SlowLink& worst = slow.try_emplace(link.name, link).first->second;
      if (link.rate / link.normal < worst.rate / worst.normal) worst = link;
    }
    diagnosis.groups.push_back(std::move(summary));
  }
  for (const auto& [name, link] : slow) diagnosis.slow.push_back(link);
  std::stable_sort(diagnosis.slow.begin(), diagnosis.slow.end(),
                   [](const SlowLink& a, const SlowLink& b) { return a.rate / a.normal < b.rate / b.normal; });
  diagnosis.common_gpu = gpu_in_common(diagnosis.slow);
  for (const auto& [from, to] : untimed) diagnosis.untimed.push_back(pair_name({from, to}));
  return diagnosis;
}

}  // namespace ringcast
