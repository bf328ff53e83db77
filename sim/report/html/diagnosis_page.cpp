// A diagnosis as a page: each run's points over its prediction, with the curves of the likeliest causes.
#include "sim/core/text.h"
#include "sim/report/html/collective_page.h"
#include "sim/report/html/pair_matrix.h"
#include "sim/report/text/diagnosis_report.h"
#include "sim/report/text/diagnosis_words.h"

namespace ringcast {
namespace {

constexpr std::size_t kCausesDrawn = 2;

void add_run_curves(const RunDiagnosis& run, Page& page) {
  std::vector<CollectiveResult> predicted;
  for (const JudgedSize& size : run.judgement.sizes) {
    predicted.push_back(size.predicted);
    Trust& trust = predicted.back().trust;
    if (size.band != trust.band) trust = {.band = size.band, .below = 1 - 1 / (1 + size.band.value_or(0))};
  }
  std::vector<TimedSeries> series{{"predicted", predicted}};
  const auto add = [&](const std::string& name, Series::Style style, const auto& time_of) {
    TimedSeries& added = series.emplace_back(TimedSeries{name, predicted, style});
    for (std::size_t i = 0; i < predicted.size(); ++i) {
      added.results[i].time = time_of(i);
      added.results[i].trust.band.reset();
    }
  };
  add("measured", Series::Style::points, [&](std::size_t i) { return run.judgement.sizes[i].measured; });
  for (std::size_t rank = 0; rank < std::min(kCausesDrawn, run.causes.size()); ++rank) {
    const Cause& cause = run.causes[rank];
    add(cause.suspect.description, Series::Style::dashed, [&](std::size_t i) { return cause.times[i]; });
  }
  add_collective_curves(series, page);
}

// Each run's time over its peers', slowest first.
void add_peer_bars(const Diagnosis& diagnosis, Page& page) {
  constexpr std::size_t kRunsDrawn = 12;
  Bars bars{"Time as a share of the median run's, slowest first", "%"};
  for (const RunDiagnosis& run : diagnosis.runs) {
    if (run.over_peers)
      bars.rows.push_back({fmt::format("{}, {}", run_label(run.hosts, run.place), name_of(run.request.collective)),
                           {*run.over_peers * 100}});
  }
  std::stable_sort(bars.rows.begin(), bars.rows.end(),
                   [](const auto& a, const auto& b) { return a.values > b.values; });
  bars.rows.resize(std::min(bars.rows.size(), kRunsDrawn));
  if (!bars.rows.empty()) page.chart(bars);
}

}  // namespace

std::string diagnosis_page(const Diagnosis& diagnosis) {
  Page page(diagnosis.is_fleet ? fmt::format("Acceptance test of {}", counted(diagnosis.hosts.size(), "host"))
                               : "Diagnosis of " + diagnosis.topology);
  page.verdict(overall_verdict(diagnosis), overall_tone(diagnosis));
  const std::vector<DiagnosisSection> sections = diagnosis_sections(diagnosis, Extent::page);
  for (const DiagnosisSection& section : sections) {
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
    if (&section != sections.data()) continue;
    add_pair_matrices(diagnosis, page);
    add_peer_bars(diagnosis, page);
  }
  if (!diagnosis.runs.empty()) add_link_loads(*diagnosis.runs[0].system, diagnosis.runs[0].request, page);
  add_warnings(diagnosis.warnings, page);
  return page.html();
}

}  // namespace ringcast
