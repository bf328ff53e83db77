#include "sim/report/text/diagnosis_words.h"

#include <set>

#include "sim/core/text.h"

namespace ringcast {
namespace {

// Up to this many runs, or sets of hosts, are shown in full on a terminal. A page shows so many runs, and beyond that
// each one that a host's verdict rests on.
constexpr std::size_t kRunsInFull = 3, kRunsOnAPage = 32;

DiagnosisSection dump_section(const Diagnosis& diagnosis) {
  if (diagnosis.reference.empty()) {
    DiagnosisSection section{diagnosis.topology, nullptr, "doubtful: the topology itself looks wrong", Tone::doubtful};
    section.details.assign(diagnosis.dump_doubts.begin(), diagnosis.dump_doubts.end());
    section.details.emplace_back("Predictions include these flaws, and so hide them; give a reference with --expect.");
    return section;
  }
  DiagnosisSection section{diagnosis.topology + " against " + diagnosis.reference, nullptr,
                           "complete: it has every GPU, link, NIC and slot of the reference"};
  if (diagnosis.shortfalls.empty()) return section;
  section.verdict = "incomplete: it falls short of the reference";
  section.tone = Tone::bad;
  section.details.assign(diagnosis.shortfalls.begin(), diagnosis.shortfalls.end());
  return section;
}

std::size_t count_host_sets(const Diagnosis& diagnosis) {
  std::set<std::string> labels;
  for (const RunDiagnosis& run : diagnosis.runs) labels.insert(run_label(run.hosts, run.place));
  for (const BrokenRun& run : diagnosis.broken) labels.insert(run_label(run.hosts, run.place));
  for (const LinkDiagnosis& links : diagnosis.links) labels.insert(links.label);
  return labels.size();
}

std::set<const RunDiagnosis*> telling_runs(const Diagnosis& diagnosis) {
  std::set<const RunDiagnosis*> telling;
  for (const HostDiagnosis& host : diagnosis.hosts) {
    if (host.run) telling.insert(&diagnosis.runs[*host.run]);
  }
  return telling;
}

// Those that a host's verdict rests on come first.
std::vector<const RunDiagnosis*> runs_to_show(const Diagnosis& diagnosis) {
  const std::set<const RunDiagnosis*> telling = telling_runs(diagnosis);
  std::vector<const RunDiagnosis*> shown;
  for (const RunDiagnosis& run : diagnosis.runs) {
    if (diagnosis.runs.size() <= kRunsInFull || tone_of(run) != Tone::good) shown.push_back(&run);
  }
  std::ranges::stable_sort(shown, {},
                           [&](const RunDiagnosis* run) { return std::pair(!run->failed(), !telling.contains(run)); });
  return shown;
}

}  // namespace

std::string_view verdict_word(const LinkDiagnosis& links) {
  return name_of(links.failed() ? Health::slow : links.untimed.empty() ? Health::healthy : Health::undecided);
}

DiagnosisSection links_section(const LinkDiagnosis& links) {
  DiagnosisSection section{links.file + ": TransferBench" + (links.host.empty() ? "" : " on " + links.host), nullptr,
                           "healthy: no link is slow"};
  Table groups{{"transfers", "count", "slowest", "median", "predicted", ""}};
  for (const LinkGroup& group : links.groups) {
    groups.push_back({group.name, std::to_string(group.count), to_string(group.slowest), to_string(group.median),
                      group.predicted ? to_string(*group.predicted) : "-", group.all_slow ? "all slow" : ""});
  }
  section.details.emplace_back(std::move(groups));
  if (!links.untimed.empty()) {
    const std::set<std::string> distinct(links.untimed.begin(), links.untimed.end());
    std::vector<std::string> names(distinct.begin(), distinct.end());
    names.resize(std::min<std::size_t>(names.size(), 8));
    section.tone = Tone::doubtful;
    section.verdict = "undecided: no link that was timed is slow";
    section.details.emplace_back(
        fmt::format("Only {} of the {} transfers between linked GPUs were timed. Not timed, one way or both: {}{}.",
                    links.possible - links.untimed.size(), links.possible, join(names, ", "),
                    names.size() < distinct.size() ? ", and more" : ""));
  }
  if (!links.failed()) return section;
  section.tone = Tone::bad;
  section.verdict =
      links.slow.empty()          ? "slow: all links of one kind are far below the prediction"
      : !links.common_gpu.empty() ? fmt::format("slow: {} links, all of {}", links.slow.size(), links.common_gpu)
      : links.slow.size() == 1    ? "slow: the link " + links.slow[0].name
                                  : fmt::format("slow: {} links, worst {}", links.slow.size(), links.slow[0].name);
  Table slow{{"slow link", "rate", "links like it", "share"}};
  for (const SlowLink& link : links.slow) {
    slow.push_back({link.name, to_string(link.rate), to_string(link.normal),
                    fmt::format("{:.0f}%", link.rate / link.normal * 100)});
  }
  if (!links.slow.empty()) section.details.emplace_back(std::move(slow));
  return section;
}

Tone overall_tone(const Diagnosis& diagnosis) {
  if (diagnosis.failed()) return Tone::bad;
  const bool has_doubts =
      !diagnosis.dump_doubts.empty() ||
      std::ranges::count(diagnosis.hosts, HostVerdict::undecided, &HostDiagnosis::verdict) > 0 ||
      std::ranges::count(diagnosis.runs, Tone::doubtful, tone_of) > 0 ||
      (!diagnosis.runs.empty() && std::ranges::none_of(diagnosis.runs,
                                                       [](const RunDiagnosis& run) {
                                                         return run.judgement.ranges.back().range == SizeRange::large;
                                                       })) ||
      std::ranges::any_of(diagnosis.links, [](const auto& links) { return !links.untimed.empty(); });
  return has_doubts ? Tone::doubtful : Tone::good;
}

std::string overall_verdict(const Diagnosis& diagnosis) {
  if (overall_tone(diagnosis) == Tone::good) return "PASS";
  if (!diagnosis.failed()) return "PASS, with doubts: nothing is shown to be slow, nor all to be healthy";
  std::vector<std::string> reasons, to_look_at;
  const auto add = [&](std::int64_t count, std::string_view noun, std::string_view rest = "") {
    if (count > 0) reasons.push_back(counted(count, noun) + std::string(rest));
  };
  if (!diagnosis.shortfalls.empty()) reasons.emplace_back("the topology falls short of the reference");
  add(std::ranges::count_if(diagnosis.dumps, [](const HostDump& dump) { return !dump.shortfalls.empty(); }),
      "incomplete dump");
  if (std::ranges::any_of(diagnosis.links, &LinkDiagnosis::failed))
    reasons.emplace_back("TransferBench shows a slow link");
  const auto failed =
      std::ranges::count_if(diagnosis.broken, [](const BrokenRun& run) { return run.failure.has_value(); });
  add(std::ranges::count_if(diagnosis.runs, &RunDiagnosis::failed), "slow run");
  add(failed, "failed run");
  add(std::ssize(diagnosis.broken) - failed, "log", " not judged");
  add(std::ranges::count(diagnosis.hosts, HostVerdict::missing, &HostDiagnosis::verdict), "host", " without a log");
  add(std::ssize(diagnosis.islands), "island");
  for (const HostDiagnosis& host : diagnosis.hosts) {
    if (host.verdict >= HostVerdict::slow) to_look_at.push_back(host.name);
  }
  if (!to_look_at.empty() && to_look_at.size() < diagnosis.hosts.size())
    reasons.push_back("look at " + some_hosts(to_look_at, 50));
  return "FAIL: " + join(reasons, "; ");
}

std::vector<DiagnosisSection> diagnosis_sections(const Diagnosis& diagnosis, Extent extent) {
  const std::size_t host_sets = count_host_sets(diagnosis);
  const bool is_page = extent == Extent::page;
  std::vector<DiagnosisSection> sections;
  if (!diagnosis.reference.empty() || !diagnosis.dump_doubts.empty()) sections.push_back(dump_section(diagnosis));
  if (extent == Extent::one_screen && host_sets > kRunsInFull) {
    if (!sections.empty() && sections[0].tone == Tone::good) sections.clear();
    sections.push_back(hosts_section(diagnosis, extent));
    sections.back().details.emplace_back(
        "Diagnose one log by itself to see it in full; --html and --format json have them all.");
    return sections;
  }
  const bool has_hosts = diagnosis.is_fleet || host_sets > 1 || !diagnosis.dumps.empty();
  if (has_hosts && is_page) sections.insert(sections.begin(), hosts_section(diagnosis, extent));
  std::size_t left_out = 0;
  const auto add_some = [&](const auto& parts, const auto& section_of, std::size_t most_on_a_page) {
    const std::size_t most = is_page ? most_on_a_page : kRunsInFull;
    for (std::size_t i = 0; i < std::min(parts.size(), most); ++i) sections.push_back(section_of(parts[i]));
    left_out += parts.size() - std::min(parts.size(), most);
  };
  std::vector<LinkDiagnosis> links = diagnosis.links;
  if (!is_page && links.size() > kRunsInFull)
    std::erase_if(links, [](const LinkDiagnosis& each) { return !each.failed() && each.untimed.empty(); });
  add_some(links, links_section, SIZE_MAX);
  add_some(diagnosis.broken, broken_section, SIZE_MAX);
  add_some(
      runs_to_show(diagnosis), [](const RunDiagnosis* run) { return run_section(*run); },
      std::max<std::size_t>(kRunsOnAPage, std::ranges::count_if(telling_runs(diagnosis), &RunDiagnosis::failed)));
  if (diagnosis.runs.size() > 1) sections.push_back(runs_section(diagnosis, extent));
  if (has_hosts && extent == Extent::one_screen) sections.push_back(hosts_section(diagnosis, extent));
  if (left_out == 0) return sections;
  auto& details = sections.back().details;
  details.emplace(is_page ? details.begin() : details.end(),
                  fmt::format("{} more that are not healthy are not shown in full; {} has them all.", left_out,
                              is_page ? "this table" : "--format json"));
  return sections;
}

}  // namespace ringcast
