#include "sim/report/html/validation_page.h"

#include "sim/report/html/page_parts.h"
#include "sim/report/text/calibration_report.h"
#include "sim/report/text/validation_report.h"

namespace ringcast {
namespace {

Scatter validation_scatter(const Validation& validation, bool collectives) {
  Scatter scatter{.title = collectives ? "Collectives" : "Kernels and copies", .tolerance = validation.tolerance};
  for (const auto& kind : validation.kinds) {
    const bool is_collective = std::count(kCollectiveNames.begin(), kCollectiveNames.end(), kind.kind) != 0;
    if (kind.compared == 0 || is_collective != collectives) continue;
    Series& series = scatter.series.emplace_back(Series{.name = kind.kind});
    for (const auto& point : validation.points) {
      if (point.kind != kind.kind || !point.error()) continue;
      series.points.push_back({.x = point.measured->us(),
                               .y = point.predicted->us(),
                               .note = point.label,
                               .fails = point.verdict != PointVerdict::within});
    }
  }
  return scatter;
}

// Over several decades of time, an error of a few percent hardly leaves the diagonal.
Curves errors_of(const Scatter& scatter) {
  Curves errors{scatter.title + ": error of the prediction",
                {"measured", Scale::time},
                {"%"},
                scatter.series,
                "outside the tolerance"};
  for (Series& series : errors.series) {
    series.style = Series::Style::points;
    for (ChartPoint& point : series.points) point.y = 100 * (point.y / point.x - 1);
  }
  return errors;
}

std::string validation_answer(const Validation& validation) {
  const auto size_of_error = [](const ValidatedPoint& point) { return point.error() ? std::abs(*point.error()) : -1; };
  const auto worst = std::ranges::max_element(validation.points, {}, size_of_error);
  if (worst == validation.points.end() || !worst->error()) return validation_verdict(validation);
  return fmt::format("{} The prediction is furthest off for {}: {}, where {} was measured.",
                     validation_verdict(validation), worst->label, to_string(*worst->predicted),
                     to_string(*worst->measured));
}

Validation with_failures_first(Validation validation) {
  std::ranges::stable_partition(validation.points, [](const ValidatedPoint& point) {
    return point.verdict != PointVerdict::within && point.verdict != PointVerdict::skipped;
  });
  return validation;
}

}  // namespace

std::string validation_page(const Validation& validation) {
  Page page("Validation of " + validation.model + " on " + validation.machine["gpu"], validation_answer(validation),
            validation.passed() ? Tone::good : Tone::bad);
  page.list(validation.warnings);
  for (const bool collectives : {false, true}) {
    const Scatter scatter = validation_scatter(validation, collectives);
    if (scatter.series.empty()) continue;
    page.chart(scatter);
    page.chart(errors_of(scatter));
  }
  page.heading("Errors by kind");
  page.paragraph(kValidationSign);
  page.table(kind_summary_table(validation));
  page.heading("Every point");
  page.table(validated_points_table(with_failures_first(validation)));
  if (const auto& calibration = validation.calibration) {
    page.heading("The model corrected for this machine");
    page.paragraph(fmt::format("It is {}, based on {}. The errors are mean absolute ones.", calibration->output,
                               calibration->base));
    page.table(sources_table(*calibration));
    page.table(fit_table(*calibration, Format::text));
    page.list(calibration->notes);
  }
  page.heading("Machine");
  page.facts(validation_setting_table(validation));
  add_glossary(page);
  return page.html();
}

}  // namespace ringcast
