// A diagnosis as JSON, which leaves nothing out.
#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/core/json.h"
#include "sim/report/text/diagnosis_report.h"
#include "sim/report/text/diagnosis_words.h"

namespace ringcast {
namespace {

Json four_places(std::optional<double> value) { return value ? Json(std::round(*value * 1e4) / 1e4) : Json(); }

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json quote_json(const Quote& quote) {
  return {{"file", quote.place.file}, {"line", quote.place.line}, {"host", quote.host}, {"text", quote.text}};
}

void add_causes_json(const RunDiagnosis& run, Json& json) {
  json["causes"] = Json::array();
  for (const Cause& cause : run.causes) {
    json["causes"].push_back({{"kind", name_of(cause.suspect.kind)},
                              {"description", cause.suspect.description},
                              {"options", cause.suspect.options()},
                              {"misfit", four_places(cause.misfit)},
                              {"mean_error_percent", four_places(100 * cause.error)},
                              {"explains", cause.explains},
                              {"tied", cause.tied},
                              {"seen", cause.suspect.seen},
                              {"evidence", cause.suspect.quote ? quote_json(*cause.suspect.quote) : Json()},
                              {"check", facts_of(cause.suspect.kind).check},
                              {"cure", cause.suspect.usual_cure()}});
  }
  if (!run.experiment) return;
  json["experiment"] = {{"collective", name_of(run.experiment->collective)},
                        {"bytes", std::llround(run.experiment->size.value)}};
  for (const Bandwidth rate : run.experiment->bus_bandwidths) {
    json["experiment"]["busbw_GBps"].push_back(four_places(rate.gb_per_s()));
  }
}

Json run_diagnosis_json(const RunDiagnosis& run) {
  Json json{{"file", run.place.file},
            {"line", run.place.line},
            {"hosts", run.hosts},
            {"collective", name_of(run.request.collective)},
            {"nodes", run.system->cluster.nodes()},
            {"ranks", run.system->ranks.size()},
            {"library", run.system->library.name()},
            {"launch", name_of(run.system->launch)},
            {"verdict", name_of(run.health())},
            {"summary", run_verdict(run)},
            {"at_one_link_rate", run.one_link.has_value()},
            {"over_peers", four_places(run.over_peers)},
            {"notes", run.notes}};
  for (const JudgedRange& range : run.judgement.ranges) {
    json["ranges"].push_back({{"range", name_of(range.range)},
                              {"smallest_bytes", std::llround(range.smallest.value)},
                              {"largest_bytes", std::llround(range.largest.value)},
                              {"ratio", four_places(range.ratio)},
                              {"threshold", four_places(range.limit)},
                              {"slow_past", four_places(range.limit)},  // its name in the first release
                              {"slow", range.slow}});
  }
  for (const JudgedSize& size : run.judgement.sizes) {
    json["results"].push_back({{"bytes", std::llround(size.predicted.size.value)},
                               {"measured_us", four_places(size.measured.us())},
                               {"time_us", four_places(size.predicted.time.us())},
                               {"measured_busbw_GBps", four_places(size.measured_bus_bandwidth().gb_per_s())},
                               {"busbw_GBps", four_places(size.predicted.bus_bandwidth().gb_per_s())},
                               {"trust", name_of(size.predicted.trust.basis)},
                               {"band", four_places(size.band)},
                               {"mark", name_of(size.mark)}});
  }
  add_causes_json(run, json);
  return json;
}

Json link_diagnosis_json(const LinkDiagnosis& links) {
  Json json{{"file", links.file},
            {"host", links.host},
            {"verdict", verdict_word(links)},
            {"untimed", links.untimed},
            {"slow_links", Json::array()}};
  for (const SlowLink& link : links.slow) {
    json["slow_links"].push_back({{"link", link.name},
                                  {"GBps", four_places(link.rate.gb_per_s())},
                                  {"normal_GBps", four_places(link.normal.gb_per_s())}});
  }
  for (const LinkGroup& group : links.groups) {
    json["groups"].push_back({{"name", group.name},
                              {"count", group.count},
                              {"slowest_GBps", four_places(group.slowest.gb_per_s())},
                              {"median_GBps", four_places(group.median.gb_per_s())},
                              {"predicted_GBps", group.predicted ? four_places(group.predicted->gb_per_s()) : Json()},
                              {"all_slow", group.all_slow}});
  }
  return json;
}

Json broken_run_json(const BrokenRun& run) {
  Json json{{"file", run.place.file},       {"line", run.place.line},
            {"hosts", run.hosts},           {"collective", run.collective ? Json(name_of(*run.collective)) : Json()},
            {"nodes", or_null(run.nodes)},  {"ranks", or_null(run.ranks)},
            {"library", nullptr},           {"launch", nullptr},
            {"verdict", verdict_word(run)}, {"summary", run_verdict(run)},
            {"at_one_link_rate", false},    {"over_peers", nullptr}};
  for (const char* list : {"notes", "ranges", "results", "causes"}) json[list] = Json::array();
  if (!run.failure) return json;
  json["failure"] = {{"kind", name_of(run.failure->kind)}, {"reason", run.account.reason},
                     {"detail", run.failure->detail},      {"host", run.account.quote.host},
                     {"is_local", run.account.is_local},   {"evidence", quote_json(run.account.quote)},
                     {"advice", run.account.advice}};
  return json;
}

// In the order of their files and lines.
Json runs_json(const Diagnosis& diagnosis) {
  std::map<std::string, std::size_t> order;
  for (const std::string& file : diagnosis.files) order.try_emplace(file, order.size());
  std::multimap<std::pair<std::size_t, std::size_t>, Json> runs;
  const auto key = [&](const Place& place) {
    return std::pair(order.try_emplace(place.file, order.size()).first->second, place.line);
  };
  for (const RunDiagnosis& run : diagnosis.runs) runs.emplace(key(run.place), run_diagnosis_json(run));
  for (const BrokenRun& run : diagnosis.broken) runs.emplace(key(run.place), broken_run_json(run));
  Json json = Json::array();
  for (auto& [place, run] : runs) json.push_back(std::move(run));
  return json;
}

Json host_json(const HostDiagnosis& host) {
  return {{"name", host.name}, {"verdict", name_of(host.verdict)}, {"cause", host.cause},     {"kind", host.kind},
          {"runs", host.runs}, {"file", host.place.file},          {"line", host.place.line}, {"check", host.check},
          {"cure", host.cure}};
}

}  // namespace

std::string diagnosis_json(const Diagnosis& diagnosis) {
  Json json{{"version", 1},
            {"passed", !diagnosis.failed()},
            {"summary", overall_verdict(diagnosis)},
            {"topology", diagnosis.topology},
            {"reference", diagnosis.reference.empty() ? Json() : Json(diagnosis.reference)},
            {"shortfalls", diagnosis.shortfalls},
            {"topology_doubts", diagnosis.dump_doubts},
            {"stragglers", diagnosis.stragglers},
            {"odd_nodes", diagnosis.stragglers},  // its name in the first release
            {"link_tables", Json::array()},
            {"hosts", Json::array()},
            {"islands", diagnosis.islands},
            {"dumps", Json::array()},
            {"notes", diagnosis.notes},
            {"runs", nullptr},
            {"warnings", diagnosis.warnings}};
  if (diagnosis.island_switches) json["island_switches"] = diagnosis.island_switches->leaves;
  for (const LinkDiagnosis& links : diagnosis.links) json["link_tables"].push_back(link_diagnosis_json(links));
  for (const HostDiagnosis& host : diagnosis.hosts) json["hosts"].push_back(host_json(host));
  for (const HostDump& dump : diagnosis.dumps)
    json["dumps"].push_back({{"host", dump.host}, {"file", dump.file}, {"shortfalls", dump.shortfalls}});
  json["runs"] = runs_json(diagnosis);
  return json_text(json);
}

}  // namespace ringcast
