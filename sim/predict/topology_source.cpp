#include "sim/predict/topology_source.h"

#include "sim/collective/library/library.h"
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/device/collective_model.h"
#include "sim/topology/host/topology_sketch.h"

namespace ringcast {
namespace {

AssumedGpu assumed_gpu(const std::string& model) {
  const ModelFile file = load_model_file(model);
  const Gpu gpu = read_gpu(file);
  const CollectiveModel collectives = read_collective_model(file);
  Warnings reported_later;
  const LibraryVersion library = parse_library_version(collectives.library, reported_later);
  return {gpu.arch, gpu.compute_units, gpu.pcie_generation, library.library == "rccl",
          gb_per_s(load_rules(library, collectives.tuning).link_GBps({}))};
}

struct Sketched {
  std::string xml, warning;
  bool rates_are_assumed = false, refuses_p2p = false;
};

std::optional<Sketched> sketch_of(const std::string& file, const std::string& model) {
  const std::string text = read_bytes(file);
  if (contains(text, "<system") || contains(text, "<graphs")) return std::nullopt;
  for (const TopologyText* kind : {&kGraphLines, &kAmdSmi, &kNvidiaSmi}) {
    if (!kind->recognise(text)) continue;
    if (model.empty()) fail_at({file}, "is no dump, and names no GPU; give it with --model, such as --model mi300x");
    TopologySketch sketch(assumed_gpu(model));
    kind->sketch(std::string_view(text).substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0), file, sketch);
    if (sketch.rates_are_assumed)
      sketch.assumed.push_back(fmt::format("PCIe {}.0 x16 and a typical CPU", sketch.gpu.pcie_generation));
    return Sketched{sketch.xml(),
                    fmt::format("{}: read as {}; assumed: {}. A dump (NCCL_TOPO_DUMP_FILE) would tell", file,
                                sketch.tool, join(sketch.assumed, "; ")),
                    sketch.rates_are_assumed, sketch.refuses_p2p};
  }
  return std::nullopt;
}

}  // namespace

Machine read_topology(const std::string& topology, const std::string& model, Warnings& warnings, Wiring wiring) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(topology, ignored)) return read_machine(topology, warnings, wiring);
  // A sweep or a diagnosis builds hundreds of systems, and a debug log may be large.
  thread_local std::tuple<std::string, std::string, std::filesystem::file_time_type> last_source;
  thread_local std::optional<Sketched> last;
  const std::tuple source(topology, model, std::filesystem::last_write_time(topology, ignored));
  if (!last || source != last_source) last = sketch_of(topology, model);
  last_source = source;
  if (!last) return read_machine(topology, warnings, wiring);
  warn(warnings, "{}", last->warning);
  Machine machine = machine_from_xml(last->xml, topology, warnings, wiring);
  machine.rates_are_assumed = last->rates_are_assumed;
  machine.refuses_p2p = last->refuses_p2p;
  return machine;
}

}  // namespace ringcast
