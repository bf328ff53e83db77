#include "sim/topology/host/topology_xml.h"

#include <array>
#include <map>
#include <set>

#include "sim/core/data_folder.h"
#include "sim/core/files.h"
#include "sim/core/text.h"
#include "sim/core/xml.h"
#include "sim/topology/host/faults.h"
#include "sim/topology/host/shared_links.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostDevices = 2048;
constexpr std::size_t kMostCpus = 32;
constexpr std::size_t kMostPorts = 128;
constexpr std::int64_t kFastestPortMbits = 3'200'000;
constexpr const char* kHowToDump = "run any RCCL or NCCL job on the machine with NCCL_TOPO_DUMP_FILE=topo.xml";

CpuId read_cpu_id(pugi::xml_node cpu) {
  const std::string vendor = xml_word(cpu, "vendor");
  return {vendor == "authenticamd"                   ? CpuVendor::amd
          : vendor == "genuineintel"                 ? CpuVendor::intel
          : xml_word(cpu, "arch").starts_with("ppc") ? CpuVendor::power
          : xml_word(cpu, "arch").starts_with("arm") ? CpuVendor::arm
                                                     : CpuVendor::other,
          cpu.attribute("familyid").as_int(), cpu.attribute("modelid").as_int()};
}

// A Broadcom switch reports itself as a parent and its children, but is one crossbar.
bool is_broadcom_inner_level(pugi::xml_node parent, pugi::xml_node child) {
  const auto matches = [](pugi::xml_node node, std::string_view device, std::string_view subsystem) {
    return xml_word(node, "vendor") == "0x1000" && xml_word(node, "device") == device &&
           xml_word(node, "subsystem_vendor") == "0x1000" && xml_word(node, "subsystem_device").starts_with(subsystem);
  };
  return (matches(parent, "0xc010", "0xa") && matches(child, "0xc010", "0xa")) ||
         (matches(parent, "0xc030", "0x0") && matches(child, "0xc030", "0x1"));
}

std::string without_function(const std::string& bus_id) { return bus_id.substr(0, bus_id.rfind('.')); }

class MachineReader {
 public:
  MachineReader(const XmlFile& xml, Wiring wiring, Warnings& warnings)
      : xml_(xml), wiring_(wiring), warnings_(warnings) {}

  Machine read() {
    const std::string host = xml_word(xml_.root().child("cpu"), "host_hash");
    for (const auto child : xml_.root().children()) {
      if (std::string_view(child.name()) == "cpu" && xml_word(child, "host_hash") == host) read_cpu(child);
      if (std::string_view(child.name()) == "pci") read_pci(child, std::nullopt);
    }
    add_gpus();
    add_ports();
    for (std::size_t gpu = 0; gpu < machine_.gpus.size(); ++gpu) read_fabric(gpu);
    for (const Found& cable : cables_) add_cable(cable);
    count_hosts();
    share_partition_links(machine_);
    return std::move(machine_);
  }

 private:
  struct Found {
    pugi::xml_node node;
    int device = 0;
  };

  int add_device(DeviceKind kind, const std::string& name, const std::string& bus_id = "") {
    if (machine_.devices.size() == kMostDevices) {
      fail_at(xml_.place(xml_.root()), "has more than the limit of {} devices", kMostDevices);
    }
    machine_.devices.push_back({kind, name, bus_id});
    return static_cast<int>(machine_.devices.size()) - 1;
  }

  std::optional<int> device_at(const std::string& bus_id) const {
    for (std::size_t i = 0; i < machine_.devices.size() && !bus_id.empty(); ++i) {
      if (machine_.devices[i].bus_id == bus_id) return i;
    }
    return std::nullopt;
  }

  void read_cpu(pugi::xml_node cpu) {
    if (cpus_.size() == kMostCpus) fail_at(xml_.place(cpu), "more than the limit of {} CPUs", kMostCpus);
    const int device = add_device(DeviceKind::cpu, fmt::format("cpu{}", std::max(0, cpu.attribute("numaid").as_int())));
    machine_.links.push_back({device, device, LinkKind::host_memory, kUnlimited, kUnlimited});
    for (const Found& other : cpus_) machine_.connect({device, other.device, LinkKind::cpu});
    cpus_.push_back({cpu, device});
    machine_.cpu = read_cpu_id(cpu);
    for (const auto pci : cpu.children("pci")) read_pci(pci, device);
    for (const auto nic : cpu.children("nic")) {
      const int card = add_device(DeviceKind::nic, "");
      machine_.devices[card].uplink = machine_.connect({card, device, LinkKind::pcie, kUnlimited, kUnlimited});
      for (const auto net : nic.children("net")) nets_.push_back({net, card});
    }
  }

  void count_hosts() {
    std::map<std::string, std::pair<pugi::xml_node, std::size_t>> hosts;  // the first CPU of each, and its GPUs
    for (const auto cpu : xml_.root().children("cpu")) {
      hosts.try_emplace(xml_word(cpu, "host_hash"), cpu, 0).first->second.second +=
          cpu.select_nodes(".//gpu[@rank]").size();
    }
    if (hosts.size() <= 1) return;
    hosts.erase(xml_word(cpus_[0].node, "host_hash"));
    const bool is_domain = xml_.root().select_node(".//nvlink[@tclass='0x068000']");
    for (const auto& [hash, host] : hosts) {
      if (is_domain && host.second == machine_.gpus.size()) continue;
      fail_at(xml_.place(host.first), "a second host starts here, {}; give one host's <cpu> elements, and {}",
              is_domain ? "with another number of GPUs" : "and no NVSwitch joins it",
              is_domain ? "--scale-up" : "--nodes");
    }
    machine_.dumped_hosts += static_cast<int>(hosts.size());
    warn(warnings_, "has {} hosts of one NVLink domain; each is taken to be like the first", machine_.dumped_hosts);
  }

  double read_speed(pugi::xml_node pci) {
    constexpr std::array generations{2.5, 5.0, 8.0, 16.0, 32.0, 64.0};
    const auto parsed = number_with_unit(pci.attribute("link_speed").value());
    if (parsed && std::count(generations.begin(), generations.end(), parsed->number) > 0) return parsed->number;
    ++unknown_speeds_;
    return 8;
  }

  void read_rate(pugi::xml_node pci, Link& link) {
    const auto width = xml_.find_integer(pci, "link_width", 0, 255).value_or(0);
    set_pcie(link, read_speed(pci), width == 0 || width == 255 ? 16 : width);  // sysfs says 255 for "unknown"
  }

  // The libraries list only links within one chip, and give them no rate.
  void add_cable(const Found& cable) {
    const auto to = device_at(xml_word(cable.node, "target"));
    if (!to || machine_.find_link(cable.device, *to, LinkKind::pcie)) return;
    Link link{cable.device, *to, LinkKind::pcie, kUnlimited, kUnlimited};
    if (cable.node.attribute("link_speed")) read_rate(cable.node, link);
    machine_.connect(link);
  }

  int add_pci(pugi::xml_node pci, DeviceKind kind, std::optional<int> parent) {
    const std::string bus_id = xml_word(pci, "busid");
    const int device = add_device(kind, bus_id, bus_id);
    if (!parent) return device;
    Link link{device, *parent, LinkKind::pcie};
    read_rate(pci, link);
    machine_.devices[device].uplink = machine_.connect(link);
    return device;
  }

  void read_pci(pugi::xml_node pci, std::optional<int> parent) {
    if (pci.child("gpu")) {
      for (const auto gpu : pci.children("gpu")) {
        if (!xml_word(gpu, "rank").empty()) gpus_.push_back({gpu, add_pci(pci, DeviceKind::gpu, parent)});
      }
    } else if (pci.child("nic")) {
      // The functions of one card share its slot.
      const auto [card, added] = cards_.try_emplace({parent, without_function(xml_word(pci, "busid"))});
      if (added) card->second = add_pci(pci, DeviceKind::nic, parent);
      for (const auto net : pci.child("nic").children("net")) nets_.push_back({net, card->second});
    } else if (pci.child("pci") || pci.child("pcilink")) {
      const int device = add_pci(pci, DeviceKind::pci_switch, parent);
      for (const auto link : pci.children("pcilink")) cables_.push_back({link, device});
      for (const auto child : pci.children("pci")) {
        if (is_broadcom_inner_level(pci, child)) {
          for (const auto grandchild : child.children("pci")) read_pci(grandchild, device);
        } else {
          read_pci(child, device);
        }
      }
    }
  }

  // RCCL names the architecture in `gcn`, and counts compute units in `sm`. NCCL has its compute capability there.
  GpuIds read_gpu_ids(pugi::xml_node gpu) const {
    const std::string device = xml_word(gpu.parent(), "device");
    std::string gcn = xml_word(gpu, "gcn");
    gcn = gcn.substr(0, gcn.find(':'));
    if (gcn.empty()) return {fmt::format("sm{}", xml_.integer(gpu, "sm", 1, 9999)), device};
    return {gcn == "910" ? "gfx90a" : gcn.starts_with("gfx") ? gcn : "gfx" + gcn, device, gpu.attribute("sm").as_int()};
  }

  void add_gpus() {
    if (gpus_.size() > kMostGpusPerNode) {
      fail_at(xml_.place(gpus_.back().node), "more than the limit of {} GPUs in a node", kMostGpusPerNode);
    }
    std::map<std::int64_t, Found> by_rank;
    for (const Found& gpu : gpus_) {
      if (const auto rank = xml_.integer(gpu.node, "rank", 0, 1 << 24); !by_rank.emplace(rank, gpu).second) {
        fail_at(xml_.place(gpu.node), "a second GPU has rank {}", rank);
      }
    }
    gpus_.clear();
    std::set<std::string> slots;
    for (const auto& [rank, gpu] : by_rank) {
      Device& device = machine_.devices[gpu.device];
      device.name = fmt::format("gpu{}", gpus_.size());
      if (!device.bus_id.empty() && !slots.insert(without_function(device.bus_id)).second) machine_.partitioned = true;
      const int dev = xml_.find_integer(gpu.node, "dev", 0, 1 << 16).value_or(gpus_.size());
      machine_.gpus.push_back({gpu.device, dev, read_gpu_ids(gpu.node), gpu.node.attribute("gdr").as_bool(),
                               static_cast<int>(machine_.links.size())});
      machine_.links.push_back({gpu.device, gpu.device, LinkKind::memory, kUnlimited, kUnlimited});
      gpus_.push_back(gpu);
    }
    const bool by_rccl = !gpus_.empty() && !xml_word(gpus_[0].node, "gcn").empty();
    machine_.library = by_rccl ? "rccl" : "nccl";
    machine_.fabric = by_rccl ? LinkKind::xgmi : LinkKind::nvlink;
    if (unknown_speeds_ > 0) {
      warn(warnings_, "{} without a known link_speed; counted as 8 GT/s, as the library does",
           counted(unknown_speeds_, "PCIe link"));
    }
  }

  Bandwidth read_port_speed(pugi::xml_node net) {
    auto mbits = xml_.find_integer(net, "speed", -1, 1'000'000'000'000).value_or(0);
    if (mbits > kFastestPortMbits) {
      const auto given = mbits;
      while (mbits > kFastestPortMbits) mbits /= 1000;
      warn(warnings_, "NIC speed {} Mbit/s is impossible; counted as {} Gb/s", given, mbits / 1000);
    }
    return gb_per_s((mbits <= 0 ? 10000 : mbits) / 8000.0);
  }

  void add_ports() {
    std::erase_if(nets_, [](const Found& net) {
      // With net="0" an entry is for another of the library's plugins, on a port that is listed again.
      return xml_word(net.node, "dev").empty() || xml_word(net.node, "net") == "0";
    });
    if (nets_.empty()) return;
    if (nets_.size() > kMostPorts) fail_at(xml_.place(nets_.back().node), "more than {} network ports", kMostPorts);
    const auto dev = [&](const Found& net) { return static_cast<int>(xml_.integer(net.node, "dev", 0, 1 << 16)); };
    std::stable_sort(nets_.begin(), nets_.end(), [&](const auto& a, const auto& b) { return dev(a) < dev(b); });
    const int network = add_device(DeviceKind::network, "network");
    for (const Found& net : nets_) {
      const Bandwidth rate = read_port_speed(net.node);
      const auto faster_twin = [&](const Found& other) {
        return other.device == net.device && xml_word(other.node, "guid") == xml_word(net.node, "guid") &&
               read_port_speed(other.node) > rate;
      };
      if (std::any_of(nets_.begin(), nets_.end(), faster_twin)) continue;
      std::string& name = machine_.devices[net.device].name;
      if (!name.starts_with("nic")) name = fmt::format("nic{}", machine_.ports.size());
      machine_.ports.push_back({net.device, dev(net), net.node.attribute("name").value(),
                                xml_word(net.node.parent().parent(), "vendor"), net.node.attribute("gdr").as_bool(),
                                machine_.connect({net.device, network, LinkKind::nic, rate, rate})});
    }
  }

  // Repeated entries add up. An entry makes one direction; the far end's entry makes the other.
  void add_fabric(int from, int to, LinkKind kind, int count, Bandwidth each) {
    Link& link = machine_.links[machine_.one_way_link(from, to, kind)];
    link.width += count;
    link.raw = link.planned = each * link.width;
  }

  void read_fabric(std::size_t gpu) {
    const int device = gpus_[gpu].device;
    int nvlinks = 0;
    for (const auto entry : gpus_[gpu].node.children()) {
      const std::string_view element = entry.name();
      if (element != "xgmi" && element != "nvlink" && element != "c2c") continue;
      int count = xml_.integer(entry, "count", 0, 1024);
      const LinkKind kind = element == "xgmi" ? LinkKind::xgmi : element == "c2c" ? LinkKind::c2c : LinkKind::nvlink;
      const Bandwidth each =
          kind == LinkKind::c2c ? gb_per_s(xml_.integer(entry, "bw", 1, 1 << 24) / 1000.0) : Bandwidth{};
      const std::string target_class = xml_word(entry, "tclass");
      std::optional<int> target = device_at(xml_word(entry, "target"));
      if (kind == LinkKind::c2c || target_class == "0x068001") {
        target = machine_.cpu_of(device);
      } else if (target_class == "0x068000" || wiring_ == Wiring::switched) {
        target = machine_.find_device(DeviceKind::nvswitch);
        if (!target) target = add_device(DeviceKind::nvswitch, "nvswitch");
      } else if (target && machine_.devices[*target].kind != DeviceKind::gpu) {
        continue;
      }
      if (target == device) warn(warnings_, "gpu{} lists an {} link to itself; it is ignored", gpu, element);
      nvlinks += kind == LinkKind::nvlink ? count : 0;
      if (kind == LinkKind::nvlink && nvlinks > kMostNvlinks) {
        warn(warnings_, "a GPU lists more than the {} NVLinks that any has; the rest are ignored", kMostNvlinks);
        count = std::max<int>(0, count - (nvlinks - kMostNvlinks));
      }
      if (!target || target == device || count == 0) continue;
      add_fabric(device, *target, kind, count, each);
      if (machine_.devices[*target].kind != DeviceKind::gpu) add_fabric(*target, device, kind, count, each);
    }
  }

  const XmlFile& xml_;
  Wiring wiring_;
  Warnings& warnings_;
  Machine machine_;
  std::vector<Found> cpus_, gpus_, nets_, cables_;
  std::map<std::pair<std::optional<int>, std::string>, int> cards_;
  int unknown_speeds_ = 0;
};

std::filesystem::path topology_path(const std::string& topology) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(topology, ignored) || topology.find_first_of("/.") != std::string::npos) {
    return topology;
  }
  if (!is_shipped("topologies", topology)) {
    fail("no topology or file '{}'{}", topology, suggestion(topology, shipped_names("topologies")));
  }
  return data_path("topologies") / (lower(topology) + ".xml");
}

Machine machine_in(const XmlFile& xml, const std::string& topology, Warnings& warnings, Wiring wiring) {
  const std::string_view root = xml.root().name();
  if (root == "graphs") {
    fail_at({topology}, "is a graph dump (rings and trees, for --graph), not a topology; for a full dump, {}",
            kHowToDump);
  }
  if (root != "system") fail_at({topology}, "starts with <{}>, not <system>; for a topology, {}", root, kHowToDump);

  Warnings found;
  Machine machine = MachineReader(xml, wiring, found).read();
  machine.name = topology;
  if (machine.gpus.empty()) {
    const bool has_slots = !xml.root().select_node("//pci[not(*)] | //gpu").node().empty();
    fail_at({topology}, "{}; for a full dump, {}",
            has_slots ? "is a skeleton: it has PCI slots but no GPUs with ranks" : "has no GPUs", kHowToDump);
  }
  at_place({topology}, [&] { require_connected(machine); });
  find_faults(machine, found);
  for (const auto& warning : found) warn(warnings, "{}: {}", topology, warning);
  return machine;
}

}  // namespace

Machine read_machine(const std::string& topology, Warnings& warnings, Wiring wiring) {
  // A sweep builds hundreds of systems from one file.
  thread_local std::tuple<std::string, std::string, Wiring> last_source;
  thread_local std::pair<Machine, Warnings> last;
  const std::filesystem::path path = topology_path(topology);
  std::tuple source(read_text(path, kLargestXml), topology, wiring);
  if (source != last_source) {
    Warnings found;
    last = {machine_in(XmlFile(std::get<0>(source), path, "system"), topology, found, wiring), found};
    last_source = std::move(source);
  }
  for (const std::string& warning : last.second) warn(warnings, "{}", warning);
  return last.first;
}

Machine machine_from_xml(std::string xml, const std::string& name, Warnings& warnings, Wiring wiring) {
  return machine_in(XmlFile(std::move(xml), name + ", as XML", "system"), name, warnings, wiring);
}

}  // namespace ringcast
