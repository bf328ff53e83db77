// JUnit XML as Jenkins, GitLab and GitHub's reporters read it. It holds no times, so that equal runs give equal files.
#pragma once

#include <string>
#include <vector>

namespace ringcast {

struct JunitCase {
  enum class Outcome { passed, skipped, failure, error };

  std::string name;
  Outcome outcome = Outcome::passed;
  std::string message, details;
};

struct JunitSuite {
  std::string name;
  std::vector<JunitCase> cases;
};

std::string junit_xml(const std::string& name, const std::vector<JunitSuite>& suites);

}  // namespace ringcast
