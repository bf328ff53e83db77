#include "sim/predict/copies.h"

#include "sim/collective/timing/hop_costs.h"
#include "sim/core/text.h"
#include "sim/topology/host/shared_links.h"

namespace ringcast {
namespace {

std::optional<int> cpu_of_domain(const Machine& machine, int numa) {
  for (int device = 0; device < std::ssize(machine.devices); ++device) {
    if (machine.devices[device].kind == DeviceKind::cpu && numa_domain_of(machine.devices[device]) == numa)
      return device;
  }
  return std::nullopt;
}

}  // namespace

Leg leg_of_copy(const Machine& machine, const CopyEnds& ends) {
  const auto device = [&](std::optional<int> gpu) { return machine.gpus[*gpu].device; };
  if (ends.from && ends.to) return {paths_from(machine, device(ends.from))[device(ends.to)]};
  const int gpu = device(ends.from ? ends.from : ends.to);
  const auto cpu = ends.numa ? cpu_of_domain(machine, *ends.numa) : machine.cpu_of(gpu);
  if (!cpu) return {};
  if (ends.from) return {.path = paths_from(machine, gpu)[*cpu], .staged = true};
  return {.path = paths_from(machine, *cpu)[gpu], .staged = true, .gpu_reads_from = 0};
}

CopyEnds ends_of(const LinkRate& rate, const Machine& machine) {
  const auto gpu = [&](std::optional<int> device) -> std::optional<int> {
    if (!device || machine.gpu_numbered(*device)) return device ? machine.gpu_numbered(*device) : device;
    fail_at(rate.place, "has a GPU {}, and the topology {} has no such device", *device, machine.name);
  };
  return {gpu(rate.from), gpu(rate.to), rate.numa};
}

bool is_predictable(const Leg& leg, LinkRate::Traffic traffic) {
  const bool is_own_link = leg.path.type == PathType::fabric && leg.path.links.size() == 1;
  return !leg.path.links.empty() && (is_own_link || traffic != LinkRate::Traffic::all_pairs);
}

CopyRate copy_rate(const Hardware& hardware, const Leg& leg, bool both_ways) {
  const CollectiveCosts& costs = hardware.costs(0);
  std::vector<Load> loads;
  add_leg_loads(hardware.cluster.machine(0), 0, leg, costs, 1, false, loads);
  CopyRate slowest{kUnlimited};
  for (const auto& [link, bytes] : loads) {
    const double back = both_ways ? reverse_share(hardware.cluster.links()[link].kind, costs) : 0;
    if (const Bandwidth rate = hardware.capacity(link) / (bytes + back); rate < slowest.rate) slowest = {rate, link};
  }
  return slowest;
}

CopyResult predict_copy(const System& system, const CopyEnds& ends, Bytes size) {
  const Machine& machine = system.cluster.machine(0);
  const int gpus = static_cast<int>(machine.gpus.size());
  if (std::max(ends.from, ends.to) >= gpus) fail("the topology has {}", counted(gpus, "GPU"));
  if (ends.from == ends.to) fail("a copy within one GPU crosses no link");
  const Leg leg = leg_of_copy(machine, ends);
  if (leg.path.links.empty()) fail("the topology has no path for this copy");
  const auto [rate, link] = copy_rate(system.hardware(), leg, false);
  return {system.hardware().costs(0).launch_process + size / rate,
          machine.link_name(link),
          {Basis::extrapolated, {}, "link efficiency and launch cost are those of collectives"}};
}

}  // namespace ringcast
