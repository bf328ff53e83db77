// rocm-smi --showtopo and amd-smi topology give a table for each property of a pair of GPUs, and nothing of NICs or
// PCIe switches.
#include <map>
#include <nlohmann/json.hpp>

#include "sim/core/json.h"
#include "sim/core/log_lines.h"
#include "sim/core/text.h"
#include "sim/topology/host/device_matrix.h"
#include "sim/topology/host/topology_sketch.h"

namespace ringcast {
namespace {

// The driver's weights: one xGMI hop, and PCIe within a NUMA domain.
constexpr int kOneXgmiHop = 15, kWithinADomain = 40;
constexpr std::size_t kMostGpusOfOneCpu = 4;

struct GpuPair {
  std::string type, access, weight, bandwidth;  // as printed, in upper case; empty if not
};

struct PairTables {
  std::vector<std::string> gpus;
  std::vector<std::vector<GpuPair>> pairs;
  std::map<std::int64_t, std::int64_t> numa;  // by GPU

  void resize(std::size_t count, const Place& place) {
    if (count > kMostGpusPerNode) fail_at(place, "more than the limit of {} GPUs in a node", kMostGpusPerNode);
    if (!pairs.empty() && count != pairs.size()) fail_at(place, "has {} GPUs here, and {} above", count, pairs.size());
    pairs.resize(count, std::vector<GpuPair>(count));
    gpus.resize(count);
  }
};

struct PairProperty {
  std::string GpuPair::*field;
  std::string_view in_title;
  const char *old_key, *new_key;  // in the two layouts of amd-smi's JSON
};

constexpr PairProperty kPairProperties[] = {{&GpuPair::type, "link type", "link_type", "link_type"},
                                            {&GpuPair::access, "access", "link_accessibility", "link_status"},
                                            {&GpuPair::weight, "weight", "weight", "weight"},
                                            {&GpuPair::bandwidth, "numa bw", "numa_bandwidth", "bandwidth"},
                                            {&GpuPair::bandwidth, "= bandwidth", "numa_bandwidth", "bandwidth"}};

PairTables tables_in_text(std::string_view text, const std::string& file) {
  PairTables tables;
  for (const DeviceMatrix& matrix : read_device_matrices(text, file)) {
    for (const PairProperty& property : kPairProperties) {
      if (!contains(matrix.title, property.in_title)) continue;
      const std::size_t count = matrix.devices.size();
      tables.resize(count, matrix.place);
      tables.gpus = matrix.devices;
      for (std::size_t i = 0; i < count * count; ++i)
        tables.pairs[i / count][i % count].*property.field = matrix.cells[i / count][i % count];
    }
  }
  // "GPU[0] : (Topology) Numa Node: 0"
  for_each_log_line(text, [&](const LogLine& line) {
    const std::string lowered = lower(line.text);
    const auto gpu = split(text_after(lowered, "gpu"), "[] \t:"),
               node = split(text_after(lowered, "numa node"), " \t:");
    if (!gpu.empty() && !node.empty() && to_integer(gpu[0]) && to_integer(node[0]) >= 0)
      tables.numa[*to_integer(gpu[0])] = *to_integer(node[0]);
  });
  return tables;
}

PairTables tables_in_json(std::string_view text, const std::string& file) {
  const Json document = parse_json(text, file);
  const std::vector<JsonView> gpus = JsonView(document, file).items();
  PairTables tables;
  tables.resize(gpus.size(), {file});
  for (std::size_t from = 0; from < gpus.size(); ++from) {
    if (const auto bus_id = gpus[from].find("bdf")) tables.gpus[from] = lower(bus_id->text());
    const std::vector<JsonView> links = gpus[from].items_under("links");
    for (std::size_t to = 0; to < gpus.size(); ++to) {
      for (const PairProperty& property : kPairProperties) {
        const auto table = gpus[from].find(property.old_key);
        const auto cell = to < links.size() ? links[to].find(property.new_key)
                          : table           ? table->find(fmt::format("gpu_{}", to))
                                            : std::nullopt;
        if (cell) tables.pairs[from][to].*property.field = upper(cell->text());
      }
    }
  }
  return tables;
}

// Two GPUs that only reach each other through a third are called XGMI too, but weigh more. The bandwidth is given as
// that of one link and that of all, as in 50000-200000.
int xgmi_links_of(const GpuPair& pair) {
  if (pair.type != "XGMI" || to_integer(pair.weight) > kOneXgmiHop) return 0;
  const auto rates = split(pair.bandwidth, "-");
  const auto one = rates.size() == 2 ? to_integer(rates[0]) : std::nullopt;
  return one > 0 ? std::clamp<std::int64_t>(to_integer(rates[1]).value_or(0) / *one, 1, 16) : 1;
}

std::vector<std::size_t> numa_domains(const PairTables& tables, TopologySketch& into) {
  const std::size_t count = tables.gpus.size();
  if (tables.numa.size() == count && tables.numa.begin()->first == 0 &&
      std::cmp_equal(tables.numa.rbegin()->first, count - 1))
    return device_groups(count, [&](std::size_t a, std::size_t b) { return tables.numa.at(a) == tables.numa.at(b); });
  const auto is_far = [&](std::size_t a, std::size_t b) {
    return tables.pairs[a][b].type == "PCIE" && to_integer(tables.pairs[a][b].weight) > kWithinADomain;
  };
  if (count <= kMostGpusOfOneCpu || is_far(0, count - 1)) return device_groups(count, std::not_fn(is_far));
  into.assumed.emplace_back("half the GPUs on each of two CPUs");
  return device_groups(count, [&](std::size_t a, std::size_t b) { return 2 * a / count == 2 * b / count; });
}

void sketch_amd_smi(std::string_view text, const std::string& file, TopologySketch& into) {
  if (contains(text, "LINK METRIC TABLE") && !contains(text, "LINK TYPE TABLE"))
    fail_at({file},
            "is amd-smi xgmi, whose counters do not say which GPUs are linked; give the output of amd-smi topology");
  if (!into.gpu.is_amd) fail_at({file}, "is rocm-smi's or amd-smi's, and the model is not of an AMD GPU");
  const PairTables tables = trim(text).starts_with('[') && contains(text, "\"gpu\"") ? tables_in_json(text, file)
                                                                                     : tables_in_text(text, file);
  const std::size_t count = tables.gpus.size();
  if (count == 0 || tables.pairs[0].back().type.empty())
    fail_at({file}, "has no table of link types; give all that rocm-smi --showtopo or amd-smi topology prints");
  const bool is_linked = std::ranges::any_of(tables.pairs[0], [](const GpuPair& pair) { return pair.type == "XGMI"; });
  const std::vector<std::size_t> domains = numa_domains(tables, into);
  std::map<std::size_t, pugi::xml_node> cpus;
  std::vector<pugi::xml_node> gpus;
  for (std::size_t gpu = 0; gpu < count; ++gpu) {
    if (!cpus.contains(domains[gpu])) cpus.emplace(domains[gpu], into.add_cpu(cpus.size()));
    const pugi::xml_node parent = is_linked ? into.add_switch_with_nic(cpus[domains[gpu]], gpu) : cpus[domains[gpu]];
    gpus.push_back(into.add_gpu(into.add_pci(parent, contains(tables.gpus[gpu], ":") ? tables.gpus[gpu] : ""), gpu));
  }
  for (std::size_t i = 0; i < count * count; ++i) {
    const GpuPair& pair = tables.pairs[i / count][i % count];
    if (i / count == i % count) continue;
    if (pair.type != "XGMI" && pair.type != "PCIE")
      fail_at({file}, "the link from GPU {} to GPU {} is '{}', not XGMI or PCIE", i / count, i % count, pair.type);
    into.refuses_p2p |= pair.type == "PCIE" && (pair.access == "DISABLED" || pair.access == "FALSE");
    if (const int links = xgmi_links_of(pair); links > 0)
      into.add_links(gpus[i / count], links, gpus[i % count].parent().attribute("busid").value());
  }
  into.tool = "rocm-smi or amd-smi";
  if (is_linked && tables.pairs[0].back().bandwidth.empty())
    into.assumed.emplace_back("one xGMI link between linked GPUs");
  into.assumed.push_back(is_linked ? fmt::format("a NIC beside each GPU, of {:g} Gb/s with GPUDirect RDMA",
                                                 into.usual_port_rate().gb_per_s() * 8)
                                   : "no PCIe switch and no NIC");
}

bool is_amd_smi(std::string_view text) {
  const std::string start = lower(text.substr(0, 1 << 20));
  return contains(start, "link type") || contains(start, "link_type") || contains(start, "between two gpus") ||
         contains(start, "weight table");
}

}  // namespace

const TopologyText kAmdSmi{is_amd_smi, sketch_amd_smi};

}  // namespace ringcast
