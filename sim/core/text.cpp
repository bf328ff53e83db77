#include "sim/core/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

#include "sim/core/error.h"

namespace ringcast {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::string_view without_plus(std::string_view text) {
  text = trim(text);
  return text.starts_with('+') ? text.substr(1) : text;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto first = text.find_first_not_of(" \t\r\n");
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = std::tolower(static_cast<unsigned char>(c));
  return result;
}

std::string upper(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = std::toupper(static_cast<unsigned char>(c));
  return result;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const auto& part : parts) result.append(&part == parts.data() ? "" : separator).append(part);
  return result;
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (std::size_t start = 0; start <= text.size();) {
    const auto end = std::min(text.find_first_of(separators, start), text.size());
    if (const auto piece = trim(text.substr(start, end - start)); !piece.empty()) pieces.emplace_back(piece);
    start = end + 1;
  }
  return pieces;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (std::size_t start = 0; start < text.size();) {
    const auto end = std::min(text.find_first_of("\r\n", start), text.size());
    lines.push_back(text.substr(start, end - start));
    start = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
  }
  return lines;
}

std::size_t line_at(std::string_view text, std::size_t offset) {
  return 1 + std::count(text.begin(), text.begin() + std::min(offset, text.size()), '\n');
}

std::optional<NumberWithUnit> number_with_unit(std::string_view text) {
  text = without_plus(text);
  double number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (problem != std::errc() || !std::isfinite(number)) return std::nullopt;
  return NumberWithUnit{number, std::string(trim(text.substr(end - text.data())))};
}

std::optional<double> to_number(std::string_view text) {
  const auto parsed = number_with_unit(text);
  return parsed && parsed->unit.empty() ? std::optional(parsed->number) : std::nullopt;
}

std::optional<std::int64_t> to_integer(std::string_view text, int base) {
  text = without_plus(text);
  std::int64_t number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return problem == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::int64_t parse_integer(std::string_view text, std::string_view what, std::int64_t least, std::int64_t most) {
  const auto number = to_integer(text);
  if (!number || *number < least || *number > most) {
    fail("{} must be a whole number from {} to {}, not '{}'", what, least, most, text);
  }
  return *number;
}

std::string suggestion(std::string_view given, const std::vector<std::string>& names) {
  if (names.empty()) return "";
  const std::string word = lower(given.substr(0, 100));
  const auto distance = [&](const std::string& name) { return edit_distance(word, lower(name)); };
  const auto& best = *std::min_element(names.begin(), names.end(),
                                       [&](const auto& a, const auto& b) { return distance(a) < distance(b); });
  if (distance(best) <= std::max<std::size_t>(2, best.size() / 3) && distance(best) < best.size()) {
    return fmt::format("; did you mean '{}'?", best);
  }
  return "; choose from " + join(names, ", ");
}

std::string folded(std::string_view name) {
  std::string result = lower(trim(name));
  std::erase_if(result, [](char c) { return c == '-' || c == '_'; });
  return result;
}

std::size_t choose(std::string_view given, std::string_view what, std::span<const std::string_view> names) {
  const std::string wanted = folded(given);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (folded(names[i]) == wanted) return i;
  }
  fail("unknown {} '{}'{}", what, given, suggestion(given, std::vector<std::string>(names.begin(), names.end())));
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shell_quoted(std::string_view text) {
  std::string result = "'";
  for (const char c : text) result += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return result + "'";
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::replace_if(
      result.begin(), result.end(), [](unsigned char c) { return c < 0x20 || c == 0x7f; }, ' ');
  return result;
}

std::size_t count_letters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

std::string cut_to(std::string_view text, std::size_t width) {
  if (text.size() <= width) return std::string(text);
  std::size_t end = width - 3;
  while (end > 0 && count_letters(text.substr(end, 1)) == 0) --end;
  return std::string(text.substr(0, end)) + "...";
}

}  // namespace ringcast
