// Slurm's topology.yaml: a list of named topologies, of which trees and blocks tell a fabric.
#include <yaml-cpp/yaml.h>

#include "sim/core/text.h"
#include "sim/topology/fabric/files/fabric_readers.h"
#include "sim/topology/fabric/files/slurm.h"

namespace ringcast {
namespace {

// Slurm reads keys in any case.
YAML::Node yaml_member(const YAML::Node& map, std::string_view key) {
  for (auto member = map.begin(); map.IsMap() && member != map.end(); ++member) {
    if (member->first.IsScalar() && lower(member->first.Scalar()) == key) return member->second;
  }
  return {};
}

// A list of names may also be a sequence.
std::string yaml_text(const YAML::Node& map, std::string_view key) {
  const YAML::Node value = yaml_member(map, key);
  if (value.IsNull()) return "";
  return value.IsSequence() ? join(value.as<std::vector<std::string>>(), ",") : value.as<std::string>();
}

bool tells_a_fabric(const YAML::Node& topology) {
  return yaml_member(topology, "tree").IsMap() || yaml_member(topology, "block").IsMap();
}

YAML::Node chosen_topology(const YAML::Node& all, const FabricText& input) {
  std::vector<std::string> usable;
  std::optional<YAML::Node> chosen;
  for (const YAML::Node& each : all) {
    const std::string name = yaml_text(each, "topology");
    if (tells_a_fabric(each)) usable.push_back(name);
    const YAML::Node is_default = yaml_member(each, "cluster_default");
    if (!chosen && (input.topology.empty() ? !is_default.IsNull() && is_default.as<bool>() : name == input.topology))
      chosen.emplace(each);
  }
  if (usable.empty()) fail_at({input.path}, "has no tree or block topology, and the other kinds tell no switch");
  if (!chosen && !input.topology.empty())
    fail_at({input.path}, "has no topology '{}'{}", input.topology, suggestion(input.topology, usable));
  if (!chosen && usable.size() == 1) return *std::find_if(all.begin(), all.end(), tells_a_fabric);
  if (chosen && tells_a_fabric(*chosen)) return *chosen;
  fail_at({input.path}, "{}; add the setting topology=NAME, with one of {}",
          !chosen ? "marks no topology as the default"
                  : fmt::format("the {}topology {} is no tree and has no blocks, so it tells no switch",
                                input.topology.empty() ? "default " : "", yaml_text(*chosen, "topology")),
          join(usable, ", "));
}

FabricFile fabric_of_topology(const YAML::Node& topology, const std::string& path) {
  const bool is_tree = yaml_member(topology, "tree").IsMap();
  const YAML::Node items =
      yaml_member(yaml_member(topology, is_tree ? "tree" : "block"), is_tree ? "switches" : "blocks");
  const auto place_of = [&](const YAML::Node& node) {
    return Place{path, static_cast<std::size_t>(node.Mark().line + 1)};
  };
  if (!items.IsSequence() || items.size() == 0)
    fail_at(place_of(topology), "the topology has no list of {}", is_tree ? "switches" : "blocks");
  std::vector<SlurmSwitch> listed;
  std::size_t letters = 0;
  for (const YAML::Node& item : items) {
    const SlurmSwitch& added =
        listed.emplace_back(SlurmSwitch{place_of(item), yaml_text(item, is_tree ? "switch" : "block"),
                                        yaml_text(item, "nodes"), yaml_text(item, "children")});
    if (!added.nodes.empty() && !added.children.empty())
      fail_at(added.place, "{} has both nodes and children; Slurm allows one of them", added.name);
    // Aliases can repeat a long list without end.
    letters += added.name.size() + added.nodes.size() + added.children.size();
    if (bytes(letters) > mib(64)) fail_at(added.place, "the lists are longer than the limit of 64 MiB");
  }
  const std::string format = "Slurm's topology.yaml, topology " + yaml_text(topology, "topology");
  return is_tree ? slurm_tree(listed, format) : slurm_blocks(listed, format);
}

bool starts_a_topology(std::string_view line) {
  const std::string key = lower(line.substr(std::min(line.size(), line.find_first_not_of(" \t-[{\"'"))));
  return key.starts_with("topology") && key.find(':') == key.find_first_not_of(" \"'", 8) && contains(key, ":");
}

}  // namespace

std::optional<FabricFile> read_slurm_yaml(const FabricText& input) try {
  if (std::ranges::none_of(split_lines(input.text), starts_a_topology)) return std::nullopt;
  const YAML::Node all = YAML::Load(input.text);
  if (!all.IsSequence()) fail_at({input.path}, "is no list of topologies, as Slurm's topology.yaml is");
  return fabric_of_topology(chosen_topology(all, input), input.path);
} catch (const YAML::Exception& error) {
  fail_at({input.path, static_cast<std::size_t>(error.mark.line + 1)}, "not a topology.yaml: {}", error.msg);
}

}  // namespace ringcast
