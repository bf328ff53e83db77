#include "sim/topology/fabric/files/slurm.h"

#include <set>

#include "sim/core/host_list.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// Of all the lists of a file together.
constexpr std::size_t kMostListedNames = 1 << 20;

class SlurmReader {
 public:
  SlurmReader(const std::vector<SlurmSwitch>& listed, std::string_view noun) : listed_(listed) {
    for (const SlurmSwitch& each : listed) {
      if (each.name.empty()) fail_at(each.place, "the {} has no name", noun);
      const int number = at_place(each.place, [&] { return file.fabric.add_switch({each.name}); });
      if (const auto [known, added] = switches_.emplace(each.name, number); !added) {
        fail_at(each.place, "the {} {} is defined twice, first on line {}", noun, each.name,
                listed[known->second].place.line);
      }
      add_nodes(each, number);
    }
  }

  void join_switches() {
    std::vector<std::vector<int>> children(listed_.size());
    for (int upper = 0; upper < std::ssize(listed_); ++upper) {
      std::set<int> seen;
      for (const std::string& name : names_in(listed_[upper].children, listed_[upper].place)) {
        const auto child = switches_.find(name);
        if (child == switches_.end())
          fail_at(listed_[upper].place, "{} lists the switch {}, which is not defined", listed_[upper].name, name);
        if (!seen.insert(child->second).second) continue;
        children[upper].push_back(child->second);
        file.fabric.trunks.push_back({child->second, upper});
      }
    }
    set_tiers(children);
  }

  FabricFile file;

 private:
  std::vector<std::string> names_in(const std::string& list, const Place& place) {
    std::vector<std::string> names = at_place(place, [&] { return expand_host_list(list); });
    names_read_ += names.size();
    if (names_read_ > kMostListedNames)
      fail_at(place, "the lists hold more than the limit of {} names", kMostListedNames);
    return names;
  }

  void add_nodes(const SlurmSwitch& listed, int leaf) {
    for (std::string& name : names_in(listed.nodes, listed.place)) {
      const auto [known, added] = hosts_.try_emplace(lower(name), file.hosts.size());
      if (added) file.hosts.push_back({std::move(name)});
      if (file.hosts.size() > kMostHosts)
        fail_at(listed.place, "the file has more than the limit of {} hosts", kMostHosts);
      std::vector<Adapter>& adapters = file.hosts[known->second].adapters;
      if (added || adapters.back().leaf != leaf)
        adapters.push_back({.leaf = leaf, .number = static_cast<int>(adapters.size())});
    }
  }

  // From the leaves up: a switch is ready once all its children are.
  void set_tiers(const std::vector<std::vector<int>>& children) {
    std::vector<std::vector<int>> parents(children.size());
    std::vector<std::size_t> waiting(children.size());
    std::vector<int> ready;
    for (const Trunk& trunk : file.fabric.trunks) parents[trunk.lower].push_back(trunk.upper);
    for (int each = 0; each < std::ssize(children); ++each) {
      waiting[each] = children[each].size();
      if (waiting[each] == 0) ready.push_back(each);
    }
    for (std::size_t next = 0; next < ready.size(); ++next) {
      for (const int parent : parents[ready[next]]) {
        int& tier = file.fabric.switches[parent].tier;
        tier = std::max(tier, file.fabric.switches[ready[next]].tier + 1);
        if (--waiting[parent] == 0) ready.push_back(parent);
      }
    }
    if (ready.size() < children.size()) refuse_cycle(children, waiting);
  }

  // Every switch that still waits has a child that does, so following those ends in a cycle.
  [[noreturn]] void refuse_cycle(const std::vector<std::vector<int>>& children,
                                 const std::vector<std::size_t>& waiting) const {
    const auto waits = [&](int each) { return waiting[each] > 0; };
    const auto below = [&](int each) { return *std::ranges::find_if(children[each], waits); };
    int first = 0;
    while (!waits(first)) ++first;
    for (std::set<int> seen; seen.insert(first).second;) first = below(first);
    std::string chain = listed_[first].name;
    int at = below(first);
    for (int shown = 0; at != first && shown < 4; ++shown, at = below(at)) chain += " > " + listed_[at].name;
    fail_at(listed_[first].place, "the switches form a cycle, {}{} > {}; list each switch only under those above it",
            chain, at == first ? "" : " > ...", listed_[first].name);
  }

  const std::vector<SlurmSwitch>& listed_;
  std::unordered_map<std::string, int> switches_, hosts_;
  std::size_t names_read_ = 0;
};

}  // namespace

FabricFile slurm_tree(const std::vector<SlurmSwitch>& switches, std::string format) {
  SlurmReader reader(switches, "switch");
  reader.join_switches();
  reader.file.format = std::move(format);
  return std::move(reader.file);
}

FabricFile slurm_blocks(const std::vector<SlurmSwitch>& blocks, std::string format) {
  FabricFile file = SlurmReader(blocks, "block").file;
  file.format = std::move(format);
  file.kind = FabricFile::Kind::slurm_blocks;
  if (blocks.size() == 1) return file;
  const int spine = file.fabric.add_switch({"spine", 1});
  for (int block = 0; block < spine; ++block) file.fabric.trunks.push_back({block, spine});
  return file;
}

}  // namespace ringcast
