#include "sim/report/text/diagnosis_report.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/core/json.h"
#include "sim/core/text.h"
#include "sim/report/text/diagnosis_words.h"

namespace ringcast {
namespace {

std::string diagnosis_text(const Diagnosis& diagnosis) {
  std::string text;
  for (const DiagnosisSection& section : diagnosis_sections(diagnosis)) {
    text += printable(section.heading) + "\n";
    if (section.run != nullptr) text += table_text(sizes_table(*section.run), "  ") + "\n";
    text += "  " + printable(section.verdict) + "\n";
    for (const auto& detail : section.details) {
      const Table* table = std::get_if<Table>(&detail);
      text += table != nullptr ? table_text(*table, "    ") : "  " + printable(std::get<std::string>(detail)) + "\n";
    }
    text += "\n";
  }
  return text + printable(overall_verdict(diagnosis)) + "\n";
}

std::string_view health_word(const RunDiagnosis& run) {
  return name_of(run.failed() ? Health::slow : run.judgement.health);
}

std::string diagnosis_csv(const Diagnosis& diagnosis) {
  Table table{{"file", "run", "collective", "ranks", "bytes", "measured_us", "time_us", "ratio", "band", "range",
               "mark", "verdict"}};
  const auto fixed = [](double value) { return fmt::format("{:.3f}", value); };
  for (const RunDiagnosis& run : diagnosis.runs) {
    for (const JudgedSize& size : run.judgement.sizes) {
      table.push_back({run.place.file, run.label(), std::string(name_of(run.request.collective)),
                       std::to_string(size.predicted.ranks), fmt::format("{:.0f}", size.predicted.size.value),
                       fixed(size.measured.us()), fixed(size.predicted.time.us()), fixed(size.ratio()),
                       size.band ? fixed(*size.band) : "", std::string(name_of(size.range)),
                       std::string(name_of(size.mark)), std::string(health_word(run))});
    }
  }
  return table_csv(table);
}

Json four_places(std::optional<double> value) { return value ? Json(std::round(*value * 1e4) / 1e4) : Json(); }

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
                              {"check", how_to_confirm(cause.suspect.kind)}});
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
            {"verdict", health_word(run)},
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
            {"verdict", name_of(links.failed() ? Health::slow : Health::healthy)},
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

}  // namespace

std::string diagnosis_report(const Diagnosis& diagnosis, Format format) {
  if (format == Format::text) return diagnosis_text(diagnosis);
  if (format == Format::csv) return diagnosis_csv(diagnosis);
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
            {"runs", Json::array()},
            {"warnings", diagnosis.warnings}};
  for (const LinkDiagnosis& links : diagnosis.links) json["link_tables"].push_back(link_diagnosis_json(links));
  for (const RunDiagnosis& run : diagnosis.runs) json["runs"].push_back(run_diagnosis_json(run));
  return json_text(json);
}

}  // namespace ringcast
