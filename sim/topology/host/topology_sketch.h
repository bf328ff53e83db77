// Topologies from other texts than the library's dump. Each reader sketches the dump that the library would have
// written, so that one reader makes every machine.
#pragma once

#include <optional>
#include <pugixml.hpp>
#include <string>
#include <vector>

#include "sim/topology/host/machine.h"

namespace ringcast {

// What the user's --model says of the GPU, which none of these texts names.
struct AssumedGpu {
  std::string arch;
  int compute_units = 0;
  int pcie_generation = 0;
  bool is_amd = false;
  Bandwidth planned_link;  // one xGMI link or NVLink, as the library counts it
};

class TopologySketch {
 public:
  explicit TopologySketch(AssumedGpu gpu);

  // Each gives the new element. Without a bus id, one is made up.
  pugi::xml_node add_cpu(int numa, const CpuId& id = {});
  pugi::xml_node add_pci(pugi::xml_node parent, const std::string& bus_id = "");
  pugi::xml_node add_gpu(pugi::xml_node pci, int rank);
  void add_port(pugi::xml_node slot, int number, const std::string& name, std::optional<Bandwidth> rate = {});
  // From one GPU to another, or without `to`, to the switch.
  void add_links(pugi::xml_node gpu, int count, const std::string& to = "") const;
  // Puts the GPU beside a NIC of its own.
  pugi::xml_node add_switch_with_nic(pugi::xml_node cpu, int number);

  // What a port of that PCIe generation usually runs at.
  Bandwidth usual_port_rate() const;
  std::string xml() const;

  AssumedGpu gpu;
  std::string tool;                  // that printed the text
  std::vector<std::string> assumed;  // what the text did not say
  bool rates_are_assumed = true;
  bool refuses_p2p = false;

 private:
  pugi::xml_document document_;
  int made_up_ids_ = 0;
};

struct TopologyText {
  bool (*recognise)(std::string_view text);
  void (*sketch)(std::string_view text, const std::string& file, TopologySketch& into);
};
// The first system that a debug log prints with NCCL_DEBUG_SUBSYS=GRAPH; nvidia-smi topo -m; and rocm-smi --showtopo or
// amd-smi topology, as text or JSON.
extern const TopologyText kGraphLines, kNvidiaSmi, kAmdSmi;

}  // namespace ringcast
