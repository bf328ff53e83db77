// ringcast calibrate FILE... -o MODEL.json
#include "sim/calibrate/calibrate.h"

#include <memory>

#include "sim/cli/subcommands.h"
#include "sim/cli/system_options.h"
#include "sim/report/text/calibration_report.h"

namespace ringcast {

void add_calibrate(Command& root) {
  struct Options : CalibrationRequest {
    std::string format = "text";
  };
  const auto options = std::make_shared<Options>();
  Command command =
      root.subcommand("calibrate", "Fit a model to logs, tuning tables, counter profiles and measured steps");
  command.required("files", options->files, "Measurements in any known format, or profile folders");
  command.required("-o,--output", options->output, "The model file to write");
  command.option("--model", options->model, "The model to start from; default by the GPU that the files name");
  command.option("--topology", options->topology, "The machine that collectives or steps were measured on");
  command.option("--collective", options->collective, "The collective of logs that do not name theirs");
  add_job_options(command, options->system);
  add_hosts_option(command, options->system);
  command.option("--set", options->set, "How the measured machine differs, such as gpu.compute_units=80; repeatable");
  command.option("--device", options->device, "The board to look up in CLBlast's database; default the model's");
  command.option("--section", options->section, "Write only this section, as one file of a model folder");
  command.flag("--no-named", options->drop_named, "Fit on profiled kernels without keeping them by name");
  command.flag("--gpu-only", options->gpu_only, "Fit only the GPU's parameters, and not the host's or the network's");
  command.option("--format", options->format, "text (default), json or csv");
  command.action([options] {
    const Format format = parse_format(options->format);
    const Calibration calibration = calibrate(*options);
    print_warnings(calibration.warnings);
    print_result(calibration_report(calibration, format));
    return kSuccess;
  });
}

}  // namespace ringcast
