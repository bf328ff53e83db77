#include "sim/report/text/calibration_report.h"

#include <nlohmann/json.hpp>

#include "sim/core/text.h"

namespace ringcast {
namespace {

// A list may hold dozens of names.
std::string in_lines(std::string note) {
  constexpr std::size_t kWidest = 120;
  for (std::size_t start = 0; note.size() - start > kWidest;) {
    const std::size_t space = note.rfind(' ', start + kWidest);
    if (space == std::string::npos || space <= start + 1) break;
    note.replace(space, 1, "\n  ");
    start = space + 1;
  }
  return note + "\n";
}

Json fit_errors_json(const FitErrors& errors) {
  return {
      {"mean_percent", 100 * errors.mean}, {"median_percent", 100 * errors.median}, {"p90_percent", 100 * errors.band}};
}

std::string calibration_json(const Calibration& calibration) {
  Json sources = Json::array();
  for (const auto& source : calibration.sources) {
    sources.push_back({{"file", source.file}, {"format", source.format}, {"rows", source.rows}});
  }
  Json fits = Json::array();
  for (const auto& fit : calibration.fits) {
    fits.push_back({{"name", fit.name},
                    {"rows", fit.rows},
                    {"before", fit.before ? fit_errors_json(*fit.before) : Json()},
                    {"in_sample", fit_errors_json(fit.in_sample)},
                    {"cross_validated", fit.held_out ? fit_errors_json(*fit.held_out) : Json()},
                    {"method", fit.method}});
  }
  return json_text({{"version", 1},
                    {"base", calibration.base},
                    {"output", calibration.output},
                    {"sources", sources},
                    {"fits", fits},
                    {"notes", calibration.notes},
                    {"warnings", calibration.warnings}});
}

}  // namespace

Table fit_table(const Calibration& calibration, Format format) {
  const bool csv = format == Format::csv;
  const auto percent = [csv](double error) { return fmt::format("{:.1f}{}", 100 * error, csv ? "" : "%"); };
  Table table{{"fit", "rows", "in sample", "cross-validated", "median", "90% within", "method"}};
  if (csv)
    table = {
        {"fit", "rows", "in_sample_percent", "cross_validated_percent", "median_percent", "p90_percent", "method"}};
  for (const auto& fit : calibration.fits) {
    const auto held_out = [&](double FitErrors::*figure) {
      return fit.held_out ? percent(*fit.held_out.*figure) : csv ? "" : "-";
    };
    table.push_back({fit.name, std::to_string(fit.rows), percent(fit.in_sample.mean), held_out(&FitErrors::mean),
                     held_out(&FitErrors::median), held_out(&FitErrors::band), fit.method});
    table.back().insert(table.back().begin() + 2, fit.before ? percent(fit.before->mean) : csv ? "" : "-");
  }
  table[0].insert(table[0].begin() + 2, csv ? "before_percent" : "before");
  // In text, a column that no fit has a figure for is left out.
  for (auto column = static_cast<std::ptrdiff_t>(table[0].size()); !csv && column-- > 0;) {
    if (!std::all_of(table.begin() + 1, table.end(), [&](const auto& row) { return row[column] == "-"; })) continue;
    for (auto& row : table) row.erase(row.begin() + column);
  }
  return table;
}

Table sources_table(const Calibration& calibration) {
  Table sources{{"file", "format", "rows"}};
  for (const auto& source : calibration.sources) {
    sources.push_back({source.file, source.format, std::to_string(source.rows)});
  }
  return sources;
}

std::string calibration_report(const Calibration& calibration, Format format) {
  if (format == Format::json) return calibration_json(calibration);
  if (format == Format::csv) return table_csv(fit_table(calibration, format));
  std::string text = table_text(sources_table(calibration)) + "\n";
  if (!calibration.fits.empty())
    text += "Mean absolute error of each fit:\n" + table_text(fit_table(calibration, format)) + "\n";
  for (const auto& note : calibration.notes) text += in_lines(printable(note));
  return text + printable(fmt::format("Wrote {}, based on {}.", calibration.output, calibration.base)) + "\n";
}

}  // namespace ringcast
