// What `check` found: a short diff, every case as JSON or CSV, and JUnit XML for CI servers.
#pragma once

#include "sim/compare/check/check.h"
#include "sim/report/text/table.h"

namespace ringcast {

// Text lists only the first misses of each file, unless `all` asks for every case.
std::string check_report(const std::vector<ScenarioCheck>& checks, Format format, bool all);

// A test suite for each file, and a test for each case.
std::string junit_xml(const std::vector<ScenarioCheck>& checks);

}  // namespace ringcast
