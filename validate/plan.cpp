#include "plan.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "outcome.h"

namespace ringcast::measure {
namespace {

constexpr std::size_t kLargestSheet = 64 << 20;

std::string trimmed(const std::string& text, const char* margin = " \t\r\"") {
  const auto first = text.find_first_not_of(margin);
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(margin) - first + 1);
}

std::string lowered(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::vector<std::string> split_cells(const std::string& line, char separator) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (const char c : line) {
    quoted ^= c == '"';
    if (c == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  for (auto& cell : cells) cell = trimmed(cell);
  return cells;
}

struct Header {
  char separator = ',';
  std::vector<std::string> columns;
};

// No columns unless the line names `kernel` or `collective`.
Header header_in(const std::string& line) {
  for (const char separator : {',', ';', '\t', '|'}) {
    auto columns = split_cells(lowered(line), separator);
    for (auto& column : columns) std::replace(column.begin(), column.end(), ' ', '_');
    const auto names_kind = [](const std::string& column) { return column == "kernel" || column == "collective"; };
    if (columns.size() > 1 && std::any_of(columns.begin(), columns.end(), names_kind)) return {separator, columns};
  }
  return {};
}

// The columns of each kind of point, with their defaults; nullptr where the plan must give one.
using Columns = std::vector<std::pair<std::string, const char*>>;

const std::map<std::string, Columns>& columns_by_kind() {
  static const Columns gemm{{"dtype", nullptr}, {"trans_a", "N"}, {"trans_b", "T"}, {"batch", "1"},
                            {"m", nullptr},     {"n", nullptr},   {"k", nullptr},   {"cache", "cold"}};
  static const Columns stream{{"dtype", nullptr}, {"m", nullptr}, {"n", "1"}, {"cache", "cold"}};
  const auto both = [](Columns first, const Columns& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  };
  static const std::map<std::string, Columns> kinds{
      {"copy", stream},
      {"elementwise", both(stream, {{"inputs", "1"}, {"outputs", "1"}})},
      {"reduction", stream},
      {"padtranspose", both(stream, {{"pad", nullptr}, {"tile", nullptr}, {"wpt", nullptr}})},
      {"gemm", gemm},
      {"overlap", both(gemm, {{"workgroups", nullptr}})},
      {"p2p", {{"devices", nullptr}, {"bytes", nullptr}, {"cache", "warm"}}},
      {"to_host", {{"devices", nullptr}, {"bytes", nullptr}}},
      {"from_host", {{"devices", nullptr}, {"bytes", nullptr}}},
      {"",
       {{"collective", nullptr},
        {"dtype", "fp32"},
        {"nodes", "1"},
        {"gpus", nullptr},
        {"devices", ""},
        {"root", "0"},
        {"in_place", "0"},
        {"launch", "process-per-gpu"},
        {"env", ""},
        {"bytes", nullptr},
        {"cache", "warm"}}}};
  return kinds;
}

const std::map<std::string, std::vector<std::string>>& choices_by_column() {
  static const std::map<std::string, std::vector<std::string>> choices{
      {"kernel",
       {"copy", "elementwise", "reduction", "padtranspose", "gemm", "overlap", "p2p", "to_host", "from_host"}},
      {"collective",
       {"all_reduce", "all_gather", "reduce_scatter", "alltoall", "broadcast", "reduce", "gather", "scatter",
        "sendrecv"}},
      {"dtype", {"fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "int8", "int32", "int64", "complex64", "complex128"}},
      {"trans_a", {"N", "T"}},
      {"trans_b", {"N", "T"}},
      {"cache", {"cold", "warm"}},
      {"in_place", {"0", "1"}},
      {"launch", {"process-per-gpu", "single-process", "graph"}}};
  return choices;
}

std::string checked_choice(const std::string& column, const std::string& text) {
  std::string listed;
  for (const auto& choice : choices_by_column().at(column)) {
    if (lowered(choice) == lowered(text)) return choice;
    listed += (listed.empty() ? "" : ", ") + choice;
  }
  throw BadInput(column + " must be one of " + listed + ", not '" + text + "'");
}

std::string checked_number(const std::string& column, const std::string& text) {
  static const std::set<std::string> may_be_zero{"inputs", "pad", "root", "devices", "bytes"};
  const int least = may_be_zero.count(column) != 0 ? 0 : 1;
  const std::int64_t most = column == "m" || column == "n" || column == "k" || column == "bytes" ? 1LL << 46 : 1 << 20;
  const bool may_be_thousands = text.size() > 4 && text[text.size() - 4] == '.';
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);  // spreadsheets write 4096.0 and 1E+06
  if (*end != '\0' || value < least || value > static_cast<double>(most) || value != std::floor(value) ||
      may_be_thousands) {
    throw BadInput(column + " must be a whole number from " + std::to_string(least) + " to " + std::to_string(most) +
                   ", not '" + text + "'");
  }
  return std::to_string(static_cast<std::int64_t>(value));
}

// A plan may set only the collective library's variables, and none that names a file or a plug-in.
std::string checked_variable(const std::string& text) {
  const std::string name = text.substr(0, text.find('='));
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  if (name == text || (name.rfind("NCCL_", 0) != 0 && name.rfind("RCCL_", 0) != 0) ||
      text.find('"') != std::string::npos) {
    throw BadInput("env must hold NCCL_NAME=VALUE or RCCL_NAME=VALUE, not '" + text + "'");
  }
  if (has("FILE") || has("PLUGIN") || has("PATH") || has("DIR")) {
    throw BadInput("a plan cannot set " + name + "; export it before the run");
  }
  return text;
}

std::string checked_cell(const std::string& column, const std::string& text) {
  if (choices_by_column().count(column) != 0) return checked_choice(column, text);
  if (column != "devices" && column != "env") return checked_number(column, text);
  std::string list;
  for (const auto& word : Point{{{column, text}}}.words(column)) {
    list += (list.empty() ? "" : " ") + (column == "env" ? checked_variable(word) : checked_number(column, word));
  }
  return list;
}

void check_consistent(const Point& point) {
  const auto devices = point.devices();
  if (point.text("kernel") == "p2p" && devices.size() != 2) {
    throw BadInput("devices must be a source and a destination, such as '0 1'");
  }
  if ((point.text("kernel") == "to_host" || point.text("kernel") == "from_host") && devices.size() != 2) {
    throw BadInput("devices must be a GPU and a NUMA domain, such as '0 1'");
  }
  if (!point.is_collective()) return;
  const auto distinct = static_cast<std::int64_t>(std::set<int>(devices.begin(), devices.end()).size());
  if (!devices.empty() && (distinct != point.number("gpus") || distinct != static_cast<int>(devices.size()))) {
    throw BadInput("devices must list " + point.text("gpus") + " different GPUs");
  }
  if (point.number("root") >= point.number("nodes") * point.number("gpus")) throw BadInput("root is not a rank");
  if (point.text("cache") != "warm") throw BadInput("collectives run with a warm cache only");
}

Point point_from(const Point& given) {
  Point point;
  if (given.text("kernel").empty() == given.text("collective").empty()) {
    throw BadInput("a row must name either a kernel or a collective");
  }
  if (!given.text("kernel").empty()) point.cells["kernel"] = checked_cell("kernel", given.text("kernel"));
  for (const auto& [column, fallback] : columns_by_kind().at(point.text("kernel"))) {
    const std::string text = given.text(column);
    if (text.empty() && fallback == nullptr) throw BadInput("this point needs a value for " + column);
    point.cells[column] = text.empty() ? fallback : checked_cell(column, text);
  }
  check_consistent(point);
  return point;
}

}  // namespace

std::string Point::text(const std::string& column) const {
  const auto found = cells.find(column);
  return found == cells.end() ? "" : found->second;
}

std::int64_t Point::number(const std::string& column) const { return std::stoll(cells.at(column)); }

std::vector<std::string> Point::words(const std::string& column) const {
  std::vector<std::string> list;
  std::istringstream stream(text(column));
  for (std::string word; stream >> word;) list.push_back(word);
  return list;
}

std::vector<int> Point::devices() const {
  std::vector<int> list;
  for (const auto& word : words("devices")) list.push_back(std::stoi(word));
  return list;
}

std::string Point::row() const {
  std::string line;
  for (const char* column : kPointColumns) {
    const std::string cell = text(column);
    line += cell.find_first_of(",;") == std::string::npos ? cell : '"' + cell + '"';
    line += ',';
  }
  line.pop_back();
  return line;
}

std::string value_of(const Metadata& metadata, const std::string& key) {
  for (const auto& [name, value] : metadata) {
    if (name == key) return value;
  }
  return "";
}

std::string file_text(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::vector<char> block(1 << 16);
  while (file && text.size() <= kLargestSheet) {
    file.read(block.data(), static_cast<std::streamsize>(block.size()));
    text.append(block.data(), file.gcount());
  }
  if (text.size() > kLargestSheet) throw BadInput(path + ": is larger than 64 MiB");
  if (!file.eof()) throw BadInput(path + ": cannot be read");
  return text;
}

Sheet parse_sheet(const std::string& text, const std::string& file) {
  if (text.find('\0') != std::string::npos) throw BadInput(file + ": is not UTF-8 text");
  Sheet sheet;
  Header header;
  std::istringstream lines(text.rfind("\xEF\xBB\xBF", 0) == 0 ? text.substr(3) : text);
  std::size_t number = 0;
  const char line_end = text.find('\n') == std::string::npos ? '\r' : '\n';
  for (std::string line; std::getline(lines, line, line_end);) {
    ++number;
    const std::string bare = trimmed(line, " \t\r\",;|");
    if (bare.empty()) continue;
    if (bare[0] == '#') {
      const auto colon = bare.find(':');
      if (colon == std::string::npos) continue;
      sheet.metadata.emplace_back(lowered(trimmed(bare.substr(1, colon - 1))), trimmed(bare.substr(colon + 1)));
    } else if (header.columns.empty()) {
      header = header_in(line);
    } else {
      const auto cells = split_cells(line, header.separator);
      Cells& row = sheet.rows.emplace_back(number, Cells{}).second;
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (cells[i].empty()) continue;
        if (i >= header.columns.size())
          throw BadInput(file + ":" + std::to_string(number) + ": more cells than columns");
        row[header.columns[i]] = cells[i];
      }
    }
  }
  if (header.columns.empty()) throw BadInput(file + ": no header with a 'kernel' or 'collective' column");
  const std::string version = value_of(sheet.metadata, "version");
  if (version.empty()) throw BadInput(file + ": no '# version: 1' line above the header");
  if (version != "1") throw BadInput(file + ": is of version " + version + ", and this program reads version 1");
  return sheet;
}

Point parse_point(const Cells& cells, const std::string& place) {
  try {
    return point_from({cells});
  } catch (const BadInput& error) {
    throw BadInput(place + ": " + error.what());
  }
}

std::vector<Point> parse_plan(const std::string& text, const std::string& file) {
  std::vector<Point> points;
  std::set<std::string> seen;
  for (const auto& [line, cells] : parse_sheet(text, file).rows) {
    Point point = parse_point(cells, file + ":" + std::to_string(line));
    if (seen.insert(point.row()).second) points.push_back(std::move(point));
  }
  if (points.empty()) throw BadInput(file + ": has no points");
  return points;
}

}  // namespace ringcast::measure
