#include "sim/report/html/collective_page.h"

#include <set>

#include "sim/core/text.h"
#include "sim/report/html/page_parts.h"
#include "sim/report/text/choice_text.h"
#include "sim/report/text/collective_report.h"

namespace ringcast {
namespace {

Bars time_shares(const std::vector<CollectiveResult>& results) {
  Bars bars{
      "Where the time goes", "%", {{"launch", Fill::pale}, {"latency", Fill::hatched}, {"transfer", Fill::solid}}};
  for (const CollectiveResult& result : results) {
    const Duration percent = (result.launch + result.latency + result.transfer) / 100;
    bars.rows.push_back({to_string(result.size),
                         {result.launch / percent, result.latency / percent, result.transfer / percent},
                         std::nullopt,
                         to_string(result.time)});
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
    const double rate = result.bus_bandwidth().gb_per_s() * (result.time / other.time);
    bars.rows.push_back({fmt::format("{}{}, {}",
                                     chosen          ? "chosen: "
                                     : in_no_library ? "what if: "
                                                     : "",
                                     name_of(other.choice.algorithm), name_of(other.choice.protocol)),
                         {rate},
                         chosen ? band_of(rate, result.trust, true) : std::nullopt});
  }
  return bars;
}

Table predicted_sizes_table(const std::vector<CollectiveResult>& results) {
  Table table{{"size", "time", "algbw", "busbw", "runs as", "trust", "limited by"}};
  for (const CollectiveResult& result : results) {
    table.push_back({to_string(result.size), to_string(result.time),
                     fmt::format("{:.2f} GB/s", result.algorithm_bandwidth().gb_per_s()),
                     fmt::format("{:.2f} GB/s", result.bus_bandwidth().gb_per_s()), to_string(result.choice),
                     trust_label(result.trust), to_string(result.limit)});
  }
  return table;
}

void add_explanation(const System& system, const CollectiveResult& result, Page& page) {
  Table facts;
  for (const ExplanationPart& part : explanation_parts(system, result)) {
    for (const std::string& line : part.lines) facts.push_back({&line == part.lines.data() ? part.label : "", line});
    if (part.table.empty()) continue;
    page.facts(std::exchange(facts, {}));
    page.table(part.table);
  }
  page.facts(facts);
}

}  // namespace

std::string collective_page(const System& system, const CollectiveRequest& request,
                            const CollectivePrediction& prediction) {
  const CollectiveResult& largest =
      *std::ranges::max_element(prediction.results, {}, [](const CollectiveResult& each) { return each.size.value; });
  Page page(fmt::format("{} on {}", name_of(request.collective), system.description()), collective_sentence(largest),
            tone_of_prediction(largest.trust));
  std::vector<std::string> settings{"Model " + system.model.name, system.library.name(),
                                    std::string(name_of(system.launch)), std::string(name_of(request.type))};
  settings.insert(settings.end(), system.options.env.begin(), system.options.env.end());
  settings.insert(settings.end(), system.options.set.begin(), system.options.set.end());
  page.paragraph(join(settings, ", ") + ".");
  std::set<std::string> doubts;
  TimedSeries predicted{"predicted"};
  for (const CollectiveResult& result : prediction.results) {
    predicted.sizes.push_back(timed_size(result));
    if (result.trust.basis != Basis::calibrated)
      doubts.insert(fmt::format("{}: {}", name_of(result.trust.basis), result.trust.reason));
  }
  page.list({doubts.begin(), doubts.end()});
  page.list(flip_lines(prediction));
  add_warnings(prediction.warnings, page);
  if (predicted.sizes.size() > 1) add_collective_curves({predicted}, page);
  page.chart(time_shares(prediction.results));
  if (const Bars others = alternatives_bars(system, request, largest.size); others.rows.size() > 1) page.chart(others);
  page.heading("Load of the links");
  add_link_loads(system, loaded_result(system, request), page);
  page.heading("Every size");
  page.table(predicted_sizes_table(prediction.results));
  for (const CollectiveResult& result : prediction.results) {
    if (request.explain)
      page.section(explanation_heading(result), true, [&] { add_explanation(system, result, page); });
  }
  add_glossary(page);
  return page.html();
}

}  // namespace ringcast
