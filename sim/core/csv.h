// CSV as people and spreadsheets save it: comma, semicolon or tab, any letter case, empty rows, titles above the
// header.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/core/error.h"

namespace ringcast {

struct CsvRow {
  std::size_t line = 0;
  std::vector<std::string> cells;

  // Starts with #, but not with a spreadsheet's error, such as #N/A or #DIV/0!.
  bool is_comment() const;
};

// Every row that holds anything, for formats without a header.
std::vector<CsvRow> parse_csv_rows(std::string_view text, const std::string& file);

// Whether one of the first lines names all of `columns`.
bool has_csv_header(std::string_view text, const std::vector<std::string>& columns);

class CsvTable {
 public:
  // The header is the first row that names all of `required`. Names match ignoring case, with ' ' and '-' as '_'.
  CsvTable(std::string_view text, std::string file, const std::vector<std::string>& required);

  const std::vector<std::string>& columns() const { return columns_; }
  const std::vector<CsvRow>& rows() const { return rows_; }
  std::optional<std::size_t> find(std::string_view column) const;
  Place place(const CsvRow& row) const { return {file_, row.line}; }

  // Empty where the table lacks the column or the row stops short.
  std::string_view text(const CsvRow& row, std::string_view column) const;
  // These fail with the file, line and column. A decimal comma is read unless it could be a thousands separator.
  double number(const CsvRow& row, std::string_view column) const;
  std::int64_t integer(const CsvRow& row, std::string_view column) const;

 private:
  std::string file_;
  std::vector<std::string> columns_;
  std::vector<CsvRow> rows_;
};

// One cell of output. Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_cell(std::string_view text);

}  // namespace ringcast
