// What the debug lines of RCCL or NCCL (NCCL_DEBUG=INFO) say of how a run was set up.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/core/error.h"
#include "sim/core/log_lines.h"

namespace ringcast {

// A line of a log, without its prefix.
struct Quote {
  Place place;
  std::string host;  // that printed it; may be empty
  std::string text;
};

enum class Sign {
  sockets,         // the library chose TCP
  rdma,            // it chose another network
  net_direct,      // a channel uses GPUDirect RDMA
  net_staged,      // a channel reaches its NIC through host memory
  gdr_refused,     // a port cannot do GPUDirect RDMA
  p2p,             // a channel joins two GPUs directly
  shm,             // a channel joins two GPUs through host memory
  nvls_available,  // NVLink SHARP can be used
  nvls_missing,
  ports,     // the list of the ports that the library may use
  channels,  // their count
  iommu,     // the kernel lacks iommu=pt
  numa_balancing,
  error,  // a warning that is not mere advice
};

struct Sighting {
  Quote first;
  std::size_t count = 0;
  std::set<std::string> hosts;
};

struct LogEvidence {
  std::map<Sign, Sighting> signs;
  std::string library;                 // rccl-2.22.3-rocm6.4
  std::string transport;               // infiniband, roce, efa or slingshot
  std::map<std::string, Quote> env;    // by NAME=VALUE
  std::optional<int> ports, channels;  // of the host with the fewest
  int most_ports = 0;
  std::map<double, std::string> algorithms;                 // by bytes: "RING with SIMPLE"
  std::set<std::pair<std::string, std::string>> processes;  // host and process id

  const Sighting* find(Sign sign) const;
  void read(const LogLine& line, const std::string& file);
  void add(const LogEvidence& other);
};

// Whether it sets a variable of RCCL or NCCL. One that names a file does not count, since that file is not here.
bool is_library_setting(std::string_view assignment);

// rccl-2.22.3 from the version code 22203.
std::string library_from_code(std::string_view name, std::int64_t code);

}  // namespace ringcast
