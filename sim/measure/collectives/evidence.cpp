#include "sim/measure/collectives/evidence.h"

#include <array>

#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::size_t kLongestQuote = 200, kMostSettings = 256, kMostAlgorithmLines = 4096;

constexpr std::array<std::pair<std::string_view, Sign>, 11> kSignFragments{{
    {"via NET/Socket", Sign::sockets},
    {"Using network Socket", Sign::sockets},
    {"Using network ", Sign::rdma},
    {"/GDRDMA", Sign::net_direct},
    {"via P2P/", Sign::p2p},
    {"via SHM", Sign::shm},
    {"RDMA Disabled for HCA", Sign::gdr_refused},
    {"NVLS multicast support is available", Sign::nvls_available},
    {"NVLS multicast support is not", Sign::nvls_missing},
    {"iommu=pt", Sign::iommu},
    {"NUMA auto balancing enabled", Sign::numa_balancing},
}};

// Warnings that runs print and survive.
constexpr std::array<std::string_view, 7> kAdvice{"Could not find any local path",
                                                  "LL cutoff points",
                                                  "MSCCL",
                                                  "deprecated",
                                                  "HSA_FORCE_FINE_GRAIN_PCIE",
                                                  "not recommended",
                                                  "is not supported on this"};

// What the library's own driver or a plugin prints of its ports.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kTransportFragments{
    {{"rovider is efa", "efa"}, {"rovider is cxi", "slingshot"}, {"/RoCE", "roce"}, {"1/IB", "infiniband"}}};

std::optional<Sign> sign_in(const DebugMessage& message) {
  const std::string_view text = message.text;
  for (const auto& [fragment, sign] : kSignFragments) {
    if (contains(text, fragment)) return sign;
  }
  // A line that another process tore may have lost its GDRDMA, and then ends within the port's name.
  if (const std::string_view port = text_after(text_after(text, "via NET/"), "/"); !port.empty())
    return contains(port, "/G") || port.ends_with('/') ? std::nullopt : std::optional(Sign::net_staged);
  if (text.starts_with("NET/") && contains(text, "Using [0]") && !text.starts_with("NET/Socket")) return Sign::ports;
  if (contains(text, " coll channels")) return Sign::channels;
  const auto is_in_it = [&](std::string_view advice) { return contains(text, advice); };
  if (message.is_warning && std::ranges::none_of(kAdvice, is_in_it)) return Sign::error;
  return std::nullopt;
}

std::string first_word(std::string_view text) {
  const auto words = split(text.substr(0, kLongestQuote), " \t:");
  return words.empty() ? "" : words[0];
}

void keep_least(std::optional<int>& least, std::optional<std::int64_t> count) {
  if (count > 0 && count < INT16_MAX) least = std::min<int>(least.value_or(*count), *count);
}

// "2.22" of 2.22.3-HEAD, and with `patch` "2.22.3".
std::string version_after(std::string_view text, std::string_view title, bool patch) {
  const auto parts = split(first_word(text_after(text, title)), ".-+");
  const auto minor = parts.size() > 1 && to_integer(parts[0]) ? number_with_unit(parts[1]) : std::nullopt;
  if (!minor) return "";
  return fmt::format("{}.{}{}", parts[0], minor->number,
                     patch && parts.size() > 2 && to_integer(parts[2]) ? "." + parts[2] : "");
}

// RCCL's banner goes on to name the ROCm, and every rank's debug line may then repeat the version.
void read_version(std::string_view text, std::string& library) {
  if (!contains(text, "version")) return;
  for (const std::string name : {"RCCL", "NCCL"}) {
    const std::string version = version_after(text, name + " version", true);
    const std::string named = lower(name) + "-" + version;
    if (version.starts_with("2.") && !library.starts_with(named)) library = named;
    const auto code = to_integer(first_word(text_after(text, lower(name) + "-library=")));
    if (code > 0 && code < 1'000'000) library = library_from_code(lower(name), *code);
  }
  const std::string rocm = version_after(text, "ROCm version", false);
  if (!rocm.empty() && !library.empty() && !contains(library, "rocm")) library += "-rocm" + rocm;
}

// "NCCL_ALGO set by environment to Ring" or "NCCL_IB_HCA set to mlx5_0". A number ends in a full stop.
std::string setting_in(std::string_view text) {
  std::string_view value = trim(text_after(text, " set by environment to "));
  if (value.empty() && contains(text, "_HCA set to ")) value = trim(text_after(text, " set to "));
  if (value.empty()) return "";
  const auto before = words_of(text.substr(0, text.find(" set ")));
  if (value.ends_with('.')) value.remove_suffix(1);
  if (!contains(text, "NCCL_THREAD_THRESHOLDS")) value = value.substr(0, value.find(' '));
  return before.empty() ? "" : fmt::format("{}={}", before.back(), value);
}

// "AllReduce: 1024 Bytes -> Algo RING proto LL channel{Lo..Hi}={0..3}"
void read_algorithm(std::string_view text, std::map<double, std::string>& algorithms) {
  const std::size_t arrow = text.find(" Bytes -> Algo ");
  if (arrow == std::string_view::npos || algorithms.size() >= kMostAlgorithmLines) return;
  const auto size = to_number(text.substr(0, arrow).substr(text.substr(0, arrow).rfind(' ') + 1));
  if (!size || algorithms.contains(*size)) return;
  const std::string algorithm = first_word(text_after(text, "Algo ")),
                    protocol = first_word(text_after(text, "proto "));
  if (!protocol.empty() && !to_number(algorithm)) algorithms[*size] = algorithm + " with " + protocol;
}

}  // namespace

const Sighting* LogEvidence::find(Sign sign) const {
  const auto found = signs.find(sign);
  return found == signs.end() ? nullptr : &found->second;
}

void LogEvidence::read(const LogLine& line, const std::string& file) {
  // A copy in a report may have lost the start of each line.
  const std::string_view text = trim(line.debug.text.empty() ? line.text : line.debug.text);
  const auto quote = [&] {
    return Quote{{file, line.number}, std::string(line.debug.host), std::string(text.substr(0, kLongestQuote))};
  };
  read_version(text, library);
  if (const std::string setting = setting_in(text); is_library_setting(setting) && env.size() < kMostSettings)
    env.try_emplace(setting, quote());
  if (line.debug.text.empty()) return;
  if (!line.debug.pid.empty()) processes.emplace(line.debug.host, line.debug.pid);
  read_algorithm(text, algorithms);
  for (const auto& [fragment, name] : kTransportFragments) {
    if (text.starts_with("NET/") && transport.empty() && contains(text, fragment)) transport = name;
  }
  const auto sign = sign_in(line.debug);
  if (!sign) return;
  Sighting& sighting = signs[*sign];
  if (sighting.count++ == 0) sighting.first = quote();
  if (!line.debug.host.empty()) sighting.hosts.emplace(line.debug.host);
  if (sign == Sign::channels) keep_least(channels, to_integer(first_word(text)));
  if (sign != Sign::ports) return;
  int listed = 0;
  while (contains(text, fmt::format("[{}]", listed))) ++listed;
  if (listed < ports.value_or(INT32_MAX)) sighting.first = quote();
  keep_least(ports, listed);
  most_ports = std::max(most_ports, listed);
}

void LogEvidence::add(const LogEvidence& other) {
  for (const auto& [sign, seen] : other.signs) {
    Sighting& sighting = signs[sign];
    if (sighting.count == 0 || (sign == Sign::ports && other.ports < ports)) sighting.first = seen.first;
    sighting.count += seen.count;
    sighting.hosts.insert(seen.hosts.begin(), seen.hosts.end());
  }
  if (other.library.size() > library.size()) library = other.library;
  if (transport.empty()) transport = other.transport;
  keep_least(ports, other.ports);
  most_ports = std::max(most_ports, other.most_ports);
  keep_least(channels, other.channels);
  env.insert(other.env.begin(), other.env.end());
  algorithms.insert(other.algorithms.begin(), other.algorithms.end());
  processes.insert(other.processes.begin(), other.processes.end());
}

bool is_library_setting(std::string_view assignment) {
  const std::string_view name = assignment.substr(0, assignment.find('='));
  return (name.starts_with("NCCL_") || name.starts_with("RCCL_")) && name.size() + 1 < assignment.size() &&
         name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == std::string_view::npos &&
         !name.ends_with("_FILE") && !name.starts_with("NCCL_TESTS_") && !contains(assignment, "$");
}

std::string library_from_code(std::string_view name, std::int64_t code) {
  return code < 10000 ? fmt::format("{}-{}.{}", name, code / 1000, code / 100 % 10)
                      : fmt::format("{}-{}.{}.{}", name, code / 10000, code / 100 % 100, code % 100);
}

}  // namespace ringcast
