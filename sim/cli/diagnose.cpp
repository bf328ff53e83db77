#include <memory>

#include "sim/cli/progress.h"
#include "sim/cli/subcommands.h"
#include "sim/cli/system_options.h"
#include "sim/core/files.h"
#include "sim/report/html/diagnosis_page.h"
#include "sim/report/text/diagnosis_report.h"

namespace ringcast {
namespace {

struct DiagnoseArguments {
  std::vector<std::string> logs;
  DiagnoseRequest request;
  std::string format = "text", html, junit;
  bool quiet = false;
};

// A fleet's logs may each have the same thing to say.
Warnings first_warnings(Warnings warnings) {
  constexpr std::size_t kMostShown = 8;
  if (warnings.size() <= kMostShown) return warnings;
  const std::size_t more = warnings.size() - (kMostShown - 1);
  warnings.resize(kMostShown - 1);
  warn(warnings, "and {} more; --format json has them all", more);
  return warnings;
}

int run_diagnose(DiagnoseArguments arguments) {
  const Format format = parse_format(arguments.format);
  DiagnoseRequest& request = arguments.request;
  if (!arguments.quiet) request.progress = progress_in("diagnosing", "runs");
  const FleetLogs logs =
      read_fleet_logs(arguments.logs, arguments.quiet ? CountProgress{} : progress_in("reading", "files"));
  for (const std::string& output : {arguments.html, arguments.junit}) {
    refuse_to_replace(output, logs.files);
    refuse_to_replace(output, input_files(request.system));
    refuse_to_replace(output, {request.expect, request.hosts});
  }
  const Diagnosis diagnosis = diagnose(request, logs);
  if (!arguments.html.empty()) write_file(arguments.html, diagnosis_page(diagnosis));
  if (!arguments.junit.empty()) write_file(arguments.junit, diagnosis_junit(diagnosis));
  print_warnings(diagnosis.files.size() > 1 ? first_warnings(diagnosis.warnings) : diagnosis.warnings);
  print_result(diagnosis_report(diagnosis, format));
  return diagnosis.failed() ? kMiss : kSuccess;
}

}  // namespace

void add_diagnose(Command& root) {
  const auto arguments = std::make_shared<DiagnoseArguments>();
  DiagnoseRequest& request = arguments->request;
  Command command =
      root.subcommand("diagnose", "Say whether a node's or a fleet's numbers are normal, and if not, why");
  command.option("logs", arguments->logs,
                 "rccl-tests, nccl-tests or TransferBench output, debug files, dumps, or folders of them");
  add_system_options(command, request.system, false);
  command.option("--hosts", request.hosts,
                 "The hosts that should be there: a list such as node[01-16], or a host file");
  command.option("--expect", request.expect, "A reference topology; fail on whatever a dump lacks of it");
  command.option("--collective", request.collective, "The collective of logs that do not name theirs");
  command.option("--tolerance", request.tolerance, "An error band such as 10%, in place of the model's");
  command.option("--format", arguments->format, "text (default), json or csv");
  command.option("--html", arguments->html,
                 "Also write a page with the hosts, the curves and the topology to this file");
  command.option("--junit", arguments->junit, "Also write JUnit XML, with a test for each host and run, to this file");
  command.flag("--quiet", arguments->quiet, "Show no progress");
  command.action([arguments] { return run_diagnose(*arguments); });
}

}  // namespace ringcast
