#include "sim/predict/tuner_warnings.h"

#include <cmath>

#include "sim/collective/algorithms/algorithms.h"
#include "sim/collective/algorithms/choice.h"
#include "sim/core/text.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostCheckedRules = 1000;

const TunerRule* rule_behind(const Communicator& communicator, const Choice& choice) {
  const std::vector<TunerRule>& rules = communicator.variables().tuner;
  if (choice.reason != Reason::tuner) return nullptr;
  return &*std::ranges::find_if(rules, [&](const TunerRule& rule) { return rule.place.text() == choice.source; });
}

// Tries both ends of its sizes, the doublings between, and both sides of every other rule's ends. Empty if one uses it.
std::string why_idle(const Communicator& communicator, Launch launch, const TunerRule& rule) {
  std::vector sizes{rule.smallest, rule.largest};
  for (int power = 0; std::ldexp(1, power) < rule.largest.value; ++power) sizes.push_back(bytes(std::ldexp(1, power)));
  for (const TunerRule& earlier : std::span(communicator.variables().tuner.data(), &rule))
    sizes.insert(sizes.end(), {earlier.smallest - bytes(1), earlier.largest + bytes(1)});
  std::erase_if(sizes, [&](Bytes size) { return size < rule.smallest || size > rule.largest || size == Bytes{}; });
  std::string cause;
  for (const Bytes size : sizes) {
    const Call call{.collective = rule.collective, .size = size, .launch = launch};
    if (!tuner_can_pick(communicator, call, *rule.algorithm, rule.protocol)) {
      cause = fmt::format("{} does not run {} with {} and {} there", communicator.rules().title,
                          name_of(rule.collective), name_of(*rule.algorithm), name_of(rule.protocol));
      continue;
    }
    const TunerRule* used = rule_behind(communicator, choose_as_library(communicator, call));
    // A rule for groups of any shape may stand behind those for this one.
    if (used != nullptr && (used == &rule || (used->ranks && !rule.ranks) || (used->nodes && !rule.nodes))) return "";
    cause = used != nullptr ? fmt::format("earlier rules, such as that of line {}, take its sizes", used->place.line)
                            : communicator.rules().title + " takes its sizes before it asks a tuner";
  }
  return cause;
}

}  // namespace

void warn_of_idle_tuner_rules(const Communicator& communicator, Launch launch, bool is_whole_job, Warnings& warnings) {
  const std::vector<TunerRule>& rules = communicator.variables().tuner;
  if (rules.empty() || communicator.size() == 1) return;
  const std::string group =
      fmt::format("{} on {}", counted(communicator.size(), "rank"), counted(communicator.node_count(), "node"));
  std::size_t matching = 0, own = 0, idle = 0;
  for (const TunerRule& rule : rules) {
    const bool is_for_group = rule.is_for(communicator.node_count(), communicator.size());
    matching += is_for_group ? 1 : 0;
    own += is_for_group && rule.ranks ? 1 : 0;
    if (!rule.algorithm || std::ranges::count(kTunedCollectives, rule.collective) == 0 || idle == kMostTunerWarnings)
      continue;
    std::string cause;
    if (!spec_of(*rule.algorithm).collectives.has(rule.collective)) {
      cause = fmt::format(": {} does not run {}", name_of(*rule.algorithm), name_of(rule.collective));
    } else if (is_for_group && matching <= kMostCheckedRules && rule.registered != (launch != Launch::graph)) {
      cause = why_idle(communicator, launch, rule);
      if (!cause.empty()) cause = fmt::format(" to {}: {}", group, cause);
    }
    if (cause.empty()) continue;
    ++idle;
    warn(warnings, "{}: this rule can never apply{}", rule.place.text(), cause);
  }
  if (!communicator.rules().tuner_plugin.holds(communicator.situation))
    warn(warnings, "{}: its rules are obeyed here, but this version of {} ships no plugin that reads them",
         rules[0].place.file, communicator.rules().title);
  if (is_whole_job && matching == 0) {
    warn(warnings, "{}: no rule can apply to {}; a rule's ranks count the whole group, not one node",
         rules[0].place.file, group);
  } else if (is_whole_job && own == 0 &&
             std::ranges::any_of(rules, [](const TunerRule& rule) { return rule.ranks.has_value(); })) {
    warn(warnings, "{}: it names other groups, so {} get only its general rules", rules[0].place.file, group);
  }
}

void warn_of_uncovered_call(const Communicator& communicator, const Choice& choice, Warnings& warnings) {
  if (communicator.variables().tuner.empty() || !asks_tuner(choice) ||
      !communicator.rules().tuner_needs_every_rule.holds(communicator.situation))
    return;
  if (const TunerRule* rule = rule_behind(communicator, choice); rule != nullptr && !rule->leaves_channels) return;
  warn(warnings,
       "{}'s example tuner plugin answers one channel where no rule matches or a rule says -1; the default count is "
       "assumed here, so cover every size, and write 0 for the default count",
       communicator.rules().title);
}

}  // namespace ringcast
