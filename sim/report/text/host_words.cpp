// A fleet's hosts in words: a row for each on a page, and on a terminal a row for those that are alike.
#include <map>
#include <set>

#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "sim/report/text/diagnosis_words.h"

namespace ringcast {
namespace {

constexpr std::size_t kRowsOfAVerdict = 4, kCuresShown = 3, kIslandsShown = 4, kListWidth = 32, kCauseWidth = 80;

struct AlikeHosts {
  const HostDiagnosis* first = nullptr;
  std::vector<std::string> names;
  bool causes_differ = false;
};

// The worst verdict first, and within it the commonest cause. Slow hosts are alike if the kind of their cause is.
std::vector<AlikeHosts> alike_hosts(const Diagnosis& diagnosis) {
  std::map<std::pair<HostVerdict, std::string>, std::size_t> numbers;
  std::vector<AlikeHosts> groups;
  const bool are_many = std::ranges::count(diagnosis.hosts, HostVerdict::slow, &HostDiagnosis::verdict) >
                        static_cast<int>(kRowsOfAVerdict);
  for (const HostDiagnosis& host : diagnosis.hosts) {
    const bool by_kind = are_many && host.verdict == HostVerdict::slow;
    const std::size_t number =
        numbers.try_emplace({host.verdict, by_kind ? host.kind : host.cause}, numbers.size()).first->second;
    if (number == groups.size()) groups.push_back({&host});
    groups[number].names.push_back(host.name);
    groups[number].causes_differ |= host.cause != groups[number].first->cause;
  }
  std::ranges::stable_sort(groups, std::greater{},
                           [](const AlikeHosts& group) { return std::pair(group.first->verdict, group.names.size()); });
  return groups;
}

Table grouped_table(const std::vector<AlikeHosts>& groups) {
  Table table{{"hosts", "count", "verdict", "cause"}};
  for (std::size_t first = 0, end = 0; first < groups.size(); first = end) {
    const HostVerdict verdict = groups[first].first->verdict;
    std::vector<std::string> others;
    for (; end < groups.size() && groups[end].first->verdict == verdict; ++end) {
      const AlikeHosts& group = groups[end];
      if (end - first >= kRowsOfAVerdict) {
        others.insert(others.end(), group.names.begin(), group.names.end());
        continue;
      }
      table.push_back({some_hosts(group.names, kListWidth), std::to_string(group.names.size()),
                       std::string(name_of(verdict)),
                       cut_to((group.causes_differ ? "such as: " : "") + group.first->cause, kCauseWidth)});
    }
    if (!others.empty())
      table.push_back({some_hosts(others, kListWidth), std::to_string(others.size()), std::string(name_of(verdict)),
                       "other causes"});
  }
  return table;
}

Table table_of_each(const Diagnosis& diagnosis) {
  std::vector<HostDiagnosis> hosts = diagnosis.hosts;
  std::ranges::stable_sort(hosts, std::greater{}, &HostDiagnosis::verdict);
  Table table{{"host", "verdict", "runs", "cause", "busbw", "predicted", "shown by"}};
  for (const HostDiagnosis& host : hosts) {
    const JudgedSize* top = host.run ? &top_size(diagnosis.runs[*host.run]) : nullptr;
    table.push_back({host.name, std::string(name_of(host.verdict)), std::to_string(host.runs), host.cause,
                     top != nullptr ? to_string(top->measured_bus_bandwidth()) : "",
                     top != nullptr ? to_string(top->predicted.bus_bandwidth()) : "",
                     (top != nullptr ? diagnosis.runs[*host.run].place : host.place).text()});
  }
  return table;
}

void add_cures(const std::vector<AlikeHosts>& groups, Extent extent, DiagnosisSection& section) {
  std::vector<AlikeHosts> cures;
  for (const AlikeHosts& group : groups) {
    const auto same =
        std::ranges::find(cures, group.first->cure, [](const AlikeHosts& each) { return each.first->cure; });
    if (same != cures.end()) same->names.insert(same->names.end(), group.names.begin(), group.names.end());
    if (same == cures.end() && !group.first->cure.empty()) cures.push_back(group);
  }
  if (extent == Extent::page && !cures.empty()) {
    Table table{{"hosts", "how to confirm it", "what to do"}};
    for (const AlikeHosts& group : cures)
      table.push_back({host_list_text(group.names), group.first->check, group.first->cure});
    section.details.emplace_back(std::move(table));
    return;
  }
  for (std::size_t i = 0; i < std::min(cures.size(), kCuresShown); ++i) {
    const HostDiagnosis& host = *cures[i].first;
    section.details.emplace_back(
        fmt::format("{}, as {} shows:", some_hosts(cures[i].names, kListWidth), host.place.text()));
    if (!host.check.empty()) section.details.emplace_back(fmt::format("  To confirm it: {}.", host.check));
    section.details.emplace_back(
        fmt::format("  {}: {}.", host.check.empty() ? "What to do" : "The usual cure", host.cure));
  }
}

void add_islands(const Diagnosis& diagnosis, std::size_t most, DiagnosisSection& section) {
  if (diagnosis.islands.empty()) return;
  section.details.emplace_back(
      fmt::format("Pairs are fast within each of {} islands and slow between them. No host is to blame for that:",
                  diagnosis.islands.size()));
  const std::optional<IslandSwitches>& switches = diagnosis.island_switches;
  for (std::size_t i = 0; i < std::min(most, diagnosis.islands.size()); ++i) {
    const std::string where = !switches                     ? ""
                              : switches->leaves[i].empty() ? ", not in the fabric"
                                                            : ", on " + brief_host_list(switches->leaves[i]);
    section.details.emplace_back("  " + some_hosts(diagnosis.islands[i], most == kIslandsShown ? 100 : SIZE_MAX) +
                                 where);
  }
  if (!switches || std::ranges::any_of(switches->leaves, [](const auto& leaves) { return leaves.empty(); })) {
    section.details.emplace_back(
        "Compare them with the leaf switches (--network), and look at the uplinks, the spines and the routing (ECMP).");
  } else if (switches->shared.empty()) {
    section.details.emplace_back(
        "Each has leaf switches of its own, so look at their uplinks, the spines and the routing (ECMP).");
  } else {
    section.details.emplace_back(
        fmt::format("They do not follow the switches: two share {}. The fabric's file may be out of date, or the hosts "
                    "differ in their rails, subnets or firmware.",
                    brief_host_list(switches->shared)));
  }
}

// What no host is blamed for would otherwise not show in a fleet's summary.
void add_unblamed_runs(const Diagnosis& diagnosis, DiagnosisSection& section) {
  std::set<std::string> blamed;
  for (const HostDiagnosis& host : diagnosis.hosts) {
    if (host.verdict >= HostVerdict::slow) blamed.insert(host.name);
  }
  const auto is_unblamed = [&](const auto& run) {
    return run.hosts.size() > 1 &&
           std::ranges::none_of(run.hosts, [&](const std::string& host) { return blamed.contains(host); });
  };
  const auto add = [&](auto runs, const char* noun) {
    if (runs.empty()) return;
    section.details.emplace_back(fmt::format("No host is to blame for {}, such as {}.",
                                             counted(std::ranges::distance(runs), noun), runs.front()->place.text()));
    section.details.emplace_back("  " + run_verdict(*runs.front()));
  };
  std::vector<const RunDiagnosis*> slow;
  for (const RunDiagnosis& run : diagnosis.runs) {
    if (run.failed() && !run.crosses_islands && is_unblamed(run)) slow.push_back(&run);
  }
  std::vector<const BrokenRun*> failed;
  for (const BrokenRun& run : diagnosis.broken) {
    if (run.failure && is_unblamed(run)) failed.push_back(&run);
  }
  add(slow, diagnosis.islands.empty() ? "slow run" : "other slow run");
  add(failed, "failed run");
}

}  // namespace

std::string some_hosts(const std::vector<std::string>& hosts, std::size_t width) {
  return cut_to(host_list_text(hosts), width);
}

DiagnosisSection hosts_section(const Diagnosis& diagnosis, Extent extent) {
  std::map<HostVerdict, int, std::greater<>> counts;
  for (const HostDiagnosis& host : diagnosis.hosts) ++counts[host.verdict];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [verdict, count] : counts) parts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  const HostVerdict worst = counts.empty() ? HostVerdict::healthy : counts.begin()->first;
  DiagnosisSection section{
      fmt::format("{} in {}, against {}", counted(diagnosis.hosts.size(), "host"),
                  counted(diagnosis.runs.size() + diagnosis.broken.size() + diagnosis.links.size(), "run"),
                  diagnosis.topology),
      nullptr, join(parts, ", "),
      worst >= HostVerdict::slow        ? Tone::bad
      : worst == HostVerdict::undecided ? Tone::doubtful
                                        : Tone::good};
  section.is_summary = true;
  const std::vector<AlikeHosts> groups = alike_hosts(diagnosis);
  const bool is_brief = extent == Extent::one_screen;
  section.details.emplace_back(is_brief ? grouped_table(groups) : table_of_each(diagnosis));
  add_islands(diagnosis, is_brief ? kIslandsShown : SIZE_MAX, section);
  add_unblamed_runs(diagnosis, section);
  section.details.insert(section.details.end(), diagnosis.notes.begin(),
                         diagnosis.notes.begin() + std::min(diagnosis.notes.size(), is_brief ? 2 : SIZE_MAX));
  add_cures(groups, extent, section);
  return section;
}

}  // namespace ringcast
