#include "sim/topology/host/transport.h"

#include <cstdlib>
#include <map>

#include "sim/core/text.h"
#include "sim/topology/host/shared_links.h"

namespace ringcast {
namespace {

std::int64_t bus_number(const Machine& machine, int device) {
  return to_integer(join(split(machine.devices[device].bus_id, ":."), ""), 16).value_or(0);
}

// A Hyper-V guest shows no switches, and puts each device in a PCI domain of its own.
bool hides_its_switches(const Machine& machine) {
  const auto in_own_domain = [&](const MachineGpu& gpu) {
    return !machine.devices[gpu.device].bus_id.starts_with("0000");
  };
  return !machine.find_device(DeviceKind::pci_switch) &&
         std::all_of(machine.gpus.begin(), machine.gpus.end(), in_own_domain);
}

class TransportFinder {
 public:
  TransportFinder(const Machine& machine, const std::vector<int>& gpus, const TransportRules& rules)
      : machine_(machine),
        gpus_(gpus),
        rules_(rules),
        paired_by_bus_id_(rules.pairs_nics_by_bus_id && hides_its_switches(machine)) {}

  Transports find() {
    const std::size_t count = gpus_.size();
    found_ = {std::vector<std::vector<Leg>>(count), std::vector<std::vector<Leg>>(count),
              std::vector<std::vector<Leg>>(count), std::vector<std::vector<int>>(count)};
    for (std::size_t gpu = 0; gpu < count; ++gpu) add_port_legs(gpu);
    for (std::size_t from = 0; from < count; ++from) {
      for (std::size_t to = 0; to < count; ++to) found_.peer[from].push_back(peer_leg(from, to));
    }
    for (std::size_t gpu = 0; gpu < count && rules_.pxn; ++gpu) add_relays(gpu);
    return std::move(found_);
  }

 private:
  int device(std::size_t gpu) const { return machine_.gpus[gpus_[gpu]].device; }

  const Path& path(int from, int to) {
    auto [entry, added] = paths_.try_emplace(from);
    if (added) entry->second = paths_from(machine_, from);
    return entry->second[to];
  }

  Leg staged_at_cpu_of(int owner, int from, int to) {
    const auto cpu = machine_.cpu_of(owner);
    if (!cpu) return {{}, true};
    const Path& written = path(from, *cpu);
    return {joined(written, path(*cpu, to)), true, false, memory_of_cpu(machine_, *cpu),
            machine_.devices[to].kind == DeviceKind::gpu ? written.links.size() : SIZE_MAX};
  }

  // RCCL pairs a NIC with the GPU whose bus id is closest, and declares them neighbours.
  bool is_paired(std::size_t gpu, const Port& port) const {
    const auto distance = [&](int other) {
      return std::abs(bus_number(machine_, other) - bus_number(machine_, port.device));
    };
    return paired_by_bus_id_ && std::all_of(machine_.gpus.begin(), machine_.gpus.end(), [&](const MachineGpu& other) {
             return distance(other.device) >= distance(device(gpu));
           });
  }

  bool is_open(const Port& port) const { return !machine_.links[port.link].down && rules_.ports.allows(port); }

  void add_port_legs(std::size_t gpu) {
    Bandwidth fastest;
    for (const Port& port : machine_.ports) {
      if (is_open(port)) fastest = std::max(fastest, machine_.links[port.link].raw);
    }
    bool has_port = false;
    for (const Port& port : machine_.ports) {
      const Link& wire = machine_.links[port.link];
      Leg out{path(device(gpu), port.device)};
      Leg in{path(port.device, device(gpu))};
      if (out.path.type == PathType::phb && machine_.links[out.path.links[0]].kind == LinkKind::c2c) {
        out.path.type = in.path.type = PathType::p2c;
      }
      if (out.path.type == PathType::phb && is_paired(gpu, port)) out.path.type = in.path.type = PathType::pxb;
      if (!port.gdr || !machine_.gpus[gpus_[gpu]].gdr || out.path.type > rules_.gdr_level) {
        out = staged_at_cpu_of(device(gpu), device(gpu), port.device);
        in = staged_at_cpu_of(device(gpu), port.device, device(gpu));
      }
      if (!rules_.gdr_read) out = staged_at_cpu_of(device(gpu), device(gpu), port.device);
      const bool is_used = is_open(port) && (rules_.one_port ? !has_port && wire.raw == fastest
                                                             : !is_management_rate(wire.raw, fastest));
      has_port |= is_used;
      const PathType usable = is_used ? PathType::local : PathType::none;
      out.path = joined(out.path, {usable, {port.link}, wire.planned});
      in.path = joined({usable, {*wire.reverse}, wire.planned}, in.path);
      if (in.host_memory) ++in.gpu_reads_from;
      found_.send[gpu].push_back(std::move(out));
      found_.receive[gpu].push_back(std::move(in));
    }

    const auto& legs = found_.receive[gpu];
    const auto quality = [](const Leg& leg) { return std::pair(nic_distance(leg), -leg.path.planned.value); };
    for (std::size_t port = 0; port < legs.size(); ++port) {
      const auto better = [&](const Leg& other) { return quality(other) < quality(legs[port]); };
      if (legs[port].path.type != PathType::none && std::none_of(legs.begin(), legs.end(), better)) {
        found_.nearest[gpu].push_back(port);
      }
    }
  }

  Path best_path(std::size_t from, std::size_t to) {
    const Path& direct = path(device(from), device(to));
    for (std::size_t step = 1; step < gpus_.size() && direct.type > PathType::nvb && rules_.nvb; ++step) {
      const int via = device((from + step) % gpus_.size());
      Path relayed = joined(path(device(from), via), path(via, device(to)));
      if (relayed.type == PathType::fabric) return {PathType::nvb, relayed.links, relayed.planned};
    }
    return direct;
  }

  Leg peer_leg(std::size_t from, std::size_t to) {
    Leg leg{best_path(from, to)};
    if (leg.path.type > rules_.p2p_level) {
      leg = staged_at_cpu_of(device(to), device(from), device(to));
    }
    // The nodes of a scale-up domain share no memory.
    const bool has_nics = !found_.nearest[from].empty() && !found_.nearest[to].empty();
    if (leg.staged && (!rules_.shm || (leg.path.type == PathType::none && has_nics))) {
      if (!has_nics) {
        fail("NCCL_SHM_DISABLE leaves gpu{} no way to gpu{}: P2P is off and there is no NIC", gpus_[from], gpus_[to]);
      }
      const Leg& out = found_.send[from][found_.nearest[from][0]];
      const Leg& in = found_.receive[to][found_.nearest[to][0]];
      leg = {joined(out.path, in.path), out.staged || in.staged, true};
    }
    if (leg.path.type == PathType::none) fail("gpu{} is disconnected from gpu{}", gpus_[from], gpus_[to]);
    return leg;
  }

  // PXN: sending to a distant NIC goes over the fabric to the GPU beside it.
  void add_relays(std::size_t gpu) {
    for (std::size_t port = 0; port < machine_.ports.size(); ++port) {
      if (found_.send[gpu][port].path.type == PathType::none) continue;
      for (std::size_t via = 0; via < gpus_.size() && found_.send[gpu][port].path.type > PathType::pxn; ++via) {
        const Leg& onward = found_.send[via][port];
        if (found_.peer[gpu][via].path.type != PathType::fabric || onward.path.type > PathType::p2c) continue;
        found_.send[gpu][port] = {joined(found_.peer[gpu][via].path, onward.path)};
        found_.send[gpu][port].path.type = PathType::pxn;
      }
    }
  }

  const Machine& machine_;
  const std::vector<int>& gpus_;
  const TransportRules& rules_;
  bool paired_by_bus_id_;
  std::map<int, std::vector<Path>> paths_;
  Transports found_;
};

}  // namespace

// The library names two devices that it has merged as a+b.
bool PortFilter::allows(const Port& port) const {
  if (names.empty()) return true;
  bool listed = false;
  for (const std::string& device : split(port.name, "+")) {
    for (const std::string& name : names) listed |= exact ? device == name : device.starts_with(name);
  }
  return listed != excludes;
}

Transports find_transports(const Machine& machine, const std::vector<int>& gpus, const TransportRules& rules) {
  return TransportFinder(machine, gpus, rules).find();
}

}  // namespace ringcast
