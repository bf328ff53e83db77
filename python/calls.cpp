#include "python/calls.h"

#include <nlohmann/json.hpp>

#include "sim/api/tune_into.h"
#include "sim/report/text/calibration_report.h"
#include "sim/report/text/collective_report.h"
#include "sim/report/text/diagnosis_report.h"
#include "sim/report/text/kernel_report.h"
#include "sim/report/text/scenario_report.h"
#include "sim/report/text/tuning_report.h"
#include "sim/scenario/system_section.h"

namespace ringcast {
namespace {

std::string text_under(const JsonView& arguments, const std::string& key) {
  return arguments.find(key) ? arguments[key].text() : "";
}

std::vector<std::string> texts_under(const JsonView& arguments, const std::string& key) {
  return arguments.find(key) ? texts_in(arguments[key]) : std::vector<std::string>{};
}

SystemOptions system_in(const JsonView& arguments) {
  Json system = arguments["system"].json();
  normalise_system(system);
  InputFiles files;
  return read_system_section({system, arguments.place().text()}, files);
}

}  // namespace

std::string predict_for_python(const JsonView& arguments) {
  InputFiles files;
  const JsonView call(arguments["collective"].json(), arguments.place().text());
  auto request = std::get<CollectiveRequest>(read_collective_workload(call, files).request);
  request.explain = arguments["explain"].boolean();
  const System system(system_in(arguments));
  return collective_report(system, request, predict_collective(system, request), Format::json);
}

std::string kernel_for_python(const JsonView& arguments) {
  InputFiles files;
  Warnings of_files;
  std::vector<KernelShape> shapes = read_kernel_list(arguments["shapes"], files, of_files);
  KernelPrediction prediction =
      predict_kernels(arguments["model"].text(), texts_under(arguments, "set"), std::move(shapes));
  prediction.warnings.insert(prediction.warnings.begin(), of_files.begin(), of_files.end());
  std::string report;
  write_kernel_report(prediction, Format::json, false, [&](const std::string& text) { report += text; });
  return report;
}

std::string run_for_python(const JsonView& arguments) {
  const JsonView given = arguments["scenario"];
  const Scenario scenario =
      given.is_object() ? parse_scenario(given.json().dump(), "scenario") : read_scenario(given.text());
  const int jobs = arguments.find("jobs") ? static_cast<int>(arguments["jobs"].integer(1, kMostJobs)) : 0;
  return scenario_report(run_in_memory(scenario, jobs),
                         {.format = Format::json, .explain = arguments["explain"].boolean()});
}

std::string diagnose_for_python(const JsonView& arguments) {
  DiagnoseRequest request{system_in(arguments), text_under(arguments, "expect"), text_under(arguments, "collective"),
                          text_under(arguments, "tolerance")};
  std::swap(request.hosts, request.system.hosts);
  return diagnosis_json(diagnose(request, read_fleet_logs(texts_under(arguments, "logs"))));
}

std::string calibrate_for_python(const JsonView& arguments) {
  CalibrationRequest request = calibration_of(system_in(arguments));
  request.files = texts_under(arguments, "files");
  request.output = text_under(arguments, "output");
  request.collective = text_under(arguments, "collective");
  request.device = text_under(arguments, "device");
  request.gpu_only = arguments["gpu_only"].boolean();
  return calibration_report(calibrate(request), Format::json);
}

std::string tune_for_python(const JsonView& arguments) {
  TuningRequest request{.system = system_in(arguments),
                        .workload = text_under(arguments, "workload"),
                        .measured = texts_under(arguments, "measured")};
  std::ranges::transform(texts_under(arguments, "collectives"), std::back_inserter(request.collectives),
                         parse_collective);
  if (arguments.find("scenario")) {
    request.workload = "scenario";
    request.workload_text = arguments["scenario"].json().dump();
  }
  if (arguments.find("sizes")) request.sizes = read_workload_sizes(arguments);
  if (const auto type = arguments.find("dtype")) request.type = parse_word(*type, parse_data_type);
  if (const auto within = arguments.find("within")) request.tolerance = parse_word(*within, parse_share);
  const TuningFiles files{text_under(arguments, "output"), text_under(arguments, "conf"), text_under(arguments, "plan"),
                          text_under(arguments, "commands")};
  return tuning_report(tune_into(files, request), files, Format::json);
}

}  // namespace ringcast
