// Where the running program is, even in a root without /proc.
#pragma once

#include <sys/auxv.h>

#include <filesystem>

namespace ringcast {

inline std::filesystem::path program_path() {
  std::error_code missing;
  std::filesystem::path path = std::filesystem::read_symlink("/proc/self/exe", missing);
  if (!missing) return path;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes this address as a number.
  return std::filesystem::canonical(reinterpret_cast<const char*>(getauxval(AT_EXECFN)), missing);
}

}  // namespace ringcast
