#include "sim/report/text/collective_report.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "sim/core/text.h"
#include "sim/report/text/choice_text.h"
#include "sim/report/text/fabric_report.h"

namespace ringcast {
namespace {

std::string collective_table(const System& system, const CollectiveRequest& request,
                             const CollectivePrediction& prediction) {
  using enum Collective;
  const Collective collective = request.collective;
  std::string text =
      fmt::format("# ringcast prediction of {}_perf: {}\n# model {} ({}), {}, {}, {}\n", name_of(collective),
                  printable(system.description()), printable(system.model.name), printable(system.gpu(0).product),
                  system.library.name(), name_of(system.launch), request.in_place ? "in-place" : "out-of-place");
  for (const auto* settings : {&system.options.env, &system.options.set}) {
    if (!settings->empty()) text += fmt::format("# with {}\n", printable(join(*settings, " ")));
  }
  constexpr const char* kRow = "{:1}{:>11} {:>12} {:>8} {:>6} {:>5} {:>10} {:>7} {:>7}  {:<12} {:<6} {:>4}  {}\n";
  text += "#\n";
  text += fmt::format(kRow, "#", "size", "count", "type", "redop", "root", "time", "algbw", "busbw", "algo", "proto",
                      "nch", "trust");
  text += fmt::format("#{:>11} {:>12} {:>32} {:>7} {:>7}\n", "(B)", "(elements)", "(us)", "(GB/s)", "(GB/s)");
  const bool sums = collective == all_reduce || collective == reduce_scatter || collective == reduce;
  double total = 0;
  std::set<std::string> doubts;
  for (const CollectiveResult& result : prediction.results) {
    const double count = result.moved / size_of(request.type) / (is_in_blocks(collective) ? result.ranks : 1);
    text += fmt::format(kRow, "", fmt::format("{:.0f}", result.moved.value), fmt::format("{:.0f}", count),
                        name_in_tests(request.type), sums ? "sum" : "none", has_root(collective) ? request.root : -1,
                        fmt::format("{:.{}f}", result.time.us(), result.time.us() < 100 ? 2 : 1),
                        fmt::format("{:.2f}", result.algorithm_bandwidth().gb_per_s()),
                        fmt::format("{:.2f}", result.bus_bandwidth().gb_per_s()), name_of(result.choice.algorithm),
                        name_of(result.choice.protocol), result.choice.channels, trust_label(result.trust));
    total += result.bus_bandwidth().gb_per_s();
    if (result.trust.basis != Basis::calibrated)
      doubts.insert(fmt::format("# {}: {}\n", name_of(result.trust.basis), result.trust.reason));
  }
  text += fmt::format("# Avg bus bandwidth : {:.2f}\n", total / std::max<std::size_t>(1, prediction.results.size()));
  for (const std::string& flip : flip_lines(prediction)) text += "# " + flip + "\n";
  for (const std::string& doubt : doubts) text += doubt;
  for (const CollectiveResult& result : prediction.results)
    text += request.explain ? "\n" + explanation_text(system, result) : "";
  return text;
}

std::string collective_csv(const CollectivePrediction& prediction) {
  Table table{{"collective", "bytes", "ranks", "time_us", "algbw_GBps", "busbw_GBps", "algorithm", "protocol",
               "channels", "launch_us", "latency_us", "transfer_us", "limit", "trust", "band", "held_time_us", "low_us",
               "high_us"}};
  const auto number = [](double value) { return fmt::format("{:.3f}", value); };
  for (const CollectiveResult& result : prediction.results) {
    table.push_back({std::string(name_of(result.collective)), fmt::format("{:.0f}", result.size.value),
                     std::to_string(result.ranks), number(result.time.us()),
                     number(result.algorithm_bandwidth().gb_per_s()), number(result.bus_bandwidth().gb_per_s()),
                     std::string(name_of(result.choice.algorithm)), std::string(name_of(result.choice.protocol)),
                     std::to_string(result.choice.channels), number(result.launch.us()), number(result.latency.us()),
                     number(result.transfer.us()), to_string(result.limit), std::string(name_of(result.trust.basis)),
                     result.trust.band ? number(*result.trust.band) : "",
                     result.flip && result.flip->held_time ? number(result.flip->held_time->us()) : "",
                     number(result.time.us() * result.trust.low()), number(result.time.us() * result.trust.high())});
  }
  return table_csv(table);
}

Json explanation_json(const System& system, const CollectiveResult& result) {
  Json json{{"reason", reason_text(result.choice, system.library.rules.title)},
            {"phases", Json::array()},
            {"links", Json::array()},
            {"alternatives", Json::array()}};
  if (result.choice.library_estimate) json["library_estimate_us"] = six_places(result.choice.library_estimate->us());
  if (result.bound)
    json["bound"] = {{"time_us", six_places(result.bound->time.us())}, {"cut", bound_text(system, *result.bound)}};
  for (const PhaseTime& phase : result.phases) {
    json["phases"].push_back({{"name", phase.name},
                              {"latency_us", six_places(phase.latency.us())},
                              {"transfer_us", six_places(phase.transfer.us())}});
  }
  for (const LinkUse& link : result.links) {
    json["links"].push_back({{"name", link.name},
                             {"kind", name_of(link.kind)},
                             {"bytes", std::llround(link.carried.value)},
                             {"capacity_GBps", six_places(link.capacity.gb_per_s())},
                             {"load", six_places(link.load)}});
    if (link.over_even) json["links"].back()["over_even_share"] = six_places(*link.over_even);
  }
  for (const NetworkAdvice& advice : result.advice) {
    constexpr std::array changes{"order_by_leaf", "more_queue_pairs", "adaptive_routing"};
    json["advice"].push_back({{"change", changes.at(static_cast<std::size_t>(advice.change))},
                              {"description", advice_words(advice)},
                              {"time_us", six_places(advice.time.us())}});
  }
  for (const Alternative& alternative : result.alternatives) {
    json["alternatives"]
        .emplace_back(choice_json(alternative.choice))
        .update({{"time_us", six_places(alternative.time.us())}, {"clearly_faster", alternative.is_clearly_faster}});
  }
  return json;
}

Json collective_json(const System& system, const CollectiveResult& result, bool explains) {
  Json json{{"collective", name_of(result.collective)},
            {"bytes", std::llround(result.size.value)},
            {"moved_bytes", std::llround(result.moved.value)},
            {"ranks", result.ranks},
            {"time_us", six_places(result.time.us())},
            {"algbw_GBps", six_places(result.algorithm_bandwidth().gb_per_s())},
            {"busbw_GBps", six_places(result.bus_bandwidth().gb_per_s())}};
  json.update(choice_json(result.choice));
  json.update({{"launch_us", six_places(result.launch.us())},
               {"latency_us", six_places(result.latency.us())},
               {"transfer_us", six_places(result.transfer.us())},
               {"limit", to_string(result.limit)},
               {"engine", name_of(result.engine)}});
  add_trust(result.trust, result.time, json);
  if (result.hashings.count > 0) {
    json["hashings"] = {{"count", result.hashings.count},
                        {"low_us", six_places(result.time.us() * std::exp(-result.hashings.below))},
                        {"high_us", six_places(result.time.us() * std::exp(result.hashings.above))}};
  }
  if (result.flip) json["flip"] = flip_json(*result.flip, result.time, &result.choice);
  if (explains) json["explanation"] = explanation_json(system, result);
  return json;
}

}  // namespace

std::string trust_label(const Trust& trust) {
  if (!trust.band) return std::string(name_of(trust.basis));
  const long above = std::lround(*trust.band * 100), below = std::lround((1 - trust.low()) * 100);
  return above == below ? fmt::format("{} +-{}%", name_of(trust.basis), above)
                        : fmt::format("{} -{}% +{}%", name_of(trust.basis), below, above);
}

void add_trust(const Trust& trust, Duration time, Json& result) {
  result["trust"] = name_of(trust.basis);
  result["band"] = trust.band ? Json(*trust.band) : Json();
  result["trust_reason"] = trust.reason;
  result["low_us"] = trust.band ? Json(six_places(time.us() * trust.low())) : Json();
  result["high_us"] = trust.band ? Json(six_places(time.us() * trust.high())) : Json();
}

std::string collective_report(const System& system, const CollectiveRequest& request,
                              const CollectivePrediction& prediction, Format format) {
  if (format == Format::text) return collective_table(system, request, prediction);
  if (format == Format::csv) return collective_csv(prediction);
  Json json{{"version", 1},
            {"model", system.model.name},
            {"system",
             {{"topology", system.options.topology},
              {"nodes", system.cluster.nodes()},
              {"node_types", system.options.node_types},
              {"scale_up", system.cluster.blueprint().scale_up},
              {"ranks", system.ranks.size()},
              {"product", system.gpu(0).product},
              {"host", system.node_types[0].host.name},
              {"transport", system.node_types[0].network.name},
              {"library", system.library.name()},
              {"launch", name_of(system.launch)}}},
            {"results", Json::array()},
            {"warnings", prediction.warnings}};
  if (const Blueprint& blueprint = system.cluster.blueprint(); blueprint.network.kind != Network::Kind::non_blocking) {
    json["system"]["network"] = network_json(system.cluster.cabling(), blueprint);
    for (const int node : blueprint.rank_order) json["system"]["hosts"].push_back(system.cluster.node_name(node));
  }
  for (const CollectiveResult& result : prediction.results)
    json["results"].push_back(collective_json(system, result, request.explain));
  return json_text(json);
}

}  // namespace ringcast
