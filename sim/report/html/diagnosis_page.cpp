#include "sim/report/html/diagnosis_page.h"

#include <map>
#include <set>

#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "sim/report/html/page_parts.h"
#include "sim/report/html/pair_matrix.h"
#include "sim/report/text/diagnosis_words.h"

namespace ringcast {
namespace {

constexpr std::size_t kCausesDrawn = 2, kMostRunsAsBars = 48;

std::string cause_sentence(const RunDiagnosis& run) {
  const Cause* named = run.named_cause();
  if (!run.failed()) return "";
  if (named == nullptr) return " No single simulated fault explains it.";
  if (named->suspect.seen) return fmt::format(" The cause: {}.", named->suspect.description);
  std::vector<std::string> tied;
  for (const Cause& cause : run.causes) {
    if (cause.tied) tied.push_back(cause.suspect.description);
  }
  return tied.size() > 1
             ? fmt::format(" The likeliest causes, which this log cannot tell apart: {}.", join(tied, ", or "))
             : fmt::format(" The likeliest cause: {}.", named->suspect.description);
}

// A log that names no host stands for one under its own name, though a few such are likely of one machine.
bool is_about_hosts(const Diagnosis& diagnosis) {
  if (diagnosis.is_fleet) return diagnosis.hosts.size() > 1;
  const auto is_named = [&](const HostDiagnosis& host) { return std::ranges::count(diagnosis.files, host.name) == 0; };
  return diagnosis.runs.size() + diagnosis.broken.size() > 1 && std::ranges::count_if(diagnosis.hosts, is_named) > 1;
}

// By the worst of its parts.
std::string system_answer(const Diagnosis& diagnosis, const std::vector<DiagnosisSection>& sections) {
  const Tone tone = overall_tone(diagnosis);
  // A log that could not be judged fails too.
  const bool is_unjudged = std::ranges::any_of(diagnosis.broken, [](const BrokenRun& run) { return !run.failure; });
  std::string answer = tone == Tone::good                  ? "PASS: this system is normal."
                       : tone == Tone::bad && !is_unjudged ? "FAIL: this system is not normal."
                                                           : overall_verdict(diagnosis) + ".";
  const auto weight = [](const DiagnosisSection& section) {
    return std::tuple(section.tone, section.run != nullptr, !section.is_summary);
  };
  const auto worst = std::ranges::max_element(sections, {}, weight);
  if (worst == sections.end()) return answer;
  if (!diagnosis.shortfalls.empty() && worst->run == nullptr)
    return fmt::format("{} Against {}: {}.", answer, diagnosis.reference, join(diagnosis.shortfalls, "; "));
  if (worst->run == nullptr) return fmt::format("{} {}: {}.", answer, worst->heading, worst->verdict);
  return fmt::format("{} Its {} is {}.{}", answer, name_of(worst->run->request.collective), worst->verdict,
                     cause_sentence(*worst->run));
}

std::string fleet_answer(const Diagnosis& diagnosis) {
  std::map<HostVerdict, std::vector<std::string>, std::greater<>> hosts;
  for (const HostDiagnosis& host : diagnosis.hosts) hosts[host.verdict].push_back(host.name);
  std::vector<std::string> bad;
  std::size_t count = 0;
  for (const auto& [verdict, names] : hosts) {
    if (verdict < HostVerdict::slow) continue;
    bad.push_back(fmt::format("{} ({})", host_list_text(names), name_of(verdict)));
    count += names.size();
  }
  const std::string all = counted(diagnosis.hosts.size(), "host");
  const std::string islands =
      diagnosis.islands.empty()
          ? ""
          : fmt::format(" The network is slow between {} islands of hosts.", diagnosis.islands.size());
  if (count > 0)
    return fmt::format("FAIL: {} of {} need{} attention: {}.{}", count, all, count == 1 ? "s" : "", join(bad, ", "),
                       islands);
  if (!islands.empty()) return "FAIL: no single host is to blame." + islands;
  return overall_tone(diagnosis) == Tone::good ? fmt::format("PASS: all {} are healthy.", all)
                                               : overall_verdict(diagnosis) + ".";
}

void add_run_curves(const RunDiagnosis& run, Page& page) {
  const std::vector<JudgedSize>& sizes = run.judgement.sizes;
  const auto taking = [](const JudgedSize& size, Duration time) {
    return TimedSize{size.predicted.size, time, size.predicted.bus_bandwidth() * (size.predicted.time / time)};
  };
  std::vector<TimedSeries> series{{"predicted"}, {"measured", {}, Series::Style::points}};
  for (const JudgedSize& size : sizes) {
    Trust& trust = series[0].sizes.emplace_back(timed_size(size.predicted)).trust;
    if (size.band != trust.band) trust = {.band = size.band, .below = 1 - 1 / (1 + size.band.value_or(0))};
    series[1].sizes.emplace_back(taking(size, size.measured)).is_slow = size.mark == SizeMark::slow;
  }
  for (std::size_t rank = 0; rank < run.causes.size() && (rank < kCausesDrawn || run.causes[rank].tied); ++rank) {
    TimedSeries& cause = series.emplace_back(TimedSeries{"simulated: " + run.causes[rank].suspect.description});
    for (std::size_t i = 0; i < sizes.size(); ++i) cause.sizes.push_back(taking(sizes[i], run.causes[rank].times[i]));
  }
  add_collective_curves(series, page);
}

// Every run that has peers: as named bars, or if they are many as points.
void add_peer_chart(const Diagnosis& diagnosis, Page& page) {
  std::vector<const RunDiagnosis*> runs;
  for (const RunDiagnosis& run : diagnosis.runs) {
    if (run.over_peers) runs.push_back(&run);
  }
  std::ranges::stable_sort(runs, std::greater{}, [](const RunDiagnosis* run) { return *run->over_peers; });
  Bars bars{"Measured time as a share of the median of the runs like it", "%", {{"not slow"}, {"slow", Fill::crossed}}};
  Curves points{bars.title, {"runs, slowest first"}, {"%"}, {{"not slow", {}, Series::Style::points}}, "slow"};
  for (const RunDiagnosis* run : runs) {
    const std::string name = fmt::format("{}, {}", run_label(run->hosts, run->place), name_of(run->request.collective));
    const double share = *run->over_peers * 100;
    bars.rows.push_back({name, {run->failed() ? 0 : share, run->failed() ? share : 0}});
    points.series[0].points.push_back(
        {.x = static_cast<double>(bars.rows.size()), .y = share, .note = name, .fails = run->failed()});
  }
  if (runs.empty()) return;
  page.heading("Each run against its peers");
  runs.size() > kMostRunsAsBars ? page.chart(points) : page.chart(bars);
}

void add_section(const DiagnosisSection& section, Page& page) {
  page.heading(section.heading);
  page.verdict(section.verdict, section.tone);
  if (section.run != nullptr) add_run_curves(*section.run, page);
  for (const auto& detail : section.details) {
    if (const Table* table = std::get_if<Table>(&detail)) {
      page.table(*table);
    } else {
      page.paragraph(trim(std::get<std::string>(detail)));
    }
  }
  if (section.run != nullptr) page.table(sizes_table(*section.run));
}

// Once for each system and collective among the runs that are shown.
void add_sound_systems(const std::vector<DiagnosisSection>& sections, bool is_open, Page& page) {
  std::set<std::string> titles;
  for (const DiagnosisSection& section : sections) {
    if (section.run == nullptr) continue;
    const System& system = *section.run->system;
    const std::string title =
        fmt::format("Load of the links in {} on {}, if nothing is wrong", name_of(section.run->request.collective),
                    counted(system.ranks.size(), "rank"));
    if (titles.insert(title).second)
      page.section(title, is_open, [&] { add_link_loads(system, loaded_result(system, section.run->request), page); });
  }
}

}  // namespace

std::string diagnosis_page(const Diagnosis& diagnosis) {
  const std::vector<DiagnosisSection> sections = diagnosis_sections(diagnosis, Extent::page);
  const bool is_fleet = is_about_hosts(diagnosis);
  Page page(is_fleet ? fmt::format("Acceptance test of {}", counted(diagnosis.hosts.size(), "host"))
                     : "Diagnosis of " + diagnosis.topology,
            is_fleet ? fleet_answer(diagnosis) : system_answer(diagnosis, sections), overall_tone(diagnosis));
  for (const DiagnosisSection& section : sections) {
    add_section(section, page);
    if (&section != sections.data()) continue;
    add_pair_matrices(diagnosis, page);
    add_peer_chart(diagnosis, page);
  }
  add_sound_systems(sections, !is_fleet, page);
  add_warnings(diagnosis.warnings, page);
  add_glossary(page);
  return page.html();
}

}  // namespace ringcast
