#include "sim/measure/steps/step_csv.h"

#include <nlohmann/json.hpp>

#include "sim/core/csv.h"
#include "sim/core/text.h"
#include "sim/measure/measurements.h"
#include "sim/measure/notes.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostMeasuredSteps = 1000;
constexpr std::pair<const char*, double> kStepTimeColumns[] = {{"time_us", 1e-6}, {"time_ms", 1e-3}, {"time_s", 1}};

const std::pair<const char*, double>* step_time_column(const InputFile& file) {
  const auto* found = std::ranges::find_if(kStepTimeColumns, [&](const auto& column) {
    return has_csv_header(file.text, {"config", column.first}) || has_csv_header(file.text, {"layers", column.first});
  });
  return found == std::end(kStepTimeColumns) ? nullptr : found;
}

bool is_among(const std::string& column, std::initializer_list<const char*> names) {
  return std::ranges::find(names, column) != names.end();
}

// As a scenario would have it.
Json step_cell(const CsvTable& table, const CsvRow& row, const std::string& column) {
  const std::string text(table.text(row, column));
  if (lower(text) == "true" || lower(text) == "false") return lower(text) == "true";
  if (is_among(column, {"capacity_factor", "imbalance"})) return table.number(row, column);
  if (column == "chunk_layers") {
    Json counts = Json::array();
    for (const std::string& word : split(text, " "))
      counts.push_back(at_place(table.place(row), [&] { return parse_integer(word, column, 0, INT32_MAX); }));
    return counts;
  }
  const bool is_count =
      !is_among(column, {"config", "bucket", "framework"}) && std::isdigit(static_cast<unsigned char>(text[0])) != 0;
  return is_count ? Json(table.integer(row, column)) : Json(text);
}

}  // namespace

bool is_step_csv(const InputFile& file) { return step_time_column(file) != nullptr; }

void read_step_csv(const InputFile& file, Measurements& into) {
  notes_in_comments(file.text, file.name());  // refuses a later version
  const auto [time_column, unit] = *step_time_column(file);
  const CsvTable table(file.text, file.name(), {time_column});
  for (const CsvRow& row : table.rows()) {
    if (row.is_comment()) continue;
    if (into.steps.size() == kMostMeasuredSteps)
      fail_at(table.place(row), "is past the limit of {} steps", kMostMeasuredSteps);
    MeasuredStep step{table.place(row), seconds(table.number(row, time_column) * unit),
                      std::string(table.text(row, "run"))};
    if (step.time <= Duration{}) fail_at(step.place, "{} must be above zero", time_column);
    Json keys = Json::object();
    for (const std::string& column : table.columns()) {
      if (table.text(row, column).empty() ||
          is_among(column, {time_column, "run", "group", "note", "notes", "remarks", "comment", "memory_gib"}))
        continue;
      if (is_among(column, {"topology", "nodes", "gpus", "launch", "set"})) {
        step.system[column] = column == "nodes" ? std::to_string(table.integer(row, column)) : table.text(row, column);
      } else {
        keys[column] = step_cell(table, row, column);
      }
    }
    step.transformer = std::make_shared<const Json>(std::move(keys));
    into.steps.push_back(std::move(step));
  }
}

}  // namespace ringcast
