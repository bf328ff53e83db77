// ringcast-measure runs the points of a plan on real GPUs and writes what each took.
#include <getopt.h>

#include <cmath>
#include <cstdlib>
#include <iostream>

#include "outcome.h"
#include "sweep.h"

namespace ringcast::measure {
namespace {

constexpr const char* kUsage = R"(Usage: ringcast-measure PLAN.csv -o MEASURED.csv [OPTIONS]
       ringcast-measure --describe [--topology FILE]

Runs the points of a plan from `ringcast validate --plan` on this machine's GPUs. Start it as one process for all GPUs,
or under mpirun or srun with a process for each. If the output exists, the run goes on from where it stopped.

  -o, --output FILE    the measurement file
  --topology FILE      where the library's topology dump goes (default: the output's name, ending in .topology.xml)
  --device N           the GPU for kernels, in a run as one process (default 0)
  --timeout SECONDS    the limit for one point (default 120)
  --share-gpu          let processes share one GPU: collectives are checked, but get no time
  --describe           print the GPU, driver and library versions, and measure nothing
  -h, --help

Exit status: 0 done; 1 a point was wrong, failed or timed out; 2 bad input; 3 no usable GPU; 4 an internal error.
)";

int whole_number(const std::string& option, const std::string& text, int least) {
  const bool digits = !text.empty() && text.size() < 7 && text.find_first_not_of("0123456789") == std::string::npos;
  if (!digits || std::stoi(text) < least) {
    throw BadInput(option + " must be a whole number from " + std::to_string(least) + " to 999999, not '" + text + "'");
  }
  return std::stoi(text);
}

std::string topology_beside(const std::string& output) {
  const bool csv = output.size() > 4 && output.substr(output.size() - 4) == ".csv";
  return output.substr(0, output.size() - (csv ? 4 : 0)) + ".topology.xml";
}

Options parse_options(int argc, char** argv) {
  const option known[]{{"output", required_argument, nullptr, 'o'}, {"topology", required_argument, nullptr, 'x'},
                       {"device", required_argument, nullptr, 'd'}, {"timeout", required_argument, nullptr, 't'},
                       {"share-gpu", no_argument, nullptr, 's'},    {"describe", no_argument, nullptr, 'i'},
                       {"help", no_argument, nullptr, 'h'},         {}};
  Options options;
  for (int found = 0; (found = getopt_long(argc, argv, "o:h", known, nullptr)) != -1;) {
    if (found == 'o') options.output = optarg;
    if (found == 'x') options.topology = optarg;
    if (found == 'd') options.device = whole_number("--device", optarg, 0);
    if (found == 't') options.timeout_seconds = whole_number("--timeout", optarg, 1);
    if (found == 's') options.share_gpu = true;
    if (found == 'i') options.describe = true;
    if (found == '?') std::exit(kBadInput);  // getopt has said why
    if (found == 'h') {
      std::cout << kUsage;
      std::exit(kSuccess);
    }
  }
  if (options.describe && optind == argc) return options;
  if (options.describe || optind + 1 != argc || options.output.empty()) {
    throw BadInput("give one plan and -o FILE, or --describe; see --help");
  }
  options.plan = argv[optind];
  if (options.topology.empty()) options.topology = topology_beside(options.output);
  return options;
}

}  // namespace
}  // namespace ringcast::measure

int main(int argc, char** argv) {
  using namespace ringcast::measure;
  try {
    const Options options = parse_options(argc, argv);
    const Processes processes(options.share_gpu);
    return run_sweep(options, processes);
  } catch (const BadInput& error) {
    std::cerr << "ringcast-measure: " << error.what() << "\n";
    return kBadInput;
  } catch (const std::exception& error) {
    std::cerr << "ringcast-measure: internal error: " << error.what() << "\n";
    return kInternalError;
  }
}
