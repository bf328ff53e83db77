#include "sim/scenario/overlay.h"

#include <nlohmann/json.hpp>

#include "sim/core/text.h"
#include "sim/scenario/system_section.h"

namespace ringcast {
namespace {

constexpr std::string_view kWhatIfPath = "system.set.";

Json* member_at(Json& json, const std::string& section, const std::string& key) {
  return json.contains(section) && json[section].contains(key) ? &json[section][key] : nullptr;
}

}  // namespace

void apply_variant(Json& point, const Json& variant) {
  Json patch = variant;
  if (patch.contains("system")) normalise_system(patch["system"]);
  Json* added = member_at(patch, "system", "set");
  const Json* present = member_at(point, "system", "set");
  if (added != nullptr && present != nullptr && added->is_array() && present->is_array()) {
    added->insert(added->begin(), present->begin(), present->end());
  }
  const Json* network = member_at(patch, "system", "network");
  if (network != nullptr && network->contains("kind") && point["system"].is_object()) point["system"].erase("network");
  if (patch.contains("workload") && patch["workload"].is_object() && patch["workload"].size() == 1 &&
      !point["workload"].contains(patch["workload"].begin().key())) {
    point.erase("workload");
  }
  point.merge_patch(patch);
}

void apply_swept(Json& point, const std::string& path, const Json& value) {
  if (path.starts_with(kWhatIfPath)) {
    const std::string what_if = path.substr(kWhatIfPath.size()) + "=" + text_of(field_value_of(value));
    if (!value.is_null()) apply_variant(point, {{"system", {{"set", what_if}}}});
    return;
  }
  if (path == "system" || path == "system.set" || path == "system.env") {
    if (!value.is_null()) apply_variant(point, {{"system", path == "system" ? value : Json{{path.substr(7), value}}}});
    return;
  }
  const std::vector<std::string> keys = split(path, ".[]");
  Json* target = &point;
  for (const std::string& key : keys) {
    if (target->is_array()) {
      if (target->empty()) fail("there is no item {} in an empty list", key);
      target = &(*target)[parse_integer(key, "a place in a list", 0, static_cast<std::int64_t>(target->size()) - 1)];
    } else if (!target->is_object() && !target->is_null()) {
      fail("'{}' is inside a plain value, not an object", key);
    } else if (value.is_null() && !target->contains(key)) {
      return;
    } else if (value.is_null() && &key == &keys.back()) {
      target->erase(key);
      return;
    } else {
      target = &(*target)[key];
    }
  }
  *target = value;
  normalise_system(point["system"]);
}

bool variant_sets(const Json& variant, const std::string& path) {
  if (path == "system" || path == "system.env" || path.starts_with("system.set")) return false;
  const Json* value = &variant;
  for (const std::string& key : split(path, ".[]")) {
    if (!value->contains(key)) return false;
    value = &(*value)[key];
  }
  return true;
}

}  // namespace ringcast
