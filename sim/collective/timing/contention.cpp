#include "sim/collective/timing/contention.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <unordered_map>

namespace ringcast {
namespace {

// A link that has less than this share of the work of a stage's busiest does not set that stage's pace.
constexpr double kFarLessBusy = 0.25;

using Fingerprint = std::uint64_t;

Fingerprint mixed(Fingerprint seed, double value) {
  const Fingerprint product = (seed ^ std::bit_cast<Fingerprint>(value)) * 0x9e3779b97f4a7c15U;
  return product ^ (product >> 29U);
}

// Equal for stages that are at work alike, as those of symmetric ranks are.
Fingerprint fingerprint_of(const Stage& stage) {
  Fingerprint print = 0;
  for (const double value : {stage.chunks, stage.alone, stage.busy.first, stage.start, stage.end})
    print = mixed(print, value);
  return print;
}

// The share of its bytes that a stage has moved by then: the first and last chunks in their own spans, the rest evenly.
double done_by(const Stage& stage, double time) {
  const auto part = [&](double from, double to) {
    return time <= from ? 0 : time >= to ? 1 : (time - from) / (to - from);
  };
  if (stage.chunks == 1) return part(stage.start, stage.end);
  const double second = stage.start + stage.busy.first;
  const double final = stage.end - stage.busy.last;
  return (part(stage.start, second) + (stage.chunks - 2) * part(second, final) + part(final, stage.end)) / stage.chunks;
}

// For each link, the first that is used just as it is; nothing if it can make none of its stages slower than it is
// alone.
std::vector<std::optional<int>> find_examples(std::span<const Stage> stages, std::span<const Fingerprint> prints,
                                              std::span<const StageUse> uses, std::span<const double> link_times) {
  std::vector<Fingerprint> of_link(link_times.size());
  std::vector<std::optional<int>> examples(link_times.size());
  for (auto first = uses.begin(), last = first; first != uses.end(); first = last) {
    double least = stages[first->stage].alone * 1.001;
    for (; last != uses.end() && last->stage == first->stage; ++last)
      least = std::max(least, link_times[last->link] * kFarLessBusy);
    for (const StageUse& use : std::span(first, last)) {
      of_link[use.link] += mixed(prints[use.stage], use.time);
      if (link_times[use.link] > least) examples[use.link] = use.link;
    }
  }
  std::unordered_map<Fingerprint, int> known;
  for (std::optional<int>& link : examples) {
    if (link) link = known.try_emplace(of_link[*link], *link).first->second;
  }
  return examples;
}

}  // namespace

Contention::Contention(std::span<const Stage> stages, std::span<const StageUse> uses, std::vector<double> link_times)
    : link_times_(std::move(link_times)), first_alike_(link_times_.size() + 1) {
  std::vector<Fingerprint> prints(stages.size());
  std::ranges::transform(stages, prints.begin(), fingerprint_of);
  const std::vector<std::optional<int>> examples = find_examples(stages, prints, uses, link_times_);
  const auto print_of = [&](const StageUse& use) { return mixed(prints[use.stage], use.time); };
  std::vector<AlikeUses> all;
  for (const StageUse& use : uses) {
    if (examples[use.link] == use.link) all.push_back({use, print_of(use)});
  }
  std::ranges::sort(all, {}, [](const AlikeUses& each) { return std::pair(each.link, each.print); });
  for (const AlikeUses& each : all) {
    if (!alike_.empty() && alike_.back().link == each.link && alike_.back().print == each.print) {
      ++alike_.back().count;
    } else {
      alike_.push_back(each);
      ++first_alike_[each.link + 1];
    }
  }
  members_.reserve(uses.size());
  std::partial_sum(first_alike_.begin(), first_alike_.end(), first_alike_.begin());
  for (const StageUse& use : uses) {
    if (!examples[use.link]) continue;
    const auto candidates = alike_on(*examples[use.link]);
    const auto found =
        std::ranges::lower_bound(candidates.begin(), candidates.end() - 1, print_of(use), {}, &AlikeUses::print);
    members_.emplace_back(use.stage, &*found - alike_.data());
  }
}

std::span<const Contention::AlikeUses> Contention::alike_on(int link) const {
  return {alike_.begin() + first_alike_[link], alike_.begin() + first_alike_[link + 1]};
}

// Within any span, a link serves a stage's own bytes and that part of the others' which falls within the span.
Service Contention::serve(const AlikeUses& uses, std::span<const Stage> stages) const {
  const Stage& own = stages[uses.stage];
  Service served{0, uses.time, 0};
  for (const AlikeUses& others : alike_on(uses.link)) {
    const Stage& other = stages[others.stage];
    const double time = others.time * (others.count - (&others == &uses ? 1 : 0));
    if (time == 0 || other.end <= own.start || other.start >= own.end) continue;
    const double at_start = done_by(other, own.start), at_end = done_by(other, own.end);
    served.first += time * (done_by(other, own.start + own.busy.first) - at_start);
    served.all += time * (at_end - at_start);
    served.last += time * (at_end - done_by(other, own.end - own.busy.last));
  }
  // A chunk gets what the others leave of the link, and at least its equal share.
  const auto chunk_time = [&](double others, double span) {
    const double equal_share = link_times_[uses.link] / own.chunks;
    return others < span ? std::min(equal_share, uses.time / own.chunks / (1 - others / span)) : equal_share;
  };
  return {chunk_time(served.first, own.busy.first), served.all, chunk_time(served.last, own.busy.last)};
}

bool Contention::still_holds(std::span<const Stage> stages, double slack) const {
  return std::all_of(members_.begin(), members_.end(), [&](const auto& member) {
    const Stage &own = stages[member.first], &example = stages[alike_[member.second].stage];
    return std::abs(own.start - example.start) <= slack && std::abs(own.end - example.end) <= slack;
  });
}

void Contention::refine(std::span<Stage> stages, double step) const {
  std::vector<Service> served;
  served.reserve(alike_.size());
  for (const AlikeUses& uses : alike_) served.push_back(serve(uses, stages));
  for (auto member = members_.begin(); member != members_.end();) {
    const int index = member->first;
    Service most = stages[index].by_itself();
    for (; member != members_.end() && member->first == index; ++member) {
      const Service& here = served[member->second];
      most = {std::max(most.first, here.first), std::max(most.all, here.all), std::max(most.last, here.last)};
    }
    Service& present = stages[index].busy;
    present = {present.first + step * (most.first - present.first), present.all + step * (most.all - present.all),
               present.last + step * (most.last - present.last)};
  }
}

}  // namespace ringcast
