#include "sim/report/html/topology_page.h"

#include "sim/core/text.h"
#include "sim/report/html/cluster_drawing.h"
#include "sim/report/html/page_parts.h"
#include "sim/report/text/topology_report.h"

namespace ringcast {
namespace {

std::string machine_answer(const Machine& machine, const std::vector<int>& gpus, const TopologyFacts& facts,
                           const Warnings& warnings) {
  const std::size_t groups = hives(machine, gpus).size();
  const char* fabric = machine.fabric == LinkKind::xgmi ? "xGMI" : "NVLink";
  return fmt::format("{} It has {} ({}) {}, and {}.",
                     warnings.empty() ? "Nothing looks wrong in this machine's wiring."
                                      : fmt::format("Something looks wrong: {}{}.", warnings[0],
                                                    warnings.size() > 1 ? "; more is listed below" : ""),
                     counted(gpus.size(), "GPU"), facts.product,
                     groups == gpus.size() ? fmt::format("with no {}", fabric)
                     : groups == 1         ? fmt::format("joined by {}", fabric)
                                           : fmt::format("in {} {} hives", groups, fabric),
                     counted(machine.ports.size(), "network port"));
}

Table devices_table(const Machine& machine) {
  Table table{{"device", "is", "bus id", "under", "slot", "slowest link to the CPU"}};
  const auto add = [&](const std::string& name, const std::string& what, int device) {
    const std::vector<int> links = machine.links_to_cpu(device);
    const auto slowest = std::ranges::min_element(links, {}, [&](int link) { return machine.links[link].raw.value; });
    const std::optional<int> cpu = machine.cpu_of(device);
    table.push_back({name, what, machine.devices[device].bus_id, cpu ? machine.devices[*cpu].name : "",
                     links.empty() ? "" : link_label(machine.links[links[0]]),
                     links.empty() ? "" : link_label(machine.links[*slowest])});
  };
  for (const MachineGpu& gpu : machine.gpus) add(machine.devices[gpu.device].name, gpu.ids.arch, gpu.device);
  for (std::size_t number = 0; number < machine.ports.size(); ++number) {
    const Port& port = machine.ports[number];
    add(fmt::format("nic{}", number), port.name + ", " + link_label(machine.links[port.link]), port.device);
  }
  return table;
}

}  // namespace

std::string topology_page(const Machine& machine, const TopologyFacts& facts, const SystemOptions& options,
                          const Warnings& warnings) {
  const std::vector<int> gpus = select_gpus(machine, options.gpus);
  const Warnings findings = without_file_name(warnings, machine.name);
  Page page(machine.name, machine_answer(machine, gpus, facts, findings),
            findings.empty() ? Tone::good : Tone::doubtful);
  if (findings.size() > 1) page.list({findings.begin() + 1, findings.end()});

  page.heading("Links");
  try {
    const System system(options);
    const CollectiveResult loaded = loaded_result(system, {.sizes = {gib(1)}});
    page.paragraph(collective_sentence(loaded));
    add_link_loads(system, loaded, page);
  } catch (const InputError& error) {
    page.paragraph(fmt::format("No load is shown: {}.", error.what()));
    const Cluster bare(one_node(machine));
    draw_cluster(bare, bare.blueprint(), {}, page);
  }
  page.heading("Devices");
  page.paragraph(fmt::format("The host is taken to be like {}.", facts.host));
  page.table(devices_table(machine));
  page.heading("Paths");
  page.paragraph(
      "PIX crosses one PCIe switch, PXB several, PHB a CPU, and SYS the link between CPUs. A * is staged through host "
      "memory.");
  page.table(paths_table(machine, gpus, facts));
  add_glossary(page);
  return page.html();
}

}  // namespace ringcast
