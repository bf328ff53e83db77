// ringcast tune [COLLECTIVE...] --topology TOPOLOGY [-o TUNER.csv]
#include <memory>

#include "sim/api/tune_into.h"
#include "sim/cli/subcommands.h"
#include "sim/cli/system_options.h"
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

int run_tune(const TuneOptions& options) {
  const Format format = parse_format(options.format);
  TuningRequest request = options.request;
  std::ranges::transform(options.collectives, std::back_inserter(request.collectives), parse_collective);
  const auto& [list, smallest, largest, factor] = options.sizes;
  if (!(list + smallest + largest + factor).empty()) request.sizes = parse_sizes(options.sizes);
  if (!options.dtype.empty()) request.type = parse_data_type(options.dtype);
  if (!options.within.empty()) request.tolerance = at_place({"--within"}, [&] { return parse_share(options.within); });
  const Tuning tuning = tune_into(options.files, request);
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
