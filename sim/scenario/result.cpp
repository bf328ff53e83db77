#include "sim/scenario/result.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/core/text.h"

namespace ringcast {
namespace {

Json stored_result(const Result& result) {
  Json fields = Json::array();
  for (const Field& field : result.fields)
    fields.push_back(Json::array({field.name, json_of(field.value), field.headline}));
  return {{"label", result.label},
          {"seconds", result.time ? Json(result.time->value) : Json()},
          {"fields", std::move(fields)},
          {"basis", static_cast<int>(result.trust.basis)},
          {"band", result.trust.band ? Json(*result.trust.band) : Json()},
          {"reason", result.trust.reason},
          {"detail", result.detail},
          {"infeasible", result.infeasible}};
}

Result restored_result(const Json& json) {
  Result result{.label = json.at("label"),
                .trust = {.basis = static_cast<Basis>(json.at("basis").get<int>()), .reason = json.at("reason")},
                .detail = json.at("detail"),
                .infeasible = json.at("infeasible")};
  if (!json.at("seconds").is_null()) result.time = seconds(json.at("seconds"));
  if (!json.at("band").is_null()) result.trust.band = json.at("band").get<double>();
  for (const Json& field : json.at("fields"))
    result.fields.push_back({field.at(0), field_value_of(field.at(1)), field.at(2)});
  return result;
}

}  // namespace

const FieldValue* find_field(const Fields& fields, std::string_view name) {
  const auto found = std::find_if(fields.begin(), fields.end(), [&](const Field& field) { return field.name == name; });
  return found == fields.end() ? nullptr : &found->value;
}

std::optional<double> number_of(const FieldValue& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

std::string text_of(const FieldValue& value, int digits) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return std::to_string(*whole);
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr) return "";
  const bool long_whole = std::abs(*real) >= std::pow(10, digits) - 1 && std::abs(*real) < 1e15;
  return long_whole ? fmt::format("{:.0f}", *real) : fmt::format("{:.{}g}", *real, digits);
}

Json json_of(const FieldValue& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return *whole;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return nullptr;
}

FieldValue field_value_of(const Json& json) {
  if (json.is_string()) return json.get<std::string>();
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_null()) return {};
  std::vector<std::string> parts;
  for (const auto& item : json.items()) {
    parts.push_back((json.is_object() ? item.key() + "=" : "") + text_of(field_value_of(item.value())));
  }
  return join(parts, ",");
}

std::string outcome_line(std::size_t point, const PointOutcome& outcome) {
  Json json{{"point", point},         {"description", outcome.description}, {"warnings", outcome.warnings},
            {"error", outcome.error}, {"crashed", outcome.crashed},         {"results", Json::array()}};
  for (const Result& result : outcome.results) json["results"].push_back(stored_result(result));
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::optional<std::pair<std::size_t, PointOutcome>> parse_outcome_line(std::string_view line) {
  const auto shallow = [](int depth, Json::parse_event_t, const Json&) { return depth <= kDeepestJson; };
  try {
    const Json json = Json::parse(line, shallow);
    PointOutcome outcome{.description = json.at("description"),
                         .warnings = json.at("warnings").get<Warnings>(),
                         .error = json.at("error"),
                         .crashed = json.at("crashed")};
    for (const Json& result : json.at("results")) outcome.results.push_back(restored_result(result));
    return std::pair(json.at("point").get<std::size_t>(), std::move(outcome));
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace ringcast
