#include "sim/report/html/timeline_drawing.h"

#include <array>
#include <cmath>
#include <map>

#include "sim/report/html/legend.h"
#include "sim/report/text/result_text.h"

namespace ringcast {
namespace {

constexpr std::size_t kMostTimelineRows = 32;
constexpr double kStreamHeight = 18, kSliceWidth = 2, kNarrowestBlock = 6, kWidestRowName = 110;
constexpr std::array kWorkFills{Fill::solid, Fill::hatched};

// Shares of compute and of communication. The rest is idle.
using WorkShares = std::array<double, 2>;

struct TimelineBlock {
  int operation = 0;
  Duration start, end;
  WorkShares shares{};
};

struct TimelineRow {
  std::string heading, name;  // rows that follow each other share their heading
  int rank_groups = 1;        // of which it shows the mean
  std::vector<TimelineBlock> blocks;
};

// By rank group.
std::vector<WorkShares> shares_within(const StepResult& repeats) {
  std::vector<WorkShares> shares(repeats.rank_groups.size());
  std::vector<Duration> lengths(shares.size());
  for (int operation = 0; operation < std::ssize(repeats.times); ++operation)
    lengths[repeats.step->rank_group_of(operation)] += repeats.times[operation].end - repeats.times[operation].start;
  for (std::size_t group = 0; group < shares.size(); ++group) {
    const TimeUse& use = repeats.rank_groups[group];
    if (lengths[group] > Duration{})
      shares[group] = {(use.compute + use.slowdown) / lengths[group], use.exposed / lengths[group]};
  }
  return shares;
}

WorkShares shares_of(const Step& step, int operation, const std::vector<WorkShares>& within_repeats) {
  const Task& task = step.task_of(operation);
  if (std::holds_alternative<Repeat>(task.work)) return within_repeats[step.rank_group_of(operation)];
  const auto* timed = std::get_if<Timed>(&task.work);
  if (timed != nullptr && timed->kind == Timed::Kind::wait) return {};
  const bool communicates =
      timed != nullptr ? timed->kind == Timed::Kind::communication : std::holds_alternative<Communication>(task.work);
  return communicates ? WorkShares{0, 1} : WorkShares{1, 0};
}

// With too many streams, a rank group has a row for its compute and one for its communication. With too many rank
// groups for that it has one, which it may share with its neighbours.
std::vector<TimelineRow> timeline_rows(const StepResult& result, const std::vector<WorkShares>& within_repeats) {
  const Step& step = *result.step;
  const bool merges = std::ranges::count(step.queues, false, &Queue::host) > static_cast<int>(kMostTimelineRows);
  const int groups = static_cast<int>(step.rank_groups.size());
  const bool one_row = merges && 2 * step.rank_groups.size() > kMostTimelineRows;
  const int together = one_row ? static_cast<int>((groups + kMostTimelineRows - 1) / kMostTimelineRows) : 1;
  std::map<std::pair<int, int>, std::vector<TimelineBlock>> blocks;
  for (int operation = 0; operation < std::ssize(result.times); ++operation) {
    const int queue = step.operations[operation].queue;
    const TimelineBlock block{operation, std::max(Duration{}, result.times[operation].start),
                              result.times[operation].end, shares_of(step, operation, within_repeats)};
    if (step.queues[queue].host || block.end <= block.start || block.shares == WorkShares{}) continue;
    blocks[{step.queues[queue].rank_group / together, !merges                          ? queue
                                                      : one_row || block.shares[0] > 0 ? 0
                                                                                       : 1}]
        .push_back(block);
  }
  std::vector<TimelineRow> rows;
  for (auto& [key, own] : blocks) {
    const int first = key.first * together, end = std::min(groups, first + together);
    std::vector<int> ranks;
    for (int group = first; group < end; ++group)
      ranks.insert(ranks.end(), step.rank_groups[group].begin(), step.rank_groups[group].end());
    std::ranges::sort(ranks);
    std::ranges::stable_sort(own, {}, [](const TimelineBlock& block) { return block.start.value; });
    const std::string stream = !merges ? step.queues[key.second].name : key.second == 0 ? "compute" : "communication";
    rows.push_back(
        {one_row ? "" : ranks_text(ranks), one_row ? ranks_text(ranks) : stream, end - first, std::move(own)});
  }
  return rows;
}

class TimelineDrawing {
 public:
  TimelineDrawing(const Step& step, const std::vector<TimelineRow>& rows, double width)
      : step_(step), rows_(rows), svg_(width) {
    for (const TimelineRow& row : rows) {
      left_ = std::max(left_, std::min(kWidestRowName, drawn_width(row.name)) + 14);
      for (const TimelineBlock& block : row.blocks) span_ = std::max(span_, block.end);
    }
    slices_ = static_cast<std::size_t>((width - left_ - 2) / kSliceWidth);
  }

  std::string element(const std::string& title) {
    double y = 0;
    for (const TimelineRow& row : rows_) {
      if (&row == rows_.data() || row.heading != (&row - 1)->heading) {
        const std::vector<std::string> lines = wrapped(row.heading, svg_.width());
        svg_.lines({0, y + 10}, lines);
        y += lines.size() * kLineHeight + 5;
      }
      const std::vector<std::string> name = wrapped(row.name, kWidestRowName);
      svg_.lines({left_ - 5, y + kStreamHeight / 2}, name, Anchor::end);
      draw_row(row, y);
      y += std::max(kStreamHeight, name.size() * kLineHeight) + 2;
    }
    for (const double tick : Ruler(Scale::linear, {span_.us()}, 0, 1).ticks()) {
      if (tick > span_.us()) break;
      const Pixel at{x_of(microseconds(tick)), y + 13};
      const std::string words = tick == 0 ? "0" : value_text(tick, Scale::time);
      svg_.line({{at.x, y}, {at.x, y + 5}}, R"(stroke="#59616c")");
      if (svg_.has_room(at, words, Anchor::middle)) svg_.text(at, words, Anchor::middle);
    }
    Legend legend(svg_, y + 26);
    legend.add("compute", kWorkFills[0]);
    legend.add("communication", kWorkFills[1]);
    legend.add("idle or waiting", Fill::blank);
    return svg_.element(legend.bottom(), title);
  }

 private:
  double x_of(Duration time) const { return left_ + slices_ * kSliceWidth * (time / span_); }

  // A block that is wide enough is drawn by itself. The others add up in slices of time.
  void draw_row(const TimelineRow& row, double top) {
    svg_.box({left_, top}, slices_ * kSliceWidth, kStreamHeight, fill_look(Fill::blank));
    std::vector<WorkShares> slices(slices_);
    std::vector<const TimelineBlock*> wide;
    for (const TimelineBlock& block : row.blocks) {
      if (row.rank_groups == 1 && x_of(block.end) - x_of(block.start) >= kNarrowestBlock &&
          (wide.empty() || x_of(wide.back()->end) <= x_of(block.start) + 0.1)) {
        wide.push_back(&block);
        continue;
      }
      const double from = slices_ * (block.start / span_), to = slices_ * (block.end / span_);
      for (auto slice = static_cast<std::size_t>(from); slice < slices_ && slice < to; ++slice) {
        const double covered = (std::min<double>(to, slice + 1) - std::max<double>(from, slice)) / row.rank_groups;
        for (const int kind : {0, 1}) slices[slice][kind] += covered * block.shares[kind];
      }
    }
    draw_slices(slices, top + kStreamHeight);
    for (const TimelineBlock* block : wide) draw_block(*block, top + kStreamHeight);
  }

  // Communication is drawn up to the sum of the two, and compute over it.
  void draw_slices(const std::vector<WorkShares>& slices, double bottom) {
    for (const int kind : {1, 0}) {
      if (std::ranges::none_of(slices, [&](const WorkShares& shares) { return shares[kind] > 0; })) continue;
      std::vector<Pixel> outline{{left_, bottom}};
      for (std::size_t i = 0; i <= slices.size(); ++i) {
        const double share = i == slices.size() ? 0 : std::min(1.0, slices[i][0] + kind * slices[i][1]);
        const Pixel next{left_ + i * kSliceWidth, bottom - std::ceil(share * kStreamHeight - 0.1)};
        if (next.y != outline.back().y) outline.insert(outline.end(), {{next.x, outline.back().y}, next});
      }
      svg_.area(outline, fill_look(kWorkFills[kind]));
    }
  }

  void draw_block(const TimelineBlock& block, double bottom) {
    const double left = x_of(block.start), width = x_of(block.end) - left - 0.6;
    const std::string name = work_name(step_.task_of(block.operation).name);
    double top = bottom;
    for (const int kind : {0, 1}) {
      const double height = block.shares[kind] * kStreamHeight;
      if (height <= 0) continue;
      top -= height;
      svg_.box({left, top}, width, height, fill_look(kWorkFills[kind]),
               name + ": " + to_string(block.end - block.start));
    }
    if (drawn_width(name) + 6 > width) return;
    svg_.text({left + width / 2, bottom - kStreamHeight / 2}, name, Anchor::middle,
              block.shares[0] > 0 ? R"(fill="#fff" stroke="#1f6aa5" stroke-width="3" paint-order="stroke")"
                                  : R"(stroke="#ffdf9e" stroke-width="4" paint-order="stroke")");
  }

  const Step& step_;
  const std::vector<TimelineRow>& rows_;
  Svg svg_;
  double left_ = 0;
  Duration span_;
  std::size_t slices_ = 0;
};

}  // namespace

void draw_timeline(const std::string& title, const StepResult& result, const StepResult& repeats, Page& page) {
  const std::vector<TimelineRow> rows = timeline_rows(result, shares_within(repeats));
  if (rows.empty()) return;
  page.figure(title, TimelineDrawing(*result.step, rows, kWideFigureWidth).element(title),
              TimelineDrawing(*result.step, rows, kFigureWidth).element(title));
  page.paragraph(
      "Where the work is too fine to draw piece by piece, the height of each kind is its share of the time.");
}

}  // namespace ringcast
