// One run's verdict, sizes and causes in words.
#include <cmath>

#include "sim/core/statistics.h"
#include "sim/core/text.h"
#include "sim/report/text/diagnosis_words.h"

namespace ringcast {
namespace {

constexpr std::size_t kCausesListed = 5;

// "+12%", or "4.6x" from twice the time on.
std::string over_text(double ratio) {
  if (ratio >= 2) return fmt::format("{:.1f}x", ratio);
  const auto percent = std::lround((ratio - 1) * 100);
  return percent == 0 ? "0%" : fmt::format("{:+}%", percent);
}

std::string sizes_text(Bytes smallest, Bytes largest) {
  return smallest == largest ? to_string(smallest) : to_string(smallest) + " to " + to_string(largest);
}

std::string top_text(const RunDiagnosis& run) {
  const JudgedSize& top = top_size(run);
  if (top.range == SizeRange::small) {
    return fmt::format("{} at {}, where {} is predicted", to_string(top.measured), to_string(top.predicted.size),
                       to_string(top.predicted.time));
  }
  return fmt::format("{} at {}, where {} is predicted", to_string(top.measured_bus_bandwidth()),
                     to_string(top.predicted.size), to_string(top.predicted.bus_bandwidth()));
}

std::string slow_text(const RunDiagnosis& run) {
  const JudgedRange& top = run.judgement.ranges.back();
  if (top.slow && top.range != SizeRange::small) {
    return fmt::format("{} what its links allow: {}", top.ratio >= 2 ? "far below" : "below", top_text(run));
  }
  std::vector<double> ratios;
  Bytes smallest, largest;
  for (const JudgedSize& size : run.judgement.sizes) {
    if (size.mark != SizeMark::slow) continue;
    if (ratios.empty()) smallest = size.predicted.size;
    largest = size.predicted.size;
    ratios.push_back(size.ratio());
  }
  return fmt::format("{} takes {:.2f} times as long as predicted", sizes_text(smallest, largest), lower_median(ratios));
}

Table ranges_table(const RunDiagnosis& run) {
  Table table{{"sizes", "limited by", "extra time", "allowed", ""}};
  for (const JudgedRange& range : run.judgement.ranges) {
    table.push_back({(range.smallest == range.largest ? "at " : "from ") + sizes_text(range.smallest, range.largest),
                     std::string(name_of(range.range)), over_text(range.ratio), over_text(range.limit),
                     range.slow ? "slow" : ""});
  }
  return table;
}

std::string trust_sentence(const RunDiagnosis& run) {
  const JudgedSize& top = top_size(run);
  const Trust& trust = top.predicted.trust;
  if (!top.band) {
    return fmt::format(
        "Nothing comparable was measured ({}), so only {:.0f} times the predicted time counts as slow; "
        "--tolerance sets a band of your own.",
        trust.reason, top.limit);
  }
  if (top.band != trust.band) return fmt::format("The band is your tolerance of {:g}%.", *top.band * 100);
  return fmt::format("Its prediction is {}: {}.", name_of(trust.basis), trust.reason);
}

std::string quote_text(const Quote& quote) {
  return fmt::format("{}{}: {}", quote.place.text(), quote.host.empty() ? "" : ", on " + quote.host, quote.text);
}

void add_what_was_seen(const RunDiagnosis& run, DiagnosisSection& section) {
  for (const Cause& cause : run.causes) {
    if (!cause.suspect.seen) break;
    section.details.emplace_back(fmt::format("Cause: {}.", cause.suspect.description));
    if (cause.suspect.quote) section.details.emplace_back("The log says, at " + quote_text(*cause.suspect.quote));
    section.details.emplace_back(fmt::format("To confirm it: {}.", facts_of(cause.suspect.kind).check));
    section.details.emplace_back(fmt::format("The usual cure: {}.", cause.suspect.usual_cure()));
  }
  if (!run.causes[0].explains) {
    section.details.emplace_back(
        fmt::format("Simulated alone, it is {:.0f}% off these times, so there may be another fault too.",
                    run.causes[0].error * 100));
  }
}

void add_checks(const RunDiagnosis& run, DiagnosisSection& section) {
  const std::size_t tied = std::ranges::count_if(run.causes, &Cause::tied);
  if (tied > 0) section.details.emplace_back(fmt::format("This log cannot tell the first {} causes apart.", tied));
  if (run.experiment) {
    std::vector<std::string> rates;
    for (const Bandwidth rate : run.experiment->bus_bandwidths)
      rates.push_back(fmt::format("{} with {}", to_string(rate), rates.size() + 1));
    section.details.emplace_back(fmt::format("{}_perf at {} would give {}.", name_of(run.experiment->collective),
                                             to_string(run.experiment->size), join(rates, ", ")));
  }
  for (std::size_t i = 0; i < std::max<std::size_t>(tied, 1); ++i) {
    const Suspect& suspect = run.causes[i].suspect;
    section.details.emplace_back(fmt::format("To confirm {}: {}.", i + 1, facts_of(suspect.kind).check));
    section.details.emplace_back(fmt::format("  The usual cure: {}.", suspect.usual_cure()));
  }
}

void add_causes(const RunDiagnosis& run, DiagnosisSection& section) {
  if (run.causes.empty()) {
    if (run.failed()) section.details.emplace_back("No simulated fault comes nearer to this run than none.");
    return;
  }
  if (run.causes[0].suspect.seen) return add_what_was_seen(run, section);
  const bool explained = run.causes[0].explains;
  section.details.emplace_back(!explained     ? "No single simulated fault explains this run. The nearest:"
                               : run.failed() ? "Causes, likeliest first:"
                                              : "If this is a fault and not the model's error, these would fit:");
  Table table{{"", "cause", "mean error", "", "simulated with"}};
  for (const Cause& cause : run.causes) {
    if (table.size() > kCausesListed && !cause.tied) break;
    table.push_back({std::to_string(table.size()), cause.suspect.description, fmt::format("{:.0f}%", cause.error * 100),
                     cause.tied       ? "tied"
                     : cause.explains ? "fits"
                                      : "does not fit",
                     cause.suspect.options()});
  }
  section.details.emplace_back(std::move(table));
  if (explained) add_checks(run, section);
}

}  // namespace

const JudgedSize& top_size(const RunDiagnosis& run) {
  return *std::find_if(run.judgement.sizes.rbegin(), run.judgement.sizes.rend(),
                       [](const JudgedSize& size) { return size.mark != SizeMark::spike; });
}

Tone tone_of(const RunDiagnosis& run) {
  return run.failed() ? Tone::bad : run.judgement.health == Health::healthy ? Tone::good : Tone::doubtful;
}

std::string run_verdict(const RunDiagnosis& run) {
  if (run.judgement.health == Health::slow) return "slow: " + slow_text(run);
  if (run.crosses_islands)
    return fmt::format("slow: {:.1f} times as long as the pairs within an island", *run.over_fastest);
  if (run.straggles) {
    return fmt::format("slow: {:.0f}% slower than the runs like it", (*run.over_peers - 1) * 100);
  }
  if (!run.doubt.empty()) return fmt::format("undecided, since {}: {}", run.doubt, slow_text(run));
  if (const JudgedSize& last = run.judgement.sizes.back(); run.judgement.health == Health::undecided && last.band) {
    return fmt::format("undecided: only the largest size, {}, is slow ({}); run it again, with larger sizes too",
                       to_string(last.predicted.size), over_text(last.ratio()));
  }
  if (run.judgement.health == Health::undecided) return "undecided, for want of an error band: " + top_text(run);
  if (run.judgement.health == Health::healthy) return "healthy: " + top_text(run);
  return fmt::format("faster than the model allows: {}; the topology, collective or ranks may not be the run's",
                     top_text(run));
}

std::string_view verdict_word(const BrokenRun& run) { return run.failure ? "failed" : "undecided"; }

std::string run_verdict(const BrokenRun& run) {
  const std::string& host = run.account.quote.host;
  return fmt::format("{}{}: {}{}", verdict_word(run),
                     host.empty() ? "" : (run.account.is_local ? " on " : ", as seen by ") + host, run.account.reason,
                     run.failure && !run.failure->detail.empty() ? "; " + run.failure->detail : "");
}

Table sizes_table(const RunDiagnosis& run) {
  Table table{{"size", "measured", "predicted", "extra time", "band", "busbw GB/s", "predicted busbw", ""}};
  for (const JudgedSize& size : run.judgement.sizes) {
    table.push_back({to_string(size.predicted.size), to_string(size.measured), to_string(size.predicted.time),
                     over_text(size.ratio()), size.band ? fmt::format("{:.0f}%", *size.band * 100) : "-",
                     fmt::format("{:.2f}", size.measured_bus_bandwidth().gb_per_s()),
                     fmt::format("{:.2f}", size.predicted.bus_bandwidth().gb_per_s()),
                     size.mark == SizeMark::within ? "" : std::string(name_of(size.mark))});
  }
  return table;
}

DiagnosisSection run_section(const RunDiagnosis& run) {
  const System& system = *run.system;
  DiagnosisSection section{fmt::format("{}: {} on {}, {}, {}", run.place.text(), name_of(run.request.collective),
                                       system.description(), system.library.name(), name_of(system.launch)),
                           &run, run_verdict(run), tone_of(run)};
  section.details = {ranges_table(run), trust_sentence(run)};
  if (run.one_link) {
    section.details.emplace_back(
        fmt::format("It runs at one link's rate: one link alone gives up to {}, and each GPU could use several.",
                    to_string(*run.one_link)));
  }
  section.details.insert(section.details.end(), run.notes.begin(), run.notes.end());
  add_causes(run, section);
  return section;
}

DiagnosisSection broken_section(const BrokenRun& run) {
  DiagnosisSection section{
      fmt::format("{}{}{}", run.place.text(), run.collective ? ": " + std::string(name_of(*run.collective)) : "",
                  run.hosts.empty() ? "" : " on " + some_hosts(run.hosts, 60)),
      nullptr, run_verdict(run), Tone::bad};
  if (!run.account.quote.text.empty())
    section.details.emplace_back("The log says, at " + quote_text(run.account.quote));
  if (!run.account.advice.empty()) section.details.emplace_back(fmt::format("What to do: {}.", run.account.advice));
  return section;
}

DiagnosisSection runs_section(const Diagnosis& diagnosis, Extent extent) {
  Table table{{"run", "collective", "ranks", "largest size", "busbw", "time over prediction", "time over other runs",
               "verdict"}};
  for (const RunDiagnosis& run : diagnosis.runs) {
    const JudgedSize& top = top_size(run);
    table.push_back({run_label(run.hosts, run.place), std::string(name_of(run.request.collective)),
                     std::to_string(top.predicted.ranks), to_string(top.predicted.size),
                     to_string(top.measured_bus_bandwidth()), over_text(run.judgement.ranges.back().ratio),
                     run.over_peers ? over_text(*run.over_peers) : "-", std::string(name_of(run.health()))});
    if (extent != Extent::page) continue;
    const Cause* cause = run.failed() ? run.named_cause() : nullptr;
    table.back().push_back(cause != nullptr ? cause->suspect.description : "");
  }
  if (extent == Extent::page) table[0].emplace_back("likeliest cause");
  const auto slow = std::ranges::count_if(diagnosis.runs, &RunDiagnosis::failed);
  return {"All runs that finished",
          nullptr,
          slow == 0 ? "no run is slow" : fmt::format("slow: {} of {} runs", slow, diagnosis.runs.size()),
          slow > 0 ? Tone::bad : Tone::good,
          {std::move(table)}};
}

}  // namespace ringcast
