#include <memory>

#include "sim/cli/subcommands.h"
#include "sim/core/files.h"
#include "sim/predict/system.h"
#include "sim/predict/topology_source.h"
#include "sim/report/html/fabric_page.h"
#include "sim/report/html/topology_page.h"
#include "sim/report/text/fabric_report.h"
#include "sim/report/text/topology_report.h"
#include "sim/topology/host/machine_edit.h"

namespace ringcast {
namespace {

struct TopoOptions {
  SystemOptions system;
  std::string format = "text", html;
};

int show_machine(const TopoOptions& options) {
  const SystemOptions& system = options.system;
  if (system.topology.empty()) fail("give a topology, or a fabric with --network; see --help");
  if (!system.nodes.empty()) fail("--nodes is the size of a generated --network");
  Warnings warnings;
  Machine machine = read_topology(system.topology, system.model, warnings);
  const std::vector<int> gpus = select_gpus(machine, system.gpus);
  const TopologyFacts facts = plan_dump(machine, gpus, system.model, system.env, warnings);
  edit_dump(system.set, machine);
  const std::string result = topology_report(machine, gpus, facts, warnings, options.format);
  if (!options.html.empty()) write_file(options.html, topology_page(machine, facts, system, warnings));
  print_result(result);
  print_warnings(warnings);
  return kSuccess;
}

int show_fabric(const TopoOptions& options) {
  const FabricSurvey survey = survey_fabric(options.system);
  const std::string result = fabric_report(survey, options.format);
  if (!options.html.empty()) write_file(options.html, fabric_page(survey));
  print_result(result);
  print_warnings(survey.warnings);
  return kSuccess;
}

}  // namespace

void add_topo(Command& root) {
  const auto options = std::make_shared<TopoOptions>();
  SystemOptions& system = options->system;
  Command command = root.subcommand(
      "topo", "Show a machine's hives, PCIe tree and paths, or a network's switches, and what looks wrong");
  command.option("topology", system.topology,
                 "A topology XML file, the name of a shipped one, or the text of nvidia-smi, rocm-smi or amd-smi");
  command.option(
      "--network", system.network,
      "Show this network instead: a Slurm, ibnetdiscover or iblinkinfo file, rail or fat-tree, with any settings");
  command.option("--nodes", system.nodes, "The hosts of a generated network");
  command.option("--model", system.model, "The GPU's product or model, where the dump does not tell it");
  command.option("--gpus", system.gpus, "The first few GPUs (4), or a list (0,2,5)");
  command.option("--env", system.env, "An RCCL or NCCL variable that limits transports, as NAME=VALUE");
  command.option("--set", system.set, "A what-if on the wiring, such as gpu3.parent=0000:75:00.0; repeatable");
  command.option("--format", options->format, "text (default), json, csv, dot, or for a machine xml");
  command.option("--html", options->html, "Also write a page that draws it to this file");
  command.action([options] {
    refuse_to_replace(options->html, input_files(options->system));
    return options->system.network.empty() ? show_machine(*options) : show_fabric(*options);
  });
}

}  // namespace ringcast
