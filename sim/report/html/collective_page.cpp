#include "sim/report/html/collective_page.h"

#include <set>

#include "sim/core/text.h"
#include "sim/report/html/topology_drawing.h"
#include "sim/report/text/choice_text.h"
#include "sim/report/text/collective_report.h"

namespace ringcast {
namespace {

constexpr std::size_t kSizesInBars = 16;

const CollectiveResult& largest_result(const std::vector<CollectiveResult>& results) {
  return *std::max_element(results.begin(), results.end(),
                           [](const auto& a, const auto& b) { return a.size < b.size; });
}

Bars time_shares(const std::vector<CollectiveResult>& results) {
  Bars bars{"Where the time goes", "%", {"launch", "latency", "transfer"}, {}, true};
  const std::size_t step = (results.size() + kSizesInBars - 1) / kSizesInBars;
  for (std::size_t i = (results.size() - 1) % step; i < results.size(); i += step) {
    const CollectiveResult& result = results[i];
    const Duration percent = (result.launch + result.latency + result.transfer) / 100;
    bars.rows.push_back({to_string(result.size) + ", " + to_string(result.time),
                         {result.launch / percent, result.latency / percent, result.transfer / percent}});
  }
  return bars;
}

Bars alternatives_bars(const System& system, CollectiveRequest request, Bytes size) {
  request.sizes = {size};
  request.detail = Detail::stream;
  request.explain = true;
  const CollectiveResult result = predict_collective(system, request).results[0];
  Bars bars{"Bus bandwidth of each algorithm and protocol at " + to_string(size), "GB/s"};
  for (const Alternative& other : result.alternatives) {
    const bool chosen =
        other.choice.algorithm == result.choice.algorithm && other.choice.protocol == result.choice.protocol;
    const bool in_no_library = other.choice.algorithm == Algorithm::hierarchical;
    bars.rows.push_back({fmt::format("{}{}, {}",
                                     chosen          ? "chosen: "
                                     : in_no_library ? "what if: "
                                                     : "",
                                     name_of(other.choice.algorithm), name_of(other.choice.protocol)),
                         {result.bus_bandwidth().gb_per_s() * (result.time / other.time)}});
  }
  return bars;
}

Table results_table(const std::vector<CollectiveResult>& results) {
  Table table{{"size", "time", "algbw", "busbw", "runs as", "trust", "limited by"}};
  for (const CollectiveResult& result : results) {
    table.push_back({to_string(result.size), to_string(result.time),
                     fmt::format("{:.2f} GB/s", result.algorithm_bandwidth().gb_per_s()),
                     fmt::format("{:.2f} GB/s", result.bus_bandwidth().gb_per_s()), to_string(result.choice),
                     trust_label(result.trust), to_string(result.limit)});
  }
  return table;
}

}  // namespace

void add_collective_curves(const std::vector<TimedSeries>& series, Page& page) {
  Curves bandwidth{"Bus bandwidth", {"size", Scale::size}, {"GB/s"}};
  Curves time{"Time", {"size", Scale::size}, {"", Scale::time}};
  for (const TimedSeries& each : series) {
    for (Curves* curves : {&bandwidth, &time}) {
      Series& drawn = curves->series.emplace_back(Series{each.name, {}, each.style});
      for (const CollectiveResult& result : each.results) {
        ChartPoint& point = drawn.points.emplace_back(
            ChartPoint{result.size.value, curves == &time ? result.time.us() : result.bus_bandwidth().gb_per_s()});
        if (each.style == Series::Style::line) point.note = to_string(result.choice);
        if (!result.trust.band) continue;
        point.low = curves == &time ? point.y * result.trust.low() : point.y / result.trust.high();
        point.high = curves == &time ? point.y * result.trust.high() : point.y / result.trust.low();
      }
    }
  }
  page.chart(bandwidth);
  page.chart(time);
}

void add_link_loads(const System& system, CollectiveRequest request, Page& page, const std::string& name) {
  request.sizes = {*std::max_element(request.sizes.begin(), request.sizes.end())};
  request.detail = Detail::stream;
  request.explain = false;
  request.all_links = true;
  const CollectiveResult result = predict_collective(system, request).results[0];
  page.heading(fmt::format("Predicted load of the links in {} of {}{}", name_of(request.collective),
                           to_string(result.size), name.empty() ? "" : ": " + name));
  page.paragraph(fmt::format("{} of bus bandwidth ({}), limited by {}.", to_string(result.bus_bandwidth()),
                             trust_label(result.trust), to_string(result.limit)));
  draw_cluster(system.cluster, result.links, page);
  if (!result.links.empty()) page.table(busiest_links_table(result));
}

void add_warnings(const Warnings& warnings, Page& page) {
  if (warnings.empty()) return;
  page.heading("Warnings");
  page.list(warnings);
}

std::string collective_page(const System& system, const CollectiveRequest& request,
                            const CollectivePrediction& prediction) {
  Page page(fmt::format("{} on {}", name_of(request.collective), system.description()));
  std::vector<std::string> settings{"Model " + system.model.name, system.library.name(),
                                    std::string(name_of(system.launch)), std::string(name_of(request.type))};
  settings.insert(settings.end(), system.options.env.begin(), system.options.env.end());
  settings.insert(settings.end(), system.options.set.begin(), system.options.set.end());
  page.paragraph(join(settings, ", ") + ".");
  const CollectiveResult& largest = largest_result(prediction.results);
  page.verdict(fmt::format("{} takes {}, at {} of bus bandwidth ({}). It is limited by {}.", to_string(largest.size),
                           to_string(largest.time), to_string(largest.bus_bandwidth()), trust_label(largest.trust),
                           to_string(largest.limit)),
               largest.trust.basis == Basis::calibrated ? Tone::good : Tone::doubtful);
  std::set<std::string> doubts;
  for (const CollectiveResult& result : prediction.results) {
    if (result.trust.basis == Basis::calibrated) continue;
    doubts.insert(fmt::format("{}: {}", name_of(result.trust.basis), result.trust.reason));
  }
  page.list({doubts.begin(), doubts.end()});
  page.list(flip_lines(prediction));
  add_collective_curves({{largest.trust.band ? "predicted, with its error band" : "predicted", prediction.results}},
                        page);
  page.chart(time_shares(prediction.results));
  if (const Bars others = alternatives_bars(system, request, largest.size); others.rows.size() > 1) page.chart(others);
  add_link_loads(system, request, page);
  page.heading("Every size");
  page.table(results_table(prediction.results));
  if (request.explain) {
    for (const CollectiveResult& result : prediction.results) page.preformatted(explanation_text(system, result));
  }
  add_warnings(prediction.warnings, page);
  return page.html();
}

std::string topology_page(const Machine& machine, const SystemOptions& options, const std::string& summary,
                          const Warnings& warnings) {
  Page page(machine.name);
  if (!warnings.empty()) page.verdict(counted(warnings.size(), "warning") + ", listed below", Tone::doubtful);
  try {
    add_link_loads(System(options), {.sizes = {gib(1)}}, page);
  } catch (const InputError& error) {
    page.heading("Links");
    page.paragraph(fmt::format("No load is shown: {}.", error.what()));
    draw_cluster(Cluster(one_node(machine)), {}, page);
  }
  add_warnings(warnings, page);
  page.heading("Hives, PCIe tree and paths");
  page.preformatted(summary);
  return page.html();
}

}  // namespace ringcast
