// Rows of cells, as aligned text or as CSV.
#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

namespace ringcast {

enum class Format { text, json, csv };
Format parse_format(std::string_view text);

// The first row is the header.
using Table = std::vector<std::vector<std::string>>;

// Whether each column's cells start with numbers.
std::vector<bool> numeric_columns(const Table& table);

// Numeric columns are aligned right, the others left.
std::string table_text(const Table& table, std::string_view indent = "");
std::string table_csv(const Table& table);

inline double six_places(double value) { return std::round(value * 1e6) / 1e6; }

}  // namespace ringcast
