// A diagnosis in sentences and tables, which the text report and the page both show.
#pragma once

#include <variant>

#include "sim/compare/diagnose/diagnose.h"
#include "sim/report/text/table.h"
#include "sim/report/text/tone.h"

namespace ringcast {

struct DiagnosisSection {
  std::string heading;
  const RunDiagnosis* run = nullptr;  // if it is about one; its table of sizes is not among the details
  std::string verdict;
  Tone tone = Tone::good;
  std::vector<std::variant<std::string, Table>> details;
  bool is_summary = false;  // of the hosts
};

// How much of a fleet is shown.
enum class Extent { one_screen, page };

std::vector<DiagnosisSection> diagnosis_sections(const Diagnosis& diagnosis, Extent extent);
// "PASS ..." or "FAIL ...".
std::string overall_verdict(const Diagnosis& diagnosis);
Tone overall_tone(const Diagnosis& diagnosis);

DiagnosisSection run_section(const RunDiagnosis& run);
DiagnosisSection broken_section(const BrokenRun& run);
DiagnosisSection runs_section(const Diagnosis& diagnosis, Extent extent);
DiagnosisSection links_section(const LinkDiagnosis& links);
DiagnosisSection hosts_section(const Diagnosis& diagnosis, Extent extent);

// Measured against predicted, size by size.
Table sizes_table(const RunDiagnosis& run);
// The largest size that the verdict rests on.
const JudgedSize& top_size(const RunDiagnosis& run);

// "healthy: ..." or "slow: ...", and "failed: ..." or "undecided: ...".
std::string run_verdict(const RunDiagnosis& run);
std::string run_verdict(const BrokenRun& run);
std::string_view verdict_word(const BrokenRun& run);
std::string_view verdict_word(const LinkDiagnosis& links);
Tone tone_of(const RunDiagnosis& run);

// A host list, cut short past `width` letters.
std::string some_hosts(const std::vector<std::string>& hosts, std::size_t width);

}  // namespace ringcast
