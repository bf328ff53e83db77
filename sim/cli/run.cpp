// ringcast run SCENARIO.json
#include <memory>

#include "sim/cli/progress.h"
#include "sim/cli/subcommands.h"
#include "sim/compare/check/check_expect.h"
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/report/html/run_page.h"
#include "sim/report/text/perfetto.h"
#include "sim/report/text/scenario_report.h"
#include "sim/scenario/timeline.h"

namespace ringcast {
namespace {

struct RunArguments {
  std::string file, jobs, shard, parts, output, top = "20", format = "text";
  std::string html, timeline;
  bool merge = false, explain = false, quiet = false;
};

int report_failed_points(const ScenarioRun& run) {
  const std::vector<std::string> failures = run_failures(run);
  print_errors(failures);
  return has_crashed(run) ? kInternalError : failures.empty() ? kSuccess : kBadInput;
}

// A launcher ends every rank once one fails, so a shard leaves failed points for the merge to report.
int run_one_shard(const Scenario& scenario, const RunOptions& options, const RunArguments& arguments) {
  const ScenarioRun run = run_scenario(scenario, options);
  if (arguments.quiet || options.shard.index != 0) return kSuccess;
  std::string merge =
      fmt::format("ringcast run {} --parts {} --merge", shell_quoted(scenario.file), shell_quoted(run.parts));
  for (const auto& [option, value] : {std::pair("--format", arguments.format == "text" ? "" : arguments.format),
                                      {"-o", arguments.output},
                                      {"--html", arguments.html},
                                      {"--timeline", arguments.timeline}}) {
    if (!value.empty()) merge += fmt::format(" {} {}", option, shell_quoted(value));
  }
  fmt::print(stderr, "ringcast: shard 0 is done; when all {} are, print the results with: {}\n", options.shard.count,
             printable(merge));
  return kSuccess;
}

int run_scenario_file(const RunArguments& arguments) {
  const ScenarioReportOptions report{
      parse_format(arguments.format),
      arguments.top == "all" ? kMostPoints
                             : static_cast<std::size_t>(parse_integer(arguments.top, "--top", 1, kMostPoints)),
      arguments.explain};
  if (arguments.merge && !arguments.shard.empty()) fail("give --shard or --merge, not both");
  const Shard shard = !arguments.shard.empty() ? parse_shard(arguments.shard)
                      : arguments.merge        ? Shard{}
                                               : launcher_shard();
  const std::string name = shard.count == 1 ? arguments.file : fmt::format("shard {}/{}", shard.index, shard.count);
  RunOptions options = run_options_with_progress(arguments.jobs, name, arguments.quiet);
  options.shard = shard;
  options.parts = arguments.parts;
  options.merge = arguments.merge;
  options.keep_cache = true;

  const Scenario scenario = arguments.file == "-" ? parse_scenario(read_text("/dev/stdin", kLargestScenario), "stdin")
                                                  : read_scenario(arguments.file);
  read_expectations(scenario);  // a mistake in them is a mistake in the file
  for (const std::string& output : {arguments.output, arguments.html, arguments.timeline}) {
    refuse_to_replace(output, {scenario.file});
    refuse_to_replace(output, scenario.inputs);
  }
  if (shard.count > 1) return run_one_shard(scenario, options, arguments);
  const ScenarioRun run = run_scenario(scenario, options);
  require_some_result(run);
  print_warnings(run_warnings(run));
  if (!arguments.timeline.empty()) write_file(arguments.timeline, perfetto_trace(run_timeline(run)));
  if (!arguments.html.empty()) write_file(arguments.html, run_page(run));
  if (arguments.output.empty()) {
    print_result(scenario_report(run, report));
  } else {
    write_file(arguments.output, scenario_report(run, report));
  }
  drop_cache(run);
  return report_failed_points(run);
}

}  // namespace

void add_run(Command& root) {
  const auto arguments = std::make_shared<RunArguments>();
  Command command = root.subcommand("run", "Run a scenario's variants and sweep, and rank them against the base");
  command.required("scenario", arguments->file, "A scenario file, or - for standard input");
  command.option("--format", arguments->format, "text (default), json or csv");
  command.option("-o,--output", arguments->output, "Write the results to this file");
  command.option("--html", arguments->html, "Also write a page with the variants side by side to this file");
  command.option("--timeline", arguments->timeline, "Also write the best point as a trace that Perfetto opens");
  command.option("--top", arguments->top, "Rows of each ranking in text (default 20), or all");
  command.flag("--explain", arguments->explain, "Give the reason for every result");
  command.option("-j,--jobs", arguments->jobs, "Points to run at once; default one for each core");
  command.option("--shard", arguments->shard,
                 "Run only part i/n, with i from 0; default the rank under mpirun or srun");
  command.option("--parts", arguments->parts, "The folder that keeps finished points; for shards, default NAME.parts");
  command.flag("--merge", arguments->merge, "Print the results that the shards left in that folder");
  command.flag("-q,--quiet", arguments->quiet, "Show no progress");
  command.action([arguments] { return run_scenario_file(*arguments); });
}

}  // namespace ringcast
