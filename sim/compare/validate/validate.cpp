#include "sim/compare/validate/validate.h"

#include <set>

#include "sim/compare/validate/validation_plan.h"
#include "sim/compare/validate/validation_run.h"
#include "sim/core/data_folder.h"
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/predict/topology_source.h"

namespace ringcast {
namespace {

constexpr double kUsualValidationTolerance = 0.2;

SystemOptions machine_as_given(const ValidationRequest& request) {
  return {.topology = request.topology, .model = request.model, .set = request.set};
}

// With the library's dump, if one lies beside the measurements.
SystemOptions machine_as_found(const ValidationRequest& request, const std::string& measurements) {
  SystemOptions machine = machine_as_given(request);
  const std::string dump = file_beside(measurements, ".topology.xml");
  if (machine.topology.empty() && std::filesystem::exists(dump)) machine.topology = dump;
  return machine;
}

std::size_t rows_found(const ValidationPlan& plan, const ValidationFile& file) {
  std::set<std::string> rows;
  for (const auto& row : file.rows) rows.insert(plan_row(row.point));
  const auto points = plan.runnable();
  return std::count_if(points.begin(), points.end(), [&](const auto& point) { return rows.contains(plan_row(point)); });
}

ValidationPlan every_row_of(const ValidationFile& file, SystemOptions machine) {
  if (file.rows.empty()) fail_at({file.name}, "has no rows");
  if (machine.model.empty()) machine.model = file.machine["arch"];
  ValidationPlan plan;
  std::set<std::string> seen;
  for (const auto& row : file.rows) {
    if (seen.insert(plan_row(row.point)).second) plan.points.push_back({row.point, machine});
  }
  return plan;
}

// "All GPUs" meant those of the dump if the plan was made on the machine, and otherwise those of the scenario.
ValidationPlan plan_behind(const ValidationRequest& request, const ValidationFile& file) {
  const SystemOptions found = machine_as_found(request, file.name);
  if (request.scenario.empty()) return every_row_of(file, found);
  ValidationPlan there = plan_validation(request.scenario, found, file.machine["arch"]);
  if (found.topology == request.topology) return there;
  ValidationPlan here = plan_validation(request.scenario, machine_as_given(request), file.machine["arch"]);
  if (rows_found(here, file) <= rows_found(there, file)) return there;
  for (auto& point : here.points) point.system.topology = found.topology;
  return here;
}

Gpu gpu_of_model(const std::string& model, const std::string& arch) {
  if (model == arch && !is_shipped("models", arch)) {
    fail("the GPU is {}, which has no shipped model; name one with --model", arch);
  }
  const ModelFile file = load_model_file(model);
  if (file.arch() != arch) fail("{}: the model is of {}, and the GPU is {}; give --model", model, file.arch(), arch);
  return read_gpu(file);
}

// Boards of one architecture differ in compute units, and the runtime has said how many this one has.
void fit_models_to(const MachineNotes& machine, ValidationPlan& plan, Warnings& warnings) {
  const auto units = to_integer(machine["compute_units"]);
  std::map<std::string, Gpu> gpus;
  for (auto& point : plan.points) {
    SystemOptions& system = point.system;
    if (!gpus.contains(system.model)) gpus[system.model] = gpu_of_model(system.model, machine["arch"]);
    const Gpu& gpu = gpus[system.model];
    const auto sets_units = [](const auto& text) { return parse_what_if(text).property == "compute_units"; };
    if (std::any_of(system.set.begin(), system.set.end(), sets_units) || !units || *units == gpu.compute_units)
      continue;
    system.set.push_back(fmt::format("gpu.compute_units={}", *units));
    warn(warnings,
         "the model is of the {}, so it is scaled from {} compute units to this GPU's {}; give other "
         "differences with --set",
         gpu.product, gpu.compute_units, *units);
  }
}

// The comparison is worth showing even if the fit fails.
void correct_model(const SystemOptions& system, const std::string& path, Validation& validation) {
  try {
    validation.calibration = calibrate({.files = {validation.measurements},
                                        .model = system.model,
                                        .topology = validation.topology,
                                        .set = system.set,
                                        .output = path});
    for (const auto& warning : validation.calibration->warnings) warn(validation.warnings, "{}", warning);
  } catch (const InputError& error) {
    warn(validation.warnings, "no corrected model was written: {}", error.what());
  }
}

Validation compare_and_correct(const ValidationRequest& request, const ValidationFile& file, ValidationPlan plan,
                               const std::string& calibrated, Warnings warnings) {
  at_place({file.name}, [&] { fit_models_to(file.machine, plan, warnings); });
  const double tolerance =
      request.tolerance.empty() ? plan.tolerance.value_or(kUsualValidationTolerance) : parse_share(request.tolerance);
  Validation validation = compare_with_measurements(plan.points, file, tolerance);
  validation.warnings.insert(validation.warnings.begin(), warnings.begin(), warnings.end());
  if (!calibrated.empty()) correct_model(plan.points.at(0).system, calibrated, validation);
  return validation;
}

Validation measure_and_compare(const ValidationRequest& request) {
  const std::string output =
      request.output.empty() ? std::filesystem::path(request.scenario).stem().string() + ".csv" : request.output;
  refuse_to_replace(output, {request.scenario, request.model, request.topology});
  // Bad input is reported before any GPU is looked for.
  plan_validation(request.scenario, machine_as_given(request), "");
  const Measurer measurer(request.program, request.launcher, output);
  ValidationPlan plan =
      plan_validation(request.scenario, machine_as_found(request, output), measurer.machine()["arch"]);
  Warnings warnings;
  fit_models_to(measurer.machine(), plan, warnings);
  if (plan.runnable().empty()) {
    throw NoGpu(fmt::format("this machine can run no point: {}: {}", plan.points.at(0).label, plan.points[0].reason));
  }
  measurer.measure(plan.runnable(), warnings);
  const std::string calibrated = request.calibrated.empty() ? file_beside(output, ".model.json") : request.calibrated;
  return compare_and_correct(request, read_validation_file(output), std::move(plan), calibrated, warnings);
}

void check_validation_request(const ValidationRequest& request) {
  if (!request.tolerance.empty()) at_place({"--tolerance"}, [&] { return parse_share(request.tolerance); });
  for (const auto& text : request.set) parse_what_if(text);
  if (!request.model.empty()) load_model_file(request.model);
  Warnings reported_later;
  if (!request.topology.empty()) read_topology(request.topology, request.model, reported_later);
  refuse_to_replace(request.calibrated, {request.scenario, request.measured, request.topology});
  if (request.scenario.empty() && request.measured.empty()) fail("give a scenario, or --measured FILE; see --help");
  if (!request.measured.empty() && !(request.output + request.launcher + request.program).empty()) {
    fail("--measured runs nothing, so it takes no --output, --launcher or --program");
  }
}

}  // namespace

std::size_t write_validation_plan(const ValidationRequest& request, const std::string& path, Warnings& warnings) {
  if (!(request.measured + request.output + request.launcher + request.program + request.calibrated).empty()) {
    fail("--plan only plans, so it takes no --measured, --output, --launcher, --program or --calibrated");
  }
  check_validation_request(request);
  refuse_to_replace(path, {request.scenario, request.model, request.topology});
  const ValidationPlan plan = plan_validation(request.scenario, machine_as_given(request), "");
  for (const auto& point : plan.points) {
    if (!point.point) warn(warnings, "{} is left out: {}", point.label, point.reason);
  }
  const std::vector<ValidationPoint> points = plan.runnable();
  if (points.empty()) fail_at({request.scenario}, "has nothing to measure: {}", warnings.at(0));
  write_file(path, plan_text(points));
  return points.size();
}

Validation validate(const ValidationRequest& request) {
  check_validation_request(request);
  if (request.measured.empty()) return measure_and_compare(request);
  const ValidationFile file = read_validation_file(request.measured);
  return compare_and_correct(request, file, plan_behind(request, file), request.calibrated, {});
}

}  // namespace ringcast
