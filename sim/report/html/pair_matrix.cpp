#include "sim/report/html/pair_matrix.h"

#include <array>
#include <map>
#include <set>
#include <utility>

#include "sim/compare/diagnose/peers.h"
#include "sim/core/host_list.h"
#include "sim/report/html/legend.h"
#include "sim/report/text/diagnosis_words.h"

namespace ringcast {
namespace {

constexpr std::size_t kFewestPairs = 3;
constexpr double kLargestCell = 24, kLongestHostLabel = 150;

// From best to worst. They differ in lightness, and a failed run has a cross.
enum class PairState { healthy, undecided, lagging, failed };
constexpr std::array kPairNames{"healthy", "undecided, or slow like the others", "slower than the others", "failed"};

struct PairCell {
  std::string first, second;
  PairState state = PairState::failed;
  std::string figure, tip;
};

// Islands stay together, so that they show as blocks.
std::vector<std::string> matrix_order(const Diagnosis& diagnosis, const std::vector<PairCell>& cells) {
  std::set<std::string> hosts;
  for (const PairCell& cell : cells) hosts.insert({cell.first, cell.second});
  std::vector<std::string> order;
  for (const auto& island : diagnosis.islands) {
    std::ranges::copy_if(island, std::back_inserter(order),
                         [&](const std::string& host) { return hosts.erase(host) > 0; });
  }
  const auto rest = order.insert(order.end(), hosts.begin(), hosts.end());
  std::sort(rest, order.end(), host_comes_before);
  return order;
}

void draw_pair(Pixel corner, double side, const PairCell& cell, Svg& svg) {
  const std::array<std::string, 4> looks{R"(fill="#bfe5d4")", fill_look(Fill::hatched), R"(fill="#8c2410")",
                                         R"(fill="#fff" stroke="#9c1c12")"};
  const Pixel middle{corner.x + side / 2, corner.y + side / 2};
  svg.box(corner, side, side, looks.at(static_cast<int>(cell.state)), cell.tip);
  if (cell.state == PairState::failed) svg.cross(middle, side / 3, cell.tip);
  if (side + 1 < kLargestCell) return;
  svg.text(middle, cell.figure, Anchor::middle,
           cell.state == PairState::lagging     ? R"(fill="#fff")"
           : cell.state == PairState::undecided ? R"(stroke="#ffdf9e" stroke-width="4" paint-order="stroke")"
                                                : "");
}

// Names differ most at their ends.
std::string host_label(const std::string& host) {
  return drawn_width(host) > kLongestHostLabel ? "…" + wrapped(host, kLongestHostLabel).back() : host;
}

// Where there is no room for every host's name, the bad ones come first.
void draw_matrix(const std::string& title, const Diagnosis& diagnosis, std::vector<PairCell> cells, Page& page) {
  std::vector<std::string> hosts = matrix_order(diagnosis, cells);
  double margin = 0;
  for (const std::string& host : hosts) margin = std::max(margin, drawn_width(host_label(host)) + 8);
  const double side = std::min(kLargestCell, (kWideFigureWidth - margin - 8) / hosts.size());
  const double extent = margin + hosts.size() * side + 8;
  std::map<std::string, double> positions;
  for (const std::string& host : hosts) positions.emplace(host, margin + positions.size() * side);
  Svg svg(std::max(extent, kFigureWidth));
  svg.box({margin, margin}, hosts.size() * side, hosts.size() * side, R"(fill="#f6f7f9")");
  std::set<std::string> bad;
  for (const HostDiagnosis& host : diagnosis.hosts) {
    if (host.verdict >= HostVerdict::slow) bad.insert(host.name);
  }
  std::ranges::stable_partition(hosts, [&](const std::string& host) { return bad.contains(host); });
  for (const std::string& host : hosts) {
    const double middle = positions[host] + side / 2;
    const char* look = bad.contains(host) ? R"(fill="#9c1c12" text-decoration="underline")" : "";
    if (!svg.has_room({margin - 5, middle}, host_label(host), Anchor::end)) continue;
    svg.text({margin - 5, middle}, host_label(host), Anchor::end, look);
    svg.upright_text({middle, margin - 5}, host_label(host), Anchor::start, look);
  }
  // Of a pair that ran several times, the worst run shows.
  std::ranges::stable_sort(cells, std::greater{}, &PairCell::state);
  std::set<std::pair<double, double>> drawn;
  std::set<PairState> states;
  for (const PairCell& cell : cells) {
    const double first = positions[cell.first], second = positions[cell.second];
    if (!drawn.insert(std::minmax(first, second)).second) continue;
    states.insert(cell.state);
    for (const Pixel corner : {Pixel{first, second}, Pixel{second, first}})
      draw_pair(corner, std::max(side - (side >= 12 ? 1 : 0), 2.0), cell, svg);
  }
  Legend legend(svg, extent);
  for (const PairState state : states) {
    const Pixel key = legend.add(kPairNames.at(static_cast<int>(state)));
    draw_pair({key.x, key.y - 6.5}, 13, {.state = state}, svg);
  }
  page.drawing(side < kLineHeight ? title + "; not every host has room for its name" : title, svg, legend.bottom());
}

PairCell pair_cell(const RunDiagnosis& run) {
  const Bandwidth rate = top_size(run).measured_bus_bandwidth();
  // Where every pair is slow, the slower ones must still stand out.
  return {run.hosts[0], run.hosts[1],
          run.failed() && lags(run)    ? PairState::lagging
          : tone_of(run) == Tone::good ? PairState::healthy
                                       : PairState::undecided,
          fmt::format("{:.{}f}", rate.gb_per_s(), rate.gb_per_s() < 10 ? 1 : 0),
          fmt::format("{}: {}", run_label(run.hosts, run.place), to_string(rate))};
}

}  // namespace

void add_pair_matrices(const Diagnosis& diagnosis, Page& page) {
  std::map<std::pair<Collective, std::size_t>, std::vector<PairCell>> kinds;
  for (const RunDiagnosis& run : diagnosis.runs) {
    if (run.hosts.size() == 2) kinds[{run.request.collective, run.system->ranks.size()}].push_back(pair_cell(run));
  }
  bool has_heading = false;
  for (auto& [kind, cells] : kinds) {
    for (const BrokenRun& run : diagnosis.broken) {
      if (run.hosts.size() != 2 || run.collective.value_or(kind.first) != kind.first) continue;
      cells.push_back({run.hosts[0], run.hosts[1], PairState::failed, "",
                       fmt::format("{}: {}", run_label(run.hosts, run.place), run_verdict(run))});
    }
    if (cells.size() < kFewestPairs) continue;
    if (!std::exchange(has_heading, true)) {
      page.heading("Pairs of hosts");
      page.paragraph(
          "Measured bus bandwidth in GB/s at the largest size. An empty cell was not run, and a bad host is "
          "underlined.");
    }
    draw_matrix(fmt::format("{} on {} ranks", name_of(kind.first), kind.second), diagnosis, cells, page);
  }
}

}  // namespace ringcast
