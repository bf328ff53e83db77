#include "sim/topology/host/topology_writer.h"

#include <cmath>
#include <sstream>

#include "sim/core/xml.h"

namespace ringcast {
namespace {

template <class Value>
void set(pugi::xml_node node, const char* attribute, const Value& value) {
  const std::string text = fmt::format("{}", value);
  if (!text.empty()) node.append_attribute(attribute) = text.c_str();
}

// Links name their ends by bus id, so a device without one is given one.
std::string bus_id_of(const Machine& machine, int device) {
  const std::string& own = machine.devices[device].bus_id;
  return own.empty() ? fmt::format("ffff:{:02x}:{:02x}.0", device / 32, device % 32) : own;
}

void write_rate(const Link& link, pugi::xml_node node) {
  if (link.gigatransfers == 0) return;
  set(node, "link_speed", fmt::format("{:.1f} GT/s PCIe", link.gigatransfers));
  set(node, "link_width", link.width);
}

void write_gpu_link(const Machine& machine, const Link& link, pugi::xml_node gpu) {
  const DeviceKind end = machine.devices[link.to].kind;
  pugi::xml_node entry = gpu.append_child(std::string(name_of(link.kind)).c_str());
  if (end == DeviceKind::gpu) set(entry, "target", bus_id_of(machine, link.to));
  set(entry, "count", link.width);
  if (link.kind == LinkKind::c2c) {
    set(entry, "bw", std::llround(link.raw.gb_per_s() * link.health * 1000 / link.width));
  } else {
    set(entry, "tclass", end == DeviceKind::gpu ? "0x030200" : end == DeviceKind::cpu ? "0x068001" : "0x068000");
  }
}

void write_gpu(const Machine& machine, int device, pugi::xml_node pci) {
  const auto own = std::ranges::find(machine.gpus, device, &MachineGpu::device);
  set(pci, "device", own->ids.device);
  pugi::xml_node gpu = pci.append_child("gpu");
  set(gpu, "dev", own->dev);
  set(gpu, "rank", own - machine.gpus.begin());
  if (own->ids.arch.starts_with("sm")) {
    set(gpu, "sm", own->ids.arch.substr(2));
  } else {
    set(gpu, "sm", own->ids.compute_units);
    set(gpu, "gcn", own->ids.arch);
  }
  set(gpu, "gdr", own->gdr ? 1 : 0);
  for (const Link& link : machine.links) {
    if (link.from == device && !link.down && (link.is_fabric() || link.kind == LinkKind::c2c))
      write_gpu_link(machine, link, gpu);
  }
}

// Ports of one card and one guid would be read as one port.
void write_card(const Machine& machine, int device, pugi::xml_node parent) {
  pugi::xml_node card = parent.append_child("nic");
  for (const Port& port : machine.ports) {
    const Link& link = machine.links[port.link];
    if (port.device != device || link.down) continue;
    if (!parent.attribute("vendor")) set(parent, "vendor", port.vendor);
    pugi::xml_node net = card.append_child("net");
    set(net, "name", port.name);
    set(net, "dev", port.dev);
    set(net, "speed", std::max(1LL, std::llround(link.raw.gb_per_s() * link.health * 8000)));
    set(net, "guid", fmt::format("{:#x}", &port - machine.ports.data() + 1));
    set(net, "gdr", port.gdr ? 1 : 0);
  }
}

void write_device(const Machine& machine, int device, pugi::xml_node parent) {
  const Device& own = machine.devices[device];
  if (own.uplink && machine.links[*own.uplink].gigatransfers == 0) return write_card(machine, device, parent);
  pugi::xml_node pci = parent.append_child("pci");
  set(pci, "busid", bus_id_of(machine, device));
  set(pci, "class", own.kind == DeviceKind::gpu ? "0x030200" : own.kind == DeviceKind::nic ? "0x020700" : "0x060400");
  if (own.uplink) write_rate(machine.links[*own.uplink], pci);
  if (own.kind == DeviceKind::gpu) write_gpu(machine, device, pci);
  if (own.kind == DeviceKind::nic) write_card(machine, device, pci);
  for (const int index : machine.cables()) {
    const Link& cable = machine.links[index];
    if ((cable.from != device && cable.to != device) || cable.down) continue;
    pugi::xml_node entry = pci.append_child("pcilink");
    set(entry, "target", bus_id_of(machine, cable.from == device ? cable.to : cable.from));
    write_rate(cable, entry);
  }
  for (const int child : machine.children_of(device)) write_device(machine, child, pci);
}

void write_cpu(const Machine& machine, int device, pugi::xml_node system) {
  pugi::xml_node cpu = system.append_child("cpu");
  const CpuVendor vendor = machine.cpu.vendor;
  set(cpu, "numaid", machine.devices[device].name.substr(3));
  set(cpu, "arch",
      vendor == CpuVendor::power   ? "ppc64"
      : vendor == CpuVendor::arm   ? "arm64"
      : vendor == CpuVendor::other ? ""
                                   : "x86_64");
  set(cpu, "vendor", vendor == CpuVendor::amd ? "AuthenticAMD" : vendor == CpuVendor::intel ? "GenuineIntel" : "");
  set(cpu, "familyid", machine.cpu.family);
  set(cpu, "modelid", machine.cpu.model);
  for (const int child : machine.children_of(device)) write_device(machine, child, cpu);
}

}  // namespace

std::string topology_xml(const Machine& machine) {
  for (int index = 0; index < std::ssize(machine.links); ++index) {
    const Link& link = machine.links[index];
    if (link.down && (link.kind == LinkKind::cpu || machine.devices[link.from].uplink == index))
      fail("topology XML cannot say that {} is down", machine.link_name(index));
  }
  pugi::xml_document document;
  pugi::xml_node system = document.append_child("system");
  set(system, "version", machine.fabric == LinkKind::xgmi ? 2 : 1);
  for (int device = 0; device < std::ssize(machine.devices); ++device) {
    const DeviceKind kind = machine.devices[device].kind;
    if (machine.devices[device].uplink || kind == DeviceKind::nvswitch || kind == DeviceKind::network) continue;
    kind == DeviceKind::cpu ? write_cpu(machine, device, system) : write_device(machine, device, system);
  }
  std::ostringstream text;
  document.save(text, "  ", pugi::format_indent | pugi::format_no_declaration);
  return text.str();
}

}  // namespace ringcast
