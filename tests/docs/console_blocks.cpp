#include "tests/docs/console_blocks.h"

#include <algorithm>
#include <set>

#include "sim/core/text.h"

namespace ringcast::test {
namespace {

bool is_gap(const std::string& line) { return trim(line) == "..."; }

Lines lines_of(std::string_view text) {
  Lines lines;
  for (const std::string_view line : split_lines(text)) lines.emplace_back(line);
  return lines;
}

// The share of words that two lines have in common.
double likeness(const std::string& a, const std::string& b) {
  const auto first = split(a, " ");
  const auto second = split(b, " ");
  const auto common = std::count_if(first.begin(), first.end(), [&](const std::string& word) {
    return std::find(second.begin(), second.end(), word) != second.end();
  });
  return a == b ? 1 : static_cast<double>(common) / (std::max(first.size(), second.size()) + 1);
}

std::size_t likest_start(const Lines& passage, const Lines& printed, std::size_t from) {
  std::size_t best = from;
  double best_score = 0;
  for (std::size_t start = from; start + passage.size() <= printed.size(); ++start) {
    double score = 0;
    for (std::size_t i = 0; i < passage.size(); ++i) score += likeness(passage[i], printed[start + i]);
    if (score <= best_score) continue;
    best = start;
    best_score = score;
  }
  return best;
}

bool is_runnable(const std::string& command) {
  static const std::set<std::string> programs{"ringcast", "cat", "cp", "echo", "grep", "head", "sed"};
  return programs.contains(command.substr(0, command.find(' ')));
}

}  // namespace

Lines elide_like(const Lines& shown, const Lines& printed) {
  if (std::none_of(shown.begin(), shown.end(), is_gap)) return printed;
  Lines result;
  std::size_t used = 0;
  for (auto first = shown.begin(); first != shown.end();) {
    const auto gap = std::find_if(first, shown.end(), is_gap);
    const std::size_t count = std::min<std::size_t>(gap - first, printed.size() - used);
    const std::size_t start = first == shown.begin() ? 0
                              : gap == shown.end()   ? printed.size() - count
                                                     : likest_start({first, gap}, printed, used);
    result.insert(result.end(), printed.begin() + start, printed.begin() + start + count);
    used = start + count;
    if (gap == shown.end()) break;
    result.push_back(*gap);
    first = gap + 1;
  }
  return result;
}

std::string refreshed_page(const std::string& page, const std::function<std::string(const std::string&)>& run) {
  const Lines lines = lines_of(page);
  Lines result;
  bool in_block = false;
  for (auto line = lines.begin(); line != lines.end();) {
    if (line->starts_with("```")) {
      in_block = *line == "```console" && (result.empty() || !result.back().starts_with("<!-- not run"));
    }
    result.push_back(*line++);
    if (!in_block || !result.back().starts_with("$ ")) continue;
    std::string command = result.back().substr(2);
    while (command.ends_with('\\') && line != lines.end()) command += "\n" + result.emplace_back(*line++);
    if (!is_runnable(command)) continue;
    const auto end = std::find_if(
        line, lines.end(), [](const std::string& next) { return next.starts_with("$ ") || next.starts_with("```"); });
    for (const std::string& printed : elide_like({line, end}, lines_of(run(command)))) result.push_back(printed);
    line = end;
  }
  return join(result, "\n") + "\n";
}

}  // namespace ringcast::test
