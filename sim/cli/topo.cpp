#include <memory>

#include "sim/cli/subcommands.h"
#include "sim/core/files.h"
#include "sim/predict/system.h"
#include "sim/predict/topology_source.h"
#include "sim/report/html/collective_page.h"
#include "sim/report/text/topology_report.h"
#include "sim/topology/host/machine_edit.h"

namespace ringcast {

void add_topo(Command& root) {
  struct Options {
    std::string topology, model, gpus, format = "text", html;
    std::vector<std::string> env, set;
  };
  const auto options = std::make_shared<Options>();
  Command command = root.subcommand("topo", "Show a machine's hives, PCIe tree and paths, and what looks wrong");
  command.required("topology", options->topology,
                   "A topology XML file, the name of a shipped one, or the text of nvidia-smi, rocm-smi or amd-smi");
  command.option("--model", options->model, "The GPU's product or model, where the dump does not tell it");
  command.option("--gpus", options->gpus, "The first few GPUs (4), or a list (0,2,5)");
  command.option("--env", options->env, "An RCCL or NCCL variable that limits transports, as NAME=VALUE");
  command.option("--set", options->set, "A what-if on the wiring, such as gpu3.parent=0000:75:00.0; repeatable");
  command.option("--format", options->format, "text (default), json, csv, dot or xml");
  command.option("--html", options->html, "Also write a page that draws the machine to this file");
  command.action([options] {
    refuse_to_replace(options->html, {options->topology});
    Warnings warnings;
    Machine machine = read_topology(options->topology, options->model, warnings);
    const std::vector<int> gpus = select_gpus(machine, options->gpus);
    const TopologyFacts facts = plan_dump(machine, gpus, options->model, options->env, warnings);
    edit_dump(options->set, machine);
    const auto report = [&](const std::string& format) {
      return topology_report(machine, gpus, facts, warnings, format);
    };
    const std::string result = report(options->format);
    if (!options->html.empty()) {
      const SystemOptions system{.topology = options->topology,
                                 .gpus = options->gpus,
                                 .model = options->model,
                                 .env = options->env,
                                 .set = options->set};
      write_file(options->html, topology_page(machine, system, report("text"), warnings));
    }
    print_result(result);
    print_warnings(warnings);
    return kSuccess;
  });
}

}  // namespace ringcast
