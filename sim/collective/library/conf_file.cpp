// An rccl.conf or nccl.conf, read as the libraries read it: a line splits at its first '=', nothing is trimmed or
// unquoted, '#' counts only in the first column, and the first setting of a name wins.
#include <set>

#include "sim/collective/library/variables.h"
#include "sim/core/files.h"
#include "sim/core/text.h"

namespace ringcast {

std::vector<std::string> read_conf_file(const std::string& path, Warnings& warnings) {
  const std::string text = read_text(path, mib(1));
  std::vector<std::string> settings;
  std::set<std::string_view> names;
  Place place{path};
  for (const std::string_view line : split_lines(text)) {
    ++place.line;
    if (trim(line).empty() || trim(line).starts_with('#')) continue;
    const std::string_view name = line.substr(0, line.find('='));
    const std::string_view value = line.substr(std::min(line.size(), name.size() + 1));
    if (name.empty() || name == line || name != upper(name) || name.find_first_of(" \t") != std::string_view::npos) {
      warn(warnings, "{}: the library ignores this line; write NAME=VALUE, in capitals and without blanks or 'export'",
           place.text());
    } else if (value.starts_with('"') || value.starts_with('\'') || contains(value, " #")) {
      fail_at(place, "the library takes quotes and comments as part of the value of {}; remove them", name);
    } else if (names.insert(name).second) {
      settings.emplace_back(line);
    }
  }
  return settings;
}

}  // namespace ringcast
