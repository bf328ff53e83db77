#include "sim/report/text/junit.h"

#include <array>
#include <pugixml.hpp>
#include <sstream>

#include "sim/core/text.h"

namespace ringcast {
namespace {

// XML has no way to write most control characters.
void set_junit_text(pugi::xml_node node, const char* attribute, const std::string& text) {
  node.append_attribute(attribute) = printable(text).c_str();
}

void add_junit_suite(pugi::xml_node node, const JunitSuite& suite) {
  constexpr std::array elements{"", "skipped", "failure", "error"};
  set_junit_text(node, "name", suite.name);
  for (const JunitCase& each : suite.cases) {
    pugi::xml_node test = node.append_child("testcase");
    set_junit_text(test, "classname", suite.name);
    set_junit_text(test, "name", each.name);
    if (each.outcome == JunitCase::Outcome::passed) continue;
    pugi::xml_node outcome = test.append_child(elements.at(static_cast<std::size_t>(each.outcome)));
    set_junit_text(outcome, "message", each.message);
    if (!each.details.empty()) outcome.text() = printable(each.details).c_str();
  }
}

void add_junit_counts(pugi::xml_node node) {
  node.append_attribute("tests") = node.select_nodes(".//testcase").size();
  node.append_attribute("failures") = node.select_nodes(".//failure").size();
  node.append_attribute("errors") = node.select_nodes(".//error").size();
  if (const std::size_t skipped = node.select_nodes(".//skipped").size()) node.append_attribute("skipped") = skipped;
}

}  // namespace

std::string junit_xml(const std::string& name, const std::vector<JunitSuite>& suites) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("testsuites");
  root.append_attribute("name") = name.c_str();
  for (const JunitSuite& suite : suites) {
    add_junit_suite(root.append_child("testsuite"), suite);
    add_junit_counts(root.last_child());
  }
  add_junit_counts(root);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace ringcast
