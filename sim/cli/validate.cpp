// ringcast validate SCENARIO.json
#include "sim/compare/validate/validate.h"

#include <memory>

#include "sim/cli/subcommands.h"
#include "sim/compare/validate/validation_run.h"
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/report/html/validation_page.h"
#include "sim/report/text/validation_report.h"

namespace ringcast {
namespace {

struct ValidateOptions : ValidationRequest {
  std::string plan;
  std::string html;
  std::string format = "text";
};

int run_validate(const ValidateOptions& options) {
  const Format format = parse_format(options.format);
  if (!options.plan.empty()) {
    Warnings warnings;
    const std::size_t points = write_validation_plan(options, options.plan, warnings);
    print_warnings(warnings);
    fmt::print(stderr, "Wrote {} to {}. On the GPU machine, run: ringcast-measure {} -o measured.csv\n",
               counted(points, "point"), printable(options.plan), printable(shell_quoted(options.plan)));
    return kSuccess;
  }
  refuse_to_replace(options.html, {options.scenario, options.measured, options.model, options.topology});
  const Validation validation = validate(options);
  print_warnings(validation.warnings);
  print_result(validation_report(validation, format));
  if (!options.html.empty()) write_file(options.html, validation_page(validation));
  return validation.passed() ? kSuccess : kMiss;
}

}  // namespace

void add_validate(Command& root) {
  const auto options = std::make_shared<ValidateOptions>();
  Command command = root.subcommand("validate", "Run a scenario on real GPUs, and compare with the prediction");
  command.option("scenario", options->scenario, "The scenario; with --measured and none, every row is compared");
  command.option("--plan", options->plan, "Only write the plan, for ringcast-measure on another machine");
  command.option("--measured", options->measured, "Only compare, with this file from ringcast-measure");
  command.option("-o,--output", options->output, "Where to record; default the scenario's name with .csv, here");
  command.option("--tolerance", options->tolerance, "For each point, such as 10%; default the scenario's, or 20%");
  command.option("--model", options->model, "Default the scenario's, or the shipped one for the measured GPU");
  command.option("--topology", options->topology, "Default the library's dump, or else the scenario's");
  command.option("--set", options->set, "How the machine differs, such as gpu.compute_units=80; repeatable");
  command.option("--calibrated", options->calibrated, "Where the corrected model goes; default beside a new recording");
  command.option("--launcher", options->launcher, "Starts a process for each GPU, such as 'srun -N2 -n16'");
  command.option("--program", options->program, "ringcast-measure; default beside ringcast or on the PATH");
  command.option("--html", options->html, "Also write the comparison as one page");
  command.option("--format", options->format, "text (default), json or csv");
  command.action([options]() -> int {
    try {
      return run_validate(*options);
    } catch (const NoGpu& error) {
      fmt::print(stderr, "ringcast: error: {}\n", printable(error.what()));
      return kNoGpu;
    }
  });
}

}  // namespace ringcast
