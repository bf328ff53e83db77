#include "sim/report/html/cluster_drawing.h"

#include <set>

#include "sim/core/text.h"
#include "sim/report/html/node_drawing.h"

namespace ringcast {
namespace {

// A column for each node, or for the busiest of several, and a row for each port, leaf uplink and spine uplink.
class NetworkGrid {
 public:
  explicit NetworkGrid(const LoadedCluster& loaded)
      : loaded_(loaded),
        cluster_(loaded.cluster),
        together_((cluster_.nodes() + kMostColumns - 1) / kMostColumns),
        busiest_uplink_(cluster_.switch_count()) {
    for (int link = cluster_.first_uplink(); link < cluster_.link_count(); ++link) {
      std::optional<int>& busiest = busiest_uplink_[cluster_.bundle_of(link).lower];
      if (!busiest || loaded.loads[link] > loaded.loads[*busiest]) busiest = link;
    }
    for (const Trunk& trunk : cluster_.cabling().fabric.trunks) {
      if (!rate_change(trunk).empty()) changed_switches_.insert(trunk.lower);
    }
  }

  // In strips, which fit a phone and break between sheets of paper.
  void draw(Page& page) const {
    const int nodes = kStripColumns * together_;
    for (int first = 0; first < cluster_.nodes(); first += nodes)
      draw_strip(first, std::min(first + nodes, cluster_.nodes()), page);
  }

 private:
  static constexpr int kMostColumns = 256, kStripColumns = 32;
  static constexpr double kLeft = 84;

  struct Cell {
    std::string name;
    double load = 0;
    bool has_changed = false;
  };

  Cell node_cell(int node) const {
    const std::vector<Link>& links = cluster_.machine(node).links;
    int busiest = 0;
    bool has_changed = false;
    for (int link = 0; link < std::ssize(links); ++link) {
      if (links[link].kind == LinkKind::nic) continue;
      if (loaded_.load(node, link) > loaded_.load(node, busiest)) busiest = link;
      has_changed |= !loaded_.change(node, link).empty();
    }
    return {cluster_.link_name(cluster_.link(node, busiest)), loaded_.load(node, busiest), has_changed};
  }

  // A node of a type with fewer ports has idle cells in the last rows.
  Cell port_cell(int node, int port) const {
    const auto& ports = cluster_.machine(node).ports;
    if (port >= std::ssize(ports)) return {fmt::format("{} has no nic{}", cluster_.node_name(node), port)};
    return {fmt::format("{}/nic{}", cluster_.node_name(node), port), loaded_.load(node, ports[port].link),
            !loaded_.change(node, ports[port].link).empty()};
  }

  // The busiest of those of the rail's leaves, or of the switch that that one leads to.
  Cell uplink_cell(int node, int rail, bool of_spine) const {
    const Machine& machine = cluster_.machine(node);
    const auto& ports = machine.ports;
    std::optional<int> found;
    bool has_changed = false;
    for (int port = 0; port < std::ssize(ports); ++port) {
      std::optional<int> link =
          busiest_uplink_[cluster_.links()[cluster_.link(node, ports[port].link)].to - cluster_.first_switch()];
      if (link && of_spine) link = busiest_uplink_[cluster_.bundle_of(*link).upper];
      const int own_rail = rail_of(machine.back_end_ports(port), machine.back_end_ports(), cluster_.cabling().rails);
      if (!link || (!of_spine && own_rail != rail)) continue;
      if (!found || loaded_.loads[*link] > loaded_.loads[*found]) found = link;
      has_changed |= changed_switches_.contains(cluster_.members(cluster_.bundle_of(*link).lower)[0]);
    }
    return found ? Cell{cluster_.link_name(*found), loaded_.loads[*found], has_changed} : Cell{"no uplink"};
  }

  void draw_strip(int first, int end, Page& page) const {
    const double pitch = (kFigureWidth - kLeft) / std::clamp(cluster_.nodes(), 8, kStripColumns);
    const auto x_of = [&](int node) { return kLeft + pitch * (node - first) / together_; };
    Svg svg(kFigureWidth);
    for (int node = first; node < end; node += together_ * (cluster_.nodes() > 8 ? 8 : 1)) {
      const Pixel at{x_of(node), 7};
      if (svg.has_room(at, cluster_.node_name(node), Anchor::start)) svg.text(at, cluster_.node_name(node));
    }
    double y = kLineHeight + 2;
    const auto add_row = [&](const std::string& name, const auto& cell_of) {
      svg.text({kLeft - 4, y + kLineHeight / 2}, name, Anchor::end);
      for (int node = first; node < end; node += together_) {
        Cell worst = cell_of(node);
        for (int other = node + 1; other < std::min(end, node + together_); ++other)
          worst = std::ranges::max(worst, cell_of(other), {},
                                   [](const Cell& cell) { return std::pair(cell.has_changed, cell.load); });
        svg.box({x_of(node), y}, pitch - 1, kLineHeight - 1,
                fmt::format(R"(class="cell" fill="{}")", load_colour(worst.load)),
                worst.name + ": " + load_percent(worst.load) + " busy");
        if (!worst.has_changed) continue;
        const Pixel middle{x_of(node) + (pitch - 1) / 2, y + (kLineHeight - 1) / 2};
        svg.dot(middle, 4.6, R"(fill="#fff" pointer-events="none")");
        svg.cross(middle, 2.8, worst.name);
      }
      y += kLineHeight;
    };
    add_row("within node", [&](int node) { return node_cell(node); });
    y += 4;
    std::size_t ports = 1;
    for (const Machine& machine : cluster_.blueprint().machines) ports = std::max(ports, machine.ports.size());
    for (int port = 0; std::cmp_less(port, ports); ++port)
      add_row(fmt::format("nic{}", port), [&](int node) { return port_cell(node, port); });
    y += 4;
    const int rails = cluster_.cabling().rails;
    for (int rail = 0; rail < rails && cluster_.blueprint().network.kind != Network::Kind::non_blocking; ++rail) {
      add_row(rails > 1 ? fmt::format("rail {} uplink", rail) : "leaf uplink",
              [&](int node) { return uplink_cell(node, rail, false); });
    }
    if (std::ranges::any_of(cluster_.cabling().fabric.switches, [](const FabricSwitch& each) { return each.tier > 1; }))
      add_row("spine uplink", [&](int node) { return uplink_cell(node, 0, true); });
    page.drawing(
        fmt::format("{} to {}{}", cluster_.node_name(first), cluster_.node_name(end - 1),
                    together_ > 1 ? fmt::format("; a column is the changed or busiest one of {}", together_) : ""),
        svg, y);
  }

  const LoadedCluster& loaded_;
  const Cluster& cluster_;
  int together_;                                    // nodes in a column
  std::vector<std::optional<int>> busiest_uplink_;  // by switch of the cluster's graph
  std::set<int> changed_switches_;                  // of the fabric
};

void draw_load_key(Page& page) {
  constexpr int kSteps = 25;
  Svg svg(kFigureWidth);
  svg.box({0, 2}, 28, 10, fmt::format(R"(fill="{}")", load_colour(0)));
  svg.text({14, 22}, "idle", Anchor::middle);
  for (int step = 0; step < kSteps; ++step)
    svg.box({50.0 + 12 * step, 2}, 12.5, 10, fmt::format(R"(fill="{}")", load_colour((step + 0.5) / kSteps)));
  for (const double load : {0.0, 0.25, 0.5, 0.75, 1.0})
    svg.text({50 + 12 * kSteps * load, 22}, load_percent(load), Anchor::middle);
  page.drawing("The share of the time for which a link is busy", svg, 30);
  page.end_row();
}

}  // namespace

void draw_cluster(const Cluster& cluster, const Blueprint& unedited, const std::vector<LinkUse>& uses, Page& page) {
  LoadedCluster loaded{cluster, unedited, std::vector<double>(cluster.link_count())};
  for (const LinkUse& use : uses) loaded.loads[use.link] = use.load;
  const Table changes = loaded.changes();
  page.table(changes);
  if (changes.size() > 1) page.paragraph("In the drawings a changed link is dashed, or marked with a cross.");
  if (!uses.empty()) draw_load_key(page);
  if (cluster.nodes() == 1) return draw_node(loaded, 0, "", page);
  NetworkGrid(loaded).draw(page);
  const auto in_node = std::ranges::find_if(uses, [](const LinkUse& use) { return use.kind != LinkKind::uplink; });
  const int busiest = in_node == uses.end() ? 0 : *cluster.links()[in_node->link].node;
  draw_node(loaded, busiest, fmt::format(" of {}, the busiest node", cluster.node_name(busiest)), page);
  if (loaded.has_changes(busiest)) return;
  for (int node = 0; node < cluster.nodes(); ++node) {
    if (loaded.has_changes(node)) return draw_node(loaded, node, " of " + cluster.node_name(node), page);
  }
}

}  // namespace ringcast
