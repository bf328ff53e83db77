#include "machine.h"

#include <unistd.h>

#include <fstream>
#include <set>

#include "blas.h"
#include "communicator.h"

namespace ringcast::measure {
namespace {

std::string runtime_version_text(int version) {
#ifdef RINGCAST_CUDA
  return "cuda-" + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
#else
  return "hip-" + std::to_string(version / 10'000'000) + "." + std::to_string(version / 100'000 % 100);
#endif
}

// The kernel module's version, where it states one, and the interface that it serves.
std::string driver_text() {
#ifdef RINGCAST_CUDA
  const std::string module = "nvidia";
#else
  const std::string module = "amdgpu";
#endif
  std::string release;
  std::getline(std::ifstream("/sys/module/" + module + "/version"), release);
  int version = 0;
  CHECKED(hipDriverGetVersion(&version));
  return module + (release.empty() ? "" : " " + release) + " for " + runtime_version_text(version);
}

// The variables that steer the libraries.
std::string environment_text() {
  std::set<std::string> settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string setting = *entry;
    const auto starts = [&](const char* prefix) { return setting.rfind(prefix, 0) == 0; };
    if (starts("NCCL_DEBUG") || starts("NCCL_HOSTID") || starts("NCCL_HOME") || starts("NCCL_VERSION")) continue;
    if (starts("NCCL_") || starts("RCCL_") || starts("ROCBLAS_USE_") || starts("HSA_ENABLE_")) settings.insert(setting);
  }
  std::string text;
  for (const auto& setting : settings) text += (text.empty() ? "" : " ") + setting;
  return text;
}

}  // namespace

int device_count(std::string* why_none) {
  int count = 0;
  const hipError_t status = hipGetDeviceCount(&count);
  if (why_none != nullptr) *why_none = status == hipSuccess ? "the runtime lists none" : hipGetErrorString(status);
  return status == hipSuccess ? count : 0;
}

void require_devices(int count) {
  if (device_count() < count) {
    skip("needs " + std::to_string(count) + " GPUs and this process sees " + std::to_string(device_count()));
  }
}

std::string arch_of(const hipDeviceProp_t& properties) {
#ifdef RINGCAST_CUDA
  return "sm" + std::to_string(properties.major) + std::to_string(properties.minor);
#else
  const std::string name = properties.gcnArchName;  // such as gfx942:sramecc+:xnack-
  return name.substr(0, name.find(':'));
#endif
}

std::string bus_id_of(int device) {
  char id[32] = {};
  CHECKED(hipDeviceGetPCIBusId(id, sizeof id, device));
  return id;
}

Metadata describe_machine(int device) {
  hipDeviceProp_t properties{};
  CHECKED(hipGetDeviceProperties(&properties, device));
  int runtime = 0;
  CHECKED(hipRuntimeGetVersion(&runtime));
  return {{"arch", arch_of(properties)},
          {"gpu", properties.name},
          {"compute_units", std::to_string(properties.multiProcessorCount)},
          {"driver", driver_text()},
          {"runtime", runtime_version_text(runtime)},
          {"blas", blas_version()},
          {"library", collective_library_version()},
          {"env", environment_text()}};
}

}  // namespace ringcast::measure
