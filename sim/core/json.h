// JSON that users write: parsed within limits, and read through a view whose errors name the file and the key.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/core/error.h"

namespace ringcast {

// Keeps keys in the order written. Include <nlohmann/json.hpp> only to build a document: it is slow to compile.
using Json = nlohmann::ordered_json;

inline constexpr int kDeepestJson = 64;

// Allows comments. Refuses a repeated key and nesting past kDeepestJson.
Json parse_json(std::string_view text, const std::string& file);

// Indented, with a final newline. Invalid UTF-8 is replaced.
std::string json_text(const Json& value);

struct IntegerRange {
  std::int64_t least = 0, most = 0;

  bool holds(std::int64_t value) const { return least <= value && value <= most; }
};

// A value within a document that outlives the view.
class JsonView {
 public:
  JsonView(const Json& value, std::string file, std::string path = "");

  const Json& json() const { return *value_; }
  // "scenario.json: system.nodes"
  Place place() const;

  std::optional<JsonView> find(const std::string& key) const;
  JsonView operator[](const std::string& key) const;
  std::vector<std::pair<std::string, JsonView>> members() const;
  std::vector<JsonView> items() const;
  // The items of a list, or else the value by itself.
  std::vector<JsonView> one_or_more() const;
  // The items of the list under `key`; none without that key.
  std::vector<JsonView> items_under(const std::string& key) const;
  // Whether a pattern in the list under `key` matches `text`, as in a shell but ignoring case.
  bool lists(const std::string& key, const std::string& text) const;

  // Fails on any other key, with its likely spelling.
  void allow_only(const std::vector<std::string>& keys) const;
  // Fails unless "version" is from 1 to `newest`.
  int version(int newest) const;

  bool is_array() const;
  bool is_object() const;
  bool is_number() const;
  bool boolean() const;
  double number() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  // 8, [2, 4], or [2, null] for no upper end.
  IntegerRange integer_range() const;
  // A string, or a number as it would be typed.
  std::string text() const;

 private:
  void expect(bool holds, std::string_view what) const;

  const Json* value_;
  std::string file_;
  std::string path_;
};

// A JSON string read by one of the parsers of typed text, so that their errors name the key.
template <class Parse>
auto parse_word(const JsonView& value, const Parse& parse) {
  const std::string text = value.text();
  return at_place(value.place(), [&] { return parse(text); });
}

// The position of a JSON string among `names`, as `choose` finds it.
std::size_t word_among(const JsonView& value, std::string_view what, std::span<const std::string_view> names);

}  // namespace ringcast
