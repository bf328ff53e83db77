// A version's file is like the one before it. In it, "rules" hold for every GPU, and each of "gpus" replaces some for a
// family, which may be like another.
#include "sim/collective/library/rules.h"

#include <map>
#include <nlohmann/json.hpp>

#include "sim/core/data_folder.h"
#include "sim/core/facts.h"
#include "sim/core/text.h"
#include "sim/topology/host/paths.h"

namespace ringcast {
namespace {

template <class Rules>
struct RuleKey {
  const char* name;
  Rule Rules::*rule;
};

using L = LibraryRules;
constexpr RuleKey<L> kLibraryKeys[] = {
    {"link_GBps", &L::link_GBps},
    {"cpu_link_GBps", &L::cpu_link_GBps},
    {"obeys_p2p_level", &L::obeys_p2p_level},
    {"nvb", &L::nvb},
    {"pairs_nics_by_bus_id", &L::pairs_nics_by_bus_id},
    {"pxn", &L::pxn},
    {"matched", &L::matched},
    {"searches_poorly", &L::searches_poorly},
    {"most_rings", &L::most_rings},
    {"channel_GBps", &L::channel_GBps},
    {"channels_per_ring", &L::channels_per_ring},
    {"least_graph_channels", &L::least_graph_channels},
    {"channel_multiplier", &L::channel_multiplier},
    {"most_channels", &L::most_channels},
    {"most_asked_channels", &L::most_asked_channels},
    {"keeps_min_channels", &L::keeps_min_channels},
    {"ignored_min_channels", &L::ignored_min_channels},
    {"tuned_channels", &L::tuned_channels},
    {"channels_per_block", &L::channels_per_block},
    {"peer_channels", &L::peer_channels},
    {"asked_peer_channel_factor", &L::asked_peer_channel_factor},
    {"net_channel_GBps", &L::net_channel_GBps},
    {"net_peers_per_channel", &L::net_peers_per_channel},
    {"sends_in_turn", &L::sends_in_turn},
    {"threads", &L::threads},
    {"payload_share", &L::payload_share},
    {"step_bytes", &L::step_bytes},
    {"ring_slices", &L::ring_slices},
    {"tree_in_turn", &L::tree_in_turn},
    {"tree_halves_chunks", &L::tree_halves_chunks},
    {"tree_graph_gain", &L::tree_graph_gain},
    {"send_ll_bytes", &L::send_ll_bytes},
    {"send_network_chunk_bytes", &L::send_network_chunk_bytes},
    {"ll128", &L::ll128},
    {"ll_most_bytes", &L::ll_most_bytes},
    {"ll128_least_bytes", &L::ll128_least_bytes},
    {"ll128_most_bytes", &L::ll128_most_bytes},
    {"simple_otherwise", &L::simple_otherwise},
    {"tree_with_ll", &L::tree_with_ll},
    {"direct_all_gather_most_bytes", &L::direct_all_gather_most_bytes},
    {"direct_all_gather_rank_multiple", &L::direct_all_gather_rank_multiple},
    {"direct_reduce_scatter", &L::direct_reduce_scatter},
    {"hierarchical_all_gather", &L::hierarchical_all_gather},
    {"direct_kernel_most_bytes", &L::direct_kernel_most_bytes},
    {"one_shot_most_bytes", &L::one_shot_most_bytes},
    {"tuner_plugin", &L::tuner_plugin},
    {"tuner_built_in", &L::tuner_built_in},
    {"tuner_needs_every_rule", &L::tuner_needs_every_rule},
    {"msccl", &L::msccl},
    {"msccl_fits", &L::msccl_fits},
    {"mscclpp", &L::mscclpp},
    {"mscclpp_most_bytes", &L::mscclpp_most_bytes},
};

using A = AlgorithmRules;
constexpr RuleKey<A> kAlgorithmKeys[] = {
    {"enabled", &A::enabled},
    {"channels", &A::channels},
    {"thread_bytes", &A::thread_bytes},
    {"base_us", &A::base_us},
    {"hop_us", &A::hop_us},
    {"least_hop_us", &A::least_hop_us},
    {"network_us", &A::network_us},
    {"latency_factor", &A::latency_factor},
    {"estimate_factor", &A::estimate_factor},
    {"chunk_bytes", &A::chunk_bytes},
    {"head_GBps", &A::head_GBps},
    {"corrected", &A::corrected},
    {"ratio", &A::ratio},
    {"cap_GBps", &A::cap_GBps},
    {"channel_cap_GBps", &A::channel_cap_GBps},
};

// `known` holds the other keys that the section may have.
template <class Rules, std::size_t Count>
void read_keys(const JsonView& section, const RuleKey<Rules> (&keys)[Count], std::vector<std::string> known,
               Rules& rules) {
  for (const auto& [name, rule] : keys) rules.*rule = Rule(section, known.emplace_back(name));
  section.allow_only(known);
}

AlgorithmRules read_algorithm_rules(const JsonView& section) {
  AlgorithmRules rules;
  read_keys(section, kAlgorithmKeys, {"corrections"}, rules);
  const auto corrections = section.find("corrections");
  if (!corrections) return rules;
  corrections->allow_only({kProtocolNames.begin(), kProtocolNames.end()});
  const auto factors = [&](const char* protocol) {
    std::vector<double> list;
    for (const JsonView& factor : corrections->items_under(protocol)) list.push_back(factor.number());
    return list;
  };
  rules.corrections = {factors("ll"), factors("ll128"), factors("simple")};
  return rules;
}

BuiltInProgram read_program(const JsonView& entry) {
  entry.allow_only({"collective", "algorithm", "protocol", "least_bytes", "most_bytes", "elements", "in_place"});
  return {parse_word(entry["collective"], parse_collective),
          static_cast<Algorithm>(word_among(entry["algorithm"], "algorithm", kAlgorithmNames)),
          static_cast<Protocol>(word_among(entry["protocol"], "protocol", kProtocolNames)),
          bytes(entry["least_bytes"].number()),
          bytes(entry["most_bytes"].number()),
          static_cast<int>(entry["elements"].integer(1, 1 << 20)),
          entry["in_place"].boolean()};
}

// The rules for every GPU, then those of each family from the most general to `family`.
Json rules_of_family(const JsonView& root, const std::string& family) {
  const JsonView families = root["gpus"];
  std::vector<std::string> names;
  for (const auto& item : families.json().items()) names.push_back(item.key());
  const std::vector<std::string_view> known(names.begin(), names.end());
  std::vector<JsonView> line{families[names[choose(family, "tuning family", known)]]};
  while (const auto like = line.back().find("like")) {
    if (line.size() > names.size()) fail_at(like->place(), "these families are like each other in a cycle");
    line.push_back(families[like->text()]);
  }
  Json rules = root["rules"].json();
  std::reverse(line.begin(), line.end());
  for (const JsonView& each : line) rules.merge_patch(each.json());
  return rules;
}

LibraryRules read_rules(const Fact& fact, const std::string& family, const Json& changes) {
  Json document = *fact.document;
  document.merge_patch(changes);
  const JsonView root(document, fact.file);
  root.allow_only({"version", "like", "source", "title", "other_builds", "variables", "rules", "gpus"});
  LibraryRules rules{.title = root["title"].text(), .variables = std::make_shared<Json>(root["variables"].json())};
  for (const JsonView& build : root.items_under("other_builds")) rules.other_builds.push_back(build.text());
  const Json merged = rules_of_family(root, family);
  const JsonView section(merged, fmt::format("{} ({})", fact.file, family));
  read_keys(section, kLibraryKeys,
            {"like", "source", "architectures", "p2p_level", "msccl_programs", "warnings", "algorithms"}, rules);
  rules.p2p_level = Rule(section, "p2p_level", kPathTypeNames);
  for (const JsonView& program : section.items_under("msccl_programs"))
    rules.msccl_programs.push_back(read_program(program));
  if (const auto warnings = section.find("warnings")) {
    for (const auto& [name, warning] : warnings->members()) {
      warning.allow_only({"text", "when"});
      rules.warnings.emplace_back(warning["text"].text(), Rule(warning, "when"));
    }
  }
  section["algorithms"].allow_only({kAlgorithmNames.begin(), kAlgorithmNames.end()});
  for (const auto& [name, own] : section["algorithms"].members()) {
    rules.algorithms.at(choose(name, "algorithm", kAlgorithmNames)) = read_algorithm_rules(own);
  }
  return rules;
}

std::optional<LibraryVersion> split_version(const std::string& name) {
  std::string text = lower(name);
  if (const auto rocm = text.find("rocm"); rocm != std::string::npos) text.insert(rocm + 4, "-");
  const auto parts = split(text, "-. +");
  const auto number = [&](std::size_t i) { return i < parts.size() ? to_integer(parts[i]).value_or(-1) : -1; };
  if (std::min(number(1), number(2)) < 0 || std::max(number(1), number(2)) > 99) return std::nullopt;
  const auto small = [&](std::size_t i) { return static_cast<int>(std::clamp<std::int64_t>(number(i), 0, 99)); };
  LibraryVersion version{parts[0], small(1), small(2), 0, 0, small(3)};
  const auto rocm = std::ranges::find(parts, "rocm") - parts.begin();
  version.rocm_major = small(rocm + 1);
  version.rocm_minor = small(rocm + 2);
  return version;
}

// Oldest first.
const std::vector<LibraryVersion>& known_versions(const std::string& library) {
  thread_local std::map<std::pair<std::string, std::string>, std::vector<LibraryVersion>> known;
  std::vector<LibraryVersion>& versions = known[{preferred_data_root(), library}];
  if (!versions.empty()) return versions;
  for (const std::string& name : fact_names("libraries")) {
    if (const auto version = split_version(name); version && version->library == library) versions.push_back(*version);
  }
  std::sort(versions.begin(), versions.end());
  return versions;
}

[[noreturn]] void refuse_library(const std::string& name) {
  fail("'{}' is not a library; write its name and version, such as rccl-2.22 or nccl-2.29", name);
}

// The newest that is not newer, or else the oldest.
LibraryVersion known_version_for(const LibraryVersion& version) {
  const std::vector<LibraryVersion>& known = known_versions(version.library);
  if (known.empty()) refuse_library(version.name());
  return *std::prev(std::upper_bound(known.begin() + 1, known.end(), version));
}

const Fact& file_for(const LibraryVersion& version) {
  return load_fact("libraries", known_version_for(version).name());
}

}  // namespace

std::string LibraryVersion::name() const {
  return fmt::format("{}-{}.{}{}{}", library, major, minor, patch > 0 ? fmt::format(".{}", patch) : "",
                     rocm_major > 0 ? fmt::format("-rocm{}.{}", rocm_major, rocm_minor) : "");
}

LibraryVersion parse_library_version(const std::string& name, Warnings& warnings) {
  const auto version = split_version(name);
  const std::vector<LibraryVersion>& known = known_versions(version ? version->library : "");
  if (known.empty() || version->major < known.front().major || version->major > known.back().major)
    refuse_library(name);
  LibraryVersion nearest = known_version_for(*version), release{version->library, version->major, version->minor};
  if (nearest.major == release.major && nearest.minor == release.minor) return nearest;
  if (release < known.front() || release > known.back())
    warn(warnings, "{} is modelled as {}.{}, the nearest known", name, nearest.major, nearest.minor);
  return release;
}

LibraryVersion oldest_version(const std::string& library) { return known_versions(library).at(0); }

LibraryVersion newest_version(const std::string& library) {
  const std::vector<LibraryVersion>& known = known_versions(library);
  if (known.empty()) refuse_library(library);
  return known.back();
}

const LibraryRules& load_rules(const LibraryVersion& version, const std::string& family, const std::string& former) {
  thread_local std::map<std::array<std::string, 3>, LibraryRules> known;
  const Fact& fact = file_for(version);
  const std::array key{fact.file, family, former};
  if (known.contains(key)) return known[key];
  return known[key] = read_rules(
             fact, family,
             former.empty() ? Json::object() : *load_fact("former", version.library + "-" + former).document);
}

std::string family_of_architecture(const LibraryVersion& version, const std::string& arch) {
  const auto families = file_for(version).root()["gpus"].members();
  for (const auto& [name, family] : families) {
    if (family.lists("architectures", arch)) return name;
  }
  return families.at(0).first;
}

}  // namespace ringcast
