// The text of --explain: the choice, where the time goes, the busiest links, the bound, and the other choices.
#include "sim/core/text.h"
#include "sim/report/text/choice_text.h"
#include "sim/report/text/collective_report.h"

namespace ringcast {
namespace {

constexpr std::string_view kExplanationIndent = "            ";
constexpr double kColliding = 1.1, kWorthAdvising = 1.05;
constexpr std::size_t kCollisionsShown = 3;

std::string bus_bandwidth_at(const CollectiveResult& result, Duration time) {
  return to_string(result.moved / time * bus_factor(result.collective, result.ranks));
}

ExplanationPart alternatives_part(const CollectiveResult& result) {
  Table table{{"algorithm", "protocol", "channels", "time", "busbw", "change", "library's estimate"}};
  for (const auto& [choice, time, is_clearly_faster] : result.alternatives) {
    const bool chosen = choice.runs_as(result.choice);
    table.push_back({std::string(name_of(choice.algorithm)), std::string(name_of(choice.protocol)),
                     std::to_string(choice.channels), to_string(time), bus_bandwidth_at(result, time),
                     fmt::format("{:+.0f}%", (time / result.time - 1) * 100),
                     choice.library_estimate ? to_string(*choice.library_estimate) : "-", chosen ? "chosen" : ""});
  }
  std::string verdict = "none is faster by more than the doubt";
  if (const auto best = std::ranges::find_if(result.alternatives, &Alternative::is_clearly_faster);
      best != result.alternatives.end()) {
    const bool is_what_if =
        best->choice.algorithm == Algorithm::hierarchical && result.collective == Collective::all_reduce;
    verdict = fmt::format("{} with {} would be {:.2f} times as fast{}", name_of(best->choice.algorithm),
                          name_of(best->choice.protocol), result.time / best->time,
                          is_what_if ? " (a what-if: no library runs it)" : "");
  }
  return {"others", {verdict}, table};
}

ExplanationPart hashing_part(const CollectiveResult& result) {
  const Hashings& hashings = result.hashings;
  ExplanationPart part{
      "ecmp",
      {hashings.count == 1 ? "one hashing"
                           : fmt::format("the mean of {} hashings, of which four in five take {} to {}", hashings.count,
                                         to_string(result.time * std::exp(-hashings.below)),
                                         to_string(result.time * std::exp(hashings.above)))}};
  std::size_t shown = 0;
  for (const LinkUse& link : result.links) {
    if (!(link.over_even > kColliding) || link.load < result.links[0].load / 2 || ++shown > kCollisionsShown) continue;
    part.lines.push_back(fmt::format("flows collide on {}: {:.1f} times an even share", link.name, *link.over_even));
  }
  return part;
}

ExplanationPart advice_part(const CollectiveResult& result) {
  Table table{{"with", "time", "busbw", "change"}};
  for (const NetworkAdvice& advice : result.advice) {
    table.push_back({advice_words(advice), to_string(advice.time), bus_bandwidth_at(result, advice.time),
                     fmt::format("{:+d}%", std::lround((advice.time / result.time - 1) * 100))});
  }
  // They are listed from the easiest, and the first that is nearly as good as any is named.
  const Duration least =
      std::ranges::min(result.advice, {}, [](const NetworkAdvice& each) { return each.time.value; }).time;
  const NetworkAdvice& best = *std::ranges::find_if(
      result.advice, [&](const NetworkAdvice& each) { return each.time <= least * kWorthAdvising; });
  return {"network",
          {best.time * kWorthAdvising < result.time
               ? fmt::format("{:.2f} times as fast with {}", result.time / best.time, advice_words(best))
               : "none of these gains much"},
          table};
}

}  // namespace

std::string advice_words(const NetworkAdvice& advice) {
  using enum NetworkAdvice::Change;
  if (advice.change == more_queue_pairs) return fmt::format("NCCL_IB_QPS_PER_CONNECTION={}", advice.queue_pairs);
  return advice.change == order_by_leaf ? "the hosts ordered by leaf (--write-hosts)" : "adaptive routing";
}

Table busiest_links_table(const CollectiveResult& result) {
  Table table{{"link", "kind", "carries", "achievable", "busy"}};
  for (const LinkUse& link : result.links) {
    if (table.size() > kLinksListed) break;
    table.push_back({link.name, std::string(name_of(link.kind)), to_string(link.carried), to_string(link.capacity),
                     fmt::format("{:.0f}%", link.load * 100)});
  }
  return table;
}

std::string bound_text(const System& system, const Bound& bound) {
  const auto [kind, first] = bound.cut;
  std::vector<std::string> names;
  if (kind != Enclosure::Kind::node)
    names.push_back(fmt::format("{}gpu{}", kind == Enclosure::Kind::hive ? "the hive of " : "", first.gpu));
  if (system.cluster.nodes() > 1) names.push_back(system.cluster.node_name(first.node));
  return fmt::format(
      "{} can {} {}{}", to_string(bound.rate), bound.way == Bound::Way::in ? "enter" : "leave", join(names, " of "),
      bound.way == Bound::Way::out_on_average ? fmt::format(", on average over {} like it", bound.cuts) : "");
}

std::vector<std::string> flip_lines(const CollectivePrediction& prediction) {
  std::vector<std::string> lines;
  for (const CollectiveResult& result : prediction.results) {
    if (result.flip)
      lines.push_back(
          fmt::format("flip: {}: {}", to_string(result.moved), flip_text(*result.flip, result.time, &result.choice)));
  }
  return lines;
}

std::string explanation_heading(const CollectiveResult& result) {
  return fmt::format("{} of {} on {}: {}, bus bandwidth {}", name_of(result.collective), to_string(result.moved),
                     counted(result.ranks, "rank"), to_string(result.time), to_string(result.bus_bandwidth()));
}

std::vector<ExplanationPart> explanation_parts(const System& system, const CollectiveResult& result) {
  std::vector<ExplanationPart> parts;
  const auto add = [&](const char* label, const std::string& line) { parts.push_back({label, {line}}); };
  add("choice",
      fmt::format("{} with {} on {}: {}", name_of(result.choice.algorithm), name_of(result.choice.protocol),
                  counted(result.choice.channels, "channel"), reason_text(result.choice, system.library.rules.title)));
  add("time", fmt::format("launch {} + latency {} + transfer {}", to_string(result.launch), to_string(result.latency),
                          to_string(result.transfer)));
  for (const PhaseTime& phase : result.phases) {
    if (result.phases.size() == 1) break;
    parts.back().lines.push_back(
        fmt::format("{}: latency {} + transfer {}", phase.name, to_string(phase.latency), to_string(phase.transfer)));
  }
  add("limit", to_string(result.limit));
  if (!result.links.empty()) parts.back().table = busiest_links_table(result);
  if (result.hashings.count > 0) parts.push_back(hashing_part(result));
  if (!result.advice.empty()) parts.push_back(advice_part(result));
  if (result.bound && result.bound->time > Duration{}) {
    add("bound", fmt::format("no algorithm beats {} ({}): at most {}", to_string(result.bound->time),
                             bus_bandwidth_at(result, result.bound->time), bound_text(system, *result.bound)));
  }
  if (!result.alternatives.empty()) parts.push_back(alternatives_part(result));
  add("band", fmt::format("{} to {} holds four measurements of five", to_string(result.time * result.trust.low()),
                          to_string(result.time * result.trust.high())));
  add("trust", fmt::format("{}: {}", name_of(result.trust.basis), result.trust.reason));
  return parts;
}

std::string explanation_text(const System& system, const CollectiveResult& result) {
  std::string text = explanation_heading(result) + "\n";
  for (const ExplanationPart& part : explanation_parts(system, result)) {
    for (const std::string& line : part.lines)
      text += fmt::format("  {:<10}{}\n", &line == part.lines.data() ? part.label : "", printable(line));
    text += table_text(part.table, kExplanationIndent);
  }
  return text;
}

}  // namespace ringcast
