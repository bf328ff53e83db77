// The tree that each rank prints of its host with NCCL_DEBUG_SUBSYS=GRAPH. A line "+ TYPE[GB/s] - NODE" is a link from
// the nearest line above that is indented less.
#include <cmath>
#include <map>

#include "sim/core/log_lines.h"
#include "sim/core/text.h"
#include "sim/topology/host/topology_sketch.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostTreeLines = 20000;

struct TreeLine {
  std::size_t number = 0, indent = 0;
  std::string link, kind, id, note;  // PCI, GPU, 5000 and 0, of "+ PCI[48.0] - GPU/0-5000 (0)"
  std::string system;
  double rate = 0;
};

std::optional<TreeLine> tree_line(const LogLine& line) {
  const std::string_view text = line.debug.text;
  const auto words = split(text, " ");
  const bool is_link = words.size() >= 4 && words[0] == "+" && words[2] == "-";
  if (!is_link && !(words.size() == 2 && words[0].starts_with("CPU/"))) return std::nullopt;
  const auto node = split(words[is_link ? 3 : 0], "/-"), link = split(is_link ? words[1] : "", "[]");
  if (node.size() < 2 || (is_link && (link.size() != 2 || !(to_number(link[1]) >= 0 && to_number(link[1]) < 1e5))))
    return std::nullopt;
  return TreeLine{line.number,
                  is_link ? text.find('+') + 1 : 0,
                  is_link ? link[0] : "",
                  node[0],
                  node.back(),
                  words.back().starts_with('(') ? words.back().substr(1, words.back().size() - 2) : "",
                  node.size() > 2 ? node[1] : "",
                  is_link ? *to_number(link[1]) : 0};
}

struct PrintedSystem {
  std::vector<TreeLine> tree;
  std::vector<std::string> ports;  // their names
};

// Ranks print at once, and may tear each other's lines, so the longest whole tree counts.
PrintedSystem longest_tree(std::string_view text) {
  PrintedSystem longest;
  std::map<std::string, std::vector<TreeLine>> by_thread;
  for_each_log_line(text, [&](const LogLine& line) {
    const std::string_view message = line.debug.text;
    if (longest.ports.empty() && message.starts_with("NET/") && contains(message, "Using [0]")) {
      for (const std::string& word : split(message, " ")) {
        const std::string name(text_after(word.substr(0, word.find(':')), "]"));
        if (word.starts_with('[') && !name.empty() && name != ";") longest.ports.push_back(name);
      }
    }
    if (by_thread.empty() && !message.starts_with("=== System")) return;
    const std::string thread = fmt::format("{}:{}:{}", line.debug.host, line.debug.pid, line.debug.thread);
    if (message.starts_with("=== System")) by_thread[thread].clear();
    const auto open = by_thread.find(thread);
    if (open == by_thread.end()) return;
    if (const auto entry = tree_line(line); entry && open->second.size() < kMostTreeLines)
      open->second.push_back(*entry);
    if (!message.starts_with("======")) return;
    if (open->second.size() > longest.tree.size()) longest.tree = std::move(open->second);
    by_thread.erase(open);
  });
  return longest;
}

// 0000:15:00.0 from 15000.
std::string printed_bus_id(const TreeLine& line) {
  const auto id = to_integer(line.id, 16).value_or(0);
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", id >> 20, id >> 12 & 0xff, id >> 4 & 0xff, id & 0xf);
}

// "(arch/vendor/model)". The library's model tells few generations apart, so the newest PCIe of the tree tells AMD's.
CpuId cpu_id_of(const TreeLine& line, double fastest_pcie) {
  const auto parts = split(line.note, "/");
  if (parts.size() != 3) return {};
  if (parts[0] != "1") return {parts[0] == "2" ? CpuVendor::power : CpuVendor::arm};
  if (parts[1] == "2") return fastest_pcie > 24 ? CpuId{CpuVendor::amd, 175, 17} : CpuId{CpuVendor::amd, 143, 49};
  if (parts[1] != "1") return {};
  const int model = parts[2] == "1"     ? 79
                    : parts[2] == "4"   ? 207
                    : fastest_pcie > 24 ? 143
                    : fastest_pcie > 12 ? 106
                                        : 85;
  return {CpuVendor::intel, 6, model};
}

// The library counts 12 GB/s for 16 lanes at 8 GT/s.
void set_slot_rate(pugi::xml_node pci, double rate) {
  const double gigatransfers = std::clamp(std::exp2(std::round(std::log2(std::max(rate, 1.0) / 1.5))), 8.0, 64.0);
  pci.attribute("link_speed") = fmt::format("{} GT/s", gigatransfers).c_str();
  pci.attribute("link_width") = std::clamp<int>(std::lround(rate / 1.5 / gigatransfers * 16), 1, 16);
}

class TreeSketcher {
 public:
  TreeSketcher(const PrintedSystem& printed, TopologySketch& sketch) : printed_(printed), sketch_(sketch) {
    for (const TreeLine& line : printed.tree) {
      if (line.link != "PCI" || line.rate >= kUnlimited.gb_per_s()) continue;
      fastest_pcie_ = std::max(fastest_pcie_, line.rate);
      if (line.kind == "GPU" || line.kind == "DEV")
        gpus_.emplace_back(line.kind == "GPU" ? to_integer(line.note).value_or(0) : 0, printed_bus_id(line));
    }
    std::ranges::sort(gpus_);
  }

  void add(const TreeLine& line) {
    while (!above_.empty() && above_.back().first >= line.indent) above_.pop_back();
    pugi::xml_node added;
    if (line.indent == 0 && line.system == printed_.tree[0].system) {
      added = sketch_.add_cpu(std::clamp<int>(to_integer(line.id, 16).value_or(0), 0, 1024),
                              cpu_id_of(line, fastest_pcie_));
    } else if (!above_.empty() && above_.back().second) {
      added = add_below(above_.back().second, line);
    }
    above_.emplace_back(line.indent, added);
  }

 private:
  pugi::xml_node add_below(pugi::xml_node parent, const TreeLine& line) {
    const bool from_gpu = std::string_view(parent.name()) == "gpu";
    if (line.link == "NET") {
      const std::size_t number = std::clamp<std::int64_t>(to_integer(line.id, 16).value_or(0), 0, 1024);
      sketch_.add_port(parent, number,
                       number < printed_.ports.size() ? printed_.ports[number] : fmt::format("port{}", number),
                       gb_per_s(line.rate));
    } else if (from_gpu && (line.link == "XGMI" || line.link == "NVL") && line.kind != "CPU") {
      // Older versions plan with a little less for each link.
      const double links = std::ceil(gb_per_s(line.rate) / sketch_.gpu.planned_link - 0.25);
      sketch_.add_links(parent, static_cast<int>(std::clamp(links, 1.0, 1024.0)),
                        line.kind == "NVS" ? "" : printed_bus_id(line));
    } else if (from_gpu && line.link == "C2C") {
      pugi::xml_node link = parent.append_child("c2c");
      link.append_attribute("bw") = static_cast<int>(line.rate * 1000);
      link.append_attribute("count") = 1;
    }
    if (line.link != "PCI" || from_gpu) return {};
    if (line.kind == "NIC" && line.rate >= kUnlimited.gb_per_s()) return parent;
    const pugi::xml_node pci = sketch_.add_pci(parent, printed_bus_id(line));
    set_slot_rate(pci, line.rate);
    if (line.kind != "GPU" && line.kind != "DEV") return pci;
    return sketch_.add_gpu(pci, std::ranges::find(gpus_, printed_bus_id(line), &RankedGpu::second) - gpus_.begin());
  }

  using RankedGpu = std::pair<std::int64_t, std::string>;

  const PrintedSystem& printed_;
  TopologySketch& sketch_;
  double fastest_pcie_ = 0;
  std::vector<RankedGpu> gpus_;
  std::vector<std::pair<std::size_t, pugi::xml_node>> above_;  // by indentation
};

void sketch_graph_lines(std::string_view text, const std::string& file, TopologySketch& into) {
  const PrintedSystem printed = longest_tree(text);
  if (printed.tree.empty()) {
    fail_at(
        {file},
        "is debug output without a whole tree of GRAPH lines; run with NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,GRAPH");
  }
  TreeSketcher sketcher(printed, into);
  for (const TreeLine& line : printed.tree) sketcher.add(line);
  into.tool = "the library's GRAPH lines, which hold only the job's GPUs";
  into.assumed = {"GPUDirect RDMA on every port", "16 lanes where the rate allows it",
                  "the CPU's generation by its PCIe"};
  into.rates_are_assumed = false;
}

}  // namespace

const TopologyText kGraphLines{[](std::string_view text) { return contains(text, "NCCL INFO "); }, sketch_graph_lines};

}  // namespace ringcast
