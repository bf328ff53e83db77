// Small operations on the text that users type.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ringcast {

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string upper(std::string_view text);
bool contains(std::string_view text, std::string_view part);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

// The trimmed pieces between any of `separators`, without the empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators);
// Every line, empty ones too, without its ending (LF, CRLF or CR).
std::vector<std::string_view> split_lines(std::string_view text);
// The line, counted from 1, that holds the byte at `offset`.
std::size_t line_at(std::string_view text, std::size_t offset);

// The whole of the trimmed text as a finite number, or as an integer.
std::optional<double> to_number(std::string_view text);
std::optional<std::int64_t> to_integer(std::string_view text, int base = 10);
// As to_integer, with an error that names `what` unless the value is within the bounds.
std::int64_t parse_integer(std::string_view text, std::string_view what, std::int64_t least, std::int64_t most);

struct NumberWithUnit {
  double number = 0;
  std::string unit;
};
std::optional<NumberWithUnit> number_with_unit(std::string_view text);

// "; did you mean 'x'?" when a name is close to `given`, and otherwise the list of names.
std::string suggestion(std::string_view given, const std::vector<std::string>& names);

// A name in lower case, without '-' and '_'.
std::string folded(std::string_view name);
// The position of `given` among `names`, once all are folded; or an error that names `what`.
std::size_t choose(std::string_view given, std::string_view what, std::span<const std::string_view> names);

// "1 node", "2 nodes".
std::string counted(std::int64_t count, std::string_view noun);
// The text as one word of a POSIX shell command.
std::string shell_quoted(std::string_view text);
// The text with its control characters replaced, so that it stays on one line of a terminal.
std::string printable(std::string_view text);

// Of UTF-8 text.
std::size_t count_letters(std::string_view text);
// At most `width` bytes, of which the last three are "..." if it was cut. No letter is split.
std::string cut_to(std::string_view text, std::size_t width);

}  // namespace ringcast
