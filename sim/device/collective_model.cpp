#include "sim/device/collective_model.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/core/facts.h"

namespace ringcast {
namespace {

constexpr int kLongestLineOfModels = 32;

// A section may say that it is "like" a shipped model, and list only what differs.
void read_costs(const JsonView& section, CollectiveModel& model, int depth) {
  if (const auto like = section.find("like")) {
    if (depth == kLongestLineOfModels) fail_at(like->place(), "these models are like each other in a cycle");
    const ModelFile other = parse_word(*like, load_model_file);
    read_costs(other.root()["collectives"], model, depth + 1);
    model.values = borrowed(std::move(model.values));
  }
  if (const auto transport = section.find("transport")) model.transport = transport->text();
  if (const auto listed = section.find("parameters")) read_cost_values(*listed, {}, model.values);
  require_cost_values(model.values, CostHome::gpu, {section.place().text() + ".parameters"});
}

CalibratedSeries read_series(const JsonView& entry) {
  const auto text_under = [&](const char* key) { return entry.find(key) ? entry[key].text() : ""; };
  CalibratedSeries series{parse_word(entry["collective"], parse_collective),
                          static_cast<int>(entry["nodes"].integer(1, kMostRanks)),
                          static_cast<int>(entry["gpus"].integer(1, kMostRanks)),
                          entry["medium"].text(),
                          bytes(entry["smallest_bytes"].number()),
                          bytes(entry["largest_bytes"].number()),
                          text_under("host"),
                          text_under("transport")};
  for (const JsonView& range : entry.items_under("odd")) {
    series.outliers.push_back(
        {bytes(range["smallest_bytes"].number()), bytes(range["largest_bytes"].number()), range["ratio"].number()});
    if (series.outliers.back().ratio <= 0) fail_at(range["ratio"].place(), "must be above zero");
  }
  return series;
}

void read_calibration(const JsonView& calibration, CollectiveModel& model) {
  for (const JsonView& series : calibration["series"].items()) model.series.push_back(read_series(series));
  model.is_of_a_site = calibration.find("large_band").has_value();
  if (!model.is_of_a_site) return;
  model.small_band = calibration["small_band"].number();
  model.large_band = calibration["large_band"].number();
}

CostShift read_shift(const JsonView& doubt) {
  CostShift shift;
  for (const auto& member : doubt.members()) {
    shift.emplace_back(at_place(doubt.place(), [&] { return &cost_parameter(member.first); }), member.second.number());
    if (std::abs(shift.back().second) > 3) fail_at(member.second.place(), "must be from -3 to 3");
  }
  return shift;
}

}  // namespace

Json series_json(const CalibratedSeries& series) {
  Json json{{"collective", name_of(series.collective)},
            {"nodes", series.nodes},
            {"gpus", series.gpus},
            {"medium", series.medium},
            {"smallest_bytes", std::llround(series.smallest.value)},
            {"largest_bytes", std::llround(series.largest.value)}};
  if (!series.host.empty()) json["host"] = series.host;
  if (!series.transport.empty()) json["transport"] = series.transport;
  for (const OutlierRange& range : series.outliers) {
    json["odd"].push_back({{"smallest_bytes", std::llround(range.smallest.value)},
                           {"largest_bytes", std::llround(range.largest.value)},
                           {"ratio", std::ceil(range.ratio * 100) / 100}});
  }
  return json;
}

bool corrects_network(const CollectiveModel& model) {
  return std::ranges::any_of(model.values, [](const auto& value) { return value.first->home == CostHome::network; });
}

CollectiveModel read_collective_model(const ModelFile& model) {
  const JsonView section = model.root()["collectives"];
  section.allow_only({"library", "tuning", "former_tuning", "transport", "fitted_without", "former_rules",
                      "inherits_fits", "like", "note", "parameters", "joint_doubts", "calibration", "sources"});
  CollectiveModel result{section["library"].text(), section["tuning"].text(), default_fact("transport")};
  read_costs(section, result, 0);
  for (const JsonView& doubt : section.items_under("joint_doubts")) result.joint_doubts.push_back(read_shift(doubt));
  for (const JsonView& algorithm : section.items_under("fitted_without"))
    result.fitted_without.push_back(algorithm.text());
  if (const auto former = section.find("former_rules")) result.former_rules = former->text();
  if (const auto inherits = section.find("inherits_fits")) result.inherits_fits = inherits->boolean();
  if (const auto calibration = section.find("calibration")) read_calibration(*calibration, result);
  return result;
}

}  // namespace ringcast
