// From the winners at some sizes to rules for ranges of them.
#pragma once

#include "sim/compare/tune/search.h"
#include "sim/compare/tune/tune.h"

namespace ringcast {

TunedRule rule_for(const SettingSearch& search, const Setting& setting, Bytes smallest, Bytes largest);

// None reaches past `sizes`.
std::vector<TunedRule> rules_over(SettingSearch& search, const std::vector<Bytes>& sizes, double tolerance);

// For a plugin that gives one channel to any call without a rule: adds the library's own choice for every size of the
// group's that `rules` leave out, and a rough one for all other groups.
void cover_group(const System& system, const Communicator& communicator, DataType type, std::vector<TunedRule>& rules);
void cover_other_groups(const System& system, DataType type, std::vector<TunedRule>& rules);

}  // namespace ringcast
