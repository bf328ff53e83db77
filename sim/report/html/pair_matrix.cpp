#include "sim/report/html/pair_matrix.h"

#include <cmath>
#include <map>
#include <set>

#include "sim/compare/diagnose/peers.h"
#include "sim/core/host_list.h"
#include "sim/report/text/diagnosis_words.h"

namespace ringcast {
namespace {

constexpr std::size_t kFewestPairs = 3, kMostMatrices = 4;
constexpr double kMatrixWidth = 900, kLargestCell = 34, kSmallestLabelledCell = 12, kSmallestFiguredCell = 26;

struct PairCell {
  std::string first, second;
  std::string figure, tip;
  const char* look = "";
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

void draw_matrix(const std::string& title, const std::vector<std::string>& hosts, const std::vector<PairCell>& cells,
                 Page& page) {
  const double side = std::min(kLargestCell, kMatrixWidth / hosts.size());
  const std::size_t every = std::ceil(kSmallestLabelledCell / side);
  std::map<std::string, double> positions;
  double margin = 0;
  for (const std::string& host : hosts) {
    positions.emplace(host, positions.size() * side);
    margin = std::max(margin, drawn_width(fitted(host, 160)) + 10);
  }
  const double extent = margin + hosts.size() * side;
  Svg svg(extent + 2);
  svg.box({margin, margin}, extent - margin, extent - margin, R"(fill="#f3f4f6")");
  for (std::size_t i = 0; i < hosts.size(); i += every) {
    const double middle = margin + (i + 0.5) * side;
    svg.text({margin - 5, middle}, fitted(hosts[i], 160), Anchor::end);
    svg.text({middle, margin - 5}, fitted(hosts[i], 160), Anchor::start,
             fmt::format(R"-(transform="rotate(-90 {:.1f} {:.1f})")-", middle, margin - 5));
  }
  const double gap = side >= kSmallestLabelledCell ? 1 : 0;
  for (const PairCell& cell : cells) {
    const double first = margin + positions[cell.first], second = margin + positions[cell.second];
    for (const Pixel corner : {Pixel{first, second}, Pixel{second, first}}) {
      svg.box(corner, std::max(side - gap, 2.0), std::max(side - gap, 2.0), cell.look, cell.tip);
      if (side >= kSmallestFiguredCell)
        svg.text({corner.x + side / 2, corner.y + side / 2}, cell.figure, Anchor::middle, R"(pointer-events="none")");
    }
  }
  page.drawing(title, svg, extent + 2);
}

PairCell pair_cell(const RunDiagnosis& run) {
  const double rate = top_size(run).measured_bus_bandwidth().gb_per_s();
  // Where every pair is slow, the slower ones must still stand out.
  const bool stands_out = run.failed() && lags(run);
  return {run.hosts[0], run.hosts[1], fmt::format("{:.{}f}", rate, rate < 10 ? 1 : 0),
          fmt::format("{} and {}: {}", run.hosts[0], run.hosts[1], run_verdict(run)),
          stands_out                   ? R"(fill="#f0935a")"
          : tone_of(run) == Tone::good ? R"(fill="#bfe5d4")"
                                       : R"(fill="#fbe7b5")"};
}

}  // namespace

void add_pair_matrices(const Diagnosis& diagnosis, Page& page) {
  std::map<std::pair<Collective, std::size_t>, std::vector<PairCell>> kinds;
  for (const RunDiagnosis& run : diagnosis.runs) {
    if (run.hosts.size() == 2) kinds[{run.request.collective, run.system->ranks.size()}].push_back(pair_cell(run));
  }
  std::size_t drawn = 0;
  for (auto& [kind, cells] : kinds) {
    for (const BrokenRun& run : diagnosis.broken) {
      if (run.hosts.size() != 2 || run.collective.value_or(kind.first) != kind.first) continue;
      cells.push_back({run.hosts[0], run.hosts[1], "\u00d7",
                       fmt::format("{} and {}: {}", run.hosts[0], run.hosts[1], run_verdict(run)),
                       R"(fill="#b9bec6" stroke="#1c2128")"});
    }
    if (cells.size() < kFewestPairs || drawn == kMostMatrices) continue;
    if (drawn++ == 0) {
      page.heading("Pairs of hosts");
      page.paragraph(
          "Bus bandwidth in GB/s at the largest size. Green is healthy, orange slower than the other pairs, and yellow "
          "undecided or slow like the others. A crossed cell is a run that failed; an empty one was not run.");
    }
    draw_matrix(fmt::format("{} on {} ranks", name_of(kind.first), kind.second), matrix_order(diagnosis, cells), cells,
                page);
  }
}

}  // namespace ringcast
