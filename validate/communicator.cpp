#include "communicator.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <set>
#include <thread>
#include <utility>

#include "machine.h"

namespace ringcast::measure {
namespace {

std::vector<int> first_devices(std::int64_t count) {
  std::vector<int> devices(count);
  std::iota(devices.begin(), devices.end(), 0);
  return devices;
}

// For each rank of the point, node by node, the process that runs it.
std::vector<int> members_of(const Processes& processes, int nodes, const std::vector<int>& devices) {
  const auto& locations = processes.locations();
  std::vector<int> members;
  for (int node = 0; node < nodes; ++node) {
    for (const int device : devices) {
      const auto location = std::find_if(locations.begin(), locations.end(), [&](const auto& other) {
        return other.node == node && other.local_rank == device;
      });
      if (location == locations.end()) {
        skip("needs a process for GPU " + std::to_string(device) + " of node " + std::to_string(node));
      }
      members.push_back(static_cast<int>(location - locations.begin()));
    }
  }
  return members;
}

}  // namespace

void check_status(ncclResult_t status, const char* call) {
  if (status != ncclSuccess) failed(function_in(call) + ": " + ncclGetErrorString(status));
}

std::string collective_library_version() {
#ifdef RINGCAST_CUDA
  const std::string name = "nccl-";
#else
  const std::string name = "rccl-";
#endif
  int code = 0;
  CHECKED(ncclGetVersion(&code));
  return name + std::to_string(code / 10000) + "." + std::to_string(code / 100 % 100) + "." +
         std::to_string(code % 100);
}

const std::vector<LocalRank>& Communicators::ranks_for(const Point& point) {
  const int nodes = static_cast<int>(point.number("nodes"));
  const auto devices = point.devices().empty() ? first_devices(point.number("gpus")) : point.devices();
  const std::string launch = point.text("launch");
  if (processes_.alone()) {
    if (nodes > 1) skip("needs " + point.text("nodes") + " nodes under mpirun or srun");
    require_devices(*std::max_element(devices.begin(), devices.end()) + 1);
    if (launch == "process-per-gpu" && devices.size() > 1) skip("needs a process for each GPU under mpirun or srun");
  } else {
    if (launch == "single-process") skip("needs a run as one process without mpirun or srun");
    members_of(processes_, nodes, devices);
  }
  apply_environment(point);
  if (open_for_ != std::pair(nodes, devices)) open(nodes, devices);
  return ranks_;
}

// The library reads most variables once, so a run keeps those of its first collective.
void Communicators::apply_environment(const Point& point) {
  if (!environment_) {
    environment_ = point.text("env");
    for (const auto& setting : point.words("env")) {
      const auto equals = setting.find('=');
      setenv(setting.substr(0, equals).c_str(), setting.c_str() + equals + 1, 1);
    }
  }
  if (*environment_ != point.text("env")) skip("needs other variables than this run has set; run again to measure it");
}

void Communicators::open(int nodes, const std::vector<int>& devices) {
  close();
  if (processes_.alone()) {
    std::vector<ncclComm_t> made(devices.size());
    CHECKED(ncclCommInitAll(made.data(), static_cast<int>(devices.size()), devices.data()));
    for (std::size_t rank = 0; rank < devices.size(); ++rank) {
      CHECKED(hipSetDevice(devices[rank]));
      ranks_.push_back({static_cast<int>(rank), devices[rank], make_stream(), made[rank]});
    }
  } else {
    const auto members = members_of(processes_, nodes, devices);
    const auto gpus = processes_.exchange(host_name() + " " + bus_id_of(device_));
    std::set<std::string> distinct;
    for (const int member : members) distinct.insert(gpus[member]);
    if (distinct.size() < members.size() && !processes_.share_gpu()) skip("two of its processes have the same GPU");

    ncclUniqueId id{};
    if (processes_.rank() == members[0]) CHECKED(ncclGetUniqueId(&id));
    std::memcpy(&id, processes_.exchange({reinterpret_cast<char*>(&id), sizeof id})[members[0]].data(), sizeof id);
    const int rank = static_cast<int>(std::find(members.begin(), members.end(), processes_.rank()) - members.begin());
    if (rank < static_cast<int>(members.size())) {
      CHECKED(hipSetDevice(device_));
      ncclComm_t made = nullptr;
      CHECKED(ncclCommInitRank(&made, static_cast<int>(members.size()), id, rank));
      ranks_.push_back({rank, device_, make_stream(), made});
    }
  }
  open_for_ = {nodes, devices};
}

void Communicators::dump_topology(const std::string& path) {
  const auto& locations = processes_.locations();
  const auto on_first_node =
      std::count_if(locations.begin(), locations.end(), [](const auto& location) { return location.node == 0; });
  setenv("NCCL_TOPO_DUMP_FILE", path.c_str(), 1);
  open(1, first_devices(processes_.alone() ? device_count() : on_first_node));
  unsetenv("NCCL_TOPO_DUMP_FILE");
}

void Communicators::close() {
  open_for_ = {};
  for (const auto& rank : std::exchange(ranks_, {})) CHECKED(ncclCommDestroy(rank.communicator));
}

void wait_for(const LocalRank& rank) {
  CHECKED(hipSetDevice(rank.device));
  hipError_t status = hipSuccess;
  while ((status = hipStreamQuery(rank.stream.get())) == hipErrorNotReady) {
    static_cast<void>(hipGetLastError());  // "not ready" is no error
    ncclResult_t trouble = ncclSuccess;
    CHECKED(ncclCommGetAsyncError(rank.communicator, &trouble));
    check_status(trouble, "the collective");
    std::this_thread::yield();
  }
  check_status(status, "hipStreamQuery");
}

}  // namespace ringcast::measure
