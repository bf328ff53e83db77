// Slurm's topology.conf, and `scontrol show topology`, which adds a Level and lists every node again at each level.
#include <map>
#include <set>

#include "sim/core/host_list.h"
#include "sim/core/log_lines.h"
#include "sim/core/text.h"
#include "sim/topology/fabric/files/fabric_readers.h"
#include "sim/topology/fabric/files/slurm.h"

namespace ringcast {
namespace {

using SlurmKeys = std::map<std::string, std::string>;

// By keys in lower case. Blanks may surround the equals sign, and quotes the value.
SlurmKeys slurm_keys_in(std::string_view line) {
  SlurmKeys keys;
  for (std::size_t equals = line.find('='); equals != std::string_view::npos;) {
    const std::vector<std::string_view> before = words_of(line.substr(0, equals));
    line.remove_prefix(equals + 1);
    equals = line.find('=');
    std::string_view value = line.substr(0, equals);
    if (equals != std::string_view::npos) {
      const std::size_t blank = value.find_last_of(" \t", value.find_last_not_of(" \t"));
      value = value.substr(0, blank == std::string_view::npos ? 0 : blank);
    }
    std::string text(trim(value));
    std::erase(text, '"');
    if (!before.empty()) keys[lower(before.back())] = text == "(null)" ? "" : text;
  }
  return keys;
}

class SlurmConf {
 public:
  explicit SlurmConf(const FabricText& input) {
    Place place{input.path}, start = place;
    std::string joined;
    for (const std::string_view line : split_lines(input.text)) {
      ++place.line;
      if (joined.empty()) start = place;
      const std::size_t comment = std::min(line.find('#'), line.size());
      if (lower(trim(line.substr(std::min(comment + 1, line.size())))).starts_with("blockname="))
        commented_.push_back(std::to_string(place.line));
      joined += trim(line.substr(0, comment));
      if (joined.ends_with('\\')) {
        joined.back() = ' ';
      } else {
        add(std::exchange(joined, ""), start);
      }
    }
    add(joined, start);
  }

  std::optional<FabricFile> file(const std::string& path) const {
    if (include_) fail_at(*include_, "Include is not followed; give the output of 'scontrol show topology'");
    if (switches_.empty() && blocks_.empty()) {
      if (ring_) fail_at(*ring_, "a ring of nodes tells no switch; give a tree or block topology");
      return std::nullopt;
    }
    if (!switches_.empty() && !blocks_.empty())
      fail_at(blocks_[0].place, "the file has both switches and blocks; Slurm takes one kind, so keep one");
    const std::string format = is_shown_ ? "scontrol show topology" : "Slurm's topology.conf";
    if (blocks_.empty()) return checked_against_top(slurm_tree(switches_, format));
    FabricFile file = slurm_blocks(blocks_, format);
    if (!commented_.empty()) {
      warn(file.warnings, "{}:{}: {} commented out, so the nodes there are not in the fabric", path, commented_[0],
           commented_.size() == 1 ? "a block is" : fmt::format("{} blocks are", commented_.size()));
    }
    return file;
  }

 private:
  FabricFile checked_against_top(FabricFile file) const {
    const std::vector<std::string> listed = at_place(top_.place, [&] { return expand_host_list(top_.nodes); });
    std::set<std::string> lost(listed.begin(), listed.end());
    for (const FabricHost& host : file.hosts) lost.erase(host.name);
    if (!lost.empty()) {
      warn(file.warnings, "{}: lists {}, which no leaf has; if lines are cut short, unset SLURM_TOPO_LEN",
           top_.place.text(), brief_host_list({lost.begin(), lost.end()}));
    }
    return file;
  }

  void add(const std::string& line, const Place& place) {
    SlurmKeys keys = slurm_keys_in(line);
    is_shown_ |= keys.contains("level") || keys.contains("blockindex");
    if (lower(line).starts_with("include ")) include_ = place;
    if (keys.contains("ringname")) ring_ = place;
    if (keys.contains("blockname")) {
      require_known(keys, {"blockname", "nodes", "blockindex", "blocksize", "blocksizes"}, place);
      blocks_.push_back({place, keys["blockname"], keys["nodes"]});
    } else if (keys.contains("switchname")) {
      require_known(keys, {"switchname", "nodes", "switches", "level", "linkspeed"}, place);
      add_switch({place, keys["switchname"], keys["nodes"], keys["switches"]}, to_integer(keys["level"]));
    } else if ((keys.contains("nodes") || keys.contains("switches")) && !keys.contains("aggregatedblock") && !ring_ &&
               !(switches_.empty() && blocks_.empty())) {
      fail_at(place, "the line lists nodes or switches, but has no SwitchName or BlockName");
    }
  }

  // Newer versions of scontrol may show more keys; in a file that people edit, another key is a slip.
  void require_known(const SlurmKeys& keys, const std::vector<std::string>& known, const Place& place) const {
    for (const auto& [key, value] : keys) {
      if (!is_shown_ && std::ranges::count(known, key) == 0)
        fail_at(place, "unknown key '{}'{}", key, suggestion(key, known));
    }
  }

  void add_switch(SlurmSwitch added, std::optional<std::int64_t> level) {
    const bool is_cut =
        std::ranges::count(added.nodes + added.children, '[') > std::ranges::count(added.nodes + added.children, ']');
    if (level && (is_cut || (level > 0 && added.children.empty())))
      fail_at(added.place, "the line is cut short; unset SLURM_TOPO_LEN, and run scontrol again");
    if (level > top_level_) std::tie(top_level_, top_) = std::pair(*level, added);
    if (level > 0) added.nodes.clear();
    if (!added.nodes.empty() && !added.children.empty())
      fail_at(added.place, "{} has both Nodes and Switches; Slurm allows one of them", added.name);
    switches_.push_back(std::move(added));
  }

  std::vector<SlurmSwitch> switches_, blocks_;
  std::vector<std::string> commented_;  // the lines of such blocks
  std::optional<Place> ring_, include_;
  bool is_shown_ = false;
  SlurmSwitch top_;  // as scontrol shows it, with all the nodes below it
  std::int64_t top_level_ = 0;
};

}  // namespace

std::optional<FabricFile> read_slurm_conf(const FabricText& input) { return SlurmConf(input).file(input.path); }

}  // namespace ringcast
