#include "sim/calibrate/calibrate.h"

#include <nlohmann/json.hpp>
#include <numeric>

#include "sim/calibrate/collectives/collectives.h"
#include "sim/calibrate/kernels/kernels.h"
#include "sim/calibrate/steps/steps.h"
#include "sim/core/files.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/device/gpu.h"

namespace ringcast {
namespace {

struct CalibrationPart {
  const char* section;
  // The shipped model that this part's measurements, or the topology, point to; empty if they name none.
  std::string (*named_model)(const CalibrationRequest&, const Measurements&);
  // Runs only if some file has rows for `section`.
  void (*fit)(const CalibrationInput&, Json& document, Calibration&);
};

constexpr CalibrationPart kCalibrationParts[] = {
    {"kernels", model_named_by_kernels, calibrate_kernels},
    {"steps", model_named_by_steps, calibrate_steps},
    {"collectives", model_named_by_topology, calibrate_collectives},
};

bool has_rows_for(const CalibrationPart& part, const Measurements& measurements) {
  return std::any_of(measurements.sources.begin(), measurements.sources.end(),
                     [&](const auto& source) { return source.section == part.section; });
}

// Their times describe a fault, or a way of calling that the model does not have.
void leave_out_unfit_runs(Measurements& measurements) {
  constexpr Duration kLongCall = microseconds(5000);
  Warnings left_out;
  for (const CollectiveRun& run : measurements.failed_runs)
    warn(left_out, "{}: this run is left out: {}", run.place.text(), account_for(*run.failure, run.evidence).reason);
  for (CollectiveRun& run : measurements.collectives) {
    if (run.is_split || !run.unmodelled_test.empty()) {
      warn(left_out, "{}: this run is left out: {}", run.place.text(),
           run.is_split ? "several groups shared the links" : run.unmodelled_test + " is not modelled");
      run.points.clear();
    }
    const auto is_short = [&](const CollectivePoint& point) { return point.time < kLongCall; };
    if (run.timing != CallTiming::back_to_back && std::erase_if(run.points, is_short) > 0)
      warn(left_out, "{}: its calls were blocking or grouped, so those under {} are left out", run.place.text(),
           to_string(kLongCall));
  }
  std::erase_if(measurements.collectives, [](const CollectiveRun& run) { return run.points.empty(); });
  if (measurements.rows() == 0)
    fail("nothing to calibrate from{}{}", left_out.empty() ? "" : "; ", join(left_out, "; "));
  if (measurements.collectives.empty() && measurements.link_rates.empty())
    std::erase_if(measurements.sources, [](const auto& source) { return source.section == "collectives"; });
  measurements.warnings.insert(measurements.warnings.end(), left_out.begin(), left_out.end());
}

std::string base_model_name(const CalibrationRequest& request, const Measurements& measurements) {
  if (!request.model.empty()) return request.model;
  for (const auto& part : kCalibrationParts) {
    if (std::string name = part.named_model(request, measurements); !name.empty()) return name;
  }
  if (!measurements.collectives.empty() || !measurements.link_rates.empty())
    fail("collective measurements need --topology: the machine that they were made on");
  fail("the files do not say which GPU they were measured on; name a base model with --model, such as --model gfx942");
}

// The fitted model describes the GPU that was measured, so what-ifs on every GPU become part of it.
ModelFile with_measured_gpu(const ModelFile& base, const std::vector<WhatIf>& what_ifs) {
  Gpu gpu = read_gpu(base);
  for (const auto& what_if : what_ifs) {
    if (folded(what_if.property) == "partition")
      fail_at({what_if.text},
              "a model has no partitions; give the share as gpu.compute_units, gpu.hbm_bandwidth and so on");
    if (changes_every_gpu(what_if)) apply(what_if, gpu);
  }
  auto document = std::make_shared<Json>(*base.document);
  write_gpu_changes(gpu, "given to calibrate with --set", *document);
  return {base.name, document};
}

void record_sources(const std::string& section, const Measurements& measurements, Json& document) {
  Json& recorded = document[section]["sources"];
  if (!recorded.is_array()) recorded = Json::array();
  for (const auto& source : measurements.sources) {
    const std::filesystem::path path = source.file;
    const Json entry{{"file", (path.parent_path().filename() / path.filename()).string()},
                     {"format", source.format},
                     {"rows", source.rows}};
    const bool is_new = std::find(recorded.begin(), recorded.end(), entry) == recorded.end();
    if (source.section == section && is_new) recorded.push_back(entry);
  }
}

void warn_of_unused_options(const CalibrationInput& input, Warnings& warnings) {
  const auto& sources = input.measurements.sources;
  const auto count_of = [&](const std::string& section) {
    return std::ranges::count_if(sources, [&](const auto& source) { return source.section == section; });
  };
  const std::string& section = input.request.section;
  if (!section.empty() && count_of(section) == 0)
    warn(warnings, "--section {} leaves out all that was fitted, as no file has rows for it", section);
  for (const WhatIf& what_if : input.what_ifs) {
    if (!changes_every_gpu(what_if) && count_of("kernels") == std::ssize(sources)) {
      warn(warnings, "{}: is ignored, as a fit of kernels takes only properties of gpu, such as gpu.compute_units",
           what_if.text);
    } else if (changes_every_gpu(what_if) && !section.empty() && section != "gpu") {
      warn(warnings, "{}: the fit assumes it, and --section leaves it out; put it in the model's gpu.json",
           what_if.text);
    }
  }
}

Json only_section(const Json& document, const std::string& section) {
  const JsonView root(document, "--section");
  return {{"version", kModelVersion}, {"arch", root["arch"].json()}, {section, root[section].json()}};
}

}  // namespace

CalibrationRequest calibration_of(SystemOptions system) {
  return {.model = std::exchange(system.model, {}),
          .topology = std::exchange(system.topology, {}),
          .set = std::exchange(system.set, {}),
          .system = system};
}

Calibration calibrate(const CalibrationRequest& request) {
  if (request.files.empty() || request.output.empty()) fail("give the measurements, and the model file to write");
  refuse_to_replace(request.output, request.files);
  refuse_to_replace(request.output, {request.topology});
  refuse_to_replace(request.output, input_files(request.system));
  CalibrationInput input{.request = request};
  for (const auto& text : request.set) input.what_ifs.push_back(parse_what_if(text));
  input.measurements = read_measurements(request.files);
  leave_out_unfit_runs(input.measurements);
  input.base = with_measured_gpu(whole(load_model_file(base_model_name(request, input.measurements))), input.what_ifs);

  Calibration result{.base = input.base.name,
                     .output = request.output,
                     .sources = input.measurements.sources,
                     .warnings = input.measurements.warnings};
  warn_of_unused_options(input, result.warnings);
  Json document = *input.base.document;
  for (const auto& part : kCalibrationParts) {
    if (!has_rows_for(part, input.measurements)) continue;
    part.fit(input, document, result);
    record_sources(part.section, input.measurements, document);
  }
  write_file(request.output, model_text(request.section.empty() ? document : only_section(document, request.section)));
  return result;
}

FitErrors summarise_errors(const std::vector<double>& errors) {
  if (errors.empty()) return {};
  std::vector<double> sizes(errors.size());
  std::transform(errors.begin(), errors.end(), sizes.begin(), [](double error) { return std::abs(error); });
  return {.mean = std::accumulate(sizes.begin(), sizes.end(), 0.0) / sizes.size(),
          .median = quantile(sizes, 0.5),
          .band = quantile(sizes, 0.9)};
}

}  // namespace ringcast
