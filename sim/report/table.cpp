#include "sim/report/table.h"

#include <algorithm>
#include <array>

#include "sim/core/csv.h"
#include "sim/core/text.h"

namespace ringcast {

Format parse_format(std::string_view text) {
  constexpr std::array<std::string_view, 3> names{"text", "json", "csv"};
  return static_cast<Format>(choose(text, "format", names));
}

std::string table_text(const Table& table, std::string_view indent) {
  struct Column {
    std::size_t width = 0;
    bool numeric = true;
  };
  std::vector<Column> columns;
  for (const auto& row : table) {
    columns.resize(std::max(columns.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      columns[i].width = std::max(columns[i].width, row[i].size());
      const bool blank = &row == table.data() || row[i].empty() || row[i] == "-";
      if (!blank && (!number_with_unit(row[i]) || contains(row[i], ":"))) columns[i].numeric = false;
    }
  }
  std::string text;
  for (const auto& row : table) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(columns[i].width - row[i].size(), ' ');
      line += (columns[i].numeric ? padding + printable(row[i]) : printable(row[i]) + padding) + "  ";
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
