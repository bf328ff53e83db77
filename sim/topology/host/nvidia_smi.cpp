// nvidia-smi topo -m says how each two devices are joined: by so many NVLinks, within a PCIe switch (PIX, PXB), within
// a NUMA domain (PHB, NODE), or not even that (SYS).
#include <array>
#include <map>

#include "sim/core/text.h"
#include "sim/topology/host/device_matrix.h"
#include "sim/topology/host/topology_sketch.h"

namespace ringcast {
namespace {

int nvlinks_in(const std::string& cell) {
  return cell.starts_with("NV") ? std::clamp<std::int64_t>(to_integer(cell.substr(2)).value_or(0), 0, 1024) : 0;
}

void require_known_cells(const DeviceMatrix& matrix) {
  constexpr std::array<std::string_view, 7> known{"X", "PIX", "PXB", "PHB", "NODE", "SYS", "SOC"};
  for (std::size_t row = 0; row < matrix.devices.size(); ++row) {
    for (std::size_t column = 0; column < matrix.devices.size(); ++column) {
      const std::string& cell = matrix.cells[row][column];
      if (nvlinks_in(cell) > 0 || std::ranges::count(known, cell) > 0) continue;
      fail_at(matrix.place, "the row of {} has '{}', which nvidia-smi topo -m does not print", matrix.devices[row],
              cell);
    }
  }
}

// Behind an NVSwitch every pair shows each GPU's whole count, and together they would be more than a GPU has.
void add_nvlinks(const DeviceMatrix& matrix, const std::vector<pugi::xml_node>& gpus, TopologySketch& into) {
  for (std::size_t from = 0; from < gpus.size(); ++from) {
    int total = 0, most = 0;
    for (std::size_t to = 0; to < gpus.size(); ++to) {
      total += nvlinks_in(matrix.cells[from][to]);
      most = std::max(most, nvlinks_in(matrix.cells[from][to]));
    }
    if (total > kMostNvlinks) into.add_links(gpus[from], most);
    if (from == 0 && total <= kMostNvlinks && total > most && total == most * (std::ssize(gpus) - 1))
      into.assumed.emplace_back("direct NVLinks between the GPUs, and no NVSwitch");
    for (std::size_t to = 0; to < gpus.size() && total <= kMostNvlinks; ++to) {
      if (const int count = nvlinks_in(matrix.cells[from][to]); count > 0)
        into.add_links(gpus[from], count, gpus[to].parent().attribute("busid").value());
    }
  }
}

// "NIC0: mlx5_0"
std::string port_name(std::string_view text, const std::string& column) {
  const std::size_t at = text.find(upper(column) + ": ");
  if (at == std::string_view::npos) return column;
  const auto words = split(text.substr(at + column.size() + 2, 64), " \t\r\n");
  return words.empty() ? column : words[0];
}

void sketch_nvidia_smi(std::string_view text, const std::string& file, TopologySketch& into) {
  if (into.gpu.is_amd) fail_at({file}, "is nvidia-smi's, and the model is of an AMD GPU");
  const std::vector<DeviceMatrix> matrices = read_device_matrices(text, file);
  if (matrices.empty()) fail_at({file}, "has no table of nvidia-smi topo -m");
  const DeviceMatrix& matrix = matrices[0];
  require_known_cells(matrix);
  const std::size_t count = matrix.devices.size();
  const auto is_gpu = [&](std::size_t device) { return matrix.devices[device].starts_with("gpu"); };
  const auto affinity = [&](std::size_t gpu) {
    return matrix.cells[gpu].size() > count ? matrix.cells[gpu][count] : "";
  };
  const auto switches = device_groups(
      count, [&](std::size_t a, std::size_t b) { return matrix.cells[a][b] == "PIX" || matrix.cells[a][b] == "PXB"; });
  const auto domains = device_groups(count, [&](std::size_t a, std::size_t b) {
    const std::string& cell = matrix.cells[a][b];
    return nvlinks_in(cell) > 0 ? affinity(a) == affinity(b) : cell != "SYS" && cell != "SOC";
  });
  const bool has_nics = !is_gpu(count - 1);
  const bool assumes_nics = !has_nics && count > 1 && nvlinks_in(matrix.cells[0][1]) > 0;
  std::map<std::size_t, pugi::xml_node> cpus, parents;
  std::vector<pugi::xml_node> gpus;
  for (std::size_t device = 0; device < count; ++device) {
    if (!cpus.contains(domains[device])) cpus.emplace(domains[device], into.add_cpu(cpus.size()));
    const pugi::xml_node cpu = cpus[domains[device]];
    if (!parents.contains(switches[device])) {
      parents[switches[device]] = assumes_nics ? into.add_switch_with_nic(cpu, device)
                                  : std::ranges::count(switches, switches[device]) > 1 ? into.add_pci(cpu)
                                                                                       : cpu;
    }
    const pugi::xml_node slot = into.add_pci(parents[switches[device]]);
    if (is_gpu(device)) gpus.push_back(into.add_gpu(slot, gpus.size()));
    if (!is_gpu(device)) into.add_port(slot, device - gpus.size(), port_name(text, matrix.devices[device]));
  }
  add_nvlinks(matrix, gpus, into);
  into.tool = "nvidia-smi topo -m";
  if (has_nics || assumes_nics) {
    into.assumed.push_back(fmt::format("{} of {:g} Gb/s with GPUDirect RDMA",
                                       has_nics ? "NICs" : "a NIC beside each GPU,",
                                       into.usual_port_rate().gb_per_s() * 8));
  }
}

bool is_nvidia_smi(std::string_view text) {
  const std::string start = lower(text.substr(0, 1 << 16));
  return contains(start, "gpu0") &&
         (contains(start, "cpu affinity") || contains(start, " x ") || contains(start, "\tx\t"));
}

}  // namespace

const TopologyText kNvidiaSmi{is_nvidia_smi, sketch_nvidia_smi};

}  // namespace ringcast
