#include "sim/collective/timing/contention.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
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
  for (const double value : {stage.chunks, stage.busy.first, stage.busy.last, stage.start, stage.end})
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

// The uses of one link by stages that are at work alike.
struct AlikeUses {
  Fingerprint print = 0;
  const Stage* stage = nullptr;
  double time = 0;  // of each
  int count = 0;
  std::optional<Service> served;
};

// Within any span, a link serves a stage's own bytes and that part of the others' which falls within the span.
Service serve(const AlikeUses& uses, const std::vector<AlikeUses>& all, double link_time) {
  const Stage& own = *uses.stage;
  Service served{0, uses.time, 0};
  for (const AlikeUses& others : all) {
    const Stage& other = *others.stage;
    const double time = others.time * (others.count - (&others == &uses ? 1 : 0));
    if (time == 0 || other.end <= own.start || other.start >= own.end) continue;
    const double at_start = done_by(other, own.start), at_end = done_by(other, own.end);
    served.first += time * (done_by(other, own.start + own.busy.first) - at_start);
    served.all += time * (at_end - at_start);
    served.last += time * (at_end - done_by(other, own.end - own.busy.last));
  }
  // A chunk gets what the others leave of the link, and at least its equal share.
  const auto chunk_time = [&](double others, double span) {
    const double equal_share = link_time / own.chunks;
    return others < span ? std::min(equal_share, uses.time / own.chunks / (1 - others / span)) : equal_share;
  };
  return {chunk_time(served.first, own.busy.first), served.all, chunk_time(served.last, own.busy.last)};
}

// Sorted by fingerprint.
std::vector<AlikeUses> sort_out(std::span<const StageUse> uses, std::span<const Fingerprint> prints,
                                std::span<const Stage> stages) {
  std::vector<AlikeUses> alike;
  for (std::size_t i = 0; i < uses.size(); ++i) {
    auto place = std::ranges::lower_bound(alike, prints[i], {}, &AlikeUses::print);
    if (place == alike.end() || place->print != prints[i])
      place = alike.insert(place, {prints[i], &stages[uses[i].stage], uses[i].time});
    ++place->count;
  }
  return alike;
}

}  // namespace

Contention::Contention(std::span<const Stage> stages, std::span<const StageUse> uses, std::vector<double> link_times)
    : link_times_(std::move(link_times)) {
  std::vector<std::size_t> next(link_times_.size() + 1);
  std::vector<char> matters(link_times_.size());
  std::vector<double> busiest(stages.size());
  for (const StageUse& use : uses) busiest[use.stage] = std::max(busiest[use.stage], link_times_[use.link]);
  for (const StageUse& use : uses) {
    ++next[use.link + 1];
    if (link_times_[use.link] > std::max(stages[use.stage].alone * 1.001, busiest[use.stage] * kFarLessBusy))
      matters[use.link] = 1;
  }
  for (std::size_t link = 0; link < matters.size(); ++link)
    next[link + 1] = next[link] + (matters[link] != 0 ? next[link + 1] : 0);
  uses_.resize(next.back());
  for (const StageUse& use : uses) {
    if (matters[use.link] != 0) uses_[next[use.link]++] = use;
  }
}

// Most links of a large job are used just as some other is, so each way of being used is solved once.
void Contention::refine(std::span<Stage> stages, double step) const {
  std::vector<Fingerprint> of_stage, of_use;
  std::vector<Service> busy;
  of_stage.reserve(stages.size());
  busy.reserve(stages.size());
  for (const Stage& stage : stages) {
    of_stage.push_back(fingerprint_of(stage));
    busy.push_back(stage.by_itself());
  }
  std::unordered_map<Fingerprint, std::vector<AlikeUses>> solved;
  for (auto next = uses_.begin(); next != uses_.end();) {
    const int link = next->link;
    const auto first = next;
    Fingerprint of_link = 0;
    for (of_use.clear(); next != uses_.end() && next->link == link; ++next)
      of_link += of_use.emplace_back(mixed(of_stage[next->stage], next->time));
    const std::span<const StageUse> uses(first, next);
    std::vector<AlikeUses>& all = solved[of_link];
    if (all.empty()) all = sort_out(uses, of_use, stages);
    for (std::size_t i = 0; i < uses.size(); ++i) {
      Service& most = busy[uses[i].stage];
      if (link_times_[link] <= most.all &&
          link_times_[link] <= std::min(most.first, most.last) * stages[uses[i].stage].chunks)
        continue;
      AlikeUses& alike = *std::ranges::lower_bound(all.begin(), all.end() - 1, of_use[i], {}, &AlikeUses::print);
      if (!alike.served) alike.served = serve(alike, all, link_times_[link]);
      most = {std::max(most.first, alike.served->first), std::max(most.all, alike.served->all),
              std::max(most.last, alike.served->last)};
    }
  }
  for (std::size_t i = 0; i < stages.size(); ++i) {
    Service& present = stages[i].busy;
    present = {std::lerp(present.first, busy[i].first, step), std::lerp(present.all, busy[i].all, step),
               std::lerp(present.last, busy[i].last, step)};
  }
}

}  // namespace ringcast
