#include "host_copy.h"

#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "buffers.h"
#include "machine.h"
#include "reference.h"

namespace ringcast::measure {
namespace {

bool has_numa_domain(int domain) {
  return access(("/sys/devices/system/node/node" + std::to_string(domain)).c_str(), F_OK) == 0;
}

// Containers often forbid a memory policy, and a host with one domain needs none.
void bind_to_domain(void* memory, std::size_t bytes, int domain) {
  if (domain == 0 && !has_numa_domain(1)) return;
  if (!has_numa_domain(domain)) skip("there is no NUMA domain " + std::to_string(domain));
  std::vector<std::uint64_t> mask(domain / 64 + 2);
  mask[domain / 64] = std::uint64_t{1} << (domain % 64);
  if (syscall(SYS_mbind, memory, bytes, MPOL_BIND, mask.data(), mask.size() * 64, 0) != 0) {
    skip(std::string("memory cannot be bound to a NUMA domain (a container needs CAP_SYS_NICE): ") +
         std::strerror(errno));
  }
}

// Pinned, and mapped for the current GPU.
class HostBuffer {
 public:
  HostBuffer(std::size_t bytes, int domain) {
    const bool fits = bytes / sysconf(_SC_PAGESIZE) < static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) / 8;
    void* memory = fits ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) : MAP_FAILED;
    if (memory == MAP_FAILED) skip("not enough host memory");
    mapped_.reset(memory, [bytes](void* start) { munmap(start, bytes); });
    bind_to_domain(memory, bytes, domain);
    madvise(memory, bytes, MADV_HUGEPAGE);
    std::memset(memory, 0xFF, bytes);
    CHECKED(hipHostRegister(memory, bytes, hipHostRegisterMapped));
    registered_.reset(memory, [](void* start) { static_cast<void>(hipHostUnregister(start)); });
    CHECKED(hipHostGetDevicePointer(&on_gpu_, memory, 0));
  }

  void* on_host() const { return mapped_.get(); }
  void* on_gpu() const { return on_gpu_; }

 private:
  std::shared_ptr<void> mapped_, registered_;
  void* on_gpu_ = nullptr;
};

}  // namespace

Outcome measure_host_copy(const Point& point) {
  const int gpu = point.devices()[0];
  require_devices(gpu + 1);
  const std::int64_t bytes = point.number("bytes");
  const bool to_host = point.text("kernel") == "to_host";
  CHECKED(hipSetDevice(gpu));
  Bench bench(gpu);
  const OperandSets own(Type::int8, {static_cast<double>(bytes)}, {static_cast<double>(bytes)}, false, bench.stream());
  const HostBuffer host(std::max<std::int64_t>(bytes, 1), point.devices()[1]);
  if (!to_host) launch_copy(own.input(0), host.on_gpu(), bytes, bench.stream());

  const void* source = to_host ? own.input(0) : host.on_gpu();
  void* destination = to_host ? host.on_gpu() : own.output(0);
  Outcome outcome = bench.time([&] { launch_copy(source, destination, bytes, bench.stream()); }, kShortWindow);
  check_equal(own.input(0), destination, bytes, bench.stream());

  const auto by_the_runtime = [&] {
    CHECKED(hipMemcpyAsync(to_host ? host.on_host() : own.output(0), to_host ? own.input(0) : host.on_host(), bytes,
                           hipMemcpyDefault, bench.stream()));
  };
  outcome.figures["memcpy_us"] = bench.time(by_the_runtime, kShortWindow).figures.at("time_us");
  return outcome;
}

}  // namespace ringcast::measure
