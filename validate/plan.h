// A plan is a CSV file with a point to measure on each row, under `# key: value` lines. A measurement file is a plan
// with more columns, so one reader serves both.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace ringcast::measure {

inline constexpr std::array kPointColumns{"kernel",  "dtype",      "trans_a",  "trans_b",    "batch", "m",
                                          "n",       "k",          "inputs",   "outputs",    "pad",   "tile",
                                          "wpt",     "workgroups", "cache",    "collective", "nodes", "gpus",
                                          "devices", "root",       "in_place", "launch",     "env",   "bytes"};

using Cells = std::map<std::string, std::string>;  // by column
using Metadata = std::vector<std::pair<std::string, std::string>>;

struct Sheet {
  Metadata metadata;
  std::vector<std::pair<std::size_t, Cells>> rows;  // each with its line
};

// The cells that a point's kind uses, checked, with defaults filled in.
struct Point {
  Cells cells;

  std::string text(const std::string& column) const;
  std::int64_t number(const std::string& column) const;
  std::vector<std::string> words(const std::string& column) const;
  std::vector<int> devices() const;
  bool is_collective() const { return cells.count("collective") != 0; }
  // Its cells in the order of kPointColumns. Equal points have equal rows.
  std::string row() const;
};

std::string value_of(const Metadata& metadata, const std::string& key);
std::string file_text(const std::string& path);
Sheet parse_sheet(const std::string& text, const std::string& file);
Point parse_point(const Cells& cells, const std::string& place);

// A point that is listed twice is measured once.
std::vector<Point> parse_plan(const std::string& text, const std::string& file);

}  // namespace ringcast::measure
