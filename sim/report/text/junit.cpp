// JUnit XML as Jenkins, GitLab and GitHub's reporters read it. It holds no times, so that equal runs give equal files.
#include <pugixml.hpp>
#include <sstream>

#include "sim/core/text.h"
#include "sim/report/text/check_report.h"

namespace ringcast {
namespace {

// XML has no way to write most control characters.
void set_junit_text(pugi::xml_node node, const char* attribute, const std::string& text) {
  node.append_attribute(attribute) = printable(text).c_str();
}

pugi::xml_node add_junit_case(pugi::xml_node suite, const std::string& file, const std::string& name) {
  pugi::xml_node test = suite.append_child("testcase");
  set_junit_text(test, "classname", file);
  set_junit_text(test, "name", name);
  return test;
}

void add_junit_suite(pugi::xml_node suite, const ScenarioCheck& check) {
  set_junit_text(suite, "name", check.file);
  for (const CheckCase& each : check.cases) {
    pugi::xml_node test =
        add_junit_case(suite, check.file, fmt::format("{}: {}: {}", each.demand, each.result, each.field));
    if (each.passed) continue;
    const std::string message = fmt::format("got {}, expected {}{}", each.got, each.wanted,
                                            each.off_by.empty() ? "" : " (off by " + each.off_by + ")");
    pugi::xml_node failure = test.append_child("failure");
    set_junit_text(failure, "message", message);
    failure.text() = printable(each.source.empty() ? message : message + "; source: " + each.source).c_str();
  }
  if (!check.cases.empty() && check.errors.empty()) return;
  pugi::xml_node test = add_junit_case(suite, check.file, "runs");
  if (!check.errors.empty()) set_junit_text(test.append_child("error"), "message", join(check.errors, "; "));
}

void add_junit_counts(pugi::xml_node node) {
  node.append_attribute("tests") = node.select_nodes(".//testcase").size();
  node.append_attribute("failures") = node.select_nodes(".//failure").size();
  node.append_attribute("errors") = node.select_nodes(".//error").size();
}

}  // namespace

std::string junit_xml(const std::vector<ScenarioCheck>& checks) {
  pugi::xml_document document;
  pugi::xml_node suites = document.append_child("testsuites");
  suites.append_attribute("name") = "ringcast check";
  for (const ScenarioCheck& check : checks) {
    add_junit_suite(suites.append_child("testsuite"), check);
    add_junit_counts(suites.last_child());
  }
  add_junit_counts(suites);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace ringcast
