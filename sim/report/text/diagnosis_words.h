// A diagnosis in sentences and tables, which the text report and the page both show.
#pragma once

#include <variant>

#include "sim/compare/diagnose/diagnose.h"
#include "sim/report/html/page.h"

namespace ringcast {

struct DiagnosisSection {
  std::string heading;
  const RunDiagnosis* run = nullptr;  // if it is about one; its table of sizes is not among the details
  std::string verdict;
  Tone tone = Tone::good;
  std::vector<std::variant<std::string, Table>> details;
};

// Of many runs, only the first few that are not healthy get a section of their own.
std::vector<DiagnosisSection> diagnosis_sections(const Diagnosis& diagnosis);

// Measured against predicted, size by size.
Table sizes_table(const RunDiagnosis& run);

// "healthy: ..." or "slow: ...", for one run; and "PASS ..." or "FAIL ..." for everything.
std::string run_verdict(const RunDiagnosis& run);
std::string overall_verdict(const Diagnosis& diagnosis);
Tone overall_tone(const Diagnosis& diagnosis);

}  // namespace ringcast
