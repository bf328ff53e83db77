#include "sim/compare/validate/validation.h"

#include <fmt/format.h>

#include <cmath>
#include <memory>
#include <numeric>

#include "sim/core/text.h"
#include "sim/predict/collectives.h"
#include "sim/predict/copies.h"
#include "sim/predict/kernel.h"

namespace ringcast {
namespace {

struct PointPrediction {
  Duration time;
  Trust trust;
  std::string limit;
};

// Neighbouring points mostly share a system, so the last one is kept.
class PointPredictor {
 public:
  PointPredictor(const MachineNotes& machine, Validation& validation) : machine_(machine), validation_(validation) {}

  // Apart from the points, since a bad model or what-if is an error in the input and not a miss.
  void load_kernel_model(const SystemOptions& options) {
    if (kernels_ && kernels_for_ == std::pair(options.model, options.set)) return;
    kernels_ = kernel_predictor(options.model, whole_gpu_what_ifs(options.set));
    kernels_for_ = {options.model, options.set};
  }

  PointPrediction operator()(const Kernel& kernel, const SystemOptions&) {
    const KernelCost cost = kernels_(as_validated(kernel));
    return {cost.time, cost.trust, std::string(name_of(cost.limit))};
  }

  PointPrediction operator()(const CallPoint& call, SystemOptions options) {
    options.nodes = std::to_string(call.nodes);
    options.gpus = call.devices.empty() ? std::to_string(call.gpus) : fmt::format("{},", fmt::join(call.devices, ","));
    options.launch = name_of(call.launch);
    options.env = machine_.library_variables();
    options.env.insert(options.env.end(), call.env.begin(), call.env.end());
    const System& system = system_for(options);
    if (!communicator_) communicator_ = std::make_unique<Communicator>(system.communicator());
    const CollectivePrediction prediction = predict_collective(
        system, *communicator_, {call.collective, {call.size}, call.dtype, call.root, call.in_place});
    for (const auto& warning : prediction.warnings) warn(validation_.warnings, "{}", warning);
    const CollectiveResult& result = prediction.results[0];
    return {result.time, result.trust, to_string(result.limit)};
  }

  PointPrediction operator()(const CopyPoint& copy, SystemOptions options) {
    options.gpus.clear();
    const CopyResult result = predict_copy(system_for(options), copy.ends, copy.size);
    return {result.time, result.trust, result.limit};
  }

  PointPrediction operator()(const OverlapPoint&, const SystemOptions&) {
    fail("overlap is recorded for study, and has no prediction here");
  }

 private:
  // Kernels run on the first GPU.
  static std::vector<std::string> whole_gpu_what_ifs(const std::vector<std::string>& set) {
    std::vector<std::string> kept;
    for (const auto& text : set) {
      const WhatIf what_if = parse_what_if(text);
      const bool first_gpu =
          (what_if.target == "gpu" || what_if.target == "gpu0") && (what_if.nodes.empty() || what_if.nodes == "node0");
      const bool is_of_its_slot = what_if.property.starts_with("pcie_") || what_if.property == "parent";
      if (first_gpu && !is_of_its_slot) kept.push_back("gpu" + text.substr(text.find('.')));
    }
    return kept;
  }

  const System& system_for(SystemOptions options) {
    if (options.topology.empty()) fail("no topology dump lies beside the measurements; give --topology");
    if (!machine_["library"].empty()) options.library = machine_["library"];
    if (!system_ || system_->options != options) {
      communicator_.reset();
      system_.reset();
      system_ = std::make_unique<System>(options);
    }
    validation_.topology = options.topology;
    return *system_;
  }

  const MachineNotes& machine_;
  Validation& validation_;
  std::function<KernelCost(const Kernel&)> kernels_;
  std::pair<std::string, std::vector<std::string>> kernels_for_;
  std::unique_ptr<System> system_;
  std::unique_ptr<Communicator> communicator_;
};

ValidatedPoint validate_point(const PlannedPoint& planned, const MeasuredPoint* row, PointPredictor& predict,
                              double tolerance) {
  ValidatedPoint result{kind_of(*planned.point), to_string(*planned.point)};
  if (row == nullptr) {
    result.verdict = PointVerdict::missing;
    result.note = "not in the measurements";
    return result;
  }
  if (!row->time) {
    const bool excused = row->status.starts_with("skipped") || row->status.starts_with("untimed");
    result.verdict = excused ? PointVerdict::skipped : PointVerdict::faulty;
    result.note =
        row->status.starts_with("skipped:") ? trim(row->status.substr(row->status.find(':') + 1)) : row->status;
    return result;
  }
  result.measured = row->time;
  result.spread = row->spread;
  try {
    const PointPrediction prediction =
        std::visit([&](const auto& point) { return predict(point, planned.system); }, *planned.point);
    result.predicted = prediction.time;
    result.trust = prediction.trust;
    result.note = prediction.limit;
    result.verdict = std::abs(*result.error()) <= tolerance ? PointVerdict::within : PointVerdict::off;
  } catch (const InputError& error) {
    // The machine ran it, so a model that cannot is a miss.
    if (!std::holds_alternative<OverlapPoint>(*planned.point)) result.verdict = PointVerdict::off;
    result.note = fmt::format("not predicted: {}", error.what());
  }
  return result;
}

std::vector<KindSummary> summarise_kinds(const std::vector<ValidatedPoint>& points) {
  std::vector<KindSummary> kinds;
  std::map<std::string, std::vector<double>> errors;
  for (const auto& point : points) {
    if (point.kind.empty()) continue;
    auto kind = std::find_if(kinds.begin(), kinds.end(), [&](const auto& known) { return known.kind == point.kind; });
    if (kind == kinds.end()) kind = kinds.insert(kind, {point.kind});
    ++kind->points;
    kind->off += point.verdict == PointVerdict::off ? 1 : 0;
    if (point.error()) errors[point.kind].push_back(*point.error());
  }
  for (auto& kind : kinds) {
    const std::vector<double>& found = errors[kind.kind];
    if (found.empty()) continue;
    kind.compared = static_cast<int>(found.size());
    kind.errors = summarise_errors(found);
    kind.bias = std::accumulate(found.begin(), found.end(), 0.0) / kind.compared;
    kind.worst = *std::max_element(found.begin(), found.end(), [](double a, double b) { return a * a < b * b; });
  }
  return kinds;
}

}  // namespace

std::string_view name_of(PointVerdict verdict) {
  constexpr std::array<std::string_view, 5> names{"within", "off", "faulty", "missing", "skipped"};
  return names.at(static_cast<std::size_t>(verdict));
}

int Validation::count(PointVerdict verdict) const {
  return static_cast<int>(
      std::count_if(points.begin(), points.end(), [&](const auto& point) { return point.verdict == verdict; }));
}

bool Validation::passed() const {
  const int within = count(PointVerdict::within);
  return within > 0 && within + count(PointVerdict::skipped) == static_cast<int>(points.size());
}

Validation compare_with_measurements(const std::vector<PlannedPoint>& plan, const ValidationFile& file,
                                     double tolerance) {
  Validation validation{.measurements = file.name, .machine = file.machine, .tolerance = tolerance};
  std::map<std::string, const MeasuredPoint*> rows;
  for (const auto& row : file.rows) {
    const MeasuredPoint*& kept = rows[plan_row(row.point)];
    if (kept != nullptr) warn(validation.warnings, "{}: a point with several rows is judged by its last", file.name);
    kept = &row;
  }
  PointPredictor predict(file.machine, validation);
  for (const auto& planned : plan) {
    if (validation.model.empty()) validation.model = planned.system.model;
    if (!planned.point) {
      validation.points.push_back({.label = planned.label, .note = planned.reason});
      continue;
    }
    predict.load_kernel_model(planned.system);
    const auto row = rows.find(plan_row(*planned.point));
    validation.points.push_back(validate_point(planned, row == rows.end() ? nullptr : row->second, predict, tolerance));
  }
  validation.kinds = summarise_kinds(validation.points);
  return validation;
}

}  // namespace ringcast
