#include "sim/collective/library/rule.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/core/text.h"

namespace ringcast {
namespace {

using Words = std::span<const std::string_view>;
constexpr double kLargestRuleValue = 1e15;
constexpr double kLargestRuleCount = 4096;

struct SituationProperty {
  std::string_view name;
  int (*of)(const Situation&);
  Words words = {};
};

template <auto Member>
int member_of(const Situation& situation) {
  return static_cast<int>(situation.*Member);
}

// A range in a rule ends at the largest int, which so stands for any size beyond.
int whole_count(double value) { return static_cast<int>(std::min<double>(std::ceil(value), INT32_MAX)); }

constexpr std::array<SituationProperty, 26> kSituationProperties{{
    {"nodes", member_of<&Situation::nodes>},
    {"ranks", member_of<&Situation::ranks>},
    {"local_ranks", member_of<&Situation::local_ranks>},
    {"rings", member_of<&Situation::rings>},
    {"peer_channels", member_of<&Situation::peer_channels>},
    {"fabric", member_of<&Situation::fabric>},
    {"full_mesh", member_of<&Situation::full_mesh>},
    {"gdr", member_of<&Situation::gdr>},
    {"near_nics", member_of<&Situation::near_nics>},
    {"pxn", member_of<&Situation::pxn>},
    {"partitioned", member_of<&Situation::partitioned>},
    {"ll128_asked", member_of<&Situation::ll128_asked>},
    {"ll128_forced", member_of<&Situation::ll128_forced>},
    {"nic_GBps", [](const Situation& s) { return whole_count(s.nic_rate.gb_per_s()); }},
    {"bytes", [](const Situation& s) { return whole_count(s.size.value); }},
    {"rank_bytes", [](const Situation& s) { return whole_count(s.size.value / s.ranks); }},
    {"channel_bytes", [](const Situation& s) { return whole_count(std::floor(s.size.value / s.ranks / s.channels)); }},
    {"fp8", [](const Situation& s) { return static_cast<int>(s.type == DataType::fp8); }},
    {"launch", member_of<&Situation::launch>, kLaunchNames},
    {"tables", member_of<&Situation::tables>},
    {"matched", member_of<&Situation::matched>},
    {"cpu", [](const Situation& s) { return static_cast<int>(s.cpu.vendor); }, kCpuVendorNames},
    {"cpu_model", [](const Situation& s) { return s.cpu.model; }},
    {"collective", member_of<&Situation::collective>, kCollectiveNames},
    {"protocol", member_of<&Situation::protocol>, kProtocolNames},
}};

SituationProperty find_property(const std::string& name, const Place& place) {
  std::array<std::string_view, kSituationProperties.size()> names;
  std::transform(kSituationProperties.begin(), kSituationProperties.end(), names.begin(),
                 [](const auto& each) { return each.name; });
  return kSituationProperties.at(at_place(place, [&] { return choose(name, "condition", names); }));
}

double read_scalar(const JsonView& value, Words words) {
  if (!words.empty()) return word_among(value, "value", words);
  const double number = value.json().is_boolean() ? value.boolean() : value.number();
  if (number < 0 || number > kLargestRuleValue) fail_at(value.place(), "must be from 0 to {:g}", kLargestRuleValue);
  return number;
}

// One for every protocol, or an object with one for each.
ByProtocol<std::optional<double>> read_rule_value(const JsonView& value, Words words) {
  if (value.is_object()) value.allow_only({kProtocolNames.begin(), kProtocolNames.end()});
  const auto of = [&](const char* protocol) {
    const auto own = value.is_object() ? value.find(protocol) : value;
    return own ? std::optional(read_scalar(*own, words)) : std::nullopt;
  };
  return {of("ll"), of("ll128"), of("simple")};
}

std::vector<IntegerRange> read_allowed(const JsonView& value, Words words) {
  if (words.empty() && !value.json().is_boolean()) return {value.integer_range()};
  std::vector<IntegerRange> allowed;
  for (const JsonView& item : value.one_or_more()) {
    const auto number = static_cast<std::int64_t>(read_scalar(item, words));
    allowed.push_back({number, number});
  }
  return allowed;
}

}  // namespace

Situation Situation::with(Protocol used) const {
  Situation situation = *this;
  situation.protocol = used;
  return situation;
}

Rule::Case Rule::read_case(const JsonView& entry, Words words) {
  Case read;
  for (const auto& [key, value] : entry.members()) {
    if (key == "value") {
      read.value = read_rule_value(value, words);
    } else if (key == "times") {
      read.times = find_property(value.text(), value.place()).of;
    } else {
      const SituationProperty property = find_property(key, entry.place());
      read.conditions.push_back({property.of, read_allowed(value, property.words)});
    }
  }
  return read;
}

Rule::Rule(const JsonView& rules, const std::string& key, Words words) : place_{rules.place().text() + ": " + key} {
  const auto rule = rules.find(key);
  if (!rule) return;
  if (!rule->is_array()) {
    cases_.push_back({{}, read_rule_value(*rule, words)});
    return;
  }
  for (const JsonView& entry : rule->items()) cases_.push_back(read_case(entry, words));
}

std::optional<double> Rule::find(const Situation& situation) const {
  const auto is_met = [&](const Condition& condition) {
    const int value = condition.property(situation);
    return std::any_of(condition.allowed.begin(), condition.allowed.end(),
                       [&](IntegerRange range) { return range.holds(value); });
  };
  for (const Case& each : cases_) {
    if (!std::all_of(each.conditions.begin(), each.conditions.end(), is_met)) continue;
    const std::optional<double> value = each.value[situation.protocol];
    return value && each.times != nullptr ? *value * each.times(situation) : value;
  }
  return std::nullopt;
}

double Rule::operator()(const Situation& situation) const {
  const auto value = find(situation);
  if (!value)
    fail_at(place_, "gives no value for {} on {}", counted(situation.ranks, "rank"), counted(situation.nodes, "node"));
  return *value;
}

int Rule::count(const Situation& situation) const {
  const double value = (*this)(situation);
  if (value < 1 || value > kLargestRuleCount)
    fail_at(place_, "must be from 1 to {:g}, not {:g}", kLargestRuleCount, value);
  return static_cast<int>(value);
}

}  // namespace ringcast
