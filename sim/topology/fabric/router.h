// The way of a flow between two switches of the network, always by shortest paths. Adaptive routing spreads it over all
// of them by their capacity; ECMP hashes it onto one. Within a node, the library's own rules pick the path
// (transport.h).
#pragma once

#include <map>

#include "sim/topology/fabric/cluster.h"

namespace ringcast {

// A link of the cluster, and the bytes put on it: in a Route for each byte of payload, and in a Stream in all.
struct Load {
  int link = 0;
  double bytes = 0;
};

// A leaf here is any switch that a port of the job plugs into, by its place among the network's vertices. Leaves with
// the same neighbours and capacities are of one class, and their ways differ only in the first and the last link. It
// works those out as they are asked for, so one thread uses it at a time.
class Router {
 public:
  explicit Router(const Cluster& cluster);

  enum class Half { senders, receivers };

  // By the port's outgoing link.
  int leaf_of(int port_link) const { return cluster_.links()[port_link].to - cluster_.first_switch(); }
  int class_of(int leaf) const { return class_of_[leaf]; }

  // The cables on a way; nothing if there is no way.
  std::optional<int> hops(int from, int to) const;

  // Each appends the loads of `bytes` between two leaves that have a way.
  void spread(int from, int to, Half half, double bytes, std::vector<Load>& loads) const;
  void hash(int from, int to, std::uint64_t key, double bytes, std::vector<Load>& loads) const;

  // Equal for those other leaves for which `own` has the same half of the way, and as many hops.
  int shape_of_half(int own, int other, Half half) const;

 private:
  struct Neighbour {
    int vertex = 0;
    std::vector<int> out, in;  // the links that work
    double capacity = 0;       // from one switch of this vertex to all of that one
    double switches = 0;       // of that vertex, that one of this is joined to
  };
  struct Switch {
    std::vector<Neighbour> neighbours;  // in order
    std::vector<int> links;             // to other switches, working or not
  };
  // A link on the way: the sender's or the receiver's own to its n-th neighbour, or else the cluster's n-th.
  struct Part {
    enum class Owner { sender, receiver, cluster };
    Owner owner = Owner::cluster;
    int index = 0;
    double share = 0;

    auto operator<=>(const Part&) const = default;
  };
  struct Spread {
    std::array<std::vector<Part>, 2> halves;
    std::array<int, 2> shapes{};
  };
  // The ways to any leaf of one class, each by the vertex that it starts from.
  struct Ways {
    std::vector<int> hops;                         // 0 if there is none
    std::vector<int> last;                         // at one hop: which of that leaf's neighbours this is
    std::vector<double> reach;                     // the capacity from one switch
    std::vector<std::vector<int>> next;            // at more hops: the links that lead nearer, once asked for
    std::vector<std::unique_ptr<Spread>> spreads;  // by the sender's class
  };

  void find_classes();
  Ways& ways_to(int leaf) const;
  const Spread& spread_between(int from, int to) const;
  Spread new_spread(int from, const Ways& ways) const;
  static double capacity_by(const Neighbour& next, const Ways& ways);

  const Cluster& cluster_;
  std::vector<Switch> switches_;
  std::vector<int> class_of_;
  mutable std::vector<Ways> ways_;  // by class
  mutable std::map<std::pair<int, std::vector<Part>>, int> shapes_;
};

}  // namespace ringcast
