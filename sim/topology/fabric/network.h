// The network as the user describes it: a kind to generate or a file to read, and its settings.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "sim/topology/fabric/files/fabric_file.h"

namespace ringcast {

enum class Routing { adaptive, ecmp };

struct Network {
  // A fat tree's leaf takes every port of its nodes. With rails, each port number has leaves of its own.
  enum class Kind { non_blocking, rail, fat_tree, file };

  Kind kind = Kind::non_blocking;
  std::shared_ptr<const FabricFile> file;

  // Of a generated network.
  int tiers = 2;
  std::optional<int> nodes_per_leaf;
  std::optional<int> nodes_per_pod;
  std::optional<int> hosts;   // where the job has only some of them
  std::optional<int> spines;  // of a pod
  int switch_ports = 64;

  // Of that, and of what Slurm's files lack.
  std::optional<double> oversubscription;       // a leaf's downlinks over its uplinks
  std::optional<double> core_oversubscription;  // a spine's
  std::optional<int> uplinks;                   // of each leaf, in place of its oversubscription
  std::optional<Bandwidth> uplink_speed;        // by default a port's
  std::optional<int> rails;                     // the leaves that each of Slurm's stands for

  Routing routing = Routing::adaptive;
  bool routing_is_given = false;
  std::uint64_t seed = 0;
  std::optional<int> hashings;
  double background = 0;  // the share of every cable between switches that other traffic takes

  bool is_generated() const { return kind != Kind::file; }
  bool is_from_slurm() const { return file && !file->has_cables(); }
  bool uplinks_are_assumed() const { return is_from_slurm() && !oversubscription && !uplinks; }
};

// "non-blocking", "rail", "fat-tree" or a file, then any settings, as in ",oversubscription=2:1,routing=ecmp". Of a
// setting that is given twice, the last counts, as it does of uplinks and oversubscription.
Network parse_network(std::string_view text);

// What comes before the settings, which may be a file.
inline std::string network_file_in(const std::string& text) { return text.substr(0, text.find(',')); }

const std::vector<std::string>& network_settings();
// Whether the word is a kind of network, and so no file.
bool is_network_kind(std::string_view word);

// Fills in the sizes left open: a leaf has half its ports for downlinks, and a pod as many leaves.
Network sized_for(Network network, int ports_per_node);

std::string to_string(const Network& network);
// What a file lacks and no setting supplies; empty if there is nothing.
std::string assumptions_of(const Network& network);

}  // namespace ringcast
