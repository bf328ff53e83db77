#include "sim/measure/notes.h"

#include "sim/core/error.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::size_t kNotesBytes = 1 << 16;

// A spreadsheet quotes the line, and pads it with separators.
std::string_view without_padding(std::string_view text) {
  constexpr std::string_view kPadding = " \t\",;|";
  const auto first = text.find_first_not_of(kPadding);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(kPadding) - first + 1);
}

}  // namespace

std::string MachineNotes::operator[](const std::string& key) const {
  const auto found =
      std::find_if(entries.begin(), entries.end(), [&](const auto& entry) { return entry.first == key; });
  return found == entries.end() ? "" : found->second;
}

std::vector<std::string> MachineNotes::library_variables() const {
  std::vector<std::string> variables = split((*this)["env"], " ");
  std::erase_if(variables, [](const auto& text) { return !text.starts_with("NCCL_") && !text.starts_with("RCCL_"); });
  return variables;
}

MachineNotes notes_in_comments(std::string_view text, const std::string& file) {
  MachineNotes notes;
  for (const auto padded : split_lines(text.substr(0, kNotesBytes))) {
    const std::string_view line = without_padding(padded);
    const auto colon = line.find(':');
    if (!line.starts_with('#') || colon == std::string_view::npos) continue;
    const std::string key = lower(trim(line.substr(1, colon - 1)));
    const std::string value(trim(line.substr(colon + 1)));
    if (notes[key].empty()) notes.entries.emplace_back(key, key == "arch" ? lower(value) : value);
  }
  if (!notes["version"].empty() && to_number(notes["version"]) != kMeasurementVersion) {
    fail_at({file}, "is format version {}; this ringcast reads up to {}", notes["version"], kMeasurementVersion);
  }
  return notes;
}

}  // namespace ringcast
