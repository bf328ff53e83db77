#include "sim/compare/diagnose/causes.h"

#include <array>
#include <cmath>

#include "sim/core/statistics.h"

namespace ringcast {
namespace {

// Causes tie when their misfits differ by less than one range of sizes being off by its band.
constexpr double kTiedMisfit = 1;
// One that is worse than the best by a range being off by twice its band no longer fits.
constexpr double kRuledOutMisfit = 4;
// A long ladder has a rung near any run, so its fit says less: each doubling of its length costs this much misfit.
constexpr double kMisfitPerDoubling = 0.04;
constexpr double kSettingOfOneHost = 0.4;
constexpr std::size_t kProbeSizes = 3;
// An experiment parts two causes if their times differ by this factor.
constexpr double kClearlyApart = 1.25;

// Squared up to two bands and linear beyond, so that a few odd sizes do not decide.
double size_misfit(double bands) { return bands <= 2 ? bands * bands : 4 * bands - 4; }

Cause fit_cause(const Suspect& suspect, const std::vector<CollectiveResult>& results, const Judgement& judgement) {
  Cause cause{suspect};
  std::array<double, 3> sums{}, counts{};
  std::vector<JudgedSize> under_fault = judgement.sizes;
  for (std::size_t i = 0; i < results.size(); ++i) {
    JudgedSize& size = under_fault[i];
    cause.times.push_back(size.predicted.time = results[i].time);
    if (size.mark == SizeMark::spike) continue;
    // What TCP costs a small message depends on the host, and no sweep of it was fitted.
    if (suspect.kind == CauseKind::sockets && size.range != SizeRange::large)
      size.doubt = std::max(size.doubt, results[i].trust.band.value_or(0));
    sums.at(static_cast<int>(size.range)) += size_misfit(std::abs(std::log(size.ratio())) / std::log1p(size.doubt));
    counts.at(static_cast<int>(size.range)) += 1;
    cause.error += std::abs(1 / size.ratio() - 1);
    // No fault was calibrated, so its prediction has twice the band.
    size.limit = 1 + 2 * size.doubt;
  }
  for (std::size_t range = 0; range < sums.size(); ++range) cause.misfit += sums[range] / std::max(1.0, counts[range]);
  cause.error /= counts[0] + counts[1] + counts[2];
  const Judgement again = judge_times(std::move(under_fault));
  cause.explains = again.health != Health::slow &&
                   std::none_of(again.ranges.begin(), again.ranges.end(), [](const auto& range) { return range.fast; });
  return cause;
}

// Staging in host memory always costs, even where the model sees no gain from ending it. Anything else that was seen
// must cost in the model.
bool is_proven_harm(const Cause& cause, const Judgement& judgement) {
  using enum CauseKind;
  const CauseKind kind = cause.suspect.kind;
  return cause.suspect.seen && (cause.suspect.quote || !cause.suspect.setting.empty()) &&
         (kind == gdr_off || kind == p2p_off || kind == sockets ||
          cause.times.back() > judgement.sizes.back().predicted.time * 1.05);
}

// What was seen settles a tie with guesses.
void mark_ties(std::vector<Cause>& causes) {
  if (causes.empty()) return;
  const double best =
      std::ranges::min(causes, {}, [](const Cause& cause) { return std::pair(!cause.explains, cause.misfit); }).misfit;
  // Where even the best misses by more than a band, the model is that much less able to choose.
  const double unit = std::max(1.0, best);
  for (Cause& cause : causes)
    cause.explains = cause.explains && (cause.suspect.seen || cause.misfit <= best + unit * kRuledOutMisfit);
  const auto ties = [&](const Cause& cause) {
    return cause.explains && cause.misfit + std::min(cause.rarity, 0.0) <= best + unit * kTiedMisfit;
  };
  if (std::ranges::count_if(causes, ties) < 2 ||
      std::ranges::any_of(causes, [](const Cause& cause) { return cause.suspect.seen; }))
    return;
  for (Cause& cause : causes) cause.tied = ties(cause);
}

void keep_one_ring(Communicator& communicator) {
  for (auto& type : communicator.types) {
    NodeType narrowed = *type;
    for (RingSet* set : {&narrowed.rings, &narrowed.chains}) *set = {{set->rings[0]}, set->planned / set->size()};
    type = std::make_shared<NodeType>(std::move(narrowed));
  }
  agree_on_channels(communicator);
}

int pairs_parted(const std::vector<Bandwidth>& rates) {
  int pairs = 0;
  for (const Bandwidth a : rates) {
    pairs += std::count_if(rates.begin(), rates.end(), [&](Bandwidth b) { return a > b * kClearlyApart; });
  }
  return pairs;
}

}  // namespace

// Empty if the system cannot run with that fault at all.
const std::vector<CollectiveResult>& CauseSearch::simulate(const Suspect& suspect, Collective collective,
                                                           const std::vector<Bytes>& sizes) {
  const auto [entry, is_new] =
      known_.try_emplace({std::string(name_of(suspect.kind)) + suspect.options(), collective, sizes});
  if (!is_new) return entry->second;
  SystemOptions options = options_;
  options.set.insert(options.set.end(), suspect.set.begin(), suspect.set.end());
  options.env.insert(options.env.end(), suspect.env.begin(), suspect.env.end());
  if (!suspect.launch.empty()) options.launch = suspect.launch;
  if (!suspect.topology.empty()) options.topology = suspect.topology;
  CollectiveRequest request = request_;
  request.collective = collective;
  request.sizes = sizes;
  try {
    const System system(options);
    Communicator communicator = system.communicator();
    if (suspect.kind == CauseKind::one_ring) keep_one_ring(communicator);
    entry->second = predict_collective(system, communicator, request).results;
  } catch (const InputError&) {
    entry->second.clear();
  }
  return entry->second;
}

// Bisects on the few largest sizes, which is cheap, and then fits the rungs around that place on all of them.
std::optional<Cause> CauseSearch::climb(const SuspectLadder& ladder, const Judgement& judgement) {
  const std::size_t first_probe = request_.sizes.size() - std::min(kProbeSizes, request_.sizes.size());
  const std::vector<Bytes> probes(request_.sizes.begin() + first_probe, request_.sizes.end());
  const auto too_mild = [&](const Suspect& suspect) {
    std::vector<double> ratios;
    for (const CollectiveResult& result : simulate(suspect, request_.collective, probes)) {
      ratios.push_back(judgement.sizes[first_probe + ratios.size()].measured / result.time);
    }
    return !ratios.empty() && lower_median(ratios) > 1;
  };
  std::size_t low = 0, high = ladder.size() - 1;
  while (high - low > 1) {
    const std::size_t middle = (low + high) / 2;
    (too_mild(ladder[middle]) ? low : high) = middle;
  }
  std::optional<Cause> best;
  for (std::size_t rung = low; rung <= high; ++rung) {
    const auto& results = simulate(ladder[rung], request_.collective, request_.sizes);
    if (results.empty()) continue;
    Cause cause = fit_cause(ladder[rung], results, judgement);
    cause.misfit += kMisfitPerDoubling * std::log2(ladder.size());
    if (!best || cause.misfit < best->misfit) best = std::move(cause);
  }
  return best;
}

std::vector<Cause> CauseSearch::rank(const std::vector<SuspectLadder>& ladders, const Judgement& judgement,
                                     bool others_are_sound) {
  std::vector<CollectiveResult> sound;
  sound.reserve(judgement.sizes.size());
  for (const JudgedSize& size : judgement.sizes) sound.push_back(size.predicted);
  const double without_fault = fit_cause({}, sound, judgement).misfit;
  const auto order = [](const Cause& cause) {
    return std::tuple(!cause.suspect.seen, !cause.explains, cause.misfit + cause.rarity);
  };
  std::map<CauseKind, Cause> best_of_kind;
  for (const SuspectLadder& ladder : ladders) {
    auto cause = climb(ladder, judgement);
    if (!cause || !(cause->misfit <= 0.8 * without_fault || is_proven_harm(*cause, judgement))) continue;
    const CauseFacts& facts = facts_of(cause->suspect.kind);
    cause->rarity =
        facts.rarity + cause->suspect.rarity + (others_are_sound && facts.is_setting ? kSettingOfOneHost : 0);
    Cause& best = best_of_kind.try_emplace(cause->suspect.kind, *cause).first->second;
    if (order(*cause) < order(best)) best = *cause;
  }
  std::vector<Cause> causes;
  causes.reserve(best_of_kind.size());
  for (const auto& [kind, cause] : best_of_kind) causes.push_back(cause);
  mark_ties(causes);
  std::ranges::stable_sort(
      causes, {}, [&](const Cause& cause) { return std::tuple(!cause.suspect.seen, !cause.tied, order(cause)); });
  return causes;
}

// Only collectives that treat all links alike are tried, since a suspect does not say which link it is.
std::optional<Experiment> CauseSearch::tell_apart(const std::vector<Cause>& causes) {
  const std::vector<Bytes> sizes{gib(1), mib(1), kib(1)};
  std::optional<Experiment> best;
  for (const Collective collective : {Collective::alltoall, Collective::all_reduce, Collective::all_gather}) {
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const bool was_measured =
          collective == request_.collective && sizes[i] >= request_.sizes.front() && sizes[i] <= request_.sizes.back();
      if (was_measured) continue;
      Experiment experiment{collective, sizes[i]};
      for (const Cause& cause : causes) {
        if (!cause.tied) continue;
        const auto& results = simulate(cause.suspect, collective, sizes);
        experiment.bus_bandwidths.push_back(results.empty() ? Bandwidth{} : results[i].bus_bandwidth());
      }
      if (pairs_parted(experiment.bus_bandwidths) > (best ? pairs_parted(best->bus_bandwidths) : 0)) best = experiment;
    }
  }
  return best;
}

}  // namespace ringcast
