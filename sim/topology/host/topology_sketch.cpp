#include "sim/topology/host/topology_sketch.h"

#include <cmath>
#include <sstream>

namespace ringcast {

TopologySketch::TopologySketch(AssumedGpu gpu) : gpu(std::move(gpu)) { document_.append_child("system"); }

pugi::xml_node TopologySketch::add_cpu(int numa, const CpuId& id) {
  pugi::xml_node cpu = document_.document_element().append_child("cpu");
  cpu.append_attribute("numaid") = numa;
  cpu.append_attribute("arch") = id.vendor == CpuVendor::arm     ? "arm64"
                                 : id.vendor == CpuVendor::power ? "ppc64"
                                                                 : "x86_64";
  cpu.append_attribute("vendor") = id.vendor == CpuVendor::amd     ? "AuthenticAMD"
                                   : id.vendor == CpuVendor::intel ? "GenuineIntel"
                                                                   : "";
  cpu.append_attribute("familyid") = id.family;
  cpu.append_attribute("modelid") = id.model;
  return cpu;
}

pugi::xml_node TopologySketch::add_pci(pugi::xml_node parent, const std::string& bus_id) {
  pugi::xml_node pci = parent.append_child("pci");
  ++made_up_ids_;
  const std::string made_up = fmt::format("{:04x}:{:02x}:00.0", 0xf000 + made_up_ids_ / 256, made_up_ids_ % 256);
  pci.append_attribute("busid") = (bus_id.empty() ? made_up : bus_id).c_str();
  pci.append_attribute("link_speed") = fmt::format("{} GT/s", 1 << gpu.pcie_generation).c_str();
  pci.append_attribute("link_width") = 16;
  return pci;
}

pugi::xml_node TopologySketch::add_gpu(pugi::xml_node pci, int rank) {
  pugi::xml_node added = pci.append_child("gpu");
  added.append_attribute("dev") = rank;
  added.append_attribute("rank") = rank;
  added.append_attribute("gdr") = 1;
  added.append_attribute("sm") = (gpu.is_amd ? std::to_string(gpu.compute_units) : gpu.arch.substr(2)).c_str();
  if (gpu.is_amd) added.append_attribute("gcn") = gpu.arch.c_str();
  return added;
}

void TopologySketch::add_port(pugi::xml_node slot, int number, const std::string& name, std::optional<Bandwidth> rate) {
  pugi::xml_node net = (slot.child("nic") ? slot.child("nic") : slot.append_child("nic")).append_child("net");
  net.append_attribute("name") = name.c_str();
  net.append_attribute("dev") = number;
  net.append_attribute("guid") = number;
  net.append_attribute("speed") = static_cast<int>(std::lround(rate.value_or(usual_port_rate()).gb_per_s() * 8000));
  net.append_attribute("gdr") = 1;
}

void TopologySketch::add_links(pugi::xml_node from, int count, const std::string& to) const {
  pugi::xml_node link = from.append_child(gpu.is_amd ? "xgmi" : "nvlink");
  link.append_attribute("target") = to.c_str();
  link.append_attribute("count") = count;
  link.append_attribute("tclass") = to.empty() ? "0x068000" : "0x030200";
}

pugi::xml_node TopologySketch::add_switch_with_nic(pugi::xml_node cpu, int number) {
  const pugi::xml_node pcie_switch = add_pci(cpu);
  add_port(add_pci(pcie_switch), number, fmt::format("port{}", number));
  return pcie_switch;
}

Bandwidth TopologySketch::usual_port_rate() const { return gb_per_s(12.5 * (1 << gpu.pcie_generation) / 8); }

std::string TopologySketch::xml() const {
  std::ostringstream text;
  document_.save(text);
  return text.str();
}

}  // namespace ringcast
