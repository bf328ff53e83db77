// A diagnosis as text, as JSON, as CSV of every size, and as JUnit XML.
#pragma once

#include "sim/compare/diagnose/diagnose.h"
#include "sim/report/text/table.h"

namespace ringcast {

std::string diagnosis_report(const Diagnosis& diagnosis, Format format);
std::string diagnosis_json(const Diagnosis& diagnosis);
std::string diagnosis_junit(const Diagnosis& diagnosis);

}  // namespace ringcast
