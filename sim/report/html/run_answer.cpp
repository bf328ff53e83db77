#include "sim/report/html/run_answer.h"

#include <cmath>
#include <map>
#include <set>

#include "sim/core/text.h"
#include "sim/report/html/page_parts.h"
#include "sim/report/text/scenario_report.h"

namespace ringcast {
namespace {

constexpr std::size_t kTiesNamed = 4;

std::string result_words(const Result& result, std::string_view field) {
  const FieldValue* value = find_field(result.fields, field);
  return value == nullptr ? "" : text_of(*value, 4);
}

std::string step_sentence(const Result& result, const StepSummary& step) {
  std::string text = "The step is predicted to take " + time_with_band(*result.time, result.trust);
  if (step.transformer && step.transformer->generation) {
    const GenerationTimes& times = *step.transformer->generation;
    text = fmt::format("The first token is predicted after {} and each further one after {}: in all {}",
                       to_string(times.first_token), to_string(times.per_token),
                       time_with_band(*result.time, result.trust));
  }
  if (step.transformer) text += fmt::format(", at {} tokens/s", result_words(result, "tokens_per_s"));
  return fmt::format("{}. Its critical path is {}.", text, result_words(result, "limit"));
}

std::string jobs_sentence(const PointOutcome& point) {
  const Result& worst = *std::ranges::max_element(
      point.results, {}, [](const Result& job) { return result_number(job, "slowdown_percent"); });
  const Duration alone = microseconds(*result_number(worst, "alone_us"));
  if (change_text(*worst.time / alone) == "0%") return "No job is predicted to lose time to the others.";
  const std::string link = result_words(worst, "shared_link");
  return fmt::format("The job {} loses most, {:.0f}%: beside the others it is predicted to take {}, and alone {}.{}",
                     worst.label, 100 * (*worst.time / alone - 1), time_with_band(*worst.time, worst.trust),
                     to_string(alone), link.empty() ? "" : " The link that it shares is " + link + ".");
}

// "time", "tokens_per_s"
std::string ranked_words(const RankRule& rule) { return rule.by == "time_us" ? "time" : rule.by; }

bool follows_time(const RankRule& rule) { return rule.by.ends_with("_us") || is_rate(rule); }

// The doubt, in log, towards a worse figure or towards a better one.
double doubt_towards(bool worse, const RankRule& rule, const PointOutcome& point) {
  const auto band = band_of(1, ranked_band(rule, point), is_rate(rule));
  if (!band) return follows_time(rule) ? INFINITY : 0;
  return std::abs(std::log(worse == rule.highest_first ? band->first : band->second));
}

class Leaderboard {
 public:
  Leaderboard(const ScenarioRun& run, const RankedGroup& group) : run_(run), group_(group) {
    const RankRule& rule = run.scenario.rank;
    for (const Standing& standing : group.standings) {
      if (!standing.rank) break;
      const Standing& best = group.standings[0];
      const double doubt = std::hypot(doubt_towards(true, rule, run.points[best.point]),
                                      doubt_towards(false, rule, run.points[standing.point]));
      const bool ties = standing.rank == 1 || std::abs(std::log(*standing.ratio / *best.ratio)) <= doubt;
      (ties ? tied_ : beaten_).push_back(&standing);
    }
  }

  bool has_winner() const { return tied_.size() == 1; }
  bool is_empty() const { return tied_.empty(); }
  std::string leader() const { return name(*tied_[0]); }

  // How far the last point is clearly behind the leader, in log; zero if none is.
  double gap() const { return beaten_.empty() ? 0 : std::abs(std::log(*beaten_.back()->ratio / *tied_[0]->ratio)); }

  std::string last_place() const {
    const Standing& last = *(beaten_.empty() ? tied_ : beaten_).back();
    if (last.rank == 1) return "";
    return fmt::format(" {} is {}: {}.", name(last), beaten_.empty() ? "predicted last" : "last, and clearly behind",
                       against(last, *tied_[0], ""));
  }

  std::string sentence() const {
    if (is_empty()) {
      const Standing& first = group_.standings[0];
      return fmt::format("No point can be ranked. Take {}: {}", name(first),
                         point_answer(run_.points[first.point]).text);
    }
    const std::size_t unranked = group_.standings.size() - tied_.size() - beaten_.size();
    const std::string others =
        unranked == 0 ? "" : fmt::format(" {} of the {} cannot run or be compared.", unranked, group_.standings.size());
    if (has_winner() && beaten_.empty()) return fmt::format("Only {} is ranked.{}", leader(), others);
    if (has_winner()) {
      return fmt::format("{} wins{}: {}.{}{}", leader(),
                         follows_time(run_.scenario.rank) ? " by more than the error band" : "",
                         against(*tied_[0], *beaten_[0], "the next, "), versus_base(beaten_[0]), others);
    }
    const bool last_is_base = (beaten_.empty() ? tied_ : beaten_).back()->point == group_.base;
    return fmt::format("No clear winner: {} are tied{}.{}{}{}{}", tied_names(),
                       follows_time(run_.scenario.rank) ? " within the error band" : "", exception_to_tie(),
                       versus_base(nullptr), last_is_base ? "" : last_place(), others);
  }

 private:
  std::string name(const Standing& standing) const {
    const std::string own = name_in_group(run_.scenario, standing.point);
    return contains(own, ",") ? "(" + own + ")" : own;
  }

  std::string against(const Standing& one, const Standing& other, std::string_view role) const {
    const double ratio = *one.ratio / *other.ratio;
    return fmt::format("its {} is {:.{}f}% {} than that of {}{}", ranked_words(run_.scenario.rank),
                       100 * std::abs(ratio - 1), std::abs(ratio - 1) < 0.1 ? 1 : 0, ratio < 1 ? "lower" : "higher",
                       role, name(other));
  }

  // Empty if the base leads, or has been spoken of.
  std::string versus_base(const Standing* spoken_of) const {
    const Standing& base = *std::ranges::find(group_.standings, *group_.base, &Standing::point);
    if (base.rank == 1 || &base == spoken_of) return "";
    const bool is_tied = std::ranges::count(tied_, &base) > 0;
    return fmt::format(" {} {}: {}{}.", leader(), is_tied ? "is predicted best" : "is a clear gain",
                       against(*tied_[0], base, name(base) == "base" ? "the " : "the base, "),
                       is_tied ? ", which is within the band" : "");
  }

  // A tie in the mean over several results may hide a clear difference in one of them.
  std::string exception_to_tie() const {
    std::map<const Result*, const Result*> leaders;  // by the base's result
    const std::vector<Result>& leading = run_.points[tied_[0]->point].results;
    for (std::size_t i = 0; i < leading.size(); ++i) leaders[tied_[0]->counterparts[i]] = &leading[i];
    std::pair<double, std::string> widest;
    for (const Standing* rival : tied_) {
      for (std::size_t i = 0; i < rival->counterparts.size() && leading.size() > 1; ++i) {
        const Result &own = run_.points[rival->point].results[i], *other = leaders[rival->counterparts[i]];
        if (rival->counterparts[i] == nullptr || other == nullptr || !own.trust.band || !other->trust.band) continue;
        const double ratio = *own.time / *other->time, gap = std::abs(std::log(ratio));
        const Trust &faster = (ratio < 1 ? own : *other).trust, &slower = (ratio < 1 ? *other : own).trust;
        if (gap <= std::max(widest.first, std::hypot(std::log(faster.high()), std::log(slower.low())))) continue;
        widest = {gap, fmt::format(" That is in the mean: at {}, {} clearly takes {:.0f}% {} time than {}.", own.label,
                                   name(*rival), 100 * std::abs(ratio - 1), ratio < 1 ? "less" : "more", leader())};
      }
    }
    return widest.second;
  }

  std::string tied_names() const {
    const std::size_t named = tied_.size() > kTiesNamed ? kTiesNamed - 1 : tied_.size() - 1;
    std::vector<std::string> names(named);
    for (std::size_t i = 0; i < named; ++i) names[i] = name(*tied_[i]);
    return join(names, ", ") + " and " +
           (tied_.size() > kTiesNamed ? fmt::format("{} more", tied_.size() - named) : name(*tied_.back()));
  }

  const ScenarioRun& run_;
  const RankedGroup& group_;
  std::vector<const Standing*> tied_, beaten_;  // best first; the leader is among the tied
};

std::string name_by_axes(const Scenario& scenario, std::size_t point, bool shared) {
  const Fields fields = point_fields(scenario, point);
  std::vector<std::string> parts;
  if (!shared && scenario.variants.size() > 1) parts.push_back(text_of(fields[0].value));
  for (std::size_t axis = 0; axis + 1 < fields.size(); ++axis) {
    if ((std::ranges::count(scenario.rank.within, axis) > 0) == shared)
      parts.push_back(fields[axis + 1].name + "=" + text_of(fields[axis + 1].value));
  }
  return join(parts, ", ");
}

}  // namespace

std::optional<double> result_number(const Result& result, std::string_view field) {
  const FieldValue* value = find_field(result.fields, field);
  return value == nullptr ? std::nullopt : number_of(*value);
}

std::string group_name(const Scenario& scenario, std::size_t point) { return name_by_axes(scenario, point, true); }

std::string name_in_group(const Scenario& scenario, std::size_t point) {
  const std::string name = name_by_axes(scenario, point, false);
  return name.empty() ? point_name(scenario, point) : name;
}

bool is_rate(const RankRule& rule) {
  return rule.by.ends_with("_GBps") || rule.by.starts_with("tokens_per_s") || rule.by == "tflops" ||
         rule.by == "mfu_percent";
}

Trust ranked_band(const RankRule& rule, const PointOutcome& point) {
  if (!follows_time(rule) || point.results.empty()) return {};
  double low = 0, high = 0;
  for (const Result& result : point.results) {
    if (!result.trust.band) return {};
    low += std::log(result.trust.low()) / point.results.size();
    high += std::log(result.trust.high()) / point.results.size();
  }
  return {.band = std::expm1(high), .below = -std::expm1(low)};
}

RunAnswer point_answer(const PointOutcome& point) {
  if (!point.error.empty()) return {"It failed: " + point.error, Tone::bad};
  if (const std::string reason = infeasible_reason(point); !reason.empty())
    return {fmt::format("It cannot run: {}.", reason), Tone::bad};
  const Result& longest =
      *std::ranges::max_element(point.results, {}, [](const Result& result) { return result.time->value; });
  const Tone tone = tone_of_prediction(longest.trust);
  if (const auto* step = std::get_if<StepExplanation>(&longest.explanation))
    return {step_sentence(longest, step->step), tone};
  if (find_field(longest.fields, "job") != nullptr) return {jobs_sentence(point), tone};
  const std::string time = time_with_band(*longest.time, longest.trust), limit = result_words(longest, "limit");
  if (const auto rate = result_number(longest, "busbw_GBps")) {
    return {collective_sentence(result_words(longest, "collective") + " of " + longest.label, *longest.time,
                                gb_per_s(*rate), longest.trust, limit),
            tone};
  }
  if (point.results.size() == 1)
    return {fmt::format("{} is predicted to take {}. It is limited by {}.", longest.label, time, limit), tone};
  Duration total;
  for (const Result& result : point.results) total += *result.time;
  return {
      fmt::format("The {} kernels are predicted to take {} together. The longest, {}, takes {} and is limited by {}.",
                  point.results.size(), to_string(total), longest.label, time, limit),
      tone};
}

RunAnswer run_answer(const ScenarioRun& run, const std::vector<RankedGroup>& groups) {
  if (run.points.size() == 1) return point_answer(run.points[0]);
  RunAnswer answer;
  std::set<std::string> winners;
  std::size_t won = 0, empty = 0;
  std::pair<double, std::string> widest;
  for (const RankedGroup& group : groups) {
    const Leaderboard board(run, group);
    const std::size_t first = group.standings[0].point;
    answer.text = groups.size() == run.points.size() ? point_answer(run.points[first]).text : board.sentence();
    if (groups.size() > 1)
      answer.by_group.push_back(fmt::format("With {}: {}", group_name(run.scenario, first), answer.text));
    if (board.has_winner()) winners.insert(board.leader());
    if (board.gap() > widest.first)
      widest = {board.gap(), fmt::format(" The widest gap is with {}, where{}", group_name(run.scenario, first),
                                         board.last_place())};
    won += board.has_winner() ? 1 : 0;
    empty += board.is_empty() ? 1 : 0;
  }
  answer.tone = empty == groups.size() ? Tone::bad : won == groups.size() ? Tone::plain : Tone::doubtful;
  if (groups.size() == 1) return answer;
  if (groups.size() == run.points.size()) {
    answer.text = fmt::format("These {} cases do not compete, so each has an answer of its own:", groups.size());
  } else if (won == 0) {
    answer.text = fmt::format("None of the {} comparisons has a clear winner.", groups.size());
  } else {
    answer.text = fmt::format("{} {} of the {} comparisons{}.",
                              winners.size() == 1 ? *winners.begin() + " wins" : "There is a clear winner in",
                              won == groups.size() ? "each" : std::to_string(won), groups.size(),
                              won == groups.size() ? "" : ", and the rest have no clear winner");
  }
  answer.text += widest.second;
  return answer;
}

}  // namespace ringcast
