#include "sim/compare/diagnose/on_fabric.h"

#include <set>

#include "sim/core/text.h"

namespace ringcast {
namespace {

// More than these may fill the links above their leaves, whose widths are not compared.
constexpr std::size_t kMostHostsWithStandIns = 4;

}  // namespace

StandIns::StandIns(const SystemOptions& options) : file_(parse_network(options.network).file) {
  const auto is_for_all_nodes = [](const std::string& what_if) {
    return what_if.starts_with("nic.") || what_if.starts_with("gpu.");
  };
  if (!options.node_types.empty() || !std::ranges::all_of(options.set, is_for_all_nodes)) file_.reset();
  if (!file_) return;
  chains_ = chains_from_the_top(file_->fabric);
  widths_.resize(chains_.size());
  for (const Trunk& trunk : file_->fabric.trunks) widths_[trunk.lower] += trunk.usable().value;
  for (std::size_t host = 0; host < file_->hosts.size() && !file_->has_cables(); ++host) {
    for (const Adapter& adapter : file_->hosts[host].adapters) ++widths_[adapter.leaf];
  }
}

std::string StandIns::hosts_for(const std::string& hosts) {
  const std::vector<std::string> names = split(hosts, ",");
  if (!file_ || names.size() > kMostHostsWithStandIns) return hosts;
  std::vector<double> shape;
  std::map<int, int> numbers;  // of the switches, in the order met
  for (const std::string& name : names) {
    const std::vector<Adapter>& adapters = file_->hosts[*file_->find_host(name)].adapters;
    shape.push_back(adapters.size());
    for (const Adapter& adapter : adapters) {
      const std::vector<int>& chain = chains_[adapter.leaf];
      shape.insert(shape.end(), {static_cast<double>(adapter.number), adapter.rate.value, widths_[adapter.leaf],
                                 static_cast<double>(chain.size())});
      for (const int each : chain) shape.push_back(numbers.try_emplace(each, numbers.size()).first->second);
    }
  }
  return known_.try_emplace(std::move(shape), hosts).first->second;
}

IslandSwitches switches_of_islands(const FabricFile& file, const std::vector<std::vector<std::string>>& islands) {
  IslandSwitches found;
  std::map<int, int> islands_on;
  for (const std::vector<std::string>& island : islands) {
    std::set<int> leaves;
    for (const std::string& name : island) {
      const std::optional<int> host = file.find_host(name);
      if (!host) continue;
      for (const Adapter& adapter : file.hosts[*host].adapters) leaves.insert(adapter.leaf);
    }
    std::vector<std::string>& names = found.leaves.emplace_back();
    for (const int leaf : leaves) {
      names.push_back(file.fabric.switches[leaf].name);
      if (++islands_on[leaf] == 2) found.shared.push_back(names.back());
    }
  }
  return found;
}

}  // namespace ringcast
