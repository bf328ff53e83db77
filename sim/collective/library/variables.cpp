#include "sim/collective/library/variables.h"

#include <functional>
#include <map>
#include <sstream>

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

// The libraries read numbers as C does, so 0x10 is 16.
std::string in_decimal(const std::string& value) {
  const auto number = lower(value).starts_with("0x") ? to_integer(value.substr(2), 16) : std::nullopt;
  return number ? std::to_string(*number) : value;
}

PathType parse_level(const std::string& value) {
  using enum PathType;
  constexpr std::array by_number{local, pix, pxb, phb, sys};
  if (to_integer(value)) return by_number.at(std::min<std::size_t>(parse_integer(value, "the level", 0, 99), 4));
  if (upper(value) == "XGMI") return fabric;
  return static_cast<PathType>(choose(value, "level", std::span(kPathTypeNames).first(static_cast<std::size_t>(none))));
}

// "mlx5_0,mlx5_1:1", after an optional ^ and then an optional =. The numbers of ports are passed over.
PortFilter parse_port_filter(std::string_view list) {
  const auto take = [&](char mark) {
    const bool found = list.starts_with(mark);
    list.remove_prefix(found ? 1 : 0);
    return found;
  };
  PortFilter filter{.excludes = take('^'), .exact = take('=')};
  for (const std::string& entry : split(list, ",")) filter.names.push_back(entry.substr(0, entry.find(':')));
  return filter;
}

// Up to six numbers, for tree and then ring, each with LL, LL128 and Simple. A negative one keeps the default.
auto parse_thread_thresholds(const std::string& value) {
  decltype(Variables::thread_bytes) thresholds;
  std::istringstream numbers(value);
  for (const Algorithm algorithm : {Algorithm::tree, Algorithm::ring}) {
    for (const Protocol protocol : {Protocol::ll, Protocol::ll128, Protocol::simple}) {
      if (std::int64_t number = 0; numbers >> number && number >= 0) thresholds[{algorithm, protocol}] = number;
    }
  }
  return thresholds;
}

Bytes parse_buffer(const std::string& value) {
  const Bytes size = parse_size(value);
  if (size < kib(1) || size > gib(1)) fail("the size must be from 1K to 1G");
  return size;
}

bool set_variable(Variables& variables, const std::string& name, const std::string& value, Warnings& warnings) {
  const auto on = [&] { return parse_integer(value, "the value", 0, 2) != 0; };
  const auto channels = [&](int least = 1) {
    return static_cast<int>(parse_integer(value, "the count", least, kMostChannels));
  };
  // The library starts whatever these hold, so a log may have any value.
  const auto count_if_any = [&]() -> std::optional<int> {
    if (const auto count = to_integer(value); count > 0) return std::min<std::int64_t>(*count, kMostChannels);
    warn(warnings, "{}={} is ignored, as it is no count above zero", name, value);
    return std::nullopt;
  };
  const auto as_meant = [&](Bytes size) {
    if (!to_number(value))
      warn(warnings, "the library reads no unit in {}={}; it is taken as meant here, but write {:.0f}", name, value,
           size.value);
    return size;
  };
  const auto level = [&] {
    const PathType meant = parse_level(value);
    if (value != upper(value))
      warn(warnings, "the library ignores {}={}; it is taken as meant here, but write {}", name, value, upper(value));
    return meant;
  };
  const auto leave_out = [&](std::string_view message) {
    warn(warnings, "{}", message);
    variables.unmodelled = true;
  };
  const std::map<std::string, std::function<void()>> setters{
      {"NCCL_ALGO",
       [&] {
         parse_allowed(value, variables.algorithms, kAlgorithmNames, {"collnet", "collnet_direct", "collnet_chain"},
                       "algorithm", warnings);
       }},
      {"NCCL_PROTO", [&] { parse_allowed(value, variables.protocols, kProtocolNames, {}, "protocol", warnings); }},
      {"RCCL_OVERRIDE_ALGO",
       [&] { variables.override_algorithm = static_cast<Algorithm>(choose(value, "algorithm", kAlgorithmNames)); }},
      {"RCCL_OVERRIDE_PROTO",
       [&] { variables.override_protocol = static_cast<Protocol>(choose(value, "protocol", kProtocolNames)); }},
      {"NCCL_MIN_NCHANNELS", [&] { variables.min_channels = channels(0); }},
      {"NCCL_MAX_NCHANNELS", [&] { variables.max_channels = channels(); }},
      // The old names give way to the new.
      {"NCCL_MIN_NRINGS",
       [&] {
         if (!variables.min_channels) variables.min_channels = count_if_any();
       }},
      {"NCCL_MAX_NRINGS",
       [&] {
         if (!variables.max_channels) variables.max_channels = count_if_any();
       }},
      {"NCCL_MIN_CTAS", [&] { variables.min_blocks = count_if_any(); }},
      {"NCCL_MAX_CTAS", [&] { variables.max_blocks = count_if_any(); }},
      {"NCCL_NVLS_NCHANNELS", [&] { variables.nvls_channels = count_if_any(); }},
      {"NCCL_THREAD_THRESHOLDS", [&] { variables.thread_bytes = parse_thread_thresholds(value); }},
      {"NCCL_IB_HCA", [&] { variables.ports = parse_port_filter(value); }},
      {"NCCL_IB_QPS_PER_CONNECTION",
       [&] { variables.queue_pairs = std::min(count_if_any().value_or(1), kMostQueuePairs); }},
      {"NCCL_BUFFSIZE", [&] { variables.buffer = as_meant(parse_buffer(value)); }},
      {"NCCL_P2P_NET_CHUNKSIZE", [&] { variables.p2p_network_chunk = as_meant(parse_buffer(value)); }},
      {"NCCL_P2P_DISABLE", [&] { variables.p2p = !on(); }},
      {"NCCL_P2P_LEVEL", [&] { variables.p2p_level = level(); }},
      {"NCCL_SHM_DISABLE", [&] { variables.shm = !on(); }},
      {"NCCL_NET_GDR_LEVEL", [&] { variables.gdr_level = level(); }},
      {"NCCL_NET_GDR_READ", [&] { variables.gdr_read = on(); }},
      {"NCCL_IB_DISABLE", [&] { variables.verbs = !on(); }},
      {"NCCL_NET", [&] { variables.sockets = lower(value) == "socket"; }},
      {"NCCL_MNNVL_ENABLE", [&] { variables.multi_node_nvlink = on(); }},
      {"NCCL_NCHANNELS_PER_PEER", [&] { variables.peer_channels = count_if_any(); }},
      {"NCCL_NCHANNELS_PER_NET_PEER", [&] { variables.net_peer_channels = count_if_any(); }},
      {"NCCL_COLLNET_ENABLE",
       [&] {
         if (on())
           leave_out(
               "CollNet is not modelled; with switches that reduce (SHARP), all-reduce may be up to twice as fast");
       }},
      {"NCCL_PXN_DISABLE", [&] { variables.pxn = !on(); }},
      {"NCCL_CROSS_NIC", [&] { variables.cross_nic = on(); }},
      {"NCCL_NVLS_ENABLE", [&] { variables.nvls = on(); }},
      {"NCCL_GRAPH_FILE", [&] { variables.graph_file = value; }},
      {"NCCL_TUNER_CONFIG_FILE", [&] { variables.tuner = read_tuner_csv(value, warnings); }},
      {"RCCL_MSCCL_ENABLE", [&] { variables.msccl = on(); }},
      {"RCCL_MSCCL_FORCE_ENABLE", [&] { variables.force_msccl = on(); }},
      {"RCCL_MSCCLPP_ENABLE", [&] { variables.mscclpp = on(); }},
      {"RCCL_MSCCLPP_THRESHOLD", [&] { variables.mscclpp_threshold = as_meant(parse_size(value)); }},
      {"RCCL_LL128_FORCE_ENABLE", [&] { variables.force_ll128 = on(); }},
      {"RCCL_DDA_ENABLE", [&] { variables.direct_kernels = on(); }},
      {"RCCL_DDA_THRESHOLD", [&] { variables.direct_kernel_threshold = as_meant(parse_size(value)); }},
      {"RCCL_CHANNEL_TUNING_ENABLE", [&] { variables.tuned_channels = on(); }},
      {"RCCL_DIRECT_REDUCE_SCATTER_DISABLE", [&] { variables.direct_reduce_scatter = !on(); }},
      {"RCCL_HIERARCHICAL_ALLGATHER", [&] { variables.hierarchical_all_gather = on(); }},
      {"RCCL_DIRECT_ALLGATHER_DISABLE", [&] { variables.direct_all_gather = !on(); }},
      {"RCCL_MODEL_MATCHING_DISABLE", [&] { variables.model_matching = !on(); }},
      {"NCCL_TOPO_FILE", [&] { leave_out("NCCL_TOPO_FILE is ignored; give that file as the topology"); }},
      {"HSA_NO_SCRATCH_RECLAIM",
       [&] {
         if (!on()) leave_out("predictions assume HSA_NO_SCRATCH_RECLAIM=1; before ROCm 6.4, MI300 needs it");
       }},
  };
  const auto setter = setters.find(name);
  if (setter == setters.end()) return false;
  setter->second();
  return true;
}

}  // namespace

Variables read_variables(const std::vector<std::string>& assignments, const LibraryRules& rules, Warnings& warnings) {
  const JsonView patterns(*rules.variables, rules.title);
  Variables variables;
  for (const std::string& assignment : assignments) {
    const auto equals = assignment.find('=');
    if (equals == std::string::npos || equals == 0) fail("the variable '{}' must be written NAME=VALUE", assignment);
    const std::string name = upper(trim(assignment.substr(0, equals)));
    std::string value = in_decimal(std::string(trim(assignment.substr(equals + 1))));
    if (patterns.lists("on_at_any_value", name)) value = "1";
    if (patterns.lists("harmless", fmt::format("{}={}", name, value))) continue;
    if (patterns.lists("foreign", name)) {
      warn(warnings, "{} has no effect on {}", name, rules.title);
    } else if (!at_place({assignment}, [&] { return set_variable(variables, name, value, warnings); })) {
      warn(warnings, "{} is not modelled, so it changes nothing here", name);
      variables.unmodelled = true;
    }
  }
  if (variables.max_blocks && variables.min_blocks > variables.max_blocks) variables.min_blocks = variables.max_blocks;
  return variables;
}

}  // namespace ringcast
