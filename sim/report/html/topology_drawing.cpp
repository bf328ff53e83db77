#include "sim/report/html/topology_drawing.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "sim/core/text.h"
#include "sim/report/text/topology_report.h"

namespace ringcast {
namespace {

constexpr double kDrawingWidth = 1100;
constexpr const char* kIdleColour = "#ccd1d8";
constexpr const char* kSmallPrint = R"(font-size="10")";

// From blue through amber to dark red.
std::string load_colour(double load) {
  constexpr std::array<std::array<double, 3>, 5> stops{
      {{120, 180, 225}, {70, 175, 160}, {235, 190, 50}, {230, 120, 30}, {175, 20, 35}}};
  if (load <= 0) return kIdleColour;
  const double along = std::min(load, 1.0) * (stops.size() - 1);
  const auto stop = std::min(static_cast<std::size_t>(along), stops.size() - 2);
  std::string colour = "#";
  for (std::size_t part = 0; part < 3; ++part) {
    colour += fmt::format("{:02x}", std::lround(std::lerp(stops[stop][part], stops[stop + 1][part], along - stop)));
  }
  return colour;
}

std::string load_percent(double load) { return fmt::format("{:.0f}%", load * 100); }

// One node, with the load of each of the cluster's links.
struct LoadedNode {
  const Cluster& cluster;
  const std::vector<double>& loads;
  int node = 0;

  const Machine& machine() const { return cluster.machine(node); }

  // Of the busier direction.
  double load(int link) const {
    const int reverse = machine().links[link].reverse.value_or(link);
    return std::max(loads[cluster.link(node, link)], loads[cluster.link(node, reverse)]);
  }

  // A link that is down or slowed is dashed.
  std::string look(int link) const {
    const Link& drawn = machine().links[link];
    return fmt::format(R"(class="link" stroke="{}" stroke-width="{:.1f}"{})", load_colour(load(link)),
                       1.3 + 2.4 * std::min(load(link), 1.0),
                       drawn.down || drawn.health < 1 ? R"( stroke-dasharray="6 4")" : "");
  }

  std::string tip(int link) const {
    const Link& drawn = machine().links[link];
    return fmt::format("{}, {}: {}", machine().link_name(link), link_label(drawn),
                       drawn.down ? "down" : load_percent(load(link)) + " busy");
  }
};

void draw_device(const Machine& machine, int device, Pixel at, double width, Svg& svg) {
  constexpr std::array fills{"#dbe7f6", "#f1f2f4", "#dff3e6", "#fbf1cf", "#dff3e6", "#fff"};
  const Device& drawn = machine.devices[device];
  const std::string name = drawn.name.starts_with("0000:") ? drawn.name.substr(5) : drawn.name;
  svg.box({at.x - width / 2, at.y - 11}, width, 22,
          fmt::format(R"(class="device" rx="4" fill="{}" stroke="#8a929c")", fills.at(static_cast<int>(drawn.kind))),
          drawn.name + " " + (drawn.bus_id == drawn.name ? "PCIe switch" : drawn.bus_id));
  svg.text(at, name, Anchor::middle, drawn_width(name) > width ? kSmallPrint : "");
}

// The PCIe tree, CPUs on top. A chain of bridges with one child each is drawn as its busiest link, or its slowest.
class TreeDrawing {
 public:
  explicit TreeDrawing(const LoadedNode& node) : node_(node), machine_(node.machine()), cables_(machine_.cables()) {
    for (std::size_t device = 0; device < machine_.devices.size(); ++device) {
      if (machine_.devices[device].kind == DeviceKind::cpu) place(device, 0);
    }
  }

  void draw(const std::string& title, Page& page) const {
    const double pitch = std::clamp(kDrawingWidth / columns_, 44.0, 130.0);
    const double top = 44, row = 72;
    Svg svg(pitch * columns_);
    const auto at = [&](int device) {
      return Pixel{(places_.at(device).column + 0.5) * pitch, top + places_.at(device).depth * row};
    };
    for (std::size_t link = 0; link < machine_.links.size(); ++link) {
      const Link& between = machine_.links[link];
      if (between.kind != LinkKind::cpu || between.from > between.to) continue;
      const Pixel from = at(between.from), to = at(between.to);
      svg.curve(from, {(from.x + to.x) / 2, -top * 0.7}, to, node_.look(link), node_.tip(link));
    }
    for (const int link : cables_) {
      const Link& cable = machine_.links[link];
      if (!places_.contains(cable.from) || !places_.contains(cable.to)) continue;
      const Pixel from = at(cable.from), to = at(cable.to);
      svg.curve(from, {(from.x + to.x) / 2, std::min(from.y, to.y) - row * 0.6}, to, node_.look(link), node_.tip(link));
    }
    double bottom = 0;
    for (const auto& [device, place] : places_) {
      const Pixel own = at(device);
      bottom = std::max(bottom, own.y + 46);
      if (place.link) {
        const Pixel parent = at(place.parent);
        svg.line({parent, {own.x, own.y - row / 2}, own}, node_.look(*place.link), node_.tip(*place.link));
      }
      draw_ports(device, own, svg);
    }
    for (const auto& [device, place] : places_) {
      const Pixel own = at(device);
      draw_device(machine_, device, own, std::min(pitch - 6, 64.0), svg);
      if (place.link && pitch > 60) label_link(*place.link, {own.x, own.y - 23}, svg);
    }
    page.drawing(title, svg, bottom);
  }

 private:
  struct TreePlace {
    double column = 0;
    int depth = 0;
    int parent = 0;
    std::optional<int> link;
  };

  bool has_cable(int device) const {
    return std::ranges::any_of(
        cables_, [&](int link) { return machine_.links[link].from == device || machine_.links[link].to == device; });
  }

  double place(int device, int depth) {
    std::vector<double> below;
    for (int child : machine_.children_of(device)) {
      int link = *machine_.devices[child].uplink;
      const auto badness = [&](int each) { return std::pair(node_.load(each), -machine_.links[each].raw.value); };
      for (auto only = machine_.children_of(child); only.size() == 1 && !has_cable(child);
           only = machine_.children_of(child)) {
        child = only[0];
        if (badness(*machine_.devices[child].uplink) > badness(link)) link = *machine_.devices[child].uplink;
      }
      below.push_back(place(child, depth + 1));
      places_[child].parent = device;
      places_[child].link = link;
    }
    places_[device] = {below.empty() ? columns_++ : (below.front() + below.back()) / 2, depth};
    return places_[device].column;
  }

  void label_link(int link, Pixel at, Svg& svg) const {
    svg.text(at, link_label(machine_.links[link]), Anchor::middle,
             R"(font-size="9" stroke="#fff" stroke-width="3" paint-order="stroke")");
  }

  void draw_ports(int device, Pixel at, Svg& svg) const {
    std::vector<int> links;
    for (const Port& port : machine_.ports) {
      if (port.device == device) links.push_back(port.link);
    }
    for (std::size_t i = 0; i < links.size(); ++i) {
      const double x = at.x + 8 * (i - (links.size() - 1) / 2.0);
      svg.line({{x, at.y}, {x, at.y + 30}}, node_.look(links[i]), node_.tip(links[i]));
    }
    if (!links.empty()) svg.text({at.x, at.y + 37}, link_label(machine_.links[links[0]]), Anchor::middle, kSmallPrint);
  }

  const LoadedNode& node_;
  const Machine& machine_;
  std::vector<int> cables_;
  std::map<int, TreePlace> places_;
  double columns_ = 0;
};

// The GPUs on a circle, with the NVSwitch, if any, in the middle.
void draw_hive(const LoadedNode& node, const std::vector<int>& gpus, const std::string& title, Page& page) {
  const Machine& machine = node.machine();
  const double radius = std::max(gpus.size() <= 4 ? 80.0 : 130.0, 10.0 * gpus.size());
  const Pixel centre{radius + 40, radius + 16};
  std::map<int, Pixel> places;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    const double angle = 2 * std::numbers::pi * (i + 0.5) / gpus.size();
    places[machine.gpus[gpus[i]].device] = {centre.x + radius * std::sin(angle), centre.y - radius * std::cos(angle)};
  }
  if (const auto nvswitch = machine.find_device(DeviceKind::nvswitch)) places[*nvswitch] = centre;
  std::vector<int> links;
  for (int link = 0; link < static_cast<int>(machine.links.size()); ++link) {
    const Link& each = machine.links[link];
    if (each.is_fabric() && each.reverse.value_or(link) >= link && places.contains(each.from) &&
        places.contains(each.to)) {
      links.push_back(link);
    }
  }
  std::stable_sort(links.begin(), links.end(), [&](int a, int b) { return node.load(a) < node.load(b); });
  Svg svg(2 * centre.x);
  for (const int link : links) {
    svg.line({places[machine.links[link].from], places[machine.links[link].to]}, node.look(link), node.tip(link));
  }
  for (const auto& [device, at] : places) {
    draw_device(machine, device, at, machine.devices[device].kind == DeviceKind::gpu ? 50 : 66, svg);
  }
  page.drawing(title, svg, 2 * centre.y);
}

struct GridCell {
  std::string name;
  double load = 0;
};

// A column for each node, or for the busiest of several, and a row for each port, leaf uplink and spine uplink.
void draw_network(const Cluster& cluster, const std::vector<double>& loads, Page& page) {
  constexpr int kMostColumns = 256;
  constexpr double kLeft = 84, kRow = 14;
  const int together = (cluster.nodes() + kMostColumns - 1) / kMostColumns;
  const int columns = (cluster.nodes() + together - 1) / together;
  const double pitch = std::min(40.0, (kDrawingWidth - kLeft - 20) / columns);
  Svg svg(kLeft + 20 + std::max(pitch * columns, 400.0));
  double y = 18;
  const auto add_row = [&](const std::string& name, const auto& cell_of) {
    svg.text({kLeft - 6, y + kRow / 2}, name, Anchor::end, kSmallPrint);
    for (int column = 0; column < columns; ++column) {
      GridCell worst = cell_of(column * together);
      for (int node = column * together + 1; node < std::min(cluster.nodes(), (column + 1) * together); ++node) {
        if (GridCell cell = cell_of(node); cell.load > worst.load) worst = std::move(cell);
      }
      svg.box({kLeft + column * pitch, y}, pitch - 0.8, kRow - 1,
              fmt::format(R"(class="cell" fill="{}")", load_colour(worst.load)),
              worst.name + ": " + load_percent(worst.load) + " busy");
    }
    y += kRow;
  };
  const Network& network = cluster.blueprint().network;
  const int rails = cluster.cabling().rails;
  std::vector<std::optional<int>> busiest_uplink(cluster.switch_count());
  for (int link = cluster.first_uplink(); link < cluster.link_count(); ++link) {
    std::optional<int>& busiest = busiest_uplink[cluster.bundle_of(link).lower];
    if (!busiest || loads[link] > loads[*busiest]) busiest = link;
  }
  // A node of a type with fewer ports has no cell in the last rows.
  const auto port_cell = [&](int node, int port) {
    const auto& ports = cluster.machine(node).ports;
    if (port >= std::ssize(ports)) return GridCell{fmt::format("{} has no nic{}", cluster.node_name(node), port)};
    return GridCell{fmt::format("{}/nic{}", cluster.node_name(node), port),
                    LoadedNode{cluster, loads, node}.load(ports[port].link)};
  };
  // The busiest of those of the rail's leaves, or of the switch that that one leads to.
  const auto uplink_cell = [&](int node, int rail, bool of_spine) {
    const auto& ports = cluster.machine(node).ports;
    std::optional<int> found;
    for (int port = 0; port < std::ssize(ports); ++port) {
      std::optional<int> link =
          busiest_uplink[cluster.links()[cluster.link(node, ports[port].link)].to - cluster.first_switch()];
      if (link && of_spine) link = busiest_uplink[cluster.bundle_of(*link).upper];
      if (link && (of_spine || rail_of(port, ports.size(), rails) == rail) && (!found || loads[*link] > loads[*found]))
        found = link;
    }
    return found ? GridCell{cluster.link_name(*found), loads[*found]} : GridCell{"no uplink"};
  };
  add_row("within node", [&](int node) {
    int busiest = cluster.link(node, 0);
    for (int link = busiest; link < cluster.link_count() && cluster.links()[link].node == node; ++link) {
      if (cluster.links()[link].kind != LinkKind::nic && loads[link] > loads[busiest]) busiest = link;
    }
    return GridCell{cluster.link_name(busiest), loads[busiest]};
  });
  y += 6;
  for (int port = 0; port < most_ports(cluster.blueprint().machines); ++port) {
    add_row(fmt::format("nic{}", port), [&](int node) { return port_cell(node, port); });
  }
  y += 6;
  for (int rail = 0; rail < rails && network.kind != Network::Kind::non_blocking; ++rail) {
    add_row(rails > 1 ? fmt::format("rail {} uplink", rail) : "leaf uplink",
            [&](int node) { return uplink_cell(node, rail, false); });
  }
  if (std::ranges::any_of(cluster.cabling().fabric.switches, [](const FabricSwitch& each) { return each.tier > 1; }))
    add_row("spine uplink", [&](int node) { return uplink_cell(node, 0, true); });
  const double label_width = std::max(56.0, drawn_width(cluster.node_name(cluster.nodes() - 1)) + 8);
  const int labelled = static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::ceil(label_width / pitch))));
  for (int column = 0; column < columns; column += labelled) {
    svg.text({kLeft + column * pitch, 8}, cluster.node_name(column * together), Anchor::start, kSmallPrint);
  }
  page.drawing(fmt::format("{}, {}{}", counted(cluster.nodes(), "node"), to_string(network),
                           together > 1 ? fmt::format("; a column is the busiest of {}", together) : ""),
               svg, y);
}

void draw_load_key(Page& page) {
  constexpr int kSteps = 25;
  Svg svg(kDrawingWidth);
  svg.box({0, 2}, 28, 12, fmt::format(R"(fill="{}")", kIdleColour));
  svg.text({14, 24}, "idle", Anchor::middle, kSmallPrint);
  for (int step = 0; step < kSteps; ++step) {
    svg.box({50.0 + 12 * step, 2}, 12.3, 12, fmt::format(R"(fill="{}")", load_colour((step + 0.5) / kSteps)));
  }
  for (const double load : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    svg.text({50 + 12 * kSteps * load, 24}, load_percent(load), Anchor::middle, kSmallPrint);
  }
  svg.text({380, 8},
           "The share of the time for which a link's busier direction is busy. A dashed link is slowed or down.");
  page.drawing("Load", svg, 32);
}

}  // namespace

void draw_cluster(const Cluster& cluster, const std::vector<LinkUse>& uses, Page& page) {
  std::vector<double> loads(cluster.link_count());
  for (const LinkUse& use : uses) loads[use.link] = use.load;
  const auto busiest =
      std::find_if(uses.begin(), uses.end(), [](const LinkUse& use) { return use.kind != LinkKind::uplink; });
  const LoadedNode node{cluster, loads, busiest == uses.end() ? 0 : *cluster.links()[busiest->link].node};
  if (!uses.empty()) draw_load_key(page);
  if (cluster.nodes() > 1) draw_network(cluster, loads, page);
  const std::string of_node =
      cluster.nodes() > 1 ? fmt::format(" of {}, the busiest", cluster.node_name(node.node)) : "";
  TreeDrawing(node).draw("PCIe tree" + of_node, page);
  int number = 0;
  for (const std::vector<int>& hive : hives(node.machine(), all_gpus(node.machine()))) {
    if (hive.size() < 2) continue;
    draw_hive(
        node, hive,
        fmt::format("{} hive {}{}", node.machine().fabric == LinkKind::xgmi ? "xGMI" : "NVLink", number++, of_node),
        page);
  }
}

}  // namespace ringcast
