#include "sim/report/text/table.h"

#include <algorithm>
#include <array>

#include "sim/core/csv.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::size_t kLongestNumber = 24;  // with its unit; a longer cell is prose that starts with a number

}  // namespace

Format parse_format(std::string_view text) {
  constexpr std::array<std::string_view, 3> names{"text", "json", "csv"};
  return static_cast<Format>(choose(text, "format", names));
}

std::vector<bool> numeric_columns(const Table& table) {
  std::vector<bool> numeric;
  for (const auto& row : table) {
    numeric.resize(std::max(numeric.size(), row.size()), true);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const bool blank = &row == table.data() || row[i].empty() || row[i] == "-";
      if (!blank && (!number_with_unit(row[i]) || contains(row[i], ":") || row[i].starts_with("0x") ||
                     row[i].size() > kLongestNumber))
        numeric[i] = false;
    }
  }
  return numeric;
}

std::string table_text(const Table& table, std::string_view indent) {
  const std::vector<bool> numeric = numeric_columns(table);
  std::vector<std::size_t> widths(numeric.size());
  for (const auto& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], count_letters(row[i]));
  }
  std::string text;
  for (const auto& row : table) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - count_letters(row[i]), ' ');
      line += (numeric[i] ? padding + printable(row[i]) : printable(row[i]) + padding) + "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string table_csv(const Table& table) {
  std::string text;
  for (auto row : table) {
    for (auto& cell : row) cell = csv_cell(cell);
    text += join(row, ",") + "\n";
  }
  return text;
}

}  // namespace ringcast
