// ringcast tune [COLLECTIVE...] --topology TOPOLOGY [-o TUNER.csv]
#include <memory>

#include "sim/cli/subcommands.h"
#include "sim/cli/system_options.h"
#include "sim/core/files.h"
#include "sim/report/text/tuning_files.h"
#include "sim/report/text/tuning_report.h"

namespace ringcast {
namespace {

struct TuneOptions {
  TuningRequest request;
  std::vector<std::string> collectives;
  SizeOptions sizes;
  std::string dtype, within, format = "text";
  TuningFiles files;
};

TuningRequest request_in(const TuneOptions& options) {
  TuningRequest request = options.request;
  const auto& [list, smallest, largest, factor] = options.sizes;
  const bool names_calls =
      !options.collectives.empty() || !(list + smallest + largest + factor + options.dtype).empty();
  if (request.workload.empty() && request.system.topology.empty())
    fail("give --topology, or --workload with a scenario");
  if (!request.workload.empty() && (names_calls || request.system != SystemOptions{}))
    fail("the scenario of --workload gives the system and the calls, so leave out their options");
  if (!request.workload.empty() &&
      !(request.measured.empty() && (options.files.conf + options.files.plan + options.files.commands).empty()))
    fail("--conf, --plan, --commands and --measured are for collectives by size; with --workload, time the job itself");
  for (const std::string& name : options.collectives) {
    const Collective collective = parse_collective(name);
    if (std::ranges::count(request.collectives, collective) == 0) request.collectives.push_back(collective);
  }
  if (request.collectives.empty())
    request.collectives = {Collective::all_reduce, Collective::all_gather, Collective::reduce_scatter};
  request.sizes = parse_sizes(options.sizes);
  if (!options.dtype.empty()) request.type = parse_data_type(options.dtype);
  if (!options.within.empty()) request.tolerance = at_place({"--within"}, [&] { return parse_share(options.within); });
  request.wants_variables = !options.files.conf.empty();
  return request;
}

int run_tune(const TuneOptions& options) {
  const Format format = parse_format(options.format);
  const TuningRequest request = request_in(options);
  const auto& [tuner, conf, plan, commands] = options.files;
  std::vector<std::string> kept = request.measured;
  kept.insert(kept.end(), {request.workload, request.system.topology, request.system.model, request.system.env_file,
                           request.system.hosts, network_file_in(request.system.network)});
  for (const std::string& output : {tuner, conf, plan, commands}) refuse_to_replace(output, kept);
  const Tuning tuning = tune(request);
  if (!tuner.empty()) write_file(tuner, tuner_file(tuning));
  if (!conf.empty()) write_file(conf, conf_file(tuning));
  if (!plan.empty()) write_file(plan, plan_text({tuning.plan.begin(), tuning.plan.end()}));
  if (!commands.empty()) write_file(commands, tests_script(tuning));
  print_warnings(tuning.warnings);
  print_result(tuning_report(tuning, options.files, format));
  return kSuccess;
}

}  // namespace

void add_tune(Command& root) {
  const auto options = std::make_shared<TuneOptions>();
  Command command =
      root.subcommand("tune", "Find faster algorithms, protocols and channels, and write them as a tuner file");
  command.option("collectives", options->collectives, "Default all_reduce, all_gather and reduce_scatter");
  add_system_options(command, options->request.system, false);
  add_hosts_option(command, options->request.system);
  add_size_options(command, options->sizes);
  command.option("-d,--dtype", options->dtype, "The element type (default fp32)");
  command.option("--workload", options->request.workload,
                 "Tune the calls of this scenario's step or trace, by the step's time");
  command.option("--within", options->within,
                 "Among settings this close to the best, take the fewest channels (default 2%)");
  command.option("-o,--output", options->files.tuner, "Write the tuner CSV to this file");
  command.option("--conf", options->files.conf, "Write variables that serve every size, if any do, to this conf file");
  command.option("--plan", options->files.plan, "Write the comparisons in doubt as a plan for ringcast-measure");
  command.option("--commands", options->files.commands, "Write them as a script of rccl-tests or nccl-tests commands");
  command.option("--measured", options->request.measured,
                 "Decide by this log, measurement file or folder of them; repeatable");
  command.option("--format", options->format, "text (default), json or csv");
  command.action([options] { return run_tune(*options); });
}

}  // namespace ringcast
