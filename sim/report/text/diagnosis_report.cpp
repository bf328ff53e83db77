#include "sim/report/text/diagnosis_report.h"

#include "sim/core/host_list.h"
#include "sim/core/text.h"
#include "sim/report/text/diagnosis_words.h"
#include "sim/report/text/junit.h"

namespace ringcast {
namespace {

std::string diagnosis_text(const Diagnosis& diagnosis) {
  std::string text;
  for (const DiagnosisSection& section : diagnosis_sections(diagnosis, Extent::one_screen)) {
    text += printable(section.heading) + "\n";
    if (section.run != nullptr) text += table_text(sizes_table(*section.run), "  ") + "\n";
    text += "  " + printable(section.verdict) + "\n";
    for (const auto& detail : section.details) {
      const Table* table = std::get_if<Table>(&detail);
      text += table != nullptr ? table_text(*table, "    ") : "  " + printable(std::get<std::string>(detail)) + "\n";
    }
    text += "\n";
  }
  return text + printable(overall_verdict(diagnosis)) + "\n";
}

std::string first_cause(const RunDiagnosis& run) {
  const Cause* cause = run.named_cause();
  return run.failed() && cause != nullptr ? cause->suspect.description : "";
}

// A row for each size; then one for each run that has no sizes, each slow link and each thing that the topology lacks;
// and for a fleet, one for each host and island.
std::string diagnosis_csv(const Diagnosis& diagnosis) {
  Table table{{"file", "run", "collective", "ranks", "bytes", "measured_us", "time_us", "ratio", "band", "range",
               "mark", "verdict", "cause", "row"}};
  const auto fixed = [](double value) { return fmt::format("{:.3f}", value); };
  for (const RunDiagnosis& run : diagnosis.runs) {
    for (const JudgedSize& size : run.judgement.sizes) {
      table.push_back({run.place.file, run_label(run.hosts, run.place), std::string(name_of(run.request.collective)),
                       std::to_string(size.predicted.ranks), fmt::format("{:.0f}", size.predicted.size.value),
                       fixed(size.measured.us()), fixed(size.predicted.time.us()), fixed(size.ratio()),
                       size.band ? fixed(*size.band) : "", std::string(name_of(size.range)),
                       std::string(name_of(size.mark)), std::string(name_of(run.health())), first_cause(run), "size"});
    }
  }
  const auto add = [&](const char* row, const std::string& file, const std::string& name, std::string_view verdict,
                       const std::string& cause) {
    table.push_back({file, name, "", "", "", "", "", "", "", "", "", std::string(verdict), cause, row});
  };
  for (const BrokenRun& run : diagnosis.broken)
    add("run", run.place.file, run_label(run.hosts, run.place), verdict_word(run), run.account.reason);
  for (const LinkDiagnosis& links : diagnosis.links) {
    for (const SlowLink& link : links.slow)
      add("link", links.file, link.name, "slow",
          fmt::format("{}, where {} is normal", to_string(link.rate), to_string(link.normal)));
    for (const LinkGroup& group : links.groups) {
      if (group.all_slow) add("link", links.file, group.name, "slow", "all links of this kind are slow");
    }
  }
  for (const std::string& shortfall : diagnosis.shortfalls) add("topology", diagnosis.topology, "", "slow", shortfall);
  if (!diagnosis.is_fleet) return table_csv(table);
  for (const HostDiagnosis& host : diagnosis.hosts)
    add("host", host.place.file, host.name, name_of(host.verdict), host.cause);
  for (const auto& island : diagnosis.islands)
    add("island", "", host_list_text(island), "slow", "slow to the other islands");
  return table_csv(table);
}

JunitCase junit_case(const DiagnosisSection& section, JunitCase::Outcome if_bad) {
  using enum JunitCase::Outcome;
  JunitCase test{section.heading,
                 section.tone == Tone::bad    ? if_bad
                 : section.tone == Tone::good ? passed
                                              : skipped,
                 section.verdict};
  for (const auto& detail : section.details) {
    if (const auto* sentence = std::get_if<std::string>(&detail)) test.details += std::string(trim(*sentence)) + " ";
  }
  return test;
}

}  // namespace

std::string diagnosis_report(const Diagnosis& diagnosis, Format format) {
  return format == Format::text  ? diagnosis_text(diagnosis)
         : format == Format::csv ? diagnosis_csv(diagnosis)
                                 : diagnosis_json(diagnosis);
}

std::string diagnosis_junit(const Diagnosis& diagnosis) {
  using enum JunitCase::Outcome;
  JunitSuite hosts{"hosts"}, runs{"runs"};
  for (const HostDiagnosis& host : diagnosis.hosts) {
    std::vector<std::string> details{host.place.text(), host.check, host.cure};
    std::erase(details, "");
    hosts.cases.push_back({host.name,
                           host.verdict == HostVerdict::healthy     ? passed
                           : host.verdict == HostVerdict::undecided ? skipped
                                                                    : failure,
                           fmt::format("{}: {}", name_of(host.verdict), host.cause), join(details, "; ")});
  }
  for (const auto& island : diagnosis.islands)
    hosts.cases.push_back({"island " + host_list_text(island), failure, "slow to the other islands"});
  if (!diagnosis.reference.empty())
    runs.cases.push_back({diagnosis.topology + " against " + diagnosis.reference,
                          diagnosis.shortfalls.empty() ? passed : failure, join(diagnosis.shortfalls, "; ")});
  for (const LinkDiagnosis& links : diagnosis.links) runs.cases.push_back(junit_case(links_section(links), failure));
  for (const RunDiagnosis& run : diagnosis.runs) {
    runs.cases.push_back(junit_case(run_section(run), failure));
    if (!first_cause(run).empty()) runs.cases.back().message += "; likeliest cause: " + first_cause(run);
  }
  for (const BrokenRun& run : diagnosis.broken)
    runs.cases.push_back(junit_case(broken_section(run), run.failure ? failure : error));
  return junit_xml("ringcast diagnose", {hosts, runs});
}

}  // namespace ringcast
