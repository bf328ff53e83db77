// ringcast check SCENARIO.json...
#include <memory>

#include "sim/cli/progress.h"
#include "sim/cli/subcommands.h"
#include "sim/core/files.h"
#include "sim/report/text/check_report.h"

namespace ringcast {
namespace {

struct CheckArguments : CheckOptions {
  std::vector<std::string> paths;
  std::string junit, jobs, format = "text";
  bool all = false, quiet = false;
};

int check_files(CheckArguments arguments) {
  const Format format = parse_format(arguments.format);
  const std::vector<std::string> files = scenario_files(arguments.paths);
  if (!arguments.baseline.empty() && files.size() > 1) fail("--baseline is for one scenario, not {}", files.size());
  refuse_to_replace(arguments.junit, files);

  std::vector<ScenarioCheck> checks;
  int status = kSuccess;
  bool checked = false;
  for (const std::string& file : files) {
    arguments.run = run_options_with_progress(arguments.jobs, file, arguments.quiet);
    const ScenarioCheck& check = checks.emplace_back(check_scenario(file, arguments));
    print_warnings(check.warnings);
    print_errors(check.errors);
    status = std::max<int>(status, check.crashed           ? kInternalError
                                   : !check.errors.empty() ? kBadInput
                                   : check.misses() > 0    ? kMiss
                                                           : kSuccess);
    checked = checked || check.updated || !check.cases.empty();
  }
  if (status == kSuccess && !checked)
    fail("nothing to check: add \"expect\" entries, or store a baseline with --update");
  print_result(check_report(checks, format, arguments.all));
  if (!arguments.junit.empty()) write_file(arguments.junit, junit_xml(checks));
  return status;
}

}  // namespace

void add_check(Command& root) {
  const auto arguments = std::make_shared<CheckArguments>();
  Command command = root.subcommand("check", "Hold scenarios to their expectations and baselines; exit 1 on a miss");
  command.required("scenarios", arguments->paths, "Scenario files, or folders of them");
  command.option("--baseline", arguments->baseline, "The stored times; default NAME.baseline.json beside the scenario");
  command.flag("--update", arguments->update, "Store the present times as the baseline");
  command.option("--tolerance", arguments->tolerance, "How much slower than the baseline passes (default 1%)");
  command.option("--junit", arguments->junit, "Also write JUnit XML to this file");
  command.option("--format", arguments->format, "text (default), json or csv");
  command.flag("--all", arguments->all, "List every check, passed ones too");
  command.option("-j,--jobs", arguments->jobs, "Points to run at once; default one for each core");
  command.flag("-q,--quiet", arguments->quiet, "Show no progress");
  command.action([arguments] { return check_files(*arguments); });
}

}  // namespace ringcast
