#include "sim/report/html/node_drawing.h"

#include <array>
#include <cmath>
#include <map>
#include <numbers>

#include "sim/core/text.h"
#include "sim/report/text/topology_report.h"

namespace ringcast {
namespace {

std::string short_name(const Device& device) {
  return device.name.starts_with("0000:") ? device.name.substr(5) : device.name;
}

double device_width(const Device& device) { return drawn_width(short_name(device)) + 8; }

void draw_device(const Device& device, Pixel at, Svg& svg) {
  constexpr std::array fills{"#dbe7f6", "#f1f2f4", "#dff3e6", "#fbf1cf", "#dff3e6", "#fff"};
  svg.box({at.x - device_width(device) / 2, at.y - 9}, device_width(device), 18,
          fmt::format(R"(class="device" rx="4" fill="{}" stroke="#8a929c")", fills.at(static_cast<int>(device.kind))),
          device.name + " " + (device.bus_id == device.name ? "PCIe switch" : device.bus_id));
  svg.text(at, short_name(device), Anchor::middle);
}

// The PCIe tree from left to right, so that every link has a level stretch for its label. A chain of bridges with one
// child each is drawn as one link: the changed one, or else its busiest, or its slowest.
class TreeDrawing {
 public:
  TreeDrawing(const LoadedCluster& loaded, int node)
      : loaded_(loaded), node_(node), machine_(loaded.cluster.machine(node)), cables_(machine_.cables()) {
    for (int device = 0; device < std::ssize(machine_.devices); ++device) {
      if (machine_.devices[device].kind == DeviceKind::cpu) place({device});
    }
    for (const Branch& branch : branches_) {
      columns_.resize(std::max(columns_.size(), branch.depth + 1));
      Column& column = columns_[branch.depth];
      if (branch.link) column.label = std::max(column.label, drawn_width(label_of(*branch.link)) + 10);
      if (branch.device) column.device = std::max(column.device, device_width(machine_.devices[*branch.device]));
    }
    for (Column& column : columns_) {
      column.left = width_;
      width_ += kFork + column.label + column.device;
    }
  }

  void draw(const std::string& title, Page& page) const {
    Svg svg(width_ + (cables_.empty() ? 2 : kBow));
    std::vector<std::pair<int, Pixel>> bows;
    const auto add_bow = [&](int link, double sideways) {
      if (const auto apex = draw_bow(link, sideways, svg)) bows.emplace_back(link, *apex);
    };
    for (int link = 0; link < std::ssize(machine_.links); ++link) {
      const Link& between = machine_.links[link];
      if (between.kind == LinkKind::cpu && between.from < between.to) add_bow(link, -kBow);
    }
    for (const int link : cables_) add_bow(link, 2 * kBow);
    for (const Branch& branch : branches_) {
      if (!branch.link) continue;
      const Pixel parent = centre(*find(branch.parent)), own = centre(branch);
      const double left = columns_[branch.depth].left;
      svg.line({parent, {left, parent.y}, {left + kFork, own.y}, own}, loaded_.look(node_, *branch.link),
               loaded_.tip(node_, *branch.link));
    }
    for (const Branch& branch : branches_) {
      if (branch.device) draw_device(machine_.devices[*branch.device], centre(branch), svg);
      if (!branch.link) continue;
      const Column& column = columns_[branch.depth];
      const Pixel at{column.left + kFork + column.label / 2, centre(branch).y - 10};
      if (loaded_.change(node_, *branch.link).empty() || !svg.tag({at}, label_of(*branch.link)))
        svg.text(at, label_of(*branch.link), Anchor::middle, R"(fill="#59616c")");
    }
    for (const auto& [link, apex] : bows) {
      const std::string change = loaded_.change(node_, link);
      const double half = drawn_width(change) / 2 + 3, x = std::clamp(apex.x, half, std::max(half, svg.width() - half));
      if (!change.empty())
        svg.tag({{x, apex.y}, {x, apex.y - kRow / 2}, {x, apex.y + kRow / 2}, {x, apex.y + kRow}}, change);
    }
    page.drawing(title, svg, rows_ * kRow + 6);
  }

 private:
  static constexpr double kRow = 23, kFork = 16, kBow = 40;

  struct Branch {
    std::optional<int> device;  // none for a network port
    std::optional<int> link;    // none for a CPU
    int parent = 0;
    std::size_t depth = 0;
    double row = 0;
  };
  struct Column {
    double left = 0, label = 0, device = 0;
  };

  const Branch* find(int device) const {
    const auto found = std::ranges::find(branches_, std::optional(device), &Branch::device);
    return found == branches_.end() ? nullptr : &*found;
  }

  Pixel centre(const Branch& branch) const {
    const Column& column = columns_[branch.depth];
    return {column.left + kFork + column.label + (branch.device ? column.device / 2 : 0), branch.row * kRow + 19};
  }

  std::string label_of(int link) const {
    const std::string change = loaded_.change(node_, link);
    return change.empty() ? link_label(machine_.links[link]) : change;
  }

  bool is_bridge(int device) const {
    const auto ends_here = [&](int link) {
      return machine_.links[link].from == device || machine_.links[link].to == device;
    };
    return machine_.devices[device].kind == DeviceKind::pci_switch && machine_.children_of(device).size() == 1 &&
           std::ranges::none_of(cables_, ends_here);
  }

  // Gives its row.
  double place(Branch branch) {
    const auto interest = [&](int link) {
      return std::tuple(!loaded_.change(node_, link).empty(), loaded_.load(node_, link),
                        -machine_.links[link].raw.value);
    };
    std::vector<double> rows;
    for (int child : branch.device ? machine_.children_of(*branch.device) : std::vector<int>{}) {
      int link = *machine_.devices[child].uplink;
      while (is_bridge(child)) {
        child = machine_.children_of(child)[0];
        link = std::ranges::max(link, *machine_.devices[child].uplink, {}, interest);
      }
      rows.push_back(place({child, link, *branch.device, branch.depth + 1}));
    }
    for (const Port& port : machine_.ports) {
      if (port.device == branch.device) rows.push_back(place({std::nullopt, port.link, port.device, branch.depth + 1}));
    }
    branch.row = rows.empty() ? rows_++ : (rows.front() + rows.back()) / 2;
    return branches_.emplace_back(branch).row;
  }

  // A link that is not part of the tree. Gives its middle, if it is drawn.
  std::optional<Pixel> draw_bow(int link, double sideways, Svg& svg) const {
    const Branch *first = find(machine_.links[link].from), *second = find(machine_.links[link].to);
    if (first == nullptr || second == nullptr) return std::nullopt;
    const Pixel from = centre(*first), to = centre(*second), middle{(from.x + to.x) / 2, (from.y + to.y) / 2};
    svg.curve(from, {middle.x + sideways, middle.y}, to, loaded_.look(node_, link), loaded_.tip(node_, link));
    return Pixel{middle.x + sideways / 2, middle.y};
  }

  const LoadedCluster& loaded_;
  int node_;
  const Machine& machine_;
  std::vector<int> cables_;
  std::vector<Branch> branches_;
  std::vector<Column> columns_;
  double rows_ = 0, width_ = 0;
};

// The GPUs on a circle, with the NVSwitch, if any, in the middle.
void draw_hive(const LoadedCluster& loaded, int node, const std::vector<int>& gpus, const std::string& title,
               Page& page) {
  constexpr std::size_t kMostTaggedAlike = 3;
  const Machine& machine = loaded.cluster.machine(node);
  const double radius = std::max(gpus.size() <= 4 ? 90.0 : 135.0, 8.0 * gpus.size());
  const Pixel centre{radius + 28, radius + 11};
  std::map<int, Pixel> places;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    const double angle = 2 * std::numbers::pi * (i + 0.5) / gpus.size();
    places[machine.gpus[gpus[i]].device] = {centre.x + radius * std::sin(angle), centre.y - radius * std::cos(angle)};
  }
  if (const auto nvswitch = machine.find_device(DeviceKind::nvswitch)) places[*nvswitch] = centre;
  std::vector<int> links;
  for (int link = 0; link < std::ssize(machine.links); ++link) {
    const Link& each = machine.links[link];
    if (each.is_fabric() && each.reverse.value_or(link) >= link && places.contains(each.from) &&
        places.contains(each.to))
      links.push_back(link);
  }
  std::ranges::stable_sort(links, {}, [&](int link) { return loaded.load(node, link); });
  Svg svg(2 * centre.x);
  std::map<std::string, std::vector<int>> changed;
  for (const int link : links) {
    svg.line({places[machine.links[link].from], places[machine.links[link].to]}, loaded.look(node, link),
             loaded.tip(node, link));
    if (const std::string change = loaded.change(node, link); !change.empty()) changed[change].push_back(link);
  }
  for (const auto& [device, at] : places) draw_device(machine.devices[device], at, svg);
  const auto tag_link = [&](int link, const std::string& words) {
    const Pixel from = places[machine.links[link].from], to = places[machine.links[link].to];
    const double half = drawn_width(words) / 2 + 3;
    const auto along = [&](double share) {
      return Pixel{std::clamp(std::lerp(from.x, to.x, share), half, svg.width() - half),
                   std::lerp(from.y, to.y, share)};
    };
    return svg.tag({along(0.5), along(0.35), along(0.65), along(0.2), along(0.8)}, words);
  };
  // What is too common or finds no room on its link is said under the drawing.
  double bottom = 2 * centre.y;
  for (const auto& [change, alike] : changed) {
    bool is_tagged = alike.size() <= kMostTaggedAlike;
    for (const int link : alike) is_tagged = is_tagged && tag_link(link, change);
    if (is_tagged) continue;
    svg.tag({{centre.x, bottom + 10}}, fmt::format("{}: {}", counted(alike.size(), "dashed link"), change));
    bottom += 20;
  }
  page.drawing(title, svg, bottom);
}

}  // namespace

void draw_node(const LoadedCluster& loaded, int node, const std::string& of_node, Page& page) {
  const Machine& machine = loaded.cluster.machine(node);
  TreeDrawing(loaded, node).draw("PCIe tree" + of_node, page);
  int number = 0;
  for (const std::vector<int>& hive : hives(machine, all_gpus(machine))) {
    if (hive.size() < 2) continue;
    draw_hive(loaded, node, hive,
              fmt::format("{} hive {}{}", machine.fabric == LinkKind::xgmi ? "xGMI" : "NVLink", number++, of_node),
              page);
  }
}

}  // namespace ringcast
