// ringcast kernel FAMILY, with an option for each of the family's fields, and ringcast kernel profile PATH.
#include "sim/predict/kernel.h"

#include <memory>
#include <set>

#include "sim/cli/subcommands.h"
#include "sim/report/text/kernel_report.h"

namespace ringcast {
namespace {

struct KernelOptions {
  std::string model, shapes, format = "text";
  std::vector<std::string> set, paths;
  KernelFields fields;
  std::map<std::string, bool> flags;
  bool explain = false;
};

void add_shared_kernel_options(Command& command, KernelOptions& options) {
  command.option("--set", options.set, "A what-if, such as gpu.compute_units=152; repeatable");
  command.flag("--explain", options.explain, "Explain every kernel in full, not as a table");
  command.option("--format", options.format, "text (default), json or csv");
}

void add_kernel_family(Command& parent, const KernelFamily& family) {
  const auto options = std::make_shared<KernelOptions>();
  Command command = parent.subcommand(family.name, family.summary);
  command.required("--model", options->model, "A shipped model, such as gfx942, or a calibrated file");
  for (const auto& field : family.fields) {
    std::string name = field.size() == 1 ? fmt::format("-{0},--{0}", field) : "--" + field;
    std::replace(name.begin(), name.end(), '_', '-');
    const std::string help(kernel_field_help(field));
    if (std::set<std::string>{"causal", "backward", "reads_c"}.contains(field)) {
      command.flag(name, options->flags[field], help);
    } else {
      command.option(name, options->fields[field], help);
    }
  }
  command.option("--shapes", options->shapes, "A CSV of kernels, with these options as its columns");
  add_shared_kernel_options(command, *options);
  command.action([options, &family] {
    const Format format = parse_format(options->format);
    for (const auto& [field, given] : options->flags) options->fields[field] = given ? "true" : "";
    Warnings of_file;
    auto shapes = options->shapes.empty() ? std::vector<KernelShape>{{make_kernel(family, options->fields)}}
                                          : read_kernel_shapes(options->shapes, family, options->fields, of_file);
    KernelPrediction prediction = predict_kernels(options->model, options->set, std::move(shapes));
    prediction.warnings.insert(prediction.warnings.begin(), of_file.begin(), of_file.end());
    print_warnings(prediction.warnings);
    write_kernel_report(prediction, format, options->explain, print_result);
    return kSuccess;
  });
}

void add_kernel_profile(Command& parent) {
  const auto options = std::make_shared<KernelOptions>();
  Command command = parent.subcommand("profile", "Predict each kernel of a counter profile from its counts");
  command.required("paths", options->paths, "A rocprof-compute report or workload folder, or rocprofv3 output");
  command.option("--model", options->model, "A shipped model or a calibrated file; default by the profile's GPU");
  add_shared_kernel_options(command, *options);
  command.action([options] {
    const Format format = parse_format(options->format);
    const ProfilePrediction prediction = predict_profile(options->paths, options->model, options->set);
    print_warnings(prediction.warnings);
    write_profile_report(prediction, format, options->explain, print_result);
    return kSuccess;
  });
}

}  // namespace

void add_kernel(Command& root) {
  Command command = root.subcommand("kernel", "Predict a kernel's time on one GPU, and what limits it");
  for (const auto& family : kernel_families()) add_kernel_family(command, family);
  add_kernel_profile(command);
}

}  // namespace ringcast
