#include "recording.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <iomanip>
#include <sstream>

namespace ringcast::measure {
namespace {

constexpr std::array kFigureColumns{"time_us",  "spread_percent",  "samples",           "memcpy_us",
                                    "alone_us", "copy_alone_GBps", "copy_together_GBps"};

// Text from drivers and libraries, made safe for one cell, or with `whole_line` for one comment.
std::string plain(std::string text, bool whole_line = false) {
  const auto unsafe = [&](char c) {
    return c == '"' || static_cast<unsigned char>(c) < ' ' || (!whole_line && (c == ',' || c == ';'));
  };
  std::replace_if(text.begin(), text.end(), unsafe, ' ');
  return text.erase(text.find_last_not_of(' ') + 1);
}

void put(const std::string& path, const char* mode, const std::string& text) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  const bool written = file != nullptr && std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (file == nullptr || std::fclose(file) != 0 || !written) {
    throw BadInput(path + ": cannot be written: " + std::strerror(errno));
  }
}

std::string header_row() {
  std::string row;
  for (const std::string column : kPointColumns) row += column + ",";
  for (const std::string column : kFigureColumns) row += column + ",";
  return row + "status\n";
}

// What an earlier run left, up to its last whole row.
Sheet earlier_run(const std::string& path, const Metadata& machine) {
  std::string text = access(path.c_str(), F_OK) == 0 ? file_text(path) : "";
  if (text.empty()) return {};
  text.erase(text.rfind('\n') + 1);
  Sheet sheet = parse_sheet(text, path);
  if (value_of(sheet.metadata, "gpu").empty()) throw BadInput(path + ": exists, and is not a measurement file");
  const auto differs = [&](const auto& item) {
    return value_of(sheet.metadata, item.first) != plain(item.second, true);
  };
  if (const auto item = std::find_if(machine.begin(), machine.end(), differs); item != machine.end()) {
    throw BadInput(path + ": was measured with " + item->first + " '" + value_of(sheet.metadata, item->first) +
                   "', and this run has '" + item->second + "'; write to another file");
  }
  return sheet;
}

}  // namespace

std::string metadata_text(const Metadata& metadata) {
  std::string text = "# version: 1\n";
  for (const auto& [key, value] : metadata) {
    if (!value.empty()) text += "# " + key + ": " + plain(value, true) + "\n";
  }
  return text;
}

Recording::Recording(std::string path, const Metadata& machine, const std::string& launch) : path_(std::move(path)) {
  const Sheet earlier = earlier_run(path_, machine);
  std::string launches = value_of(earlier.metadata, "launch");
  if (launches.find(launch) == std::string::npos) launches += (launches.empty() ? "" : " and ") + launch;
  Metadata metadata = machine;
  metadata.emplace_back("launch", launches);

  std::string text = metadata_text(metadata) + header_row();
  for (const auto& [line, cells] : earlier.rows) {
    const Point recorded{cells};
    const Outcome outcome{recorded.text("status")};
    if (outcome.status.empty() || outcome.is("skipped")) continue;
    const Point point = parse_point(cells, path_ + ":" + std::to_string(line));
    count(point, outcome);
    text += point.row();
    for (const char* column : kFigureColumns) text += "," + plain(recorded.text(column));
    text += "," + plain(outcome.status) + "\n";
  }
  const std::string draft = path_ + ".part";
  put(draft, "w", text);
  if (std::rename(draft.c_str(), path_.c_str()) != 0) throw BadInput(path_ + ": " + std::strerror(errno));
}

void Recording::add(const Point& point, const Outcome& outcome) {
  std::ostringstream row;
  row << point.row() << std::setprecision(6);
  for (const char* column : kFigureColumns) {
    row << ',';
    if (const auto figure = outcome.figures.find(column); figure != outcome.figures.end()) row << figure->second;
  }
  row << ',' << plain(outcome.status) << '\n';
  put(path_, "a", row.str());
  count(point, outcome);
}

void Recording::count(const Point& point, const Outcome& outcome) {
  rows_.insert(point.row());
  faults_ += outcome.is("wrong") || outcome.is("failed") || outcome.is("timeout") ? 1 : 0;
}

}  // namespace ringcast::measure
