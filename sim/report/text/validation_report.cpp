#include "sim/report/text/validation_report.h"

#include <nlohmann/json.hpp>

#include "sim/core/text.h"
#include "sim/report/text/calibration_report.h"

namespace ringcast {
namespace {

constexpr std::array kPointVerdicts{PointVerdict::within, PointVerdict::off, PointVerdict::faulty,
                                    PointVerdict::missing, PointVerdict::skipped};

std::optional<double> validation_us(const std::optional<Duration>& time) {
  return time ? std::optional(time->us()) : std::nullopt;
}

std::optional<double> validation_percent(const std::optional<double>& share) {
  return share ? std::optional(100 * *share) : std::nullopt;
}

Json validated_point_json(const ValidatedPoint& point) {
  const auto or_null = [](const std::optional<double>& value) { return value ? Json(*value) : Json(); };
  return {{"kind", point.kind},
          {"point", point.label},
          {"verdict", name_of(point.verdict)},
          {"time_us", or_null(validation_us(point.predicted))},
          {"measured_us", or_null(validation_us(point.measured))},
          {"error_percent", or_null(validation_percent(point.error()))},
          {"spread_percent", or_null(validation_percent(point.spread))},
          {"trust", point.trust ? Json(name_of(point.trust->basis)) : Json()},
          {"note", point.note}};
}

Json kind_summary_json(const KindSummary& kind) {
  const auto percent = [&](double share) { return kind.compared > 0 ? Json(100 * share) : Json(); };
  return {{"kind", kind.kind},
          {"points", kind.points},
          {"compared", kind.compared},
          {"off", kind.off},
          {"mean_percent", percent(kind.errors.mean)},
          {"median_percent", percent(kind.errors.median)},
          {"bias_percent", percent(kind.bias)},
          {"worst_percent", percent(kind.worst)}};
}

std::string validation_json(const Validation& validation) {
  Json document{{"version", 1},
                {"passed", validation.passed()},
                {"tolerance_percent", 100 * validation.tolerance},
                {"measurements", validation.measurements},
                {"model", validation.model},
                {"topology", validation.topology}};
  for (const auto& [key, value] : validation.machine.entries) document["machine"][key] = value;
  for (const auto verdict : kPointVerdicts)
    document["counts"][std::string(name_of(verdict))] = validation.count(verdict);
  document["kinds"] = Json::array();
  for (const auto& kind : validation.kinds) document["kinds"].push_back(kind_summary_json(kind));
  document["results"] = Json::array();
  for (const auto& point : validation.points) document["results"].push_back(validated_point_json(point));
  if (validation.calibration) {
    document["calibration"] = parse_json(calibration_report(*validation.calibration, Format::json), "calibration");
  }
  document["warnings"] = validation.warnings;
  return json_text(document);
}

// The CSV has the fields of the JSON.
std::string validation_csv(const Validation& validation) {
  Table table(1);
  const Json blank = validated_point_json({});
  for (const auto& field : blank.items()) table[0].push_back(field.key());
  for (const auto& point : validation.points) {
    auto& row = table.emplace_back();
    for (const Json& value : validated_point_json(point)) {
      row.push_back(value.is_number() ? fmt::format("{:.6g}", value.get<double>())
                    : value.is_null() ? ""
                                      : value.get<std::string>());
    }
  }
  return table_csv(table);
}

}  // namespace

Table validated_points_table(const Validation& validation) {
  const auto time = [](const std::optional<Duration>& value) { return value ? to_string(*value) : "-"; };
  Table table{{"point", "predicted", "measured", "error", "spread", "verdict", "trust", "limit or cause"}};
  for (const auto& point : validation.points) {
    const bool fine = point.verdict == PointVerdict::within || point.verdict == PointVerdict::skipped;
    table.push_back({point.label, time(point.predicted), time(point.measured),
                     point.error() ? fmt::format("{:+.1f}%", 100 * *point.error()) : "-",
                     point.spread ? fmt::format("{:.1f}%", 100 * *point.spread) : "-",
                     fine ? std::string(name_of(point.verdict)) : upper(name_of(point.verdict)),
                     point.trust ? std::string(name_of(point.trust->basis)) : "-", point.note});
  }
  return table;
}

Table kind_summary_table(const Validation& validation) {
  Table table{{"kind", "points", "compared", "off", "mean error", "median", "bias", "worst"}};
  for (const auto& kind : validation.kinds) {
    const auto size = [&](double share) { return kind.compared > 0 ? fmt::format("{:.1f}%", 100 * share) : "-"; };
    const auto lean = [&](double share) { return kind.compared > 0 ? fmt::format("{:+.1f}%", 100 * share) : "-"; };
    table.push_back({kind.kind, std::to_string(kind.points), std::to_string(kind.compared), std::to_string(kind.off),
                     size(kind.errors.mean), size(kind.errors.median), lean(kind.bias), lean(kind.worst)});
  }
  return table;
}

Table validation_setting_table(const Validation& validation) {
  Table table{{"measurements", validation.measurements}, {"model", validation.model}};
  if (!validation.topology.empty()) table.push_back({"topology", validation.topology});
  for (const auto& [key, value] : validation.machine.entries) table.push_back({key, value});
  return table;
}

std::string validation_verdict(const Validation& validation) {
  std::string text = fmt::format("{}: {} of {} within {:g}%", validation.passed() ? "Passed" : "Not passed",
                                 validation.count(PointVerdict::within), counted(validation.points.size(), "point"),
                                 100 * validation.tolerance);
  for (const auto verdict : kPointVerdicts) {
    if (verdict == PointVerdict::within || validation.count(verdict) == 0) continue;
    text += fmt::format(", {} {}", validation.count(verdict), name_of(verdict));
  }
  return text + ".";
}

std::string validation_report(const Validation& validation, Format format) {
  if (format == Format::json) return validation_json(validation);
  if (format == Format::csv) return validation_csv(validation);
  std::string text = table_text(validation_setting_table(validation)) + "\n";
  text += table_text(validated_points_table(validation)) + "\n";
  text += kValidationSign + std::string("\n");
  text += table_text(kind_summary_table(validation)) + "\n";
  if (validation.calibration) {
    text += "The model corrected for this machine:\n" + calibration_report(*validation.calibration, format) + "\n";
  }
  return text + validation_verdict(validation) + "\n";
}

}  // namespace ringcast
