#include "sim/report/text/scenario_report.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/report/text/choice_text.h"
#include "sim/report/text/result_text.h"

namespace ringcast {
namespace {

// Digits past the twelfth are noise.
Json tidy_json(const FieldValue& value) {
  const auto* real = std::get_if<double>(&value);
  return real == nullptr ? json_of(value) : Json(std::strtod(fmt::format("{:.12g}", *real).c_str(), nullptr));
}

Json fields_json(const Fields& fields) {
  Json object = Json::object();
  for (const Field& field : fields) object[field.name] = tidy_json(field.value);
  return object;
}

void add_explanation(const Result& result, Json& json) {
  json["explanation"] = explanation_text(result);
  if (const auto* call = std::get_if<CollectiveExplanation>(&result.explanation))
    json["engine"] = name_of(call->engine);
  const auto* step = std::get_if<StepExplanation>(&result.explanation);
  if (step == nullptr) return;
  json["engine"] = name_of(step->step.engine);
  json["critical_path"] = Json::array();
  for (const WorkTotal& work : step->step.critical_path) {
    json["critical_path"].push_back({{"name", work.name},
                                     {"kind", name_of(work.kind)},
                                     {"count", work.count},
                                     {"time_us", tidy_json(work.time.us())}});
  }
}

std::string scenario_json(const ScenarioRun& run, bool explain) {
  Json results = Json::array();
  for (const ResultRow& row : result_rows(run)) {
    results.push_back(fields_json(row.fields));
    if (row.result->flip)
      results.back()["flip"] = flip_json(*row.result->flip, *row.result->time, choice_of(*row.result));
    if (explain) add_explanation(*row.result, results.back());
  }
  Json ranking = Json::array();
  Json failures = Json::array();
  for (const RankedGroup& group : rank_points(run)) {
    for (const Standing& standing : group.standings) {
      Json entry = fields_json(point_fields(run.scenario, standing.point));
      if (const std::string& error = run.points[standing.point].error; !error.empty()) {
        failures.emplace_back(entry)["error"] = error;
        continue;
      }
      entry["ranking"] = standing.rank ? Json(*standing.rank) : Json();
      entry["change_percent"] = standing.ratio ? tidy_json(100 * (*standing.ratio - 1)) : Json();
      entry["is_base"] = standing.point == group.base;
      ranking.push_back(std::move(entry));
    }
  }
  return json_text({{"version", 1},
                    {"title", run.scenario.title},
                    {"results", std::move(results)},
                    {"ranked_by", run.scenario.rank.by},
                    {"ranking", std::move(ranking)},
                    {"failures", std::move(failures)},
                    {"warnings", run_warnings(run)}});
}

std::string scenario_csv(const ScenarioRun& run) {
  std::vector<ResultRow> rows = result_rows(run);
  for (std::size_t point = 0; point < run.points.size(); ++point) {
    if (run.points[point].error.empty()) continue;
    rows.push_back({point, nullptr, point_fields(run.scenario, point)});
    rows.back().fields.push_back({"error", run.points[point].error});
  }
  std::vector<std::string> columns;
  for (const ResultRow& row : rows) {
    for (const Field& field : row.fields) {
      if (std::find(columns.begin(), columns.end(), field.name) == columns.end()) columns.push_back(field.name);
    }
  }
  Table table{columns};
  for (const ResultRow& row : rows) {
    auto& cells = table.emplace_back();
    for (const std::string& column : columns) {
      const FieldValue* value = find_field(row.fields, column);
      cells.push_back(value == nullptr ? "" : text_of(*value));
    }
  }
  return table_csv(table);
}

}  // namespace

std::string change_text(double ratio) {
  const double percent = 100 * (ratio - 1);
  return std::abs(percent) < 0.05 ? "0%" : fmt::format("{:+.{}f}%", percent, std::abs(percent) < 99.95 ? 1 : 0);
}

std::string scenario_report(const ScenarioRun& run, const ScenarioReportOptions& options) {
  if (options.format == Format::json) return scenario_json(run, options.explain);
  return options.format == Format::csv ? scenario_csv(run) : scenario_text(run, options);
}

}  // namespace ringcast
