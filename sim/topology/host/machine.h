// One host as a graph: devices, and one link for each direction of each connection.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/core/cpu.h"
#include "sim/core/error.h"
#include "sim/core/units.h"
#include "sim/device/gpu.h"
#include "sim/device/products.h"

namespace ringcast {

inline constexpr int kMostGpusPerNode = 64;
inline constexpr int kMostNvlinks = 18;  // of one GPU
inline constexpr Bandwidth kUnlimited = gb_per_s(5000);

// The library leaves out a port that is so much slower than the fastest.
constexpr bool is_management_rate(Bandwidth rate, Bandwidth fastest) { return rate * 8 < fastest; }

enum class DeviceKind { cpu, pci_switch, gpu, nic, nvswitch, network };

// `nic` is a network port, `uplink` joins two tiers of the cluster's network, `memory` is a GPU's own memory, and
// `host_memory` a NUMA domain's.
enum class LinkKind { xgmi, nvlink, c2c, pcie, cpu, nic, uplink, memory, host_memory };
inline constexpr std::size_t kLinkKinds = 9;

struct Device {
  DeviceKind kind = DeviceKind::cpu;
  std::string name;  // as what-ifs name it: gpu3, cpu0, or a bus id
  std::string bus_id;
  std::optional<int> uplink;  // the PCIe link towards the CPU
};

struct Link {
  int from = 0;
  int to = 0;
  LinkKind kind = LinkKind::pcie;
  Bandwidth raw;      // the datasheet rate
  Bandwidth planned;  // what RCCL and NCCL assume
  int width = 1;      // PCIe lanes, or parallel xGMI links or NVLinks
  double gigatransfers = 0;
  double health = 1;  // the share of `raw` that a fault leaves; the library does not see it
  bool down = false;
  std::optional<int> reverse;
  std::optional<int> carrier;  // the physical link that it shares; the library takes each for a link of its own

  bool is_memory() const { return from == to; }
  bool is_fabric() const { return kind == LinkKind::xgmi || kind == LinkKind::nvlink; }
  bool has_ends_of(const Link& other) const { return from == other.from && to == other.to; }
};

struct MachineGpu {
  int device = 0;
  int dev = 0;  // the runtime's device number, which graph dumps use
  GpuIds ids;
  bool gdr = false;
  int memory = 0;    // its link of kind `memory`
  Gpu hardware;      // set by equip()
  double speed = 1;  // its clock over the model's
};

struct Port {
  int device = 0;  // its card
  int dev = 0;
  std::string name;    // the system's, such as mlx5_0; what-ifs call the n-th port nicN
  std::string vendor;  // the PCI id of its card's; may be empty
  bool gdr = false;
  int link = 0;          // from the card to the network
  bool removed = false;  // by a what-if on the count; its link is down, and no switch port is planned for it
};

struct Machine {
  std::string name;
  int type = 0;                      // which of a cluster's topologies it was read from
  std::string library;               // rccl or nccl: the one whose dump it is
  LinkKind fabric = LinkKind::xgmi;  // what that library calls the links between GPUs
  CpuId cpu;
  bool partitioned = false;
  bool rates_are_assumed = false;  // of its PCIe links and NICs, since it was not read from a dump
  bool refuses_p2p = false;        // over PCIe, whatever its GPUs could do
  int dumped_hosts = 1;            // a dump from a multi-node NVLink domain lists all its hosts, and this is the first
  std::vector<Device> devices;
  std::vector<Link> links;
  std::vector<MachineGpu> gpus;  // in rank order
  std::vector<Port> ports;
  Link one_fabric_link;  // has the rates of an xGMI link or NVLink that a what-if adds

  // Adds both directions, and returns the one given.
  int connect(Link link);
  // That direction of an xGMI link, NVLink or C2C link. If it is missing, it is added with a width of 0.
  int one_way_link(int from, int to, LinkKind kind);

  std::optional<int> find_device(DeviceKind kind) const;
  std::optional<int> find_link(int from, int to, LinkKind kind) const;
  // "gpu0->gpu1", "nic3 out", "gpu2 memory"
  std::string link_name(int link) const;
  // The CPU above `device`, if any.
  std::optional<int> cpu_of(int device) const;
  // The PCIe links of known speed from `device` to its CPU, its own slot first.
  std::vector<int> links_to_cpu(int device) const;
  bool is_at_or_below(int device, int top) const;
  // The devices directly below `device` in the PCIe tree, without switches that lead nowhere.
  std::vector<int> children_of(int device) const;
  // The PCIe links that are not part of that tree, each in one direction.
  std::vector<int> cables() const;
  // The first of the fastest, by datasheet rate; nothing without ports.
  const Port* fastest_port() const;
  bool is_management(const Port& port) const;
  // How many of the ports before that one are not for management; by default, how many of all.
  int back_end_ports(std::size_t before = SIZE_MAX) const;
  // The GPU that has this runtime device number, if any.
  std::optional<int> gpu_numbered(std::int64_t dev) const;
};

std::string_view name_of(LinkKind kind);

// Sets a PCIe link's rates from its lanes and transfer rate.
void set_pcie(Link& link, double gigatransfers, int width);

// The rates that a dump does not give: of one xGMI link or NVLink, and between two CPUs.
struct UnlistedRates {
  Bandwidth fabric, socket;
};
// Sets `rate`, which is Link::raw or Link::planned, on those links.
void set_unlisted_rates(Machine& machine, Bandwidth Link::*rate, const UnlistedRates& rates);
void set_gpu_hardware(Machine& machine, const Gpu& gpu);

// Whether the library would plan alike for two edits of one machine: they differ at most by what it does not see.
bool plans_alike(const Machine& a, const Machine& b);

// Adds a node to those that share a GPU switch. Its devices, links, GPUs and ports come after theirs.
void join_into_domain(Machine& domain, const Machine& node);

// Those of `gpus` that xGMI or NVLink joins, directly or not, in groups.
std::vector<std::vector<int>> hives(const Machine& machine, const std::vector<int>& gpus);
std::vector<int> all_gpus(const Machine& machine);

}  // namespace ringcast
