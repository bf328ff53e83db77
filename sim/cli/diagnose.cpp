#include <memory>

#include "sim/cli/subcommands.h"
#include "sim/cli/system_options.h"
#include "sim/core/files.h"
#include "sim/report/text/diagnosis_report.h"

namespace ringcast {

void add_diagnose(Command& root) {
  struct Options {
    std::vector<std::string> logs;
    DiagnoseRequest request;
    std::string format = "text", html;
  };
  const auto options = std::make_shared<Options>();
  Command command = root.subcommand("diagnose", "Say whether measured numbers are normal, and if not, why");
  command.option("logs", options->logs, "rccl-tests, nccl-tests or TransferBench output, or a measurement CSV");
  add_system_options(command, options->request.system);
  command.option("--expect", options->request.expect, "A reference topology; fail on whatever --topology lacks of it");
  command.option("--collective", options->request.collective, "The collective of logs that do not name theirs");
  command.option("--tolerance", options->request.tolerance, "An error band such as 10%, in place of the model's");
  command.option("--format", options->format, "text (default), json or csv");
  command.option("--html", options->html, "Also write a page with the curves and the topology to this file");
  command.action([options] {
    const Format format = parse_format(options->format);
    refuse_to_replace(options->html, options->logs);
    refuse_to_replace(options->html, {options->request.system.topology, options->request.expect});
    const Diagnosis diagnosis = diagnose(options->request, read_measurements(options->logs));
    if (!options->html.empty()) write_file(options->html, diagnosis_page(diagnosis));
    print_warnings(diagnosis.warnings);
    print_result(diagnosis_report(diagnosis, format));
    return diagnosis.failed() ? kMiss : kSuccess;
  });
}

}  // namespace ringcast
