// The workload "kernel": one kernel, a list of them or a CSV of shapes, on a model's GPU or on the first rank's.
#include "sim/core/text.h"
#include "sim/predict/kernel.h"
#include "sim/scenario/workload.h"

namespace ringcast {
namespace {

std::vector<KernelShape> read_listed_shapes(const JsonView& value, InputFiles& files, Warnings& warnings) {
  if (!value.find("shapes")) return {{read_kernel(value, {"shapes"}), {}, value.place()}};
  const KernelFamily family = parse_word(value["family"], find_kernel_family);
  std::vector<std::string> keys = family.fields;
  keys.insert(keys.end(), {"family", "shapes"});
  value.allow_only(keys);
  KernelFields defaults;
  for (const auto& [key, field] : value.members()) defaults[key] = text_of(field_value_of(field.json()));
  return read_kernel_shapes(files.add(value["shapes"].text()), family, defaults, warnings);
}

KernelPrediction predict_point_kernels(const SystemOptions& options, const std::vector<KernelShape>& shapes) {
  if (options.topology.empty()) {
    if (options.model.empty()) fail("a kernel needs system.model, such as gfx942, or system.topology");
    return predict_kernels(options.model, options.set, shapes);
  }
  return predict_kernels(System(options), shapes);
}

Result kernel_row(const Kernel& kernel, const KernelCost& cost) {
  Result row{to_string(kernel), cost.time, {{"family", family_of(kernel).name}}, cost.trust};
  for (const auto& [name, text] : fields_of(kernel)) {
    const auto whole = to_integer(text);
    row.fields.push_back({name, whole ? FieldValue(*whole) : FieldValue(text)});
  }
  row.fields.insert(row.fields.end(), {{"tflops", cost.flops / cost.time.value / 1e12, true},
                                       {"bandwidth_GBps", (cost.bytes / cost.time).gb_per_s(), true},
                                       {"occupancy", cost.occupancy.share},
                                       {"launch_us", cost.launch.us()},
                                       {"limit", std::string(name_of(cost.limit)), true}});
  row.explanation = KernelExplanation{cost.launch, cost.demands};
  return row;
}

// A data type that every kernel shares leaves the labels, so that a variant in another type still compares.
std::string lift_shared_type(std::vector<Result>& rows) {
  const auto type_of = [](const Result& row) {
    const FieldValue* type = find_field(row.fields, "dtype");
    return type == nullptr ? "" : " " + text_of(*type);
  };
  std::string type = type_of(rows[0]);
  const auto shares = [&](const Result& row) { return type_of(row) == type && contains(row.label, type); };
  if (!std::all_of(rows.begin(), rows.end(), shares)) return "";
  for (Result& row : rows) row.label.erase(row.label.find(type), type.size());
  return type;
}

PointOutcome run_kernel_point(const SystemOptions& options, const std::vector<KernelShape>& shapes,
                              const Warnings& of_files) {
  const KernelPrediction prediction = predict_point_kernels(options, shapes);
  PointOutcome outcome{.warnings = of_files};
  outcome.warnings.insert(outcome.warnings.end(), prediction.warnings.begin(), prediction.warnings.end());
  for (const auto& [shape, cost] : prediction.results) outcome.results.push_back(kernel_row(shape.kernel, cost));
  const std::string type = lift_shared_type(outcome.results);
  outcome.description = fmt::format("{}{} kernel{} on {} ({})", shapes.size(), type, shapes.size() == 1 ? "" : "s",
                                    prediction.model, prediction.gpu.product);
  return outcome;
}

}  // namespace

std::vector<KernelShape> read_kernel_list(const JsonView& value, InputFiles& files, Warnings& warnings) {
  std::vector<KernelShape> shapes;
  for (const JsonView& item : value.one_or_more()) {
    for (KernelShape& shape : read_listed_shapes(item, files, warnings)) shapes.push_back(std::move(shape));
  }
  if (shapes.empty()) fail_at(value.place(), "lists no kernel");
  return shapes;
}

PointWorkload read_kernel_workload(const JsonView& value, InputFiles& files) {
  Warnings warnings;
  const std::vector<KernelShape> shapes = read_kernel_list(value, files, warnings);
  return {.request = shapes,
          .run = [=](const SystemOptions& system, bool) { return run_kernel_point(system, shapes, warnings); }};
}

}  // namespace ringcast
