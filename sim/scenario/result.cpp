#include "sim/scenario/result.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/core/text.h"

namespace ringcast {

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

}  // namespace ringcast
