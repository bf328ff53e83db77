#include "sim/collective/library/communicator.h"

#include <map>
#include <numeric>

namespace ringcast {
namespace {

// Whether the library would plan alike for two machines: they differ at most by faults.
bool plans_alike(const Machine& a, const Machine& b) {
  return std::equal(a.links.begin(), a.links.end(), b.links.begin(),
                    [](const Link& x, const Link& y) { return x.down == y.down && x.planned == y.planned; });
}

void place_ranks(Communicator& communicator, const std::vector<GpuId>& gpus) {
  std::map<int, std::map<int, int>> ranks_by_node;
  for (std::size_t rank = 0; rank < gpus.size(); ++rank) {
    if (!ranks_by_node[gpus[rank].node].emplace(gpus[rank].gpu, rank).second) {
      fail("gpu{} of node{} is in the group twice", gpus[rank].gpu, gpus[rank].node);
    }
  }
  communicator.seats.resize(gpus.size());
  std::map<std::pair<int, std::vector<int>>, int> known_sites;
  for (const auto& [node, ranks] : ranks_by_node) {
    Communicator::Host host{node};
    Site site{&communicator.cluster.machine(node)};
    for (const auto& [gpu, rank] : ranks) {
      communicator.seats[rank] = {communicator.nodes(), static_cast<int>(host.ranks.size())};
      host.ranks.push_back(rank);
      site.gpus.push_back(gpu);
    }
    const auto [entry, added] =
        known_sites.try_emplace({communicator.cluster.machine_of[node], site.gpus}, communicator.sites.size());
    if (added) communicator.sites.push_back(std::move(site));
    host.site = entry->second;
    communicator.hosts.push_back(std::move(host));
  }
}

void plan_site(Communicator& communicator, Site& site) {
  for (const Site* other = communicator.sites.data(); other != &site; ++other) {
    if (other->gpus != site.gpus || !plans_alike(*other->machine, *site.machine)) continue;
    site.transports = other->transports;
    communicator.rings.push_back(communicator.rings[other - communicator.sites.data()]);
    communicator.chains.push_back(communicator.chains[other - communicator.sites.data()]);
    return;
  }
  const Library& library = communicator.library;
  const bool through_network = communicator.nodes() > 1;
  TransportRules rules = library.transport;
  rules.pxn = through_network && library.pxn.value_or(communicator.size() >= communicator.tuning.pxn_from_ranks);
  site.transports = find_transports(*site.machine, site.gpus, rules);
  for (std::size_t position = 0; position < site.gpus.size() && through_network; ++position) {
    if (!site.transports.nearest[position].empty()) continue;
    fail("{}: gpu{} reaches no working NIC, so it cannot join other nodes", site.machine->name, site.gpus[position]);
  }
  GraphDump graphs;
  if (library.graph_file.empty()) {
    std::vector<int> members(site.gpus.size());
    std::iota(members.begin(), members.end(), 0);
    graphs.rings = graphs.chains = search_rings(site, members, through_network);
  } else {
    graphs = read_graph_dump(library.graph_file, site, through_network);
  }
  communicator.rings.push_back(std::move(graphs.rings));
  communicator.chains.push_back(std::move(graphs.chains));
}

void describe_site(Communicator& communicator, const Site& site, const RingSet& rings) {
  for (const Ring& ring : rings.rings) {
    const std::size_t count = ring.order.size();
    for (std::size_t i = ring.ports ? 1 : 0; i < count; ++i) {
      const Leg& leg = site.transports.peer[ring.order[(i + count - 1) % count]][ring.order[i]];
      communicator.worst_path = std::max(communicator.worst_path, leg.path.type);
      communicator.staged |= leg.staged;
    }
    if (ring.ports) {
      communicator.gdr &= !site.transports.receive[ring.order.front()][ring.ports->in].staged &&
                          !site.transports.send[ring.order.back()][ring.ports->out].staged;
    }
  }
  communicator.nvswitch &= site.gpus.size() > 1;
  for (const auto& legs : site.transports.peer) {
    for (const Leg& leg : legs) {
      if (leg.path.type == PathType::local) continue;
      communicator.full_mesh &= leg.path.type == PathType::fabric && leg.path.links.size() == 1;
      communicator.nvswitch &= leg.path.type == PathType::fabric && leg.path.links.size() == 2;
    }
  }
}

}  // namespace

Communicator::Communicator(const Cluster& cluster, const Library& library, const Tuning& tuning,
                           const std::vector<GpuId>& gpus)
    : cluster(cluster), library(library), tuning(tuning) {
  place_ranks(*this, gpus);
  for (Site& each : sites) plan_site(*this, each);
  planned = rings[0].planned;
  for (std::size_t i = 0; i < sites.size(); ++i) {
    describe_site(*this, sites[i], rings[i]);
    planned = std::min(planned, rings[i].planned);
    ring_count = std::lcm(ring_count, static_cast<int>(rings[i].rings.size()));
  }
  count_channels(*this);
  ring_count = std::min(ring_count, channels);
}

bool Communicator::is_matched_mesh() const {
  return tuning.mi300_rules && library.model_matching && full_mesh &&
         std::all_of(sites.begin(), sites.end(), [](const Site& each) { return each.gpus.size() == 8; });
}

std::string_view Communicator::medium() const {
  return staged ? "staged" : worst_path <= PathType::nvb ? "fabric" : "pcie";
}

}  // namespace ringcast
