#include "sim/collective/library/library.h"

#include <functional>
#include <map>

#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr int kMostChannels = 256;

// "Ring,Tree", "^Tree" or "Ring;allreduce:Tree". Names in `unmodelled` are the library's, and are passed over.
template <std::size_t Count>
void parse_allowed(const std::string& value, std::array<Allowed, kCollectiveNames.size()>& allowed,
                   const std::array<std::string_view, Count>& modelled, std::vector<std::string_view> unmodelled,
                   std::string_view what, Warnings& warnings) {
  std::vector<std::string_view> names(modelled.begin(), modelled.end());
  names.insert(names.end(), unmodelled.begin(), unmodelled.end());
  for (const std::string& clause : split(value, ";")) {
    const auto colon = clause.find(':');
    const std::string_view list = trim(std::string_view(clause).substr(colon == std::string::npos ? 0 : colon + 1));
    const bool excludes = list.starts_with('^');
    unsigned listed = 0;
    for (const std::string& name : split(list.substr(excludes ? 1 : 0), ",")) {
      const std::size_t index = choose(name, what, names);
      if (index >= Count && !excludes) warn(warnings, "the {} {} is not modelled", what, name);
      listed |= 1U << index;
    }
    const Allowed parsed{true, excludes ? listed : ~listed, excludes ? 0 : listed};
    if (colon == std::string::npos) {
      allowed.fill(parsed);
    } else {
      allowed.at(static_cast<std::size_t>(parse_collective(clause.substr(0, colon)))) = parsed;
    }
  }
}

PathType parse_level(const std::string& value) {
  using enum PathType;
  constexpr std::array by_number{local, pix, pxb, phb, sys};
  if (to_integer(value)) return by_number.at(std::min<std::size_t>(parse_integer(value, "the level", 0, 99), 4));
  constexpr std::array<std::string_view, 11> names{"LOC", "NVL", "NVB", "C2C", "PIX", "PXB",
                                                   "P2C", "PXN", "PHB", "SYS", "XGMI"};
  const std::size_t index = choose(value, "level", names);
  return names.at(index) == "XGMI" ? fabric : static_cast<PathType>(index);
}

Bytes parse_buffer(const std::string& value) {
  const Bytes size = parse_size(value);
  if (size < kib(1) || size > gib(1)) fail("the size must be from 1K to 1G");
  return size;
}

bool set_variable(Library& library, const std::string& name, const std::string& value, Warnings& warnings) {
  const auto on = [&] { return parse_integer(value, "the value", 0, 2) != 0; };
  const auto channels = [&] { return static_cast<int>(parse_integer(value, "the count", 1, kMostChannels)); };
  const std::map<std::string, std::function<void()>> setters{
      {"NCCL_ALGO",
       [&] {
         parse_allowed(value, library.algorithms, kAlgorithmNames,
                       {"pat", "collnet", "collnet_direct", "collnet_chain"}, "algorithm", warnings);
       }},
      {"NCCL_PROTO", [&] { parse_allowed(value, library.protocols, kProtocolNames, {}, "protocol", warnings); }},
      {"RCCL_OVERRIDE_ALGO",
       [&] { library.override_algorithm = static_cast<Algorithm>(choose(value, "algorithm", kAlgorithmNames)); }},
      {"RCCL_OVERRIDE_PROTO",
       [&] { library.override_protocol = static_cast<Protocol>(choose(value, "protocol", kProtocolNames)); }},
      {"NCCL_MIN_NCHANNELS", [&] { library.min_channels = channels(); }},
      {"NCCL_MAX_NCHANNELS", [&] { library.max_channels = channels(); }},
      {"NCCL_BUFFSIZE", [&] { library.buffer = parse_buffer(value); }},
      {"NCCL_P2P_NET_CHUNKSIZE", [&] { library.p2p_network_chunk = parse_buffer(value); }},
      {"NCCL_P2P_DISABLE", [&] { library.transport.p2p = !on(); }},
      {"NCCL_P2P_LEVEL", [&] { library.transport.p2p_level = parse_level(value); }},
      {"NCCL_SHM_DISABLE", [&] { library.transport.shm = !on(); }},
      {"NCCL_NET_GDR_LEVEL", [&] { library.transport.gdr_level = parse_level(value); }},
      {"NCCL_PXN_DISABLE", [&] { library.pxn = !on(); }},
      {"NCCL_CROSS_NIC", [&] { library.cross_nic = on(); }},
      {"NCCL_NVLS_ENABLE", [&] { library.nvls = on(); }},
      {"NCCL_GRAPH_FILE", [&] { library.graph_file = value; }},
      {"NCCL_TUNER_CONFIG_FILE", [&] { library.tuner = read_tuner_csv(value, warnings); }},
      {"RCCL_MSCCL_ENABLE", [&] { library.msccl = on(); }},
      {"RCCL_MSCCL_FORCE_ENABLE", [&] { library.force_msccl = on(); }},
      {"RCCL_MSCCLPP_ENABLE", [&] { library.mscclpp = on(); }},
      {"RCCL_MSCCLPP_THRESHOLD", [&] { library.mscclpp_threshold = parse_size(value); }},
      {"RCCL_DIRECT_ALLGATHER_DISABLE", [&] { library.direct_all_gather = !on(); }},
      {"RCCL_MODEL_MATCHING_DISABLE", [&] { library.model_matching = !on(); }},
      {"NCCL_TOPO_FILE", [&] { warn(warnings, "NCCL_TOPO_FILE is ignored; give that file as the topology"); }},
      {"HSA_NO_SCRATCH_RECLAIM",
       [&] {
         if (!on()) warn(warnings, "predictions assume HSA_NO_SCRATCH_RECLAIM=1; before ROCm 6.4, MI300 needs it");
       }},
  };
  const auto setter = setters.find(name);
  if (setter == setters.end()) return false;
  setter->second();
  return true;
}

void parse_library_name(const std::string& name, Library& library, Warnings& warnings) {
  const auto parts = split(lower(name), "-. +");
  const auto minor = parts.size() > 2 && parts[1] == "2" ? to_integer(parts[2]) : std::nullopt;
  if (!minor || *minor < 0 || *minor > 99 || (parts[0] != "rccl" && parts[0] != "nccl")) {
    fail("'{}' is not a library; write its name and version, such as rccl-2.22 or nccl-2.29", name);
  }
  library.rccl = parts[0] == "rccl";
  library.version = 200 + static_cast<int>(*minor);
  const int nearest = library.rccl ? std::clamp(library.version, 218, 228) : std::clamp(library.version, 216, 230);
  if (nearest != library.version) warn(warnings, "{} is modelled as 2.{}, the nearest known", name, nearest - 200);
}

}  // namespace

std::string Library::name() const { return fmt::format("{}-2.{}", rccl ? "rccl" : "nccl", version - 200); }

Library configure_library(const std::string& name, const std::vector<std::string>& variables, Warnings& warnings) {
  Library library;
  parse_library_name(name, library, warnings);
  for (const std::string& variable : variables) {
    const auto equals = variable.find('=');
    if (equals == std::string::npos || equals == 0) fail("the variable '{}' must be written NAME=VALUE", variable);
    const std::string key = upper(trim(variable.substr(0, equals)));
    const std::string value(trim(variable.substr(equals + 1)));
    if (key.starts_with("RCCL_") && !library.rccl) {
      warn(warnings, "{} has no effect on NCCL", key);
    } else if (!at_place({variable}, [&] { return set_variable(library, key, value, warnings); })) {
      warn(warnings, "{} is not modelled, so it changes nothing here", key);
    }
  }
  return library;
}

}  // namespace ringcast
