// The library's parser, with our limits. Its own way to check a document as it is read, a callback, takes time in the
// square of a list's length, so the values are put together here.
#include <nlohmann/json.hpp>

#include "sim/core/json.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

// An ordered object finds a key by looking at each, so reading one takes time in the square of this.
constexpr std::size_t kMostJsonKeys = 20'000;

class JsonBuilder final : public Json::json_sax_t {
 public:
  JsonBuilder(std::string_view text, const std::string& file) : text_(text), file_(file) {}

  Json take() { return std::move(values_.back()); }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_array(std::size_t /*count*/) override { return open(); }
  bool start_object(std::size_t /*count*/) override { return open(); }

  bool key(string_t& name) override {
    keys_.push_back(name);
    return true;
  }

  bool end_array() override {
    const auto first = values_.begin() + starts_.back();
    return close(Json::array_t(std::make_move_iterator(first), std::make_move_iterator(values_.end())));
  }

  bool end_object() override {
    const std::size_t count = values_.size() - starts_.back(), first_key = keys_.size() - count;
    if (count > kMostJsonKeys) fail_at({file_}, "has an object with more than the limit of {} keys", kMostJsonKeys);
    Json::object_t object;
    object.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      const std::string& name = keys_[first_key + i];
      if (!object.emplace(name, std::move(values_[starts_.back() + i])).second)
        fail_at({file_}, "the key '{}' appears twice in one object", name);
    }
    keys_.resize(first_key);
    return close(std::move(object));
  }

  bool parse_error(std::size_t byte, const std::string& /*token*/, const Json::exception& error) override {
    if (dynamic_cast<const Json::out_of_range*>(&error) != nullptr)
      fail_at({file_}, "holds a number that is too large");
    const std::string_view message = error.what();
    fail_at({file_, line_at(text_, byte - 1)}, "not valid JSON: {}", message.substr(message.find(": ") + 2, 200));
  }

 private:
  bool add(Json value) {
    values_.push_back(std::move(value));
    return true;
  }

  bool open() {
    if (starts_.size() > kDeepestJson) fail_at({file_}, "is nested deeper than the limit of {}", kDeepestJson);
    starts_.push_back(values_.size());
    return true;
  }

  bool close(Json whole) {
    values_.resize(starts_.back());
    starts_.pop_back();
    return add(std::move(whole));
  }

  std::string_view text_;
  const std::string& file_;
  // Of the lists and objects that are open, one after the other.
  std::vector<Json> values_;
  std::vector<std::string> keys_;
  std::vector<std::size_t> starts_;
};

}  // namespace

Json parse_json(std::string_view text, const std::string& file) {
  JsonBuilder builder(text, file);
  Json::sax_parse(text, &builder, Json::input_format_t::json, true, true);
  return builder.take();
}

}  // namespace ringcast
