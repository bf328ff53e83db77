#include "tests/support/machines.h"

#include <numeric>
#include <random>

namespace ringcast::test {

std::string gpu_xml(int rank, const std::vector<int>& peers, const std::string& slot) {
  std::string links;
  for (const int peer : peers)
    links += fmt::format("<xgmi target='0000:{:02}:00.0' count='1' tclass='0x120000'/>", peer);
  return fmt::format(
      "<pci busid='0000:{0:02}:00.0' {1}><gpu dev='{0}' rank='{0}' gcn='gfx942' gdr='1'>{2}</gpu></pci>\n", rank, slot,
      links);
}

std::string nic_xml(int dev, const std::string& mbits) {
  return fmt::format(
      "<pci busid='0000:a{0}:00.0' link_speed='32 GT/s' link_width='16'><nic><net name='ib{0}' dev='{0}' speed='{1}' "
      "guid='{0}' gdr='1'/></nic></pci>\n",
      dev, mbits);
}

std::string switch_xml(const std::string& inside, const std::string& attributes) {
  return fmt::format("<pci busid='0000:f0:00.0' {}>\n{}</pci>\n", attributes, inside);
}

std::string cpu_xml(const std::string& inside, const std::string& vendor) {
  return fmt::format("<cpu arch='x86_64' vendor='{}' modelid='143'>\n{}</cpu>\n", vendor, inside);
}

std::string machine_file(const std::string& inside) {
  const std::string name = fmt::format("machine{:x}.xml", std::hash<std::string>()(inside));
  return scratch_file(name, "<system version='2'>\n" + inside + "</system>\n").string();
}

std::string mesh_file(int gpus, int nics, const std::string& mbits) {
  std::string switches;
  for (int nic = 0; nic < nics; ++nic) {
    std::string devices = nic_xml(nic, mbits);
    for (int gpu = nic * gpus / nics; gpu < (nic + 1) * gpus / nics; ++gpu) {
      std::vector<int> peers(gpus);
      std::iota(peers.begin(), peers.end(), 0);
      std::erase(peers, gpu);
      devices += gpu_xml(gpu, peers);
    }
    switches += switch_xml(devices);
  }
  return machine_file(cpu_xml(switches));
}

std::string random_machine_file(unsigned seed) {
  std::mt19937 random(seed);
  const int gpus = 2 + static_cast<int>(random() % 5);
  const auto density = random() % 5;
  std::vector<std::vector<int>> peers(gpus);
  for (int a = 0; a < gpus; ++a) {
    for (int b = 0; b < a; ++b) {
      if (random() % 4 >= density) continue;
      peers[a].push_back(b);
      peers[b].push_back(a);
    }
  }
  const auto slot = [&] {
    return fmt::format("link_speed='{} GT/s' link_width='{}'", 8 << random() % 3, 8 << random() % 2);
  };
  const std::string vendor = random() % 2 == 0 ? "AuthenticAMD" : "GenuineIntel";
  std::string cpus, switches, devices = nic_xml(0, "200000");
  for (int gpu = 0; gpu < gpus; ++gpu) {
    devices += gpu_xml(gpu, peers[gpu], slot()) + (random() % 2 == 0 ? nic_xml(gpu + 1, "200000") : "");
    if (gpu + 1 == gpus || random() % 2 == 0) switches += switch_xml(std::exchange(devices, ""), slot());
    if (gpu + 1 == gpus || random() % 3 == 0) cpus += cpu_xml(std::exchange(switches, ""), vendor);
  }
  return machine_file(cpus);
}

std::unique_ptr<System> ideal_system(const SystemOptions& options) {
  auto system = std::make_unique<System>(options);
  CollectiveCosts& costs = system->costs[0];
  for (const CostParameter& parameter : cost_parameters()) {
    const std::string_view name = parameter.name;
    if (name.ends_with("_bandwidth")) continue;
    const bool is_one = name.ends_with("efficiency") || name == "tree_channel_share" || name == "launch_overlap";
    parameter.set(costs, parameter.unit == "GB/s" ? 1e9 : is_one ? 1 : 0);
  }
  costs.fabric_latency = costs.pcie_latency = costs.staging_latency = microseconds(1);
  costs.network_latency = microseconds(10);
  costs.kernel_start = {microseconds(5), microseconds(5), microseconds(5)};
  costs.p2p_start = microseconds(5);
  std::fill(system->costs.begin(), system->costs.end(), CollectiveCosts(costs));
  return system;
}

CollectiveResult predict_one(const System& system, Collective collective, Bytes size, Detail detail) {
  return predict_collective(
             system, {.collective = collective, .sizes = {size}, .detail = detail, .explain = detail == Detail::stream})
      .results.at(0);
}

double ideal_us(const SystemOptions& options, Collective collective, double size) {
  return predict_one(*ideal_system(options), collective, bytes(size)).time.us();
}

}  // namespace ringcast::test
