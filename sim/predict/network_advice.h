// What a job would gain from another order of its hosts, from more queue pairs, or from adaptive routing.
#pragma once

#include "sim/predict/collectives.h"

namespace ringcast {

// Leaves out what would change nothing, such as ordering hosts that are in order.
void advise_on_network(const System& system, const CollectiveRequest& request, std::vector<CollectiveResult>& results);

// The job's hosts, pod by pod and leaf by leaf.
std::vector<std::string> hosts_by_leaf(const System& system);

}  // namespace ringcast
