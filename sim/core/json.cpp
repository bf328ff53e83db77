#include "sim/core/json.h"

#include <fnmatch.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/core/text.h"

namespace ringcast {

std::string json_text(const Json& value) { return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

JsonView::JsonView(const Json& value, std::string file, std::string path)
    : value_(&value), file_(std::move(file)), path_(std::move(path)) {}

Place JsonView::place() const { return {path_.empty() ? file_ : file_ + ": " + path_}; }

void JsonView::expect(bool holds, std::string_view what) const {
  if (holds) return;
  fail_at(place(), "must be {}, not {}", what,
          value_->dump(-1, ' ', true, Json::error_handler_t::replace).substr(0, 60));
}

std::optional<JsonView> JsonView::find(const std::string& key) const {
  expect(is_object(), "an object");
  const auto found = value_->find(key);
  if (found == value_->end()) return std::nullopt;
  return JsonView(*found, file_, path_.empty() ? key : path_ + "." + key);
}

JsonView JsonView::operator[](const std::string& key) const {
  auto found = find(key);
  if (!found) fail_at(place(), "the key '{}' is missing", key);
  return *found;
}

std::vector<std::pair<std::string, JsonView>> JsonView::members() const {
  expect(is_object(), "an object");
  std::vector<std::pair<std::string, JsonView>> result;
  for (const auto& item : value_->items()) result.emplace_back(item.key(), (*this)[item.key()]);
  return result;
}

std::vector<JsonView> JsonView::items() const {
  expect(is_array(), "an array");
  std::vector<JsonView> result;
  for (const auto& item : *value_) result.emplace_back(item, file_, fmt::format("{}[{}]", path_, result.size()));
  return result;
}

std::vector<JsonView> JsonView::one_or_more() const { return is_array() ? items() : std::vector{*this}; }

std::vector<JsonView> JsonView::items_under(const std::string& key) const {
  const auto list = find(key);
  return list ? list->items() : std::vector<JsonView>{};
}

bool JsonView::lists(const std::string& key, const std::string& text) const {
  const std::vector<JsonView> patterns = items_under(key);
  return std::any_of(patterns.begin(), patterns.end(), [&](const JsonView& pattern) {
    return fnmatch(pattern.text().c_str(), text.c_str(), FNM_CASEFOLD | FNM_EXTMATCH) == 0;
  });
}

void JsonView::allow_only(const std::vector<std::string>& keys) const {
  expect(is_object(), "an object");
  for (const auto& item : value_->items()) {
    if (std::find(keys.begin(), keys.end(), item.key()) != keys.end()) continue;
    fail_at(place(), "unknown key '{}'{}", item.key(), suggestion(item.key(), keys));
  }
}

int JsonView::version(int newest) const {
  const auto found = (*this)["version"].integer(1, 1'000'000);
  if (found > newest) fail_at(place(), "is format version {}; this ringcast reads up to {}", found, newest);
  return static_cast<int>(found);
}

bool JsonView::is_array() const { return value_->is_array(); }
bool JsonView::is_object() const { return value_->is_object(); }
bool JsonView::is_number() const { return value_->is_number(); }

bool JsonView::boolean() const {
  expect(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

double JsonView::number() const {
  expect(is_number(), "a number");
  return value_->get<double>();
}

std::int64_t JsonView::integer(std::int64_t least, std::int64_t most) const {
  const double value = is_number() ? number() : NAN;
  if (value != std::floor(value) || value < least || value > most) {
    expect(false, fmt::format("a whole number from {} to {}", least, most));
  }
  return value_->get<std::int64_t>();
}

IntegerRange JsonView::integer_range() const {
  const std::vector<JsonView> ends = one_or_more();
  expect(ends.size() == 1 || ends.size() == 2, "a whole number, or a range such as [2, 4] or [2, null]");
  const std::int64_t least = ends[0].integer(0, INT32_MAX);
  return {least, ends.back().json().is_null() ? INT32_MAX : ends.back().integer(least, INT32_MAX)};
}

std::string JsonView::text() const {
  expect(value_->is_string() || is_number(), "text");
  return is_number() ? value_->dump() : value_->get<std::string>();
}

std::size_t word_among(const JsonView& value, std::string_view what, std::span<const std::string_view> names) {
  return parse_word(value, [&](const std::string& text) { return choose(text, what, names); });
}

}  // namespace ringcast
