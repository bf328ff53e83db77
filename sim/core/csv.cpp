#include "sim/core/csv.h"

#include <csv.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::size_t kHeaderSearchRows = 30;
constexpr std::size_t kHeaderSearchBytes = 1 << 18;

std::string column_key(std::string_view name) {
  std::string key = lower(trim(name));
  std::replace_if(
      key.begin(), key.end(), [](char c) { return c == ' ' || c == '-'; }, '_');
  return key;
}

struct CsvParse {
  std::vector<CsvRow> rows;
  std::vector<std::string> cells;
  std::size_t row_line = 1;
  bool open_quote = false;
};

CsvParse parse_with(std::string_view text, char separator) {
  const auto on_cell = [](void* data, std::size_t size, void* state) {
    static_cast<CsvParse*>(state)->cells.emplace_back(trim({static_cast<const char*>(data), size}));
  };
  const auto on_row = [](int, void* state) {
    auto& parse = *static_cast<CsvParse*>(state);
    if (std::any_of(parse.cells.begin(), parse.cells.end(), [](const auto& cell) { return !cell.empty(); })) {
      parse.rows.push_back({parse.row_line, std::move(parse.cells)});
    }
    parse.cells.clear();
    parse.open_quote = false;
  };
  CsvParse parse;
  csv_parser parser;
  csv_init(&parser, CSV_REPALL_NL);
  csv_set_delim(&parser, separator);
  std::size_t number = 0;
  for (const auto line : split_lines(text)) {
    ++number;
    if (!std::exchange(parse.open_quote, true)) parse.row_line = number;
    csv_parse(&parser, line.data(), line.size(), on_cell, on_row, &parse);
    csv_parse(&parser, "\n", 1, on_cell, on_row, &parse);
  }
  csv_free(&parser);
  return parse;
}

std::vector<CsvRow> parse_whole(std::string_view text, char separator, const std::string& file) {
  CsvParse parse = parse_with(text, separator);
  if (parse.open_quote) fail_at({file, parse.row_line}, "a quoted cell is never closed");
  return std::move(parse.rows);
}

std::vector<CsvRow> first_rows(std::string_view text, char separator) {
  std::size_t end = 0;
  for (std::size_t line = 0; line < 2 * kHeaderSearchRows && end < text.size(); ++line) {
    end = std::min(text.find('\n', end), text.size() - 1) + 1;
  }
  return parse_with(text.substr(0, std::min(end, kHeaderSearchBytes)), separator).rows;
}

// The row that comes closest to being the header.
struct CsvHeader {
  char separator = ',';
  std::size_t row = 0;
  std::vector<std::string> missing;
};

CsvHeader find_header(std::string_view text, const std::vector<std::string>& required) {
  CsvHeader best{.missing = required};
  for (const char separator : {',', ';', '\t', '|'}) {
    const auto rows = first_rows(text, separator);
    for (std::size_t row = 0; row < std::min(rows.size(), kHeaderSearchRows) && !best.missing.empty(); ++row) {
      std::vector<std::string> missing = required;
      for (const auto& cell : rows[row].cells) {
        std::erase_if(missing, [key = column_key(cell)](const auto& name) { return column_key(name) == key; });
      }
      if (missing.size() < best.missing.size()) best = {separator, row, missing};
    }
  }
  return best;
}

}  // namespace

std::vector<CsvRow> parse_csv_rows(std::string_view text, const std::string& file) {
  // Commas also occur inside cells, as decimal marks, so another separator wins if it splits as many rows.
  char best = ',';
  std::ptrdiff_t most = 1;
  for (const char separator : {',', '|', ';', '\t'}) {
    const auto rows = first_rows(text, separator);
    const auto count = std::count_if(rows.begin(), rows.end(), [](const auto& row) { return row.cells.size() > 2; });
    if (count >= most) std::tie(best, most) = std::pair(separator, count);
  }
  return parse_whole(text, best, file);
}

bool has_csv_header(std::string_view text, const std::vector<std::string>& columns) {
  return find_header(text, columns).missing.empty();
}

CsvTable::CsvTable(std::string_view text, std::string file, const std::vector<std::string>& required)
    : file_(std::move(file)) {
  const CsvHeader header = find_header(text, required);
  if (!header.missing.empty()) {
    fail_at({file_}, "no column '{}'; the header must name {}", header.missing[0], join(required, ", "));
  }
  rows_ = parse_whole(text, header.separator, file_);
  if (rows_.empty()) fail_at({file_}, "is empty");
  const CsvRow names = rows_[header.row];
  for (const auto& name : names.cells) columns_.push_back(column_key(name));
  for (const auto& name : required) {
    if (std::count(columns_.begin(), columns_.end(), column_key(name)) > 1) {
      fail_at(place(names), "two columns are named '{}'", name);
    }
  }
  rows_.erase(rows_.begin(), rows_.begin() + header.row + 1);
  std::erase_if(rows_, [&](const CsvRow& row) { return row.cells == names.cells; });  // files joined end to end
  for (const auto& row : rows_) {
    for (std::size_t extra = columns_.size(); extra < row.cells.size(); ++extra) {
      if (row.cells[extra].empty()) continue;
      fail_at(place(row), "{} cells under a header of {}; is there an unquoted '{}' in a cell?", row.cells.size(),
              columns_.size(), header.separator);
    }
  }
}

std::optional<std::size_t> CsvTable::find(std::string_view column) const {
  const auto found = std::find(columns_.begin(), columns_.end(), column_key(column));
  return found == columns_.end() ? std::nullopt : std::optional<std::size_t>(found - columns_.begin());
}

std::string_view CsvTable::text(const CsvRow& row, std::string_view column) const {
  const auto index = find(column);
  return index && *index < row.cells.size() ? std::string_view(row.cells[*index]) : "";
}

double CsvTable::number(const CsvRow& row, std::string_view column) const {
  const std::string_view given = text(row, column);
  std::string cell(given);
  if (const auto comma = cell.find(','); comma != std::string::npos) {
    if (cell.size() - comma == 4 && comma <= 3 && cell[0] != '0') {
      fail_at(place(row), "{} '{}' could have a decimal comma or a thousands separator; write it with a point or none",
              column, given);
    }
    cell[comma] = '.';
  }
  const auto value = to_number(cell);
  if (!value) fail_at(place(row), "{} must be a plain number, not '{}'", column, given);
  return *value;
}

std::int64_t CsvTable::integer(const CsvRow& row, std::string_view column) const {
  const std::string_view given = text(row, column);
  if (const auto exact = to_integer(given)) return *exact;
  const double value = number(row, column);
  if (value != std::floor(value) || std::abs(value) > 9e18) {
    fail_at(place(row), "{} must be a whole number, not '{}'", column, given);
  }
  return static_cast<std::int64_t>(value);
}

bool CsvRow::is_comment() const {
  const std::string& first = cells[0];
  const bool is_error = first == "#N/A" || (!contains(first, " ") && (first.ends_with('!') || first.ends_with('?')));
  return first.starts_with('#') && !is_error;
}

std::string csv_cell(std::string_view text) {
  const bool formula = !text.empty() && contains("=+-@\t\r", text.substr(0, 1)) && !to_number(text);
  std::string cell = (formula ? "'" : "") + std::string(text);
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  std::string quoted(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
  csv_write(quoted.data(), quoted.size(), cell.data(), cell.size());
  return quoted;
}

}  // namespace ringcast
