#include "sim/measure/traces/trace_events.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/core/json.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

using TraceVisit = std::function<void(std::string_view, const TraceRecord&)>;

// The SAX interface of nlohmann/json.
class TraceWalker {
 public:
  TraceWalker(std::string_view text, const std::string& file, const TraceVisit& visit)
      : text_(text), file_(file), visit_(visit) {}

  bool null() { return value(""); }
  bool boolean(bool truth) { return value(truth ? "true" : "false"); }
  bool number_integer(std::int64_t number) { return value(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) { return value(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) { return value(text); }
  bool string(const std::string& text) { return value(text); }
  static bool binary(const Json::binary_t& /*bytes*/) { return true; }
  bool key(const std::string& name) {
    key_ = name;
    return true;
  }

  bool start_object(std::size_t /*size*/) {
    const bool listed = !levels_.empty() && !levels_.back().section.empty() && levels_.back().is_list;
    const bool is_job = levels_.size() == 1 && key_ == "distributedInfo";
    Level level{.record = levels_.empty() || list_ != nullptr ? nullptr : levels_.back().record};
    if (list_ == nullptr && (listed || is_job)) {
      level = {is_job ? "distributedInfo" : levels_.back().section, is_job ? &job_ : &item_};
      level.record->clear();
    }
    return enter(level);
  }

  bool end_object() {
    if (!levels_.back().section.empty()) visit_(levels_.back().section, *levels_.back().record);
    levels_.pop_back();
    return true;
  }

  bool start_array(std::size_t /*size*/) {
    if (levels_.empty()) return enter({"traceEvents", nullptr, true});
    TraceRecord* record = levels_.back().record;
    for (const std::string_view section : {"traceEvents", "deviceProperties", "pg_config"}) {
      if (record != &item_ && list_ == nullptr && key_ == section) return enter({section, nullptr, true});
    }
    if (list_ == nullptr && record != nullptr)
      std::tie(list_, list_depth_) = std::pair(&record->add(key_), levels_.size());
    if (list_ != nullptr) value("[");
    return enter({"", nullptr, true});
  }

  bool end_array() {
    levels_.pop_back();
    if (list_ != nullptr) *list_ += ']';
    if (levels_.size() == list_depth_) list_ = nullptr;
    return true;
  }

  bool parse_error(std::size_t offset, const std::string& /*token*/, const Json::exception& /*error*/) {
    fail_at({file_, line_at(text_, std::min(offset, text_.size()))}, "{}",
            offset > text_.size() ? "the JSON is cut short" : "this is not valid JSON");
  }

 private:
  struct Level {
    std::string_view section;
    TraceRecord* record = nullptr;
    bool is_list = false;
  };

  bool enter(const Level& level) {
    if (levels_.size() == kDeepestJson) fail_at({file_}, "nests deeper than the limit of {}", kDeepestJson);
    levels_.push_back(level);
    return true;
  }

  bool value(std::string_view text) {
    if (list_ != nullptr) {
      if (!list_->empty() && list_->back() != '[') *list_ += ',';
      *list_ += text;
    } else if (!levels_.empty() && levels_.back().record != nullptr) {
      levels_.back().record->add(key_) = text;
    }
    return true;
  }

  std::string_view text_;
  const std::string& file_;
  const TraceVisit& visit_;
  std::vector<Level> levels_;
  std::string key_;
  TraceRecord item_, job_;
  std::string* list_ = nullptr;  // the member that the open lists are written into
  std::size_t list_depth_ = 0;
};

}  // namespace

std::string_view TraceRecord::operator[](std::string_view key) const {
  for (std::size_t i = 0; i < used_; ++i) {
    if (members_[i].first == key) return members_[i].second;
  }
  return {};
}

double TraceRecord::number(std::string_view key) const { return to_number((*this)[key]).value_or(NAN); }

std::string& TraceRecord::add(std::string_view key) {
  if (used_ == members_.size()) members_.emplace_back();
  auto& [name, text] = members_[used_++];
  name = key;
  text.clear();
  return text;
}

void walk_trace(std::string_view text, const std::string& file, const TraceVisit& visit) {
  TraceWalker walker(text, file, visit);
  Json::sax_parse(text.begin(), text.end(), &walker);
}

}  // namespace ringcast
