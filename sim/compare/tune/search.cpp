#include "sim/compare/tune/search.h"

#include "sim/collective/algorithms/algorithms.h"
#include "sim/collective/algorithms/choice.h"

namespace ringcast {
namespace {

constexpr double kLeastGain = 0.01;
constexpr Bytes kLeastForAChannel = kib(16);  // the libraries leave a channel idle that would get less
constexpr int kChannelStep = 8;
// What other channels can gain at most, and from how much slower than the best count the search for fewer stops.
constexpr double kChannelGain = 1.1, kTooFewChannels = 1.15;

double doubt_factor(const Belief& a, const Belief& b) {
  return std::exp(kBandDeviations * Beliefs::doubt_between(a, b));
}

// Most first. NVLS was measured only on all its channels.
std::vector<int> channel_counts(const Communicator& communicator, const Call& call, Algorithm algorithm, int own) {
  const int most = communicator.channels.collective;
  std::vector<int> counts;
  for (int count = 1; count < most; count += std::min(count, kChannelStep)) counts.push_back(count);
  counts.push_back(most);
  std::erase_if(
      counts, [&](int count) { return is_nvls(algorithm) || (count > own && call.size < kLeastForAChannel * count); });
  std::ranges::reverse(counts);
  return counts;
}

}  // namespace

double Contest::worst_ratio(const Belief& other) const {
  return other.time() / usual.time() * doubt_factor(usual, other);
}

bool Contest::is_beaten_by(const Belief& other) const { return worst_ratio(other) < 1 - kLeastGain; }

std::vector<const Candidate*> Contest::winners(double tolerance, bool or_doubt) const {
  std::vector<const Candidate*> found;
  for (const Candidate& candidate : candidates) {
    if (is_beaten_by(candidate.belief)) found.push_back(&candidate);
  }
  if (found.empty()) return found;
  const Belief& best =
      (*std::ranges::min_element(found, {}, [&](const Candidate* each) { return worst_ratio(each->belief); }))->belief;
  std::erase_if(found, [&](const Candidate* each) {
    const double near = std::max(1 + tolerance, or_doubt ? doubt_factor(each->belief, best) : 1);
    return each->belief.time() > best.time() * near || worst_ratio(each->belief) > worst_ratio(best) * near;
  });
  std::ranges::stable_sort(found, {}, [](const Candidate* each) { return each->belief.choice.channels; });
  return found;
}

SettingSearch::SettingSearch(const System& system, const Communicator& communicator, Collective collective,
                             DataType type, Beliefs& beliefs)
    : request_{.collective = collective, .type = type}, timer_(system, communicator, request_), beliefs_(beliefs) {}

bool SettingSearch::can_pick(const Call& call, Algorithm algorithm, Protocol protocol) const {
  return !barred_.contains({algorithm, protocol}) && tuner_can_pick(communicator(), call, algorithm, protocol);
}

std::vector<Setting> SettingSearch::settings_at(Bytes size) const {
  const Call call = call_of(size);
  std::vector<Setting> settings;
  if (call.size == Bytes{} || !asks_tuner(timer_.choose(call))) return settings;
  for (const Algorithm algorithm : kTunedAlgorithms) {
    for (const Protocol protocol : kProtocols) {
      if (!can_pick(call, algorithm, protocol)) continue;
      settings.push_back({algorithm, protocol});
      const int own = spec_of(algorithm).channels(communicator(), call, protocol);
      for (const int count : channel_counts(communicator(), call, algorithm, own))
        settings.push_back({algorithm, protocol, count});
    }
  }
  return settings;
}

Belief SettingSearch::believed(Bytes size, const Choice& choice) {
  const Call call = call_of(size);
  auto [time, doubt] = timer_.estimate(call, choice);
  Belief belief{
      call.collective,  std::max(call.size, bytes(1)),
      choice,           time,
      std::move(doubt), choice.algorithm != timer_.choose(call).algorithm && is_measured(choice, call.collective)};
  beliefs_.update(belief);
  return belief;
}

std::optional<Belief> SettingSearch::believed(Bytes size, const Setting& setting) try {
  const Call call = call_of(size);
  if (!can_pick(call, setting.algorithm, setting.protocol)) return std::nullopt;
  const int own = spec_of(setting.algorithm).channels(communicator(), call, setting.protocol);
  return believed(size, Choice{setting.algorithm, setting.protocol, setting.channels.value_or(own), Reason::tuner});
} catch (const NoPath&) {
  return std::nullopt;  // it crosses between rails that no switch joins
}

void SettingSearch::add_channel_counts(Bytes size, const Candidate& own, Contest& contest) {
  Duration best = own.belief.time();
  const int usual = own.belief.choice.channels;
  for (const int count : channel_counts(communicator(), call_of(size), own.setting.algorithm, usual)) {
    const Setting setting{own.setting.algorithm, own.setting.protocol, count};
    const auto belief = count == usual ? own.belief : believed(size, setting);
    if (!belief) continue;
    contest.candidates.push_back({setting, *belief});
    best = std::min(best, belief->time());
    if (count < usual && belief->time() > best * kTooFewChannels) break;
  }
}

Contest& SettingSearch::contest_at(Bytes size) {
  const auto [known, is_new] = contests_.try_emplace(call_of(size).size);
  Contest& contest = known->second;
  if (!is_new) {
    beliefs_.update(contest.usual);
    for (Candidate& candidate : contest.candidates) beliefs_.update(candidate.belief);
    return contest;
  }
  contest.usual = believed(size, usual_choice(size));
  for (const Setting& setting : settings_at(size)) {
    if (const auto belief = setting.channels ? std::nullopt : believed(size, setting))
      contest.candidates.push_back({setting, *belief});
  }
  const std::vector<Candidate> with_own_channels = contest.candidates;
  if (with_own_channels.empty()) return contest;
  const Belief& best =
      std::ranges::min_element(with_own_channels, {}, [](const Candidate& each) { return each.belief.time(); })->belief;
  for (const Candidate& own : with_own_channels) {
    if (own.belief.time() < best.time() * doubt_factor(own.belief, best) * kChannelGain)
      add_channel_counts(size, own, contest);
  }
  return contest;
}

bool picks_alike(const Choice& a, const Choice& b) { return a.algorithm == b.algorithm && a.protocol == b.protocol; }

std::pair<Bytes, Bytes> switch_between(const SettingSearch& search, Bytes smaller, Bytes larger) {
  const Choice first = search.usual_choice(smaller);
  while (larger - smaller > bytes(1)) {
    const Bytes middle = bytes(std::floor((smaller + larger).value / 2));
    (picks_alike(search.usual_choice(middle), first) ? smaller : larger) = middle;
  }
  return {smaller, larger};
}

}  // namespace ringcast
