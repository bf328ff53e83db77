#include <memory>

#include "sim/cli/subcommands.h"
#include "sim/cli/system_options.h"
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/predict/collective_timeline.h"
#include "sim/predict/network_advice.h"
#include "sim/report/html/collective_page.h"
#include "sim/report/text/collective_report.h"
#include "sim/report/text/perfetto.h"

namespace ringcast {
namespace {

struct PredictOptions {
  SystemOptions system;
  std::string collective, dtype = "fp32", root = "0", detail = "stream", format = "text", html, timeline, ordered_hosts;
  SizeOptions sizes;
  bool in_place = false, explain = false;
};

int run_predict(const PredictOptions& options) {
  const Format format = parse_format(options.format);
  const CollectiveRequest request{parse_collective(options.collective),
                                  parse_sizes(options.sizes),
                                  parse_data_type(options.dtype),
                                  static_cast<int>(parse_integer(options.root, "the root", 0, kMostRanks - 1)),
                                  options.in_place,
                                  parse_detail(options.detail),
                                  options.explain};
  for (const std::string& output : {options.html, options.timeline, options.ordered_hosts})
    refuse_to_replace(output, input_files(options.system));
  const System system(options.system);
  const CollectivePrediction prediction = predict_collective(system, request);
  if (!options.timeline.empty()) {
    write_file(options.timeline, perfetto_trace(collective_timeline(system, request, prediction)));
  }
  if (!options.html.empty()) write_file(options.html, collective_page(system, request, prediction));
  if (!options.ordered_hosts.empty()) write_file(options.ordered_hosts, join(hosts_by_leaf(system), "\n") + "\n");
  print_warnings(prediction.warnings);
  print_result(collective_report(system, request, prediction, format));
  return kSuccess;
}

}  // namespace

void add_predict(Command& root) {
  const auto options = std::make_shared<PredictOptions>();
  Command command = root.subcommand("predict", "Predict a collective, as the table that rccl-tests would print");
  command.required("collective", options->collective, join({kCollectiveNames.begin(), kCollectiveNames.end()}, ", "));
  add_system_options(command, options->system);
  add_hosts_option(command, options->system);
  add_size_options(command, options->sizes);
  command.option("-d,--dtype", options->dtype, "The element type (default fp32)");
  command.option("-r,--root", options->root, "The root rank (default 0)");
  command.flag("--in-place", options->in_place, "Input and output share a buffer");
  command.option("--detail", options->detail, "stream (default), or chunk to replay every chunk");
  command.flag("--explain", options->explain, "Give the reason for every number");
  command.option("--format", options->format, "text (default), json or csv");
  command.option("--html", options->html, "Also write a page with the curves and the links' loads to this file");
  command.option("--timeline", options->timeline, "Also write a trace that Perfetto opens to this file");
  command.option("--write-hosts", options->ordered_hosts,
                 "Also write the job's hosts, ordered by leaf, to this host file");
  command.action([options] { return run_predict(*options); });
}

}  // namespace ringcast
