#include "sim/topology/fabric/files/fabric_file.h"

#include <boost/algorithm/string/replace.hpp>

#include "sim/core/files.h"
#include "sim/core/host_list.h"
#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/topology/fabric/files/fabric_readers.h"

namespace ringcast {
namespace {

// A host goes by the first of its leaves, so that a swapped cable does not part it from its neighbours.
void order_hosts(FabricFile& file) {
  const std::vector<std::vector<int>> chains = chains_from_the_top(file.fabric);
  const auto chain_of = [&](const FabricHost& host) -> const std::vector<int>& {
    return chains[std::ranges::min_element(host.adapters, {}, &Adapter::leaf)->leaf];
  };
  std::ranges::sort(file.hosts, [&](const FabricHost& a, const FabricHost& b) {
    return chain_of(a) != chain_of(b) ? chain_of(a) < chain_of(b) : host_comes_before(a.name, b.name);
  });
  for (int host = 0; host < std::ssize(file.hosts); ++host)
    file.host_by_key.emplace(lower(file.hosts[host].name), host);
  for (int host = 0; host < std::ssize(file.hosts); ++host)
    file.host_by_key.emplace(host_key(file.hosts[host].name), host);
}

FabricFile parse_fabric(FabricText input) {
  // Text that was copied from a web page may have no-break spaces.
  boost::algorithm::replace_all(input.text, "\u00a0", " ");
  for (const auto read : {read_ibnetdiscover, read_iblinkinfo, read_slurm_yaml, read_slurm_conf}) {
    std::optional<FabricFile> file = read(input);
    if (!file) continue;
    if (file->hosts.empty()) fail_at({input.path}, "names no host");
    if (file->hosts.size() > kMostHosts) fail_at({input.path}, "has more than the limit of {} hosts", kMostHosts);
    if (!input.topology.empty() && read != read_slurm_yaml)
      fail_at({input.path}, "is no topology.yaml, so the setting 'topology' has nothing to pick");
    file->path = input.path;
    order_hosts(*file);
    return std::move(*file);
  }
  if (contains(input.text, "<system")) fail_at({input.path}, "is the topology of one node; give it as the topology");
  fail_at({input.path},
          "lists no switch or block; give Slurm's topology.conf or topology.yaml, or the output of 'scontrol show "
          "topology', ibnetdiscover or iblinkinfo");
}

}  // namespace

std::size_t FabricFile::usual_adapter_count() const {
  std::vector<std::size_t> counts;
  counts.reserve(hosts.size());
  for (const FabricHost& host : hosts) counts.push_back(host.adapters.size());
  return commonest(counts);
}

std::optional<int> FabricFile::find_host(const std::string& name) const {
  auto found = host_by_key.find(lower(name));
  if (found == host_by_key.end()) found = host_by_key.find(host_key(name));
  return found == host_by_key.end() ? std::nullopt : std::optional(found->second);
}

// A sweep or a diagnosis builds hundreds of systems on one file.
std::shared_ptr<const FabricFile> read_fabric_file(const std::string& path, const std::string& topology) {
  thread_local std::tuple<std::string, std::string, std::filesystem::file_time_type, std::uintmax_t> last_source;
  thread_local std::shared_ptr<const FabricFile> last;
  std::error_code ignored;
  // A pipe can be read only once, and its time changes.
  const bool is_regular = std::filesystem::is_regular_file(path, ignored);
  const std::tuple source(
      path, topology, is_regular ? std::filesystem::last_write_time(path, ignored) : std::filesystem::file_time_type{},
      std::filesystem::file_size(path, ignored));
  if (!last || source != last_source)
    last = std::make_shared<FabricFile>(parse_fabric({path, read_text(path, mib(64)), topology}));
  last_source = source;
  return last;
}

}  // namespace ringcast
