// Every setting is tried at each doubling, and on both sides of each size at which the library changes its own pick.
// Between those only the two neighbouring winners are, on a grid eight times as fine.
#include "sim/compare/tune/ranges.h"

#include <set>

#include "sim/collective/algorithms/choice.h"

namespace ringcast {
namespace {

constexpr int kFineSteps = 8;
constexpr double kStickiness = 0.005;  // by which a setting must lose to be replaced

struct Decision {
  Bytes size;
  std::optional<Setting> setting;  // absent where the default stays
  double gain = 0;
  bool measured = false;
  double worst_ratio = 1;
  int channels = 1;
};

Decision decision_for(const Contest& contest, const Candidate& winner) {
  return {contest.usual.size,
          winner.setting,
          1 - winner.belief.time() / contest.usual.time(),
          contest.usual.measured && winner.belief.measured,
          contest.worst_ratio(winner.belief),
          winner.belief.choice.channels};
}

std::set<Bytes> searched_sizes(const SettingSearch& search, const std::vector<Bytes>& asked) {
  std::set<Bytes> sizes;
  const auto add = [&](Bytes size) { sizes.insert(search.call_of(size).size); };
  std::ranges::for_each(asked, add);
  sizes.erase(Bytes{});
  for (auto size = sizes.begin(); size != sizes.end() && std::next(size) != sizes.end(); ++size) {
    if (*std::next(size) > *size * 2.5) add(*size * 2);
  }
  const std::vector doublings(sizes.begin(), sizes.end());
  for (std::size_t i = 1; i < doublings.size(); ++i) {
    const Choice before = search.usual_choice(doublings[i - 1]), after = search.usual_choice(doublings[i]);
    if (!asks_tuner(before) || !asks_tuner(after) || picks_alike(before, after)) continue;
    const auto [last, first] = switch_between(search, doublings[i - 1], doublings[i]);
    add(last);
    add(first);
  }
  return sizes;
}

// By setting, at each of some sizes in a row.
using CommonWinners = std::map<Setting, std::vector<Decision>>;

// The fewest channels among those that are within `tolerance` of the best over all the sizes.
std::vector<Decision> best_among(const CommonWinners& common, double tolerance) {
  const auto mean = [](const CommonWinners::value_type& entry, auto Decision::*member) {
    double sum = 0;
    for (const Decision& decision : entry.second) sum += std::log(decision.*member);
    return sum / static_cast<double>(entry.second.size());
  };
  const auto worst = [&](const auto& entry) { return mean(entry, &Decision::worst_ratio); };
  const double near = worst(*std::ranges::min_element(common, {}, worst)) + std::log1p(tolerance);
  return std::ranges::min_element(
             common, {},
             [&](const auto& entry) { return std::pair(worst(entry) > near, mean(entry, &Decision::channels)); })
      ->second;
}

// One setting serves for as many sizes in a row as it wins at. Until something is measured, a setting that the model
// cannot tell from the best wins too, which keeps the rules few.
std::vector<Decision> decide(SettingSearch& search, const std::set<Bytes>& sizes, double tolerance) {
  std::vector<Decision> decisions;
  CommonWinners common;
  const auto close_range = [&] {
    if (!common.empty()) std::ranges::copy(best_among(common, tolerance), std::back_inserter(decisions));
  };
  for (const Bytes size : sizes) {
    const Contest& contest = search.contest_at(size);
    CommonWinners here, longer;
    for (const Candidate* winner : contest.winners(tolerance, contest.usual.weights.empty())) {
      here[winner->setting] = {decision_for(contest, *winner)};
      if (common.contains(winner->setting))
        (longer[winner->setting] = common[winner->setting]).push_back(here[winner->setting][0]);
    }
    if (longer.empty()) close_range();
    common = longer.empty() ? here : longer;
    if (here.empty()) decisions.push_back({size});
  }
  close_range();
  return decisions;
}

// The winner changes at most once on the way: `left` holds until `right` is faster, or until it gains too little.
void decide_between(SettingSearch& search, const Decision& left, const Decision& right,
                    std::vector<Decision>& decisions) {
  std::optional<Setting> holder = left.setting;
  const int steps = static_cast<int>(std::ceil(kFineSteps * std::log2(right.size / left.size) - 1e-6));
  for (int step = 1; step < steps && (holder || right.setting); ++step) {
    const Bytes size =
        search.call_of(bytes(std::round(left.size.value * std::pow(right.size / left.size, 1.0 * step / steps)))).size;
    const Choice usual = search.usual_choice(size);
    if (size <= decisions.back().size) continue;
    Contest contest{search.believed(size, usual)};
    for (const auto& setting : std::set{holder, right.setting}) {
      const auto belief = setting && asks_tuner(usual) ? search.believed(size, *setting) : std::nullopt;
      if (belief) contest.candidates.push_back({*setting, *belief});
    }
    const auto winners = contest.winners(kStickiness);
    const auto held = std::ranges::find(winners, holder, &Candidate::setting);
    decisions.push_back(winners.empty() ? Decision{size}
                                        : decision_for(contest, held != winners.end() ? **held : *winners[0]));
    if (decisions.back().setting != holder) holder.reset();
  }
}

}  // namespace

TunedRule rule_for(const SettingSearch& search, const Setting& setting, Bytes smallest, Bytes largest) {
  const Communicator& communicator = search.communicator();
  return {{.collective = search.call_of(smallest).collective,
           .smallest = smallest,
           .largest = largest,
           .algorithm = setting.algorithm,
           .protocol = setting.protocol,
           .channels = setting.channels,
           .nodes = communicator.node_count(),
           .ranks = communicator.size(),
           .leaves_channels = !communicator.rules().tuner_needs_every_rule.holds(communicator.situation)}};
}

std::vector<TunedRule> rules_over(SettingSearch& search, const std::vector<Bytes>& sizes, double tolerance) {
  const std::vector<Decision> searched = decide(search, searched_sizes(search, sizes), tolerance);
  std::vector<Decision> decisions;
  for (const Decision& next : searched) {
    if (!decisions.empty()) decide_between(search, Decision(decisions.back()), next, decisions);
    decisions.push_back(next);
  }
  std::vector<TunedRule> rules;
  std::optional<Setting> open;
  for (const auto& [size, setting, gain, measured, worst_ratio, channels] : decisions) {
    const auto before = std::exchange(open, setting);
    if (!setting) continue;
    if (before) rules.back().largest = size - bytes(1);
    if (before != setting) {
      rules.push_back(rule_for(search, *setting, size, size));
      rules.back().least_gain = rules.back().most_gain = gain;
    }
    TunedRule& rule = rules.back();
    rule.largest = size;
    rule.least_gain = std::min(rule.least_gain, gain);
    rule.most_gain = std::max(rule.most_gain, gain);
    if (measured) rule.basis = TunedRule::Basis::measured;
  }
  // One that wins only just beside a switch of the library's is not worth its line.
  std::erase_if(rules, [&](const TunedRule& rule) {
    const auto is_within = [&](Bytes size) { return rule.holds(search.call_of(size).size); };
    return rule.largest < rule.smallest * std::exp2(1.0 / kFineSteps) && std::ranges::none_of(sizes, is_within);
  });
  for (TunedRule& rule : rules) {
    const auto unsureness = [&](const Decision& each) { return std::pair(!rule.holds(each.size), each.worst_ratio); };
    rule.surest = std::ranges::min(searched, {}, unsureness).size;
  }

  return rules;
}

void cover_group(const System& system, const Communicator& communicator, DataType type, std::vector<TunedRule>& rules) {
  Beliefs none;
  for (const Collective collective : kTunedCollectives) {
    const SettingSearch search(system, communicator, collective, type, none);
    std::map<Bytes, Bytes> taken{{kLargestSize + bytes(1), {}}};
    for (const TunedRule& rule : rules) {
      if (rule.collective == collective && rule.is_for(communicator.node_count(), communicator.size()))
        taken[rule.smallest] = rule.largest;
    }
    Bytes from;
    for (const auto& [smallest, largest] : taken) {
      while (from < smallest) {
        const Choice usual = search.usual_choice(from);
        Bytes to = from;
        // The library may come back to a pick that it left, so no step is more than a quarter.
        for (Bytes next = to; to + bytes(1) < smallest && to == next;) {
          next = std::min(bytes(std::floor(to.value * 1.25) + 1), smallest - bytes(1));
          to = picks_alike(search.usual_choice(next), usual) ? next : switch_between(search, to, next).first;
        }
        if (asks_tuner(usual) && std::ranges::count(kTunedAlgorithms, usual.algorithm) > 0) {
          rules.push_back(rule_for(search, {usual.algorithm, usual.protocol}, from, to));
          rules.back().basis = TunedRule::Basis::as_default;
        }
        from = to + bytes(1);
      }
      from = largest + bytes(1);
    }
  }
}

// Groups within a node choose as one node does, and all others as the whole system. Not every group can run NVLS or
// PAT.
void cover_other_groups(const System& system, DataType type, std::vector<TunedRule>& rules) {
  const auto copy_defaults = [&](const Communicator& group, std::optional<int> nodes) {
    std::vector<TunedRule> defaults;
    cover_group(system, group, type, defaults);
    for (TunedRule rule : defaults) {
      rule.algorithm = rule.algorithm == Algorithm::tree || rule.algorithm == Algorithm::nvls_tree ? Algorithm::tree
                                                                                                   : Algorithm::ring;
      rule.nodes = nodes;
      rule.ranks.reset();
      rule.basis = TunedRule::Basis::other_groups;
      rules.push_back(rule);
    }
  };
  std::vector<int> first_node;
  for (int rank = 0; rank < std::ssize(system.ranks); ++rank) {
    if (system.ranks[rank].node == system.ranks[0].node) first_node.push_back(rank);
  }
  if (first_node.size() > 1 && first_node.size() < system.ranks.size())
    copy_defaults(system.communicator(first_node), 1);
  copy_defaults(system.communicator(), std::nullopt);
}

}  // namespace ringcast
